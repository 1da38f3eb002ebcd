package wording_test

import (
	"fmt"
	"reflect"
	"strings"
	"testing"

	"github.com/reseed/reseed/envs/maze"
	"github.com/reseed/reseed/envs/maze/wording"
)

func TestClauses(t *testing.T) {
	for instruction, want := range map[string]string{
		"Go east, and then NORTH.  Stop!":                "go east | and then north | stop",
		"go east to the end turn left go up":             "go east to the end | turn left | go up",
		"Take a left turn and\nwait":                     "take a left turn | and wait",
		"1. Go 2.5m east\n2. Don’t stop":                 "go # m east[2.5] | do not stop",
		"twenty-five steps - or two and a half":          "# steps[25] | or #[2.5]",
		"walk 3-4 metres, or 5 or 6":                     "walk # metres[3.5] | or #[5.5]",
		"go to x = -3, then to (4, 5.5)":                 "go to x equals #[-3] | then to @[(4, 5.5)]",
		"Go ahead and turn 180°; go 50% or 3/4 of it":    "please turn around | go half or most of it",
		"go →, then ↑ without touching the block's edge": "go rightward | then upward | without touching the block s edge",
		"Right, past that one, one step":                 "rightward | past that _ | # step[1]",
		"Push east, go straight up, push it north":       "go east | go up | push it north",
		" ... ": "",
	} {
		var got []string
		for _, c := range wording.Clauses(instruction) {
			got = append(got, c.Text()+strings.ReplaceAll(fmt.Sprintf("%v%v", c.Numbers, c.Points), "[]", ""))
		}
		if strings.Join(got, " | ") != want {
			t.Errorf("%q: got %q, want %q", instruction, got, want)
		}
	}
}

func TestReadUndoesState(t *testing.T) {
	meaning := wording.Meaning{Order: wording.Later, Moves: [2]maze.Move{
		{Act: maze.Go, Direction: maze.East, Extent: maze.Metres, Amount: 5}, {Act: maze.Go, Until: maze.ToRegion, Amount: 7},
	}}
	clause := wording.Clause{Numbers: []float64{1, 5, 7}, Opens: true}
	if got := clause.Read(meaning.State(), 1); !reflect.DeepEqual(got, meaning) {
		t.Errorf("got %+v", got)
	}
}

func TestSequence(t *testing.T) {
	told := func(d maze.Direction, order wording.Order) wording.Meaning {
		return wording.Meaning{Moves: [2]maze.Move{{Act: maze.Go, Direction: d}}, Order: order}
	}
	got := wording.Sequence([]wording.Meaning{told(maze.North, wording.Later), {}, told(maze.East, ""), told(maze.South, ""), told(maze.West, wording.Earlier)})
	if fmt.Sprint(got) != "[go east go north go west go south]" {
		t.Errorf("got %v", got)
	}
}

func FuzzClauses(f *testing.F) {
	f.Add("Go ahead and walk twenty one and a half metres (1, 2) 1/0 twice, then " + strings.Repeat("on to ", 30))
	f.Fuzz(func(t *testing.T, instruction string) {
		for _, c := range wording.Clauses(instruction) {
			if len(c.Words) == 0 || len(c.Words) > wording.MaxWords || strings.Count(c.Text(), wording.Number) != len(c.Numbers) {
				t.Errorf("%+v", c)
			}
		}
	})
}
