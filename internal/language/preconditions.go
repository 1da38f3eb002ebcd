package language

import (
	"cmp"
	"maps"
	"slices"

	"github.com/reseed/reseed/envs"
	"github.com/reseed/reseed/internal/text"
)

// pairedWords bounds the words of a sentence that form pairs.
const pairedWords = 32

// A precondition is a fact that was always true, or always false, before the steps with a cue.
type precondition struct {
	cue
	fact
	Denied bool `json:"denied,omitempty"`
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

// findPreconditions mines a sample, and keeps what no training step contradicts.
func findPreconditions(c *corpus, groups []envs.Group) []precondition {
	s := newSample(c, groups)
	var found []precondition
	counted := make([]int, len(c.steps)) // by episode: the last cue that counted it, from 1
	for i, k := range s.cues(c) {
		// A step repeated in one episode meets much the same state, and is no new evidence.
		var episodes [stages]float64
		for _, u := range k.uses {
			for _, index := range u.steps {
				if step := &s.steps[index]; counted[step.episode] != i+1 {
					counted[step.episode] = i + 1
					episodes[step.stage]++
				}
			}
		}
		for _, claim := range s.explain(k.uses, episodes) {
			found = append(found, precondition{k.cue, s.facts[claim/2], claim%2 == 1})
			for _, u := range k.uses {
				u.imposed.add(claim)
			}
		}
	}
	return uncontradicted(found, c, groups)
}

type sampledCue struct {
	cue
	sentences []int32
	uses      []*uses
	steps     int
}

// cues returns one cue for each set of sentences that a cue picks out, the commonest first,
// so that a rule is stated of the widest set that it is true of.
func (s *sample) cues(c *corpus) []sampledCue {
	var cues []sampledCue
	byWords := map[[2]int32][]int32{}
	for _, id := range slices.Sorted(maps.Keys(s.uses)) {
		words := c.sentences[id].words
		if len(words) > 0 {
			cues = append(cues, sampledCue{cue: cue{words, true}, sentences: []int32{id}})
		}
		words = slices.DeleteFunc(slices.Clone(words), func(word int32) bool { return text.IsSign(c.words[word]) })
		note := func(pair [2]int32) {
			if ids := byWords[pair]; len(ids) == 0 || ids[len(ids)-1] != id {
				byWords[pair] = append(ids, id)
			}
		}
		for i, word := range words {
			note([2]int32{unknownWord, word})
			for j := i + 1; j < min(len(words), pairedWords); j++ {
				note([2]int32{word, words[j]})
			}
		}
	}
	for _, pair := range slices.SortedFunc(maps.Keys(byWords), func(a, b [2]int32) int { return slices.Compare(a[:], b[:]) }) {
		words := pair[:]
		if pair[0] == unknownWord {
			words = pair[1:]
		}
		cues = append(cues, sampledCue{cue: cue{Words: words}, sentences: byWords[pair]})
	}
	var distinct []sampledCue
	seen := map[string]bool{}
	for _, k := range cues {
		if key := string(appendKey(nil, k.sentences)); !seen[key] {
			seen[key] = true
			for _, id := range k.sentences {
				k.uses = append(k.uses, s.uses[id])
				k.steps += len(s.uses[id].steps)
			}
			if k.steps >= fewestSteps {
				distinct = append(distinct, k)
			}
		}
	}
	slices.SortStableFunc(distinct, func(a, b sampledCue) int { return b.steps - a.steps })
	return distinct
}

// fewestSteps keeps a few steps in very rare states from passing for evidence.
const fewestSteps = 6

// explain returns the fewest claims that account for the states in which some sentences were used.
//
// Much holds before every use without being needed: whoever has fetched the key has had no time to
// light the lamp. So a claim counts only by the states that meet all the other claims and still
// never saw these sentences, and the weakest claims are put to that test first.
func (s *sample) explain(sentences []*uses, episodes [stages]float64) (claims []int) {
	evidence := func(rarity [stages]float64) (sum float64) {
		for stage, count := range episodes {
			sum += count * rarity[stage]
		}
		return sum
	}
	always, imposed := slices.Clone(sentences[0].always), slices.Clone(sentences[0].imposed)
	for _, u := range sentences[1:] {
		always.intersect(u.always)
		imposed.intersect(u.imposed)
	}
	type candidate struct {
		claim    int
		evidence float64
	}
	var candidates []candidate
	var allowed bitset
	for claim := range always.all() {
		if imposed.has(claim) || evidence(s.rarity[claim]) < doubtState {
			continue
		}
		if allowed == nil {
			allowed = slices.Clone(s.real)
			for known := range imposed.all() {
				allowed.intersect(s.truth[known])
			}
		}
		if e := evidence(s.rarityAmong(allowed, claim)); e >= doubtState {
			candidates = append(candidates, candidate{claim, e})
		}
	}
	slices.SortStableFunc(candidates, func(a, b candidate) int { return cmp.Compare(a.evidence, b.evidence) })
	others := make([]bitset, len(candidates)) // the steps that meet all stronger claims
	for i := len(candidates) - 1; i >= 0; i-- {
		if i == len(candidates)-1 {
			others[i] = slices.Clone(s.real)
		} else {
			others[i] = slices.Clone(others[i+1])
			others[i].intersect(s.truth[candidates[i+1].claim])
		}
	}
	for i, c := range candidates {
		others[i].intersect(allowed)
		if evidence(s.rarityAmong(others[i], c.claim)) >= doubtState {
			claims = append(claims, c.claim)
			allowed.intersect(s.truth[c.claim])
		}
	}
	return claims
}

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

func (n *need) met(state []int32) bool { return holds(n.ways, state) != n.Denied }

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
