package layout

import (
	"cmp"
	"fmt"
	"slices"
)

// A Phrase says which token most often follows two others in training answers.
type Phrase struct {
	After [2]int32 `json:"after"`
	Next  int32    `json:"next"`
	Share float32  `json:"share"`
	// Forced tokens are no decision: the network neither predicts nor sees them.
	Forced bool `json:"forced,omitempty"`
}

// Phrases speed answers up in two ways. They draft the tokens ahead, for the network to check in one call.
// And a recurrent network of a closed language skips the wording that never varies.
type Phrases struct {
	next map[[2]int32]Phrase
	edge int32
}

const (
	maxPhrases = 2048
	// forcedAfter is how often a continuation must be seen, with no exception, to count as fixed wording.
	forcedAfter = 300
)

// LearnPhrases counts the continuations in answers, each of which occurs the given number of times.
func LearnPhrases(c *Config, answers [][]int32, times []int, force bool) []Phrase {
	counts := map[[2]int32]map[int32]int{}
	for i, answer := range answers {
		after := [2]int32{c.Edge(), c.Edge()}
		for _, token := range append(slices.Clip(answer), c.Edge()) {
			if counts[after] == nil {
				counts[after] = map[int32]int{}
			}
			counts[after][token] += times[i]
			after = [2]int32{after[1], token}
		}
	}
	var phrases []Phrase
	totals := map[[2]int32]int{}
	for after, next := range counts {
		best := int32(-1)
		for token, n := range next {
			totals[after] += n
			if n > next[best] || n == next[best] && token < best {
				best = token
			}
		}
		phrases = append(phrases, Phrase{
			After: after, Next: best, Share: float32(next[best]) / float32(totals[after]+1),
			Forced: force && len(next) == 1 && totals[after] >= forcedAfter,
		})
	}
	slices.SortFunc(phrases, func(a, b Phrase) int {
		return cmp.Or(totals[b.After]-totals[a.After], slices.Compare(a.After[:], b.After[:]))
	})
	return phrases[:min(len(phrases), maxPhrases)]
}

// NewPhrases checks and indexes a list of phrases.
func NewPhrases(c *Config, list []Phrase) (*Phrases, error) {
	p := &Phrases{next: make(map[[2]int32]Phrase, len(list)), edge: c.Edge()}
	for _, phrase := range list {
		if c.Unspeakable(phrase.Next) {
			return nil, fmt.Errorf("a phrase has token %d, which cannot be in an answer", phrase.Next)
		}
		p.next[phrase.After] = phrase
	}
	return p, nil
}

func (p *Phrases) after(answer []int32) Phrase {
	key := [2]int32{p.edge, p.edge}
	copy(key[max(0, 2-len(answer)):], answer[max(0, len(answer)-2):])
	return p.next[key]
}

// Ended reports whether an answer has its closing token.
func (p *Phrases) Ended(answer []int32) bool {
	return len(answer) > 0 && answer[len(answer)-1] == p.edge
}

// Complete appends the forced tokens that follow, stopping once the answer is longer than limit.
func (p *Phrases) Complete(answer []int32, limit int) []int32 {
	for !p.Ended(answer) && len(answer) <= limit {
		phrase := p.after(answer)
		if !phrase.Forced {
			break
		}
		answer = append(answer, phrase.Next)
	}
	return answer
}

// Decisions returns the tokens of an answer, its end included, that the network has to predict.
// It fails for an answer that departs from the forced wording.
func (p *Phrases) Decisions(answer []int32) (decisions []int32, ok bool) {
	whole := append(slices.Clip(answer), p.edge)
	for i, token := range whole {
		if phrase := p.after(whole[:i]); !phrase.Forced {
			decisions = append(decisions, token)
		} else if phrase.Next != token {
			return nil, false
		}
	}
	return decisions, true
}

// Draft appends to draft the likely next decisions of an answer, while all of them together keep the given chance.
// It may write past the answer's length.
func (p *Phrases) Draft(draft, answer []int32, chance float32, limit int) []int32 {
	for odds := float32(1); !p.Ended(answer) && len(answer) < limit; {
		phrase := p.after(answer)
		if odds *= phrase.Share; odds < chance || phrase.Next == p.edge {
			break
		}
		draft = append(draft, phrase.Next)
		answer = p.Complete(append(answer, phrase.Next), limit)
	}
	return draft
}
