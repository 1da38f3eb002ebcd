package language

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/reseed/reseed/envs"
	"github.com/reseed/reseed/internal/text"
)

const (
	pairedWords = 32 // the first of a sentence, which form pairs
	// fewestSteps keeps a few steps in very rare states from passing for evidence.
	fewestSteps = 12
	// preconditionsSize bounds the preconditions and their exceptions together. The rarest cues go without.
	preconditionsSize = 12_000
)

// findPreconditions looks in a sample for facts that held before every step with some cue.
func findPreconditions(c *corpus, groups []envs.Group) []precondition {
	s := newSample(c, groups)
	var found []precondition
	size := 0
	counted := make([]*sampledCue, len(c.steps))
	for _, k := range s.cues(c) {
		k.gather(s, counted)
		for _, claim := range k.explain(s) {
			p := precondition{cue: k.cue, fact: s.facts[claim/2], Denied: claim%2 == 1}
			if !p.namesItsValue(c.words, groups) {
				p.Unless = k.untried(s, p.Group)
			}
			if size += 4 + len(p.Unless); size > preconditionsSize {
				return uncontradicted(found, c, groups)
			}
			found = append(found, p)
			for _, id := range k.sentences {
				s.uses[id].imposed.add(claim)
			}
		}
	}
	return uncontradicted(found, c, groups)
}

// namesItsValue reports whether the cue is the very name that must be in the state,
// which no unfamiliar state is likely to change.
func (p precondition) namesItsValue(words []string, groups []envs.Group) bool {
	if p.Form != anywhere || p.Denied || len(p.Words) != 1 && !p.Whole {
		return false
	}
	value, isString := groups[p.Group].Values[p.With].(string)
	return isString && slices.ContainsFunc(p.Words, func(word int32) bool {
		return strings.EqualFold(words[word], value) || words[word] == spokenName(value)
	})
}

// A sampledCue is a cue with what the sample knows about its sentences.
type sampledCue struct {
	cue
	sentences       []int32
	steps           int
	episodes        [stages]float64
	always, imposed bitset // the claims that all its sentences have
}

// cues returns one cue for each set of sentences that a cue picks out, the commonest first,
// so that a rule is stated of the widest set that it is true of.
func (s *sample) cues(c *corpus) []*sampledCue {
	var cues []*sampledCue
	seen := map[string]bool{}
	add := func(k cue, sentences []int32) {
		steps := 0
		for _, id := range sentences {
			steps += len(s.uses[id].steps)
		}
		if steps < fewestSteps || len(k.Words) == 0 {
			return
		}
		if key := string(appendKey(nil, sentences)); !seen[key] {
			seen[key] = true
			cues = append(cues, &sampledCue{cue: k, sentences: sentences, steps: steps})
		}
	}
	byPair := map[[2]int32][]int32{} // A single word is a pair with unknownWord.
	for _, id := range slices.Sorted(maps.Keys(s.uses)) {
		add(cue{c.sentences[id].words, true}, []int32{id})
		words := slices.DeleteFunc(slices.Clone(c.sentences[id].words), func(word int32) bool { return text.IsSign(c.words[word]) })
		note := func(pair [2]int32) {
			if ids := byPair[pair]; len(ids) == 0 || ids[len(ids)-1] != id {
				byPair[pair] = append(ids, id)
			}
		}
		for i, word := range words {
			note([2]int32{unknownWord, word})
			for j := i + 1; j < min(len(words), pairedWords); j++ {
				note([2]int32{word, words[j]})
			}
		}
	}
	for _, pair := range slices.SortedFunc(maps.Keys(byPair), func(a, b [2]int32) int { return slices.Compare(a[:], b[:]) }) {
		if pair[0] == unknownWord {
			add(cue{Words: pair[1:]}, byPair[pair])
		} else {
			add(cue{Words: pair[:]}, byPair[pair])
		}
	}
	slices.SortStableFunc(cues, func(a, b *sampledCue) int { return b.steps - a.steps })
	return cues
}

// gather sums up the cue's sentences. It counts an episode once, in counted, since a step that
// is repeated meets much the same state and is no new evidence.
func (k *sampledCue) gather(s *sample, counted []*sampledCue) {
	first := s.uses[k.sentences[0]]
	k.always, k.imposed = slices.Clone(first.always), slices.Clone(first.imposed)
	for _, id := range k.sentences {
		u := s.uses[id]
		k.always.intersect(u.always)
		k.imposed.intersect(u.imposed)
		for _, index := range u.steps {
			if step := &s.steps[index]; counted[step.episode] != k {
				counted[step.episode] = k
				k.episodes[step.stage]++
			}
		}
	}
}

func (k *sampledCue) evidence(rarity [stages]float64) (sum float64) {
	for stage, count := range k.episodes {
		sum += count * rarity[stage]
	}
	return sum
}

// explain returns the fewest claims that account for the states in which the cue was used.
//
// Much holds before every use without being needed: whoever has fetched the key has had no time to
// light the lamp. So a claim counts only by the states that meet all the other claims and still
// never saw the cue, and the weakest claims are put to that test first.
func (k *sampledCue) explain(s *sample) (claims []int) {
	var candidates []int
	for claim := range k.always.all() {
		if !k.imposed.has(claim) && k.evidence(s.rarity[claim]) >= doubtState {
			candidates = append(candidates, claim)
		}
	}
	if len(candidates) == 0 {
		return nil
	}
	allowed := slices.Clone(s.real)
	for claim := range k.imposed.all() {
		allowed.intersect(s.truth[claim])
	}
	strength := map[int]float64{}
	for _, claim := range candidates {
		strength[claim] = k.evidence(s.rarityAmong(allowed, claim))
	}
	candidates = slices.DeleteFunc(candidates, func(claim int) bool { return strength[claim] < doubtState })
	slices.SortStableFunc(candidates, func(a, b int) int { return cmp.Compare(strength[a], strength[b]) })

	others := make([]bitset, len(candidates)) // the steps that meet all the stronger claims
	stronger := slices.Clone(s.real)
	for i, claim := range slices.Backward(candidates) {
		others[i] = slices.Clone(stronger)
		stronger.intersect(s.truth[claim])
	}
	for i, claim := range candidates {
		others[i].intersect(allowed)
		if k.evidence(s.rarityAmong(others[i], claim)) >= doubtState {
			claims = append(claims, claim)
			allowed.intersect(s.truth[claim])
		}
	}
	return claims
}

// untried returns the values, of fields related to a group, that get commoner as episodes go on
// and that the cue never met but had no fair chance to.
func (k *sampledCue) untried(s *sample, group int32) (cells []cell) {
	for _, f := range s.growing {
		if !s.related[group].has(int(s.facts[f].Group)) {
			continue
		}
		if denial := 2*f + 1; k.always.has(denial) && k.evidence(s.rarity[denial]) < doubtState {
			cells = append(cells, cell{s.facts[f].Group, s.facts[f].With})
		}
	}
	return cells
}
