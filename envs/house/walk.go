package house

import (
	"math/rand/v2"
	"slices"

	"github.com/reseed/reseed/envs"
)

const longestWalk = 5

// VariedEpisode draws a low-level task, or a random legal walk of at most five actions. Low-level tasks alone never
// pick a thing up from inside another, for one, or change all four objects. No high-level task is consulted.
//
// Five actions do not get far from an opening, so most walks have a start in its place, in the midst of things.
func (w World) VariedEpisode(r *rand.Rand) envs.Episode {
	kind := r.IntN(10)
	if kind < 3 {
		return w.PaperEpisode(r)
	}
	for {
		p, opening := newWalk(r), kind < 5
		if !opening {
			p.scatter()
		}
		if _, actions := p.start.wander(r, 1+r.IntN(longestWalk)); len(actions) > 0 {
			return p.start.play(actions, opening)
		}
	}
}

// companions are the roles that a walk fills beside those of one low-level task. Four uniform objects could seldom
// do anything to each other.
var companions = []role{
	anything, having(pickupable), having(pickupable), having(flat), having(flat), having(surface), having(container),
	having(fillable), having(food), having(knife), having(wiper), having(tap), having(toggleable), the(fridge),
}

// newWalk returns a plan with four objects, in a condition that an opening can state, and ignores its actions.
func newWalk(r *rand.Rand) *plan {
	p := newPlan(r)
	if p.happens(0.75) {
		oneOf(r, lowLevelTasks).build(p)
	} else { // things to pile up, which tasks rarely bring together
		p.cast(having(pickupable))
		p.cast(having(flat))
		p.cast(having(flat))
	}
	for len(p.free) > 0 {
		p.cast(oneOf(r, companions))
	}
	if chance := oneOf(r, []float64{0, 0, 0.1, 0.25}); p.happens(0.75) {
		for i := range p.start {
			p.start[i] = item{object: p.start[i].object}
			p.vary(&p.start[i], chance)
		}
	}
	p.settle()
	return p
}

// scatter moves the start on to some moment of a longer story.
func (p *plan) scatter() {
	s := &p.start
	for range p.r.IntN(7) { // things in and on each other
		x, y := slot(1+p.r.IntN(slots)), slot(1+p.r.IntN(slots))
		if s.at(x).is(pickupable) && s.at(y).isAny(receptacleIn|receptacleOn) && !s.within(y, x) {
			s.at(x).parent = y
		}
	}
	*s, _ = s.wander(p.r, p.r.IntN(10))
}

// wander does n random legal actions, or fewer if the robot is left holding a thing with nowhere to put it.
func (s scene) wander(r *rand.Rand, n int) (scene, []action) {
	var actions []action
	for range n {
		choices := s.weightedActions()
		if len(choices) == 0 {
			break
		}
		actions = append(actions, oneOf(r, choices))
		s.do(actions[len(actions)-1])
	}
	return s, actions
}

// weightedActions lists each legal action as often as its weight.
func (s *scene) weightedActions() []action {
	choices := make([]action, 0, 64)
	for _, a := range allActions {
		if s.allows(a) {
			for range s.weight(a) {
				choices = append(choices, a)
			}
		}
	}
	return choices
}

// weight favours the actions that are seldom possible and have the most effects to learn.
func (s *scene) weight(a action) int {
	switch a.verb {
	case turnOn, shut:
		if slices.ContainsFunc(s[:], func(it item) bool { return it.parent == a.x }) || s.at(a.x).object == kettle && a.verb == turnOn {
			return 8
		}
		return 1
	case open:
		if s.at(a.x).is(container) {
			return 4
		}
		return 1
	case turnOff, pour, slice, wipe:
		return 6
	}
	return 3
}

var allActions = func() (all []action) {
	for v := range verbs {
		for x := slot(1); x <= slots; x++ {
			for y := nowhere; y <= slots; y++ {
				if x != y && (y != nowhere) == v.takesTwo() {
					all = append(all, action{v, x, y})
				}
			}
		}
	}
	return all
}()
