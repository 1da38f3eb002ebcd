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
func (World) VariedEpisode(r *rand.Rand) envs.Episode {
	kind := r.IntN(10)
	if kind < 2 {
		return episodeOfLength(r, 2+r.IntN(4))
	}
	for {
		walk, opening := newWalk(r), kind < 4
		if !opening {
			walk.scatter()
			walk.advance(r.IntN(7))
		}
		start := walk.now
		if actions := walk.advance(1 + r.IntN(longestWalk)); len(actions) > 0 {
			return start.play(actions, opening)
		}
	}
}

// A walk is a robot that does what is legal, at random, and may have a low-level task in mind.
type walk struct {
	r      *rand.Rand
	now    scene
	intent []action
}

// companions are the roles that a walk fills beside those of its task. Four uniform objects could seldom do
// anything to each other.
var companions = []role{
	anything, having(pickupable), having(flat), having(surface), having(surface), having(container),
	having(fillable), having(cup), having(food), having(knife), having(wiper), having(tap), having(heater),
	having(toggleable), the(fridge), the(kettle), the(housePlant),
}

// newWalk begins with four objects, in conditions that an opening can state.
func newWalk(r *rand.Rand) *walk {
	p := newPlan(r)
	switch r.IntN(8) {
	case 0, 1: // things to pile up, which tasks rarely bring together
		p.cast(having(pickupable))
		p.cast(having(flat))
		p.cast(having(flat))
		p.cast(oneOf(r, []role{having(surface), having(container), the(fridge), anything}))
	case 2: // the one object that works on itself
		p.boil(p.subject(the(kettle)), p.surface())
	default:
		oneOf(r, lowLevelTasks).build(p)
	}
	for len(p.free) > 0 {
		if x := p.cast(oneOf(r, companions)); x != nowhere && p.happens(0.25) {
			p.vary(p.start.at(x))
		}
	}
	p.settle()
	if p.happens(0.25) {
		p.actions = nil
	}
	return &walk{r, p.start, p.actions}
}

// scatter adds what only earlier actions could have done: things in and on each other, and vessels filled since.
func (w *walk) scatter() {
	s := &w.now
	for range w.r.IntN(8) {
		x, y := slot(1+w.r.IntN(slots)), slot(1+w.r.IntN(slots))
		if s.at(x).is(pickupable) && s.at(y).isAny(receptacleIn|receptacleOn) && !s.within(y, x) {
			s.at(x).parent = y
		}
	}
	for i := range s {
		if it := &s[i]; it.is(fillable) && w.r.IntN(2) == 0 {
			it.filled, it.startedFilled = true, false
			it.temperature = oneOf(w.r, []temperature{room, room, hot, hot, cold})
		}
	}
}

// advance does n actions, or fewer if the robot is left holding a thing with nowhere to put it.
func (w *walk) advance(n int) (done []action) {
	for range n {
		var next action
		if len(w.intent) > 0 && w.now.allows(w.intent[0]) && w.r.IntN(8) > 0 {
			next, w.intent = w.intent[0], w.intent[1:]
		} else if choices := w.now.weightedActions(); len(choices) > 0 {
			next = oneOf(w.r, choices)
		} else {
			break
		}
		w.now.do(next)
		done = append(done, next)
	}
	return done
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
	x := s.at(a.x)
	switch a.verb {
	case pour:
		return 10
	case slice, wipe, turnOff:
		return 5
	case turnOn, shut:
		if slices.ContainsFunc(s[:], func(it item) bool { return it.parent == a.x }) {
			return 8
		}
	case open:
		if x.is(container) {
			return 4
		}
	case pick, put:
		return 3
	}
	return 1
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
