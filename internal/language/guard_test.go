package language

import (
	"bytes"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/reseed/reseed/envs"
	"github.com/reseed/reseed/envs/worlds"
	"github.com/reseed/reseed/internal/text"
)

func trainBuiltIn(t testing.TB, name string, mix worlds.Mix, count int) trained {
	t.Helper()
	g := train(t, load(t, worlds.Training(builtIn(t, name), mix, count, 1)), Detect)
	if g.rules.Kind != Closed || !g.rules.Sentences {
		t.Fatalf("%s: the kind is %q and Sentences is %v", name, g.rules.Kind, g.rules.Sentences)
	}
	return g
}

type refused struct {
	step    string
	first   bool
	cause   Cause
	message string
}

func (g trained) mustRefuse(t *testing.T, cases []refused) {
	t.Helper()
	for _, c := range cases {
		err := g.Check(g.Read(text.Normalize(c.step)), c.first)
		if refusal, ok := errors.AsType[*Error](err); !ok || refusal.Cause != c.cause || !strings.Contains(err.Error(), c.message) {
			t.Errorf("%q: got %v, want cause %d and %q", c.step, err, c.cause, c.message)
		}
	}
}

func (g trained) mustPassLongEpisodes(t *testing.T, name string) {
	t.Helper()
	if c := g.onValid(t, worlds.Generate(builtIn(t, name), 1000, 6, 10, 2)); c.caught() > 0 {
		t.Errorf("objections to valid steps: %+v", c)
	}
}

func TestABCDs(t *testing.T) {
	g := trainBuiltIn(t, "abcds", worlds.Even, 1000)
	g.mustPassLongEpisodes(t, "abcds")
	g.mustRefuse(t, []refused{
		{"The robot turns 45 degrees clockwise.", false, UnknownWords, `unknown word "45"`},
		{"The robot turns blue, blue or pink.", false, UnknownWords, `unknown words "blue", ",", "or", "pink"`},
		{"The robot turns rigth.", false, UnknownWords, `did you mean "right"?`},
		{"The robot turns north.", false, WrongOrder, `"turns north"`},
		{"The robot goes left.", false, WrongOrder, `"goes left"`},
		{"The robot then turns left.", false, WrongOrder, `"the robot then turns"`},
		{"Then then the robot turns left.", false, WrongOrder, `"then the"`},
		{"The robot turns 90 degrees", false, CutOff, `"90 degrees."`},
		{"The robot does", false, CutOff, `"robot does."`},
		{"The robot turns left.", true, NoOpening, `"the robot turns left." cannot come first`},
		{"Then the robot does nothing.", true, NoOpening, "cannot come first"},
		{"The robot is facing east.", false, SecondOpening, "can only come first"},
		{"", false, CutOff, ""},
	})
}

func TestCUBES(t *testing.T) {
	g := trainBuiltIn(t, "cubes", worlds.Even, 8000)
	g.mustPassLongEpisodes(t, "cubes")
	const columns = " block start in columns one through five respectively."
	g.mustRefuse(t, []refused{
		{"The robot picks up the orange block and places it in column one.", false, UnknownWords, `"orange"`},
		{"The robot picks up the red block and places it in column red.", false, WrongOrder, `"column red"`},
		{"The robot picks up the red block.", false, CutOff, `"red block."`},
		{"A red, and a blue" + columns, true, WrongOrder, `"a red, and"`},
		{"A red and a blue" + columns, true, WrongOrder, `"red and"`},
		{"A red, a green, a blue, and a purple" + columns, true, WrongOrder, "blue, and"},
		{"A red, a green, a blue, a purple, a yellow, and a red" + columns, true, WrongOrder, "purple, a"},
		{"A red, a red, a red, a red, and a red" + columns, true, RepeatedWord, `"red" occurs twice`},
		{"A red, a green, a blue, a purple, and a green" + columns, true, RepeatedWord, `"green"`},
		{"A red, a green, a blue, a purple, and a yellow block start in columns two through five respectively.", true, WrongOrder, "columns two"},
		{"A red, a green, a blue, a purple, and a yellow" + columns, false, SecondOpening, ""},
	})

	var stays tally
	for _, before := range steps(t, worlds.Generate(builtIn(t, "cubes"), 20, 20, 40, 3)) {
		for colour, block := range before {
			column := []string{1: "one", "two", "three", "four", "five"}[block["column"].(int)]
			stays.add(g, fmt.Sprintf("The robot picks up the %s block and places it in column %s.", colour, column), before)
		}
	}
	if stays.refused > 0 || stays.caught() < 1 || stays.reasons["training never had such a step when red.column is 3"] == 0 {
		t.Errorf("moves of a block to its own column: %+v", stays)
	}
}

// The low-level tasks never say "Then the robot opens", and never pick a thing out of another.
func TestHOUSETasksCombine(t *testing.T) {
	g := trainBuiltIn(t, "house", worlds.Even, 8000)
	if c := g.onValid(t, worlds.Generate(builtIn(t, "house"), 1000, 6, 10, 2)); c.refused > 0 || c.caught() > 0.001 {
		t.Errorf("objections to valid steps: %+v", c)
	}
}

