package house

import (
	"strings"

	"github.com/reseed/reseed/envs"
)

// play returns the episode in which actions are done to a scene. Without an opening, the scene is its start.
func (s scene) play(actions []action, opening bool) envs.Episode {
	episode := envs.Episode{Steps: make([]envs.Step, 0, 1+len(actions))}
	state := s.stateSince(&scene{}, nil)
	if opening {
		episode.Steps = append(episode.Steps, envs.Step{Text: s.opening(), State: state})
	} else {
		episode.Start = state
	}
	for i, a := range actions {
		before := s
		s.do(a)
		state = s.stateSince(&before, state)
		episode.Steps = append(episode.Steps, envs.Step{Text: envs.ActionText(s.phrase(a), i == 0), State: state})
	}
	episode.Answer = s.answer()
	return episode
}

var entityNames = [slots]string{"object1", "object2", "object3", "object4"}

// stateSince shares the maps of the items that are as in an earlier scene with that one's state.
func (s *scene) stateSince(earlier *scene, earlierState envs.State) envs.State {
	state := make(envs.State, slots)
	for i, name := range entityNames {
		if s[i] == earlier[i] {
			state[name] = earlierState[name]
		} else {
			state[name] = s.fields(&s[i])
		}
	}
	return state
}

func (s *scene) fields(it *item) map[string]any {
	var parentOn, parentIn any
	switch {
	case it.parent == nowhere:
	case s.at(it.parent).is(receptacleIn):
		parentIn = int(it.parent)
	default:
		parentOn = int(it.parent)
	}
	massChange := 0
	if it.filled && !it.startedFilled {
		massChange = 1
	} else if !it.filled && it.startedFilled {
		massChange = 2
	}
	return map[string]any{
		"name": it.name, "wet": it.wet, "cooked": it.cooked, "clean": it.clean, "filled": it.filled,
		"open": it.open, "picked_up": it.held, "sliced": it.sliced, "toggled": it.on,
		"temperature": it.temperature.String(), "mass_change": massChange, "parent_on": parentOn, "parent_in": parentIn,
	}
}

// opening gives each object's condition as adjectives, which cannot say that it is open, on, held or somewhere.
func (s *scene) opening() string {
	things := make([]string, slots)
	for i, it := range s {
		var words wordList
		words.add(it.wet, "wet")
		words.add(it.cooked, "cooked")
		words.add(it.clean, "clean")
		words.add(it.filled, "filled")
		words.add(it.sliced, "sliced")
		words.add(it.temperature != room, it.temperature.String())
		thing, article := strings.Join(append(words, it.name), " "), "a "
		if strings.Contains("aeiou", thing[:1]) {
			article = "an "
		}
		things[i] = article + thing
	}
	return "There is " + enumerate(things) + "."
}

func (s *scene) phrase(a action) string {
	x := s.at(a.x).name
	if !a.verb.takesTwo() {
		return [...]string{pick: "picks up", open: "opens", shut: "closes", turnOn: "turns on", turnOff: "turns off"}[a.verb] + " the " + x
	}
	switch y := s.at(a.y); {
	case a.verb == put:
		return "places the " + x + " " + y.asPlace()
	case a.verb == pour && y.is(fillable):
		return "empties out the contents of the " + x + " into the " + y.name
	case a.verb == pour:
		return "empties out the contents of the " + x + " onto the " + y.name
	case a.verb == slice:
		return "slices the " + x + " with the " + y.name
	default:
		return "wipes the " + x + " with the " + y.name
	}
}

func (o *object) asPlace() string {
	if o.is(receptacleIn) {
		return "in the " + o.name
	}
	return "on the " + o.name
}

// answer says how each object differs from the default, whatever it was at the start.
func (s *scene) answer() string {
	var sentences []string
	for _, it := range s {
		var facts wordList
		facts.add(it.wet, "wet")
		facts.add(it.cooked, "cooked")
		facts.add(it.clean, "clean")
		facts.add(it.filled, "filled with liquid")
		facts.add(it.open, "open")
		facts.add(it.held, "being held by the robot")
		facts.add(it.sliced, "sliced")
		facts.add(it.on, "turned on")
		facts.add(it.temperature != room, it.temperature.String())
		if it.parent != nowhere {
			facts = append(facts, s.at(it.parent).asPlace())
		}
		if len(facts) > 0 {
			sentences = append(sentences, "The "+it.name+" is now "+enumerate(facts)+".")
		}
	}
	if sentences == nil { // no task ends so, but a walk can, and a model must have something to say
		return "Nothing has changed."
	}
	return strings.Join(sentences, " ")
}

type wordList []string

func (l *wordList) add(applies bool, word string) {
	if applies {
		*l = append(*l, word)
	}
}

// enumerate keeps the comma before "and" even for two items, as the paper does.
func enumerate(items []string) string {
	last := len(items) - 1
	if last == 0 {
		return items[0]
	}
	return strings.Join(items[:last], ", ") + ", and " + items[last]
}
