package train

import (
	"hash/fnv"
	"slices"

	"github.com/reseed/reseed/envs"
)

// A key identifies states and texts by a 64-bit hash. It is the same in every process, so that runs repeat.
type key uint64

func (k key) with(other key) key {
	x := (uint64(k)<<5 | uint64(k)>>59 ^ uint64(other)) * 0x9e3779b97f4a7c15
	return key(x ^ x>>29 + 1)
}

func stateKey(state []int32) (k key) {
	for _, code := range state {
		k = k.with(key(uint32(code)))
	}
	return k
}

func textKey(text string) key {
	hash := fnv.New64a()
	hash.Write([]byte(text))
	return key(hash.Sum64())
}

// before is the state that a step starts from, with what was observed merged in. It is nil if nothing is known.
func before(episode *envs.Coded, step int) []int32 {
	state, observed := episode.Start, episode.Steps[step].Observed
	if step > 0 {
		state = episode.Steps[step-1].State
	}
	if state == nil {
		return observed
	}
	if observed != nil {
		state = slices.Clone(state)
		for g, code := range observed {
			if code != envs.Absent {
				state[g] = code
			}
		}
	}
	return state
}

// firstState is the state that an answer may compare the last one with.
func firstState(episode *envs.Coded) []int32 {
	if episode.Start != nil {
		return episode.Start
	}
	return episode.Steps[0].State
}

// A recall is a lookup table under validation: it predicts that a context leads where it led the first time.
// A repeat is a test only if it differs in what the context leaves out.
type recall struct {
	first            map[key][2]key
	tests, surprises int
}

func (r *recall) add(context, leftOut, outcome key) {
	first, seen := r.first[context]
	if !seen {
		r.first[context] = [2]key{leftOut, outcome}
	}
	if !seen || first[0] == leftOut {
		return
	}
	r.tests++
	if first[1] != outcome {
		r.surprises++
	}
}

const (
	// enoughTests is how many unsurprising repeats show that a context suffices.
	enoughTests       = 300
	enoughForSentence = 10
	deepestChosen     = 4
	// historySample bounds the episodes that the choice looks at.
	historySample = 50_000
)

// chooseHistory returns the fewest earlier steps that make a step's outcome predictable. Where steps repeat too
// seldom to tell, as in most text that people write, it errs towards seeing more.
func chooseHistory(set *envs.Dataset, sentence func(text string) key, closed bool) int {
	episodes := set.Episodes[:min(len(set.Episodes), historySample)]
	most := 0
	for _, episode := range episodes {
		most = min(max(most, len(episode.Steps)-1), deepestChosen)
	}
	if !closed {
		return min(most, 2)
	}
	helpful, lowest := 0, 1.0
	for history := range most + 1 {
		tested, share := surprises(episodes, sentence, history)
		switch {
		case share == 0 && tested:
			return history
		case share == 0:
			return min(max(history, 1), most)
		case share < lowest/2:
			helpful, lowest = history, share
		}
	}
	return helpful // nothing explains the rest, so the world is random there
}

// surprises validates a lookup table with the given history. The share counts only sentences that surprise
// often, so that a few wrong labels do not ask for history. Tested says that nearly every sentence had its tests.
func surprises(episodes []envs.Coded, sentenceOf func(text string) key, history int) (tested bool, share float64) {
	table := recall{first: map[key][2]key{}}
	type counts struct{ steps, tests, surprises int }
	bySentence := map[key]*counts{}
	var steps []key
	for e := range episodes {
		episode := &episodes[e]
		steps = steps[:0]
		for i, step := range episode.Steps {
			sentence := sentenceOf(step.Text)
			steps = append(steps, stateKey(before(episode, i)).with(sentence))
			if i <= history {
				continue
			}
			var context key
			for _, k := range steps[i-history:] {
				context = context.with(k)
			}
			if bySentence[sentence] == nil {
				bySentence[sentence] = &counts{}
			}
			c, tests, surprises := bySentence[sentence], table.tests, table.surprises
			table.add(context, steps[i-history-1], stateKey(step.State))
			c.tests, c.surprises = c.tests+table.tests-tests, c.surprises+table.surprises-surprises
			if i > history+1 { // a state that only one opening leads to can never be tested
				c.steps++
			}
		}
	}
	all, untested, systematic := 0, 0, 0
	for _, c := range bySentence {
		if all += c.steps; c.tests < enoughForSentence {
			untested += c.steps
		}
		if 5*c.surprises >= c.tests {
			systematic += c.surprises
		}
	}
	if systematic >= 3 {
		share = float64(systematic) / float64(table.tests)
	}
	return all > 0 && 1000*untested <= all, share
}

// needsFirstState reports whether answers may depend on more than the last state.
func needsFirstState(set *envs.Dataset) bool {
	table := recall{first: map[key][2]key{}}
	for e := range set.Episodes {
		if episode := &set.Episodes[e]; episode.Answer != "" {
			table.add(stateKey(episode.Steps[len(episode.Steps)-1].State), stateKey(firstState(episode)), textKey(episode.Answer))
		}
	}
	return table.tests < enoughTests || 200*table.surprises > table.tests
}