func TestHOUSE(t *testing.T) {
	g := trainBuiltIn(t, "house", worlds.Varied, 8000)
	g.mustPassLongEpisodes(t, "house")
	g.mustRefuse(t, []refused{
		{"There is a desk, a kettle, and a bench.", true, WrongOrder, "kettle, and"},
		{"There is a desk, a kettle, a desk, and a bench.", true, RepeatedWord, `"desk"`},
		{"The robot places the box.", false, CutOff, `"places the box."`},
		{"The robot picks up the butter.", false, UnknownWords, `"butter"`},
	})

	var before envs.State
	for _, state := range steps(t, worlds.Generate(builtIn(t, "house"), 1, 6, 6, 1)) {
		if before = state.Clone(); state != nil {
			break
		}
	}
	for i, name := range []string{"butter knife", "fridge", "window", "cup"} {
		before[fmt.Sprint("object", i+1)]["name"] = name
	}
	for step, want := range map[string]string{
		"The robot picks up the butter knife.":     "",
		"Then the robot opens the fridge.":         "",
		"The robot picks up the knife.":            `no entity's name is "knife"`,
		"The robot picks up the mug.":              `no entity's name is "mug"`,
		"The robot picks up the paper towel roll.": `no entity's name is "paper towel roll"`,
		"The robot picks up the fridge.":           "fridge",
		"The robot closes the fridge.":             "open",
	} {
		doubt, refusal := g.objection(step, before)
		if refusal != nil {
			doubt = refusal.Error()
		}
		if !strings.Contains(doubt, want) || want == "" && doubt != "" {
			t.Errorf("%q: got %q, want %q", step, doubt, want)
		}
	}
}

func TestObservationsCountAsTheStateBefore(t *testing.T) {
	// Perception opens the door, and only then does the robot go through and shut it.
	r := rand.New(rand.NewPCG(1, 1))
	shut, open := envs.State{"door": {"open": false}}, envs.State{"door": {"open": true}}
	g := train(t, load(t, func(yield func(envs.Episode, error) bool) {
		for range 300 {
			step := pick(r, envs.Step{Text: "Go through.", Observed: open, State: shut}, envs.Step{Text: "Wait here.", State: shut})
			if !yield(envs.Episode{Start: shut, Steps: []envs.Step{step}}, nil) {
				return
			}
		}
	}), Detect)
	if doubt, refusal := g.objection("Go through.", open); refusal != nil || doubt != "" {
		t.Errorf("through the open door: %v, %q", refusal, doubt)
	}
	if doubt, _ := g.objection("Go through.", shut); !strings.Contains(doubt, "door.open") {
		t.Errorf("through the shut door: %q", doubt)
	}
}

// mistyped is a world with a slip in one step of every few.
func mistyped(w invented, every int) invented {
	phrase := w.phrase
	w.phrase = func(r *rand.Rand, step string, first bool) string {
		typed := []byte(strings.TrimSuffix(phrase(r, step, first), "."))
		if r.IntN(every) == 0 {
			typed[r.IntN(len(typed))] = byte('a' + r.IntN(26))
		}
		return string(typed)
	}
	return w
}

func TestOpenLanguage(t *testing.T) {
	for _, count := range []int{200, 10000} {
		d := load(t, worlds.Generate(mistyped(manor, 5), count, 1, 7, 1))
		g := train(t, d, Detect)
		if g.rules.Kind != Open || g.rules.Sentences {
			t.Fatalf("%d episodes: the kind is %q and Sentences is %v", count, g.rules.Kind, g.rules.Sentences)
		}
		s := g.Read("lamp the zebra ada zebra yodels.")
		if !slices.Equal(s.Unknown, []string{"zebra", "yodels"}) {
			t.Errorf("the unknown words are %q", s.Unknown)
		}
		if err, doubt := g.Check(s, true), g.Doubt(s, d.Episodes[0].Steps[0].State); err != nil || doubt != "" {
			t.Errorf("an open language objects: %v, %q", err, doubt)
		}
	}
}

func TestKindCanBeChosen(t *testing.T) {
	if kind := Learn(load(t, worlds.Generate(pantry, 300, 1, 7, 1)), Open).Kind; kind != Open {
		t.Errorf("asked for open, got %q", kind)
	}
	episodes := worlds.Generate(mistyped(manor, 5), 300, 1, 7, 1)
	g := train(t, load(t, episodes), Closed)
	if c := g.onValid(t, episodes); g.rules.Kind != Closed || c.caught() > 0 {
		t.Errorf("asked for closed, got %q, with objections to its own training steps: %+v", g.rules.Kind, c)
	}
	if err := Kind("close").Validate(); err == nil || !strings.Contains(err.Error(), `"closed"`) {
		t.Errorf("a mistyped kind gives %v", err)
	}
}

