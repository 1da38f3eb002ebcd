package house

import (
	"math/rand/v2"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/reseed/reseed/envs"
)

// parseOpening reads a scene back from its sentence, or from a plain list such as "a desk, a wet cloth, ...".
func parseOpening(text string) (s scene) {
	for i, match := range thingPattern.FindAllStringSubmatch(text, -1) {
		has := func(adjective string) bool { return slices.Contains(strings.Fields(match[1]), adjective) }
		s[i] = item{object: named(match[2]), wet: has("wet"), cooked: has("cooked"), clean: has("clean"),
			filled: has("filled"), startedFilled: has("filled"), sliced: has("sliced")}
		if has("hot") {
			s[i].temperature = hot
		} else if has("cold") {
			s[i].temperature = cold
		}
	}
	return s
}

var thingPattern = regexp.MustCompile(`\ban? ((?:(?:wet|cooked|clean|filled|sliced|hot|cold) )*)([a-z ]+)`)

func story(e envs.Episode) string {
	var texts []string
	for _, step := range e.Steps {
		texts = append(texts, step.Text)
	}
	return strings.Join(texts, " ")
}

func TestSetSizes(t *testing.T) {
	for name, set := range map[string]struct {
		traits trait
		size   int
	}{
		"all": {0, 100}, "pickupable": {pickupable, 56}, "openable": {openable, 12}, "food": {food, 6},
		"fillable": {fillable, 7}, "toggleable": {toggleable, 15}, "cookable": {cookable, 3},
		"receptacleIn": {receptacleIn, 16}, "receptacleOn": {receptacleOn, 26}, "flat": {flat, 7},
		"surface": {surface, 15}, "tap": {tap, 2}, "cup": {cup, 3}, "knife": {knife, 2}, "wiper": {wiper, 6},
		"cleanable": {cleanable, 35}, "wettable": {wettable, 41}, "heatable": {heatable, 38},
		"both kinds of receptacle": {receptacleIn | receptacleOn, 0},
	} {
		names := map[string]bool{}
		for _, o := range objects {
			if o.is(set.traits) {
				names[o.name] = true
			}
		}
		if len(names) != set.size {
			t.Errorf("%s has %d objects, want %d", name, len(names), set.size)
		}
	}
}

func TestExamples(t *testing.T) {
	for _, test := range []struct {
		name, opening string
		build         func(p *plan)
		actions       string // if they are to be checked
		answer        string
	}{
		{
			"the paper's D.3", "There is a desk, a kettle, a bathtub, and a bench.",
			func(p *plan) { p.run(2, 3); p.boil(2, 4); p.tip(2, 1) },
			"The robot picks up the kettle. Then the robot places the kettle in the bathtub. Then the robot turns on the bathtub. " +
				"Then the robot turns off the bathtub. Then the robot picks up the kettle. Then the robot places the kettle on the bench. " +
				"Then the robot turns on the kettle. Then the robot turns off the kettle. Then the robot picks up the kettle. " +
				"Then the robot empties out the contents of the kettle onto the desk.",
			"The desk is now wet, and hot. The kettle is now being held by the robot, and hot.",
		},
		{
			"pouring", "There is a mug, an apple, a filled hot pot, and a sofa.",
			func(p *plan) { p.tip(3, 1) },
			"The robot picks up the pot. Then the robot empties out the contents of the pot into the mug.",
			"The mug is now filled with liquid, and hot. The pot is now being held by the robot, and hot.",
		},
		{
			"toast", "There is a toaster, a knife, a shelf, and a bread.",
			func(p *plan) { p.use(slice, 4, 2, 3); p.run(4, 1) }, "",
			"The knife is now on the shelf. The bread is now cooked, sliced, hot, and in the toaster.",
		},
		{
			"drying", "There is a wet clean plate, a towel, an egg, and a sink.",
			func(p *plan) { p.use(wipe, 1, 2, nowhere) },
			"The robot picks up the towel. Then the robot wipes the plate with the towel.",
			"The plate is now clean. The towel is now wet, and being held by the robot.",
		},
		{
			"wiping clean", "There is a mirror, a wet cloth, an egg, and a desk.",
			func(p *plan) { p.use(wipe, 1, 2, 4) }, "",
			"The mirror is now wet, and clean. The cloth is now wet, and on the desk.",
		},
		{
			"a fridge cools only what is directly in it", "There is a fridge, a plate, an apple, and a pen.",
			func(p *plan) { p.move(3, 2); p.move(2, 1) },
			"The robot picks up the apple. Then the robot places the apple on the plate. Then the robot opens the fridge. " +
				"Then the robot picks up the plate. Then the robot places the plate in the fridge. Then the robot closes the fridge.",
			"The plate is now cold, and in the fridge. The apple is now on the plate.",
		},
		{
			"a tap", "There is a sink, a hot mug, a house plant, and a pen.",
			func(p *plan) { p.run(2, 1); p.tip(2, 3) }, "",
			"The mug is now wet, clean, and being held by the robot. The house plant is now wet.",
		},
		{
			"coffee", "There is a coffee machine, a cup, a fridge, and a pen.",
			func(p *plan) { p.run(2, 1); p.add(open, 3, nowhere) }, "",
			"The cup is now filled with liquid, hot, and in the coffee machine. The fridge is now open.",
		},
		{
			"a microwave", "There is a microwave, a potato, a fridge, and a pen.",
			func(p *plan) { p.move(2, 1); p.add(turnOn, 1, nowhere) }, "",
			"The microwave is now turned on. The potato is now cooked, hot, and in the microwave.",
		},
		{
			"back to the default", "There is a television, a cup, a fridge, and a pen.",
			func(p *plan) { p.turnOnAndOff(1) }, "", "Nothing has changed.",
		},
	} {
		t.Run(test.name, func(t *testing.T) {
			p := &plan{start: parseOpening(test.opening)}
			test.build(p)
			e := p.episode()
			if e.Steps[0].Text != test.opening || test.actions != "" && story(e) != test.opening+" "+test.actions {
				t.Errorf("the story is %q", story(e))
			}
			if e.Answer != test.answer {
				t.Errorf("got  %q\nwant %q", e.Answer, test.answer)
			}
		})
	}
}

