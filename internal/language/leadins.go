package language

import (
	"maps"
	"slices"
)

const longestLeadIn = 4 // in words

// findLeadIns finds the words, such as "then" or "after that,", that later steps may begin with
// or leave out. Scripted data ties them to some actions, which says nothing about the language.
func (c *corpus) findLeadIns() (leadIns [][]int32) {
	later := map[string]bool{}
	for _, s := range c.sentences {
		if s.uses[laterMark] > 0 {
			later[string(appendKey(nil, s.words))] = true
		}
	}
	type tally struct {
		words               []int32
		sentences, optional int
	}
	tallies := map[string]*tally{}
	var key []byte
	for _, s := range c.sentences {
		for length := 1; s.uses[laterMark] > 0 && length <= longestLeadIn && length < len(s.words); length++ {
			key = appendKey(key[:0], s.words[:length])
			t := tallies[string(key)]
			if t == nil {
				t = &tally{words: s.words[:length]}
				tallies[string(key)] = t
			}
			t.sentences++
			if key = appendKey(key[:0], s.words[length:]); later[string(key)] {
				t.optional++
			}
		}
	}
	for _, key := range slices.Sorted(maps.Keys(tallies)) {
		if t := tallies[key]; t.optional >= 3 && t.optional*50 >= t.sentences {
			leadIns = append(leadIns, t.words)
		}
	}
	return leadIns
}

// dropLeadIns points each later step at its sentence without the lead-in.
func (c *corpus) dropLeadIns(leadIns [][]int32) {
	bare, byKey := make([]int32, len(c.sentences)), map[string]int32{}
	for id := range bare {
		uses := c.sentences[id].uses[laterMark]
		if uses == 0 {
			continue
		}
		words := withoutLeadIns(c.sentences[id].words, leadIns)
		key := string(appendKey(nil, words))
		if _, seen := byKey[key]; !seen {
			byKey[key] = int32(len(c.sentences))
			c.sentences = append(c.sentences, sentence{words: words})
		}
		bare[id] = byKey[key]
		c.sentences[id].uses[laterMark] = 0
		c.sentences[bare[id]].uses[laterMark] += uses
	}
	for e, steps := range c.steps {
		for i, id := range steps {
			if c.position(e, i) == laterMark {
				steps[i] = bare[id]
			}
		}
	}
}

// withoutLeadIns drops any lead-ins in a row, as in "now please", up to one that repeats a word.
func withoutLeadIns(words []int32, leadIns [][]int32) []int32 {
	dropped := 0
	for {
		rest, longest := words[dropped:], 0
		for _, leadIn := range leadIns {
			if len(leadIn) < len(rest) && slices.Equal(leadIn, rest[:len(leadIn)]) {
				longest = max(longest, len(leadIn))
			}
		}
		if longest == 0 || slices.Contains(words[:dropped], rest[0]) {
			return rest
		}
		dropped += longest
	}
}