func TestTrainingStepsAlwaysPass(t *testing.T) {
	word := rapid.SampledFrom([]string{"then", "Ann", "red", "door", "shuts", ",", "7", "?"})
	state := rapid.Map(rapid.SampledFrom([]any{"red door", "door", nil}), func(at any) envs.State {
		return envs.State{"Ann": {"at": at}, "cat": {"at": "door"}}
	})
	rapid.Check(t, func(r *rapid.T) {
		var episodes []envs.Episode
		for range rapid.IntRange(1, 6).Draw(r, "kinds") {
			var e envs.Episode
			if rapid.Bool().Draw(r, "start") {
				e.Start = state.Draw(r, "start state")
			}
			for _, words := range rapid.SliceOfN(rapid.SliceOfN(word, 1, 4), 1, 3).Draw(r, "steps") {
				e.Steps = append(e.Steps, envs.Step{Text: strings.Join(words, " "), State: state.Draw(r, "state")})
			}
			episodes = append(episodes, slices.Repeat([]envs.Episode{e}, rapid.SampledFrom([]int{20, 100}).Draw(r, "copies"))...)
		}
		all := func(yield func(envs.Episode, error) bool) {
			for _, e := range episodes {
				if !yield(e, nil) {
					return
				}
			}
		}
		if c := train(t, load(t, all), Closed).onValid(t, all); c.caught() > 0 {
			r.Fatalf("objections to training steps: %+v", c)
		}
	})
}

func TestLearnRepeats(t *testing.T) {
	d := load(t, worlds.Generate(depot, 1000, 1, 7, 1))
	if !bytes.Equal(train(t, d, Detect).stored, train(t, d, Detect).stored) {
		t.Error("the same data gave other rules")
	}
}

func TestLongTextGivesAShortMessage(t *testing.T) {
	g := trainBuiltIn(t, "abcds", worlds.Even, 300)
	var numbers strings.Builder
	for i := range 10000 {
		fmt.Fprint(&numbers, i, " ")
	}
	for _, step := range []string{numbers.String(), strings.Repeat("x", 100000), strings.Repeat("the robot ", 10000)} {
		if err := g.Check(g.Read(text.Normalize(step)), false); err == nil || len(err.Error()) > 200 {
			t.Errorf("%.20s…: got %.300v", step, err)
		}
	}
}

func TestDamagedRules(t *testing.T) {
	schema := load(t, worlds.Training(builtIn(t, "abcds"), worlds.Even, 100, 1)).Schema
	const closed = `{"kind":"closed","words":["a"],"classes":[4],`
	for stored, want := range map[string]string{
		`{}`:                              "the kind",
		`{"kind":"open","words":[""]}`:    "word 0",
		`{"kind":"closed","words":["a"]}`: "classes for 0",
		closed + `"gaps":[{}]}`:           "gap 0",
		closed + `"templates":[{"classes":[1,4,2],"slots":[{"slot":1}]}]}`: "template 0",
		closed + `"preconditions":[{"words":[1]}]}`:                        "vocabulary",
		closed + `"preconditions":[{"words":[0],"with":4}]}`:               "schema",
		closed + `"preconditions":[{"words":[0],"unless":[[1,0]]}]}`:       "schema",
	} {
		if _, err := parseGuard([]byte(stored), schema); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want an error with %q", stored, err, want)
		}
	}
}

func FuzzGuard(f *testing.F) {
	d := load(f, worlds.Generate(manor, 200, 1, 7, 1))
	stored := train(f, d, Closed).stored
	f.Add(stored, "Next, Ada takes the lamp")
	f.Add(stored, d.Episodes[0].Steps[0].Text)
	f.Fuzz(func(t *testing.T, stored []byte, step string) {
		g, err := parseGuard(stored, d.Schema)
		if err != nil {
			return
		}
		s := g.Read(text.Normalize(step))
		for _, first := range []bool{true, false} {
			err := g.Check(s, first)
			if err == nil && g.rules.Kind == Closed && len(s.Unknown) > 0 {
				t.Fatalf("a closed language took %q", s.Unknown)
			}
			if err != nil && err.Error() == "" {
				t.Fatal("a refusal has no message")
			}
		}
		g.Doubt(s, nil)
		g.Doubt(s, d.Episodes[0].Steps[0].State)
	})
}

func BenchmarkHOUSE(b *testing.B) {
	d := load(b, worlds.Training(builtIn(b, "house"), worlds.Varied, 1<<18, 1))
	g := train(b, d, Detect)
	episode := d.Episodes[slices.IndexFunc(d.Episodes, func(e envs.Coded) bool { return len(e.Steps) > 2 })]
	step, before := text.Normalize(episode.Steps[2].Text), episode.Steps[1].State
	s := g.Read(step)
	run := func(name string, f func()) {
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				f()
			}
			b.ReportMetric(float64(len(g.stored)), "rule-bytes")
		})
	}
	run("learn", func() { Learn(d, Detect) })
	run("open", func() { _, _ = parseGuard(g.stored, d.Schema) })
	run("read", func() { g.Read(step) })
	run("doubt", func() { g.Doubt(s, before) })
}
