// Package layout says how words, states and answers become the step graph's inputs, and how its outputs
// become states again. Training, parity and the runtime all lay their rows out here, so they cannot drift apart.
package layout

import (
	"errors"
	"fmt"
	"slices"
)

// An Arch is one of the three architectures.
type Arch string

// The architectures.
const (
	Recurrent Arch = "recurrent"
	TwoPass   Arch = "two-pass"
	TextOnly  Arch = "text-only"
)

// Archs names the architectures.
var Archs = []string{string(Recurrent), string(TwoPass), string(TextOnly)}

// Marks says which steps a state token [S] follows.
type Marks string

// The places for [S].
const (
	EveryStep    Marks = "every"
	FirstAndLast Marks = "ends"
	LastStep     Marks = "final"
)

// After reports whether [S] follows the given step of a story of so many steps.
func (m Marks) After(step, steps int) bool {
	return m == EveryStep || step == steps-1 || m == FirstAndLast && step == 0
}

// MaxHistory is the most earlier steps that a recurrent step can see.
const MaxHistory = 8

// A Config gives a network's shape.
type Config struct {
	Arch      Arch `json:"architecture"`
	Width     int  `json:"width"`
	Layers    int  `json:"layers"`
	Heads     int  `json:"heads"`
	Positions int  `json:"positions"`
	// Pretrained networks have GPT-2's tanh GELU, and their positions are frozen.
	Pretrained bool `json:"pretrained"`

	// Words counts the embedding's rows for text; the special tokens follow them.
	Words int `json:"words"`
	// Vocabulary gives the tokenizer's id for each of those rows, in rising order. Without it they are equal.
	Vocabulary []int32 `json:"vocabulary,omitempty"`
	// Head lists the tokens that the language head scores. Without it the head scores them all.
	Head []int32 `json:"head,omitempty"`
	// AnswerLimit is the most tokens in an answer, or 0 if the network was trained without answers.
	AnswerLimit int `json:"answer_limit"`

	Marks    Marks `json:"marks,omitempty"`
	Latent   int   `json:"latent,omitempty"`   // two-pass: the size of a latent
	Hidden   int   `json:"hidden,omitempty"`   // two-pass: the auto-encoder's width
	Implicit bool  `json:"implicit,omitempty"` // two-pass: latents are trained but not fed back

	History    int  `json:"history"`               // recurrent: how many earlier steps a step sees
	Span       int  `json:"span,omitempty"`        // recurrent: the positions for one step's text
	FirstState bool `json:"first_state,omitempty"` // recurrent: the answer sees the first state as well as the last

	Links *Links `json:"links,omitempty"` // recurrent: it reads whole turns, and can copy values
}

// Members counts the transformers that run side by side.
func (c *Config) Members() int {
	if c.Links == nil {
		return 1
	}
	return c.Links.Members
}

// ReaderLayers counts the layers of a pretrained encoder, if there is one.
func (c *Config) ReaderLayers() int {
	if c.Links == nil || c.Links.Reader == nil {
		return 0
	}
	return c.Links.Reader.Layers
}

// Spans counts the texts of a recurrent step that need positions of their own.
func (c *Config) Spans() int {
	if c.Links != nil {
		return 1
	}
	return max(1, c.History+1)
}

// Mark is [S], where pass one reads a latent.
func (c *Config) Mark() int32 { return int32(c.Words) }

// Refed takes the place of [S] in pass two. Its embedding is the projection's bias.
func (c *Config) Refed() int32 { return int32(c.Words) + 1 }

// Edge begins and ends an answer.
func (c *Config) Edge() int32 { return int32(c.Words) + 2 }

// Slot is the token of an entity in a recurrent network.
func (c *Config) Slot(entity int) int32 { return int32(c.Words + 3 + entity) }

// Rows turns the tokenizer's ids into embedding rows, in place. It fails at an id that has no row.
func (c *Config) Rows(ids []int32) (ok bool) {
	if c.Vocabulary == nil {
		return true
	}
	for i, id := range ids {
		row, found := slices.BinarySearch(c.Vocabulary, id)
		if !found {
			return false
		}
		ids[i] = int32(row)
	}
	return true
}

// IDs undoes Rows, in place.
func (c *Config) IDs(rows []int32) {
	if c.Vocabulary != nil {
		for i, row := range rows {
			rows[i] = c.Vocabulary[row]
		}
	}
}

// HeadSize is the number of logits. A whole head has every word, then the answer's end.
func (c *Config) HeadSize() int {
	if c.Head == nil {
		return c.Words + 1
	}
	return len(c.Head)
}

// HeadToken is the token that a logit scores.
func (c *Config) HeadToken(logit int) int32 {
	switch {
	case c.Head != nil:
		return c.Head[logit]
	case logit == c.Words:
		return c.Edge()
	}
	return int32(logit)
}

// HeadTokens lists the token of each logit.
func (c *Config) HeadTokens() []int32 {
	tokens := make([]int32, c.HeadSize())
	for i := range tokens {
		tokens[i] = c.HeadToken(i)
	}
	return tokens
}

// HeadLogit undoes HeadToken.
func (c *Config) HeadLogit(token int32) (logit int, found bool) {
	if c.Head == nil {
		return min(int(token), c.Words), true
	}
	return slices.BinarySearch(c.Head, token)
}

// check guards the arithmetic on a configuration that came from a file.
func (c *Config) check() error {
	for _, size := range []struct {
		name             string
		value, low, high int
	}{
		{"width", c.Width, 4, 4096}, {"layers", c.Layers, 1, 64}, {"heads", c.Heads, 1, 64},
		{"positions", c.Positions, 2, 1 << 16}, {"words", c.Words, 1, 1 << 20},
		{"answer_limit", c.AnswerLimit, 0, c.Positions}, {"latent", c.Latent, 0, 4096}, {"hidden", c.Hidden, 0, 4096},
		{"history", c.History, 0, MaxHistory}, {"span", c.Span, 0, c.Positions / c.Spans()},
	} {
		if size.value < size.low || size.value > size.high {
			return fmt.Errorf("%s is %d, outside %d to %d", size.name, size.value, size.low, size.high)
		}
	}
	switch {
	case !slices.Contains(Archs, string(c.Arch)):
		return fmt.Errorf("unknown architecture %q", c.Arch)
	case c.Width%c.Heads != 0:
		return fmt.Errorf("width %d is not a multiple of the %d heads", c.Width, c.Heads)
	case c.Vocabulary != nil && (len(c.Vocabulary) != c.Words || !slices.IsSorted(c.Vocabulary) || c.Vocabulary[0] < 0):
		return errors.New("the vocabulary does not match the embedding")
	case c.Head != nil && (len(c.Head) == 0 || !slices.IsSorted(c.Head) || slices.ContainsFunc(c.Head, c.Unspeakable)):
		return errors.New("the language head lists tokens that cannot be in an answer")
	case c.Arch == TwoPass && (c.Latent == 0 || c.Hidden == 0):
		return errors.New("a two-pass network needs a latent size")
	case c.Arch != Recurrent && !slices.Contains([]Marks{EveryStep, FirstAndLast, LastStep}, c.Marks):
		return fmt.Errorf("unknown place %q for the state tokens", c.Marks)
	}
	return nil
}

// Unspeakable reports whether a token cannot be in an answer.
func (c *Config) Unspeakable(token int32) bool {
	return token < 0 || int(token) >= c.Words && token != c.Edge()
}
