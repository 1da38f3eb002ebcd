package translate_test

import (
	"context"
	"encoding/json"
	"errors"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/reseed/reseed/envs"
	"github.com/reseed/reseed/envs/maze"
	"github.com/reseed/reseed/envs/maze/mazetest"
	"github.com/reseed/reseed/runtime/translate"
)

func near(a, b float64) bool { return math.Abs(a-b) < 1e-12 }

func TestGLEUEqualsNLTK(t *testing.T) {
	file, err := mazetest.Fixtures().Open("gleu.jsonl")
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	count := 0
	for decoder := json.NewDecoder(file); decoder.More(); count++ {
		var c struct {
			Answer     []int
			References [][]int
			GLEU       float64
		}
		if err := decoder.Decode(&c); err != nil {
			t.Fatal(err)
		}
		if got := translate.GLEU(c.Answer, c.References); !near(got, c.GLEU) {
			t.Errorf("%+v: got %v", c, got)
		}
	}
	if count != 100 {
		t.Errorf("read %d cases", count)
	}
}

func TestSplitGLEU(t *testing.T) {
	references := [][]int{{1, 6, 11, 7, 8, 10, 9, 4, 3}}
	if before, after := translate.SplitGLEU([]int{1, 6, 13, 8, 10, 9, 4, 3}, references, 8); !near(before, 4.0/14) || after != 1 {
		t.Errorf("got %v, %v", before, after)
	}
	if before, after := translate.SplitGLEU([]int{1, 6, 11, 7}, references, 8); !near(before, 10.0/14) || after != 0 {
		t.Errorf("short of the block: got %v, %v", before, after)
	}
}

// scripted answers run k with its k-th function.
type scripted []func(instruction string) ([]int, error)

func (s scripted) Translate(_ context.Context, _ *maze.Map, instruction string, run int) (translate.Route, error) {
	regions, err := s[run](instruction)
	return translate.Route{Walk: maze.Walk{Regions: regions}}, err
}

func TestScore(t *testing.T) {
	cases, err := translate.ReadCases(strings.NewReader(`{"prompt": "go", "readings": ["E 22..24, N 20..26, W 0..4"]}

		{"world": "elsewhere", "prompt": "go", "readings": ["N 90..99"]}`), "cases")
	if err != nil {
		t.Fatal(err)
	}
	m, scoring := mazetest.Demo(t, "ant-fall", "demo-1"), translate.Scoring{Runs: 2, Workers: 2}
	right := func(string) ([]int, error) { return []int{1, 2, 3, 4}, nil }
	failing := func(err error) func(string) ([]int, error) { return func(string) ([]int, error) { return nil, err } }

	scores, err := scoring.Score(t.Context(), scripted{right, failing(translate.ErrNoRoute)}, m, cases)
	const want = `[{"id":1,"gleu":0.5,"deviation":0.5,"before":0.5,"after":0.5,"runs":2,"refused":1}]`
	if got, _ := json.Marshal(scores); err != nil || string(got) != want {
		t.Errorf("got %s, %v", got, err)
	}
	if scores, err = scoring.Score(t.Context(), scripted{right, failing(translate.ErrNoReply)}, m, cases); !errors.Is(err, translate.ErrNoReply) {
		t.Errorf("a failed request was scored: %v, %v", scores, err)
	}
}

func FuzzReadCases(f *testing.F) {
	f.Add(`{"id": "a", "prompt": "go", "readings": ["E 1..2, N -3..4", ""]}` + "\n" + `{"prompt": "go", "readings": ["X 1"]}`)
	f.Fuzz(func(t *testing.T, text string) {
		if _, err := translate.ReadCases(strings.NewReader(text), "cases"); err != nil && !strings.HasPrefix(err.Error(), "cases:") {
			t.Errorf("the error names no line: %v", err)
		}
	})
}

func TestStreamKeepsOrderAndGoesOn(t *testing.T) {
	secondDone := make(chan struct{})
	translator := scripted{func(instruction string) ([]int, error) {
		if instruction == "a" {
			<-secondDone
		} else if instruction == "bb" {
			close(secondDone)
		}
		return []int{len(instruction)}, nil
	}}
	input := `{"prompt": "a"}` + "\n" + `{"prompt": "bb"}` + "\n{broken\n" + `{"prompt": "cccc"}`
	var got []int
	for outcome, err := range translate.Stream(t.Context(), translator, nil, envs.ReadPrompts(strings.NewReader(input), "in"), 3) {
		if err != nil {
			t.Fatal(err)
		}
		if got = append(got, outcome.Route.Regions...); outcome.Err != nil && translate.Code(outcome.Err) == "bad_input" {
			got = append(got, -outcome.Episode.Line)
		}
	}
	if !slices.Equal(got, []int{1, 2, -3, 4}) {
		t.Errorf("got %v", got)
	}
}
