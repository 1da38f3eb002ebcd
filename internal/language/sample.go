package language

import (
	"math"
	"slices"

	"github.com/reseed/reseed/envs"
)

const (
	sampledSteps = 1 << 17
	sampledBits  = 1 << 27 // steps times facts
	// stages is how many indices in an episode are told apart. A step is compared only with states
	// at its own stage, since an action that comes early meets few states whatever it needs.
	stages = 8
)

// A sample is a part of the training steps, with the facts that held before each.
// A claim is a fact or its denial: claim 2i says that fact i is true, and 2i+1 that it is false.
type sample struct {
	related []bitset // by group
	facts   []fact
	steps   []sampledStep     // stage by stage, each padded to a multiple of 64
	starts  [stages + 1]int   // where each stage begins in a bitset of steps
	real    bitset            // the steps that are not padding
	truth   []bitset          // for each claim, the steps before which it held
	rarity  [][stages]float64 // for each claim, the evidence in one step's meeting it
	growing []int             // the facts about one value that get commoner as episodes go on
	uses    map[int32]*uses   // by sentence
}

type sampledStep struct {
	episode, sentence int32
	stage             int
	before            []int32 // nil in padding
}

// uses is what a sample knows about one sentence.
type uses struct {
	steps   []int32
	always  bitset // the claims that held before all of them
	imposed bitset // the claims that preconditions already make of the sentence
}

func newSample(c *corpus, groups []envs.Group) *sample {
	related := relatedGroups(groups)
	s := &sample{facts: allFacts(groups, related), related: related, uses: map[int32]*uses{}}
	s.draw(c, min(sampledSteps, sampledBits/max(1, len(s.facts))))
	s.real = newBitset(len(s.steps))
	for i, step := range s.steps {
		if step.before == nil {
			continue
		}
		s.real.add(i)
		if s.uses[step.sentence] == nil {
			s.uses[step.sentence] = &uses{always: newBitset(2 * len(s.facts)), imposed: newBitset(2 * len(s.facts))}
		}
		s.uses[step.sentence].steps = append(s.uses[step.sentence].steps, int32(i))
	}
	s.evaluate(groups)
	s.findAlways()
	s.findGrowing()
	return s
}

// draw takes evenly spaced episodes, up to a number of steps.
func (s *sample) draw(c *corpus, limit int) {
	total := 0
	for e := range c.steps {
		total += len(c.steps[e])
	}
	var byStage [stages][]sampledStep
	for e, seen, taken := 0, 0, 0; e < len(c.steps); e++ {
		if seen += len(c.steps[e]); taken*total >= seen*limit {
			continue
		}
		for i, before := range c.statesBefore(e) {
			if taken++; taken <= limit {
				stage := min(i, stages-1)
				byStage[stage] = append(byStage[stage], sampledStep{int32(e), c.steps[e][i], stage, before})
			}
		}
	}
	for stage, steps := range byStage {
		s.steps = slices.Concat(s.steps, steps, make([]sampledStep, -len(steps)&63))
		s.starts[stage+1] = len(s.steps) / 64
	}
}

func (s *sample) evaluate(groups []envs.Group) {
	having := make([][]bitset, len(groups))
	for g, group := range groups {
		for range group.Values {
			having[g] = append(having[g], newBitset(len(s.steps)))
		}
	}
	for i, step := range s.steps {
		for g, value := range step.before {
			having[g][value].add(i)
		}
	}
	for _, f := range s.facts {
		yes, no := newBitset(len(s.steps)), newBitset(len(s.steps))
		for _, w := range f.ways(groups) {
			a, b := having[w[0][0]][w[0][1]], having[w[1][0]][w[1][1]]
			for i := range yes {
				yes[i] |= a[i] & b[i]
			}
		}
		for i := range no {
			no[i] = s.real[i] &^ yes[i]
		}
		s.truth = append(s.truth, yes, no)
	}
	for claim := range s.truth {
		s.rarity = append(s.rarity, s.rarityAmong(s.real, claim))
	}
}

func (s *sample) findAlways() {
	all, indexOf := make([]*uses, 0, len(s.uses)), make([]int32, len(s.steps))
	for _, u := range s.uses {
		for _, step := range u.steps {
			indexOf[step] = int32(len(all))
		}
		all = append(all, u)
	}
	counts := make([]int, len(all))
	for f := range s.facts {
		clear(counts)
		for step := range s.truth[2*f].all() {
			counts[indexOf[step]]++
		}
		for i, u := range all {
			switch counts[i] {
			case len(u.steps):
				u.always.add(2 * f)
			case 0:
				u.always.add(2*f + 1)
			}
		}
	}
}

func (s *sample) findGrowing() {
	earliest := s.starts[max(0, slices.IndexFunc(s.starts[:], func(start int) bool { return start > 0 }))]
	early, late := s.real[:earliest], s.real[earliest:]
	for i, f := range s.facts {
		truth := s.truth[2*i]
		if f.Form == is && late.countShared(truth[earliest:])*early.count() >= 2*early.countShared(truth[:earliest])*late.count() {
			s.growing = append(s.growing, i)
		}
	}
}

// rarityAmong returns, for each stage, minus the logarithm of the share of these steps that meet a claim.
func (s *sample) rarityAmong(steps bitset, claim int) (rarity [stages]float64) {
	for stage := range rarity {
		from, to := s.starts[stage], s.starts[stage+1]
		if meeting := steps[from:to].countShared(s.truth[claim][from:to]); meeting > 0 {
			rarity[stage] = math.Log(float64(steps[from:to].count()) / float64(meeting))
		}
	}
	return rarity
}