func TestState(t *testing.T) {
	p := &plan{start: parseOpening("a mug, a tv stand, a filled hot pot, a sink")}
	p.tip(3, 1)
	p.add(put, 3, 2)
	p.move(1, 4)
	steps := p.episode().Steps
	got := steps[len(steps)-1].State
	want := map[string]any{
		"name": "mug", "wet": false, "cooked": false, "clean": false, "filled": true, "open": false, "picked_up": false,
		"sliced": false, "toggled": false, "temperature": "hot", "mass_change": 1, "parent_on": nil, "parent_in": 4,
	}
	if !reflect.DeepEqual(got["object1"], want) {
		t.Errorf("the mug is %v", got["object1"])
	}
	if pot := got["object3"]; pot["mass_change"] != 2 || pot["parent_on"] != 2 || pot["parent_in"] != nil {
		t.Errorf("the pot is %v", pot)
	}
	if first := steps[0].State["object3"]; first["mass_change"] != 0 || first["filled"] != true {
		t.Errorf("the pot began as %v", first)
	}
}

func TestTasksAreLegalAndHaveTheirLengths(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	for _, task := range allTasks {
		var lengths []int
		for range 500 {
			p := task.plan(r)
			e, s := p.episode(), p.start
			for _, a := range p.actions {
				if !s.allows(a) {
					t.Fatalf("%s: %q is not legal in: %s", task.name, s.phrase(a), story(e))
				}
				s.do(a)
			}
			distinct := map[*object]bool{}
			for _, it := range s {
				distinct[it.object] = true
			}
			if len(distinct) != slots {
				t.Fatalf("%s: %s", task.name, e.Steps[0].Text)
			}
			lengths = append(lengths, len(p.actions))
		}
		if slices.Sort(lengths); !slices.Equal(slices.Compact(lengths), task.lengths) {
			t.Errorf("%s does not have the lengths %v", task.name, task.lengths)
		}
	}
	if n := len(World{}.LowLevelTasks()); n != 10 {
		t.Errorf("%d low-level tasks", n)
	}
	for actions := 6; actions <= 10; actions++ {
		if tasks := (World{}).Tasks(actions); len(tasks) != 2 {
			t.Errorf("the tasks of %d actions are %v", actions, tasks)
		}
	}
	if _, err := (World{}).TaskEpisode(r, "juggle_X"); err == nil {
		t.Error("an unknown task gave an episode")
	}
}

func TestLowLevelAnswersShowEveryConditionOfTheHighLevelOnes(t *testing.T) {
	r := rand.New(rand.NewPCG(2, 2))
	conditions := func(tasks []task, draws int) map[string]bool {
		all := map[string]bool{}
		for range draws {
			for _, match := range conditionPattern.FindAllStringSubmatch(oneOf(r, tasks).plan(r).episode().Answer, -1) {
				all[match[1]] = true
			}
		}
		return all
	}
	shown := conditions(lowLevelTasks, 20_000)
	for condition := range conditions(highLevelTasks, 2000) {
		if !shown[condition] {
			t.Errorf("no low-level answer says %q", condition)
		}
	}
}

var conditionPattern = regexp.MustCompile(`is now (.*?)(?: the [a-z ]+)?\.`)
