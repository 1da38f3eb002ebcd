package cubes

import (
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"

	"github.com/reseed/reseed/envs"
)

func TestExamples(t *testing.T) {
	for _, test := range []struct {
		order  [Size]Block
		moves  []Move
		answer string
	}{
		{
			[Size]Block{Green, Purple, Red, Blue, Yellow}, []Move{{Green, 5}, {Blue, 2}},
			"The tallest stack is in column two and is two blocks tall. It consists of the purple, and blue blocks.",
		},
		{
			[Size]Block{Red, Green, Blue, Yellow, Purple}, []Move{{Red, 2}, {Green, 4}, {Red, 1}, {Green, 2}},
			"The tallest stack is in column one and is one block tall. It consists of the red block.",
		},
		{
			[Size]Block{Blue, Green, Red, Yellow, Purple},
			[]Move{{Blue, 5}, {Blue, 1}, {Yellow, 3}, {Green, 5}, {Green, 4}, {Green, 5}, {Purple, 1}},
			"The tallest stack is in column one and is three blocks tall. It consists of the blue, purple, and green blocks.",
		},
	} {
		if got := Play(test.order, test.moves).Answer; got != test.answer {
			t.Errorf("got  %q\nwant %q", got, test.answer)
		}
	}
}

func TestTextsAndStates(t *testing.T) {
	e := Play([Size]Block{Blue, Green, Red, Yellow, Purple}, []Move{{Blue, 5}, {Purple, 3}})
	for i, want := range []string{
		"A blue, a green, a red, a yellow, and a purple block start in columns one through five respectively.",
		"The robot picks up the blue block and places it in column five.",
		"Then the robot picks up the purple block and places it in column three.",
	} {
		if e.Steps[i].Text != want {
			t.Errorf("step %d is %q", i, e.Steps[i].Text)
		}
	}
	want := envs.State{
		"red": {"column": 3, "level": 1}, "purple": {"column": 3, "level": 2}, "blue": {"column": 3, "level": 3},
		"green": {"column": 2, "level": 1}, "yellow": {"column": 4, "level": 1},
	}
	if !reflect.DeepEqual(e.Steps[2].State, want) {
		t.Errorf("the last state is %v", e.Steps[2].State)
	}
}

// stacks lists each column's blocks from the bottom.
func stacks(a Arrangement) (columns [Size + 1][]Block) {
	for level := 1; level <= Size; level++ {
		for block, place := range a {
			if place.Level == level && len(columns[place.Column]) == level-1 { // a block in the air is lost
				columns[place.Column] = append(columns[place.Column], Block(block))
			}
		}
	}
	return columns
}

func TestEveryTransitionAgainstPlainStacks(t *testing.T) {
	transitions := 0
	for _, a := range Arrangements() {
		before := stacks(a)
		for _, move := range a.Moves() {
			want, from := before, a[move.Block]
			want[move.Column] = slices.Concat(want[move.Column], want[from.Column][from.Level-1:])
			want[from.Column] = want[from.Column][:from.Level-1]
			if got := stacks(a.After(move)); !slices.EqualFunc(got[:], want[:], slices.Equal) {
				t.Fatalf("%v, %v: got %v, want %v", before, move, got, want)
			}
			transitions++
		}
	}
	if transitions != 15_120*20 {
		t.Errorf("%d transitions", transitions)
	}
}

// The expected percentages come from a simulation of the paper's generator.
func TestDistribution(t *testing.T) {
	ofLength := func(length int) func(*rand.Rand) envs.Episode {
		return func(r *rand.Rand) envs.Episode { return draw(r, length) }
	}
	for name, test := range map[string]struct {
		draw func(*rand.Rand) envs.Episode
		want [7]float64 // the tallest stack has height 1 to 5; it ties; a move carries other blocks
	}{
		"training":   {World{}.PaperEpisode, [...]float64{1.4, 49.7, 35.7, 11.3, 1.8, 26.4, 22.6}},
		"6 actions":  {ofLength(6), [...]float64{1.0, 42.3, 39.2, 14.5, 3.1, 25.5, 28.4}},
		"10 actions": {ofLength(10), [...]float64{0.8, 39.7, 40.0, 15.5, 4.0, 24.4, 34.8}},
	} {
		const episodes = 30_000
		r := rand.New(rand.NewPCG(1, 2))
		var got [7]float64
		moves, carrying := 0, 0
		for range episodes {
			steps := test.draw(r).Steps
			heights := make([]int, Size)
			for _, block := range steps[len(steps)-1].State {
				heights[block["column"].(int)-1]++
			}
			slices.Sort(heights)
			got[heights[Size-1]-1] += 100.0 / episodes
			if heights[Size-1] == heights[Size-2] {
				got[5] += 100.0 / episodes
			}
			for i, step := range steps[1:] {
				moved := 0
				for name, block := range step.State {
					if block["column"] != steps[i].State[name]["column"] {
						moved++
					}
				}
				if moves++; moved > 1 {
					carrying++
				}
			}
		}
		got[6] = 100 * float64(carrying) / float64(moves)
		if !slices.EqualFunc(got[:], test.want[:], func(a, b float64) bool { return math.Abs(a-b) <= 1 }) {
			t.Errorf("%s: got %.1f, want %.1f to within a point", name, got, test.want)
		}
	}
}
