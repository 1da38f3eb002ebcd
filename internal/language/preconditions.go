package language

import (
	"slices"

	"github.com/reseed/reseed/envs"
)

// A precondition is a fact that was always true, or always false, before the steps with a cue.
type precondition struct {
	cue
	fact
	Denied bool `json:"denied,omitempty"`
	// Unless lists values that lift the rule: long episodes bring them, but training had
	// too few of them to show what these steps do there.
	Unless []cell `json:"unless,omitempty"`
}

// A cue is one word, two words in their order at any distance, or a whole sentence.
type cue struct {
	Words []int32 `json:"words"`
	Whole bool    `json:"whole,omitempty"`
}

func (c cue) matches(words []int32) bool {
	if c.Whole {
		return slices.Equal(c.Words, words)
	}
	for _, word := range c.Words {
		i := slices.Index(words, word)
		if i < 0 {
			return false
		}
		words = words[i+1:]
	}
	return true
}

// uncontradicted keeps the preconditions that every training step meets, sampled or not.
func uncontradicted(found []precondition, c *corpus, groups []envs.Group) (kept []precondition) {
	index := newNeeds(found, groups, len(c.words))
	bySentence := make([][]*need, len(c.sentences))
	for id, s := range c.sentences {
		if s.uses[laterMark] > 0 {
			bySentence[id] = index.of(s.words)
		}
	}
	contradicted := map[*precondition]bool{}
	for e := range c.steps {
		for i, before := range c.statesBefore(e) {
			for _, n := range bySentence[c.steps[e][i]] {
				if !n.met(before) {
					contradicted[n.precondition] = true
				}
			}
		}
	}
	for i := range found {
		if !contradicted[&found[i]] {
			kept = append(kept, found[i])
		}
	}
	return kept
}

// A need is a precondition that is ready to be tested.
type need struct {
	*precondition
	ways []way
}

func (n *need) met(state []int32) bool {
	return holds(n.ways, state) != n.Denied || slices.ContainsFunc(n.Unless, func(c cell) bool { return c.in(state) })
}

// needs lists preconditions by the first word of their cue.
type needs [][]*need

func newNeeds(preconditions []precondition, groups []envs.Group, words int) needs {
	index, ways := make(needs, words), map[fact][]way{}
	for i := range preconditions {
		p := &preconditions[i]
		if ways[p.fact] == nil {
			ways[p.fact] = p.ways(groups)
		}
		index[p.Words[0]] = append(index[p.Words[0]], &need{p, ways[p.fact]})
	}
	return index
}

func (index needs) of(words []int32) (matching []*need) {
	seen := newBitset(len(index))
	for _, word := range words {
		if seen.has(int(word)) {
			continue
		}
		seen.add(int(word))
		for _, n := range index[word] {
			if n.matches(words) {
				matching = append(matching, n)
			}
		}
	}
	return matching
}
