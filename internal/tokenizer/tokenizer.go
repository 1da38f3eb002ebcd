// Package tokenizer turns text into token ids and back, in the same way for training and the runtime.
package tokenizer

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
)

const (
	formatVersion = 1
	kindWords     = "words"
	kindForgiving = "forgiving"
	kindWordPiece = "wordpiece"
	kindGPT2      = "gpt2"
)

// A Tokenizer is a vocabulary of whole words, BERT's word pieces or GPT-2's byte pairs. It is safe for concurrent use.
type Tokenizer struct {
	kind   string
	pieces []string // The bytes of each token, by id.
	encode func(string) []int32
	// read, if set, encodes steps more loosely than answers, and around has the tokens before and after a step.
	read    func(string) []int32
	around  []int32
	unknown int32
}

// file is a Tokenizer as a bundle stores it.
type file struct {
	Format int      `json:"format"`
	Kind   string   `json:"kind"`
	Tokens []string `json:"tokens"`
}

// Parse reads what MarshalJSON wrote.
func Parse(data []byte) (*Tokenizer, error) {
	t, err := parse(data)
	if err != nil {
		return nil, fmt.Errorf("reading the tokenizer: %w", err)
	}
	return t, nil
}

func parse(data []byte) (*Tokenizer, error) {
	var stored file
	if err := json.Unmarshal(data, &stored); err != nil {
		return nil, err
	}
	if stored.Format != formatVersion {
		return nil, fmt.Errorf("it has format %d, and this version of reseed reads format %d", stored.Format, formatVersion)
	}
	switch stored.Kind {
	case kindWords:
		return newWords(stored.Tokens)
	case kindForgiving:
		return newForgiving(stored.Tokens)
	case kindWordPiece:
		return newWordPiece(stored.Tokens)
	case kindGPT2:
		return newGPT2(stored.Tokens)
	}
	return nil, fmt.Errorf("unknown kind %q", stored.Kind)
}

// MarshalJSON writes the whole tokenizer, with a format version.
func (t *Tokenizer) MarshalJSON() ([]byte, error) {
	stored := file{Format: formatVersion, Kind: t.kind, Tokens: t.pieces}
	if t.kind == kindGPT2 {
		stored.Tokens = spell(t.pieces)
	}
	return json.Marshal(stored)
}

// Size returns the number of tokens. Ids run from 0 to Size()-1.
func (t *Tokenizer) Size() int { return len(t.pieces) }

// Unknown returns the id that stands for an unseen word, or -1 for GPT-2, which spells any text.
func (t *Tokenizer) Unknown() int32 { return t.unknown }

// Encode returns the ids of exactly s.
func (t *Tokenizer) Encode(s string) []int32 { return t.encode(s) }

// EncodeStep returns the ids of a normalised step. A space goes before it, so that its
// first word is the token that it is anywhere else.
func (t *Tokenizer) EncodeStep(normalized string) []int32 {
	ids := t.EncodePhrase(normalized)
	if t.around != nil && len(ids) > 0 {
		ids = slices.Concat(t.around[:1], ids, t.around[1:])
	}
	return ids
}

// EncodePhrase returns the ids that some normalised words have within a step.
func (t *Tokenizer) EncodePhrase(normalized string) []int32 {
	if t.read != nil {
		return t.read(spaced(normalized))
	}
	return t.encode(spaced(normalized))
}

// EncodeAnswer returns the ids of an answer as it was written, after one space.
func (t *Tokenizer) EncodeAnswer(raw string) []int32 { return t.encode(spaced(raw)) }

// Decode returns the trimmed text of ids. Ids outside the vocabulary have no text.
func (t *Tokenizer) Decode(ids []int32) string {
	var decoded strings.Builder
	decoded.Grow(6 * len(ids))
	for _, id := range ids {
		if id >= 0 && int(id) < len(t.pieces) {
			decoded.WriteString(t.pieces[id])
		}
	}
	return strings.TrimSpace(decoded.String())
}

func spaced(s string) string {
	if s = strings.TrimSpace(s); s == "" {
		return ""
	}
	return " " + s
}

func index(pieces []string) (map[string]int, error) {
	ids := make(map[string]int, len(pieces))
	for id, piece := range pieces {
		if ids[piece] = id; len(ids) <= id {
			return nil, fmt.Errorf("token %q occurs twice", piece)
		}
	}
	return ids, nil
}
