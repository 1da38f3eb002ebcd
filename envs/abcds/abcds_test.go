package abcds

import (
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/reseed/reseed/envs"
)

func story(steps []envs.Step) string {
	var texts []string
	for _, step := range steps {
		texts = append(texts, step.Text)
	}
	return strings.Join(texts, " ")
}

func TestExamples(t *testing.T) {
	for _, test := range []struct {
		facing        string
		phrases       []string
		story, answer string
	}{
		{
			"south", []string{"turns 360 degrees counterclockwise", "turns 360 degrees clockwise", "turns 90 degrees clockwise", "turns around"},
			"The robot is facing south. The robot turns 360 degrees counterclockwise. Then the robot turns 360 degrees clockwise. " +
				"Then the robot turns 90 degrees clockwise. Then the robot turns around.",
			"The robot is now facing east.",
		},
		{
			"north", []string{"turns 270 degrees clockwise"},
			"The robot is facing north. The robot turns 270 degrees clockwise.", "The robot is now facing west.",
		},
	} {
		var script []action
		for _, phrase := range test.phrases {
			script = append(script, actions[slices.IndexFunc(actions[:], func(a action) bool { return a.phrase == phrase })])
		}
		if e := play(slices.Index(directions[:], test.facing), script); story(e.Steps) != test.story || e.Answer != test.answer {
			t.Errorf("got %q and %q", story(e.Steps), e.Answer)
		}
	}
}

// degrees reads a sentence's clockwise turn from its words.
func degrees(text string) int {
	words := strings.Fields(strings.TrimSuffix(text, "."))
	last := words[len(words)-1]
	if n, err := strconv.Atoi(words[len(words)-3]); err == nil {
		return n * map[string]int{"clockwise": 1, "counterclockwise": -1}[last]
	}
	return map[string]int{"right": 90, "around": 180, "left": -90}[last]
}

func TestStatesFollowTheWords(t *testing.T) {
	e, err := World{}.Episode(rand.New(rand.NewPCG(1, 1)), 2000)
	if err != nil {
		t.Fatal(err)
	}
	bearings := map[any]int{"north": 0, "east": 90, "south": 180, "west": 270}
	bearing, phrases := bearings[e.Steps[0].State["robot"]["facing"]], map[string]bool{}
	for i, step := range e.Steps[1:] {
		if bearing = (bearing + 360 + degrees(step.Text)) % 360; bearings[step.State["robot"]["facing"]] != bearing {
			t.Fatalf("action %d, %q, gives %v", i+1, step.Text, step.State)
		}
		phrases[step.Text] = true
	}
	if len(phrases) != 13+1 { // the first has no "Then"
		t.Errorf("%d different sentences", len(phrases))
	}
}

func TestSequencesAreNumberedShortestFirst(t *testing.T) {
	w, r := World{}, rand.New(rand.NewPCG(1, 1))
	if w.Sequences() != 402_233 {
		t.Errorf("%d sequences", w.Sequences())
	}
	for index, length := range map[int]int{0: 1, 12: 1, 13: 2, 181: 2, 182: 3, 30_939: 4, 30_940: 5, 402_232: 5} {
		if got := len(w.Sequence(r, index).Steps) - 1; got != length {
			t.Errorf("sequence %d has %d actions, want %d", index, got, length)
		}
	}
}
