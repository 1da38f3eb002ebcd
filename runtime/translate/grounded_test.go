package translate_test

import (
	"io/fs"
	"slices"
	"strings"
	"testing"

	"github.com/reseed/reseed/envs/maze"
	"github.com/reseed/reseed/envs/maze/mazetest"
	"github.com/reseed/reseed/models/pretrained"
	"github.com/reseed/reseed/runtime"
	"github.com/reseed/reseed/runtime/translate"
	"github.com/reseed/reseed/runtime/translate/study"
)

func open(t testing.TB, name string) (*translate.Grounded, error) {
	t.Helper()
	folder, _ := pretrained.FS(name)
	model, err := runtime.Open(folder, runtime.WithThreads(1))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = model.Close() })
	return translate.NewGrounded(model)
}

func shipped(t testing.TB) *translate.Grounded {
	t.Helper()
	g, err := open(t, "maze")
	if err != nil {
		t.Fatal(err)
	}
	return g
}

func readCases(t testing.TB, name string) []translate.Case {
	t.Helper()
	file, err := mazetest.Fixtures().Open(name)
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	cases, err := translate.ReadCases(file, name)
	if err != nil {
		t.Fatal(err)
	}
	return cases
}

func TestShippedModelScores(t *testing.T) {
	g := shipped(t)
	folders := map[string]fs.FS{"the demos": nil}
	if paper := mazetest.Paper(); paper != nil {
		folders["the paper's partitions"] = paper
	}
	for name, folder := range folders {
		partitions, err := study.Partitions(folder)
		if err != nil {
			t.Fatal(err)
		}
		mean := func(translator translate.Translator, cases []translate.Case) float64 {
			var all []translate.Score
			for _, p := range partitions {
				scores, err := translate.Scoring{}.Score(t.Context(), translator, p.Map, cases)
				if err != nil {
					t.Fatal(err)
				}
				all = append(all, scores...)
			}
			return translate.Mean(all)
		}
		table := append(study.Cases("ant-maze", "table"), study.Cases("ant-fall", "table")...)
		if got := mean(g, table); !(got >= 0.98) {
			t.Errorf("Table 2 on %s: %.3f", name, got)
		}
		heldBack := readCases(t, "held-back.jsonl")
		if got, blind := mean(g, heldBack), mean(translate.Shortest{}, heldBack); !(got >= 0.75) || blind > 0.5 {
			t.Errorf("other routes on %s: %.3f, and %.3f without reading them", name, got, blind)
		}
	}
}

func TestGrounded(t *testing.T) {
	g, fall := shipped(t), mazetest.Demo(t, "ant-fall", "demo-1")
	for _, c := range []struct {
		m           *maze.Map
		instruction string
		regions     []int
		code        string
	}{
		{fall, "Go east to the end, push the block into the pit, cross it, and go west to the goal.", []int{1, 2, 3, 4}, ""},
		{fall, "GO EAST  TO THE END\nAND COME BACK", []int{1, 2, 1}, ""},
		{fall, "Gallivant fifteen metres east, please.", []int{1, 2}, ""},
		{fall, "Go east to the end, but do not go north.", []int{1, 2}, ""},
		{mazetest.Office(t), "Go east past the wall, north until level with the block, push it into the pit, and walk to the goal.", []int{1, 2, 3, 4, 5, 6}, ""},
		{fall, "Go north and cross the pit.", nil, "blocked"},
		{fall, "What is the weather like today?", nil, "no_move"},
		{fall, " \n", nil, "empty"},
		{fall, strings.Repeat("north, ", 2000), nil, "too_long"},
	} {
		route, err := g.Translate(t.Context(), c.m, c.instruction, 0)
		if !slices.Equal(route.Regions, c.regions) || err != nil && (translate.Code(err) != c.code || !translate.Refused(err)) {
			t.Errorf("%.80q: got %v by %v, %v", c.instruction, route.Regions, route.Moves, err)
		}
	}
	if _, err := open(t, "abcds"); err == nil {
		t.Error("took a model of another world")
	}
}

func BenchmarkGrounded(b *testing.B) {
	g, cases := shipped(b), readCases(b, "held-back.jsonl")
	maps := map[string]*maze.Map{}
	for _, world := range maze.Worlds {
		maps[world] = mazetest.Demo(b, world, "demo-4")
	}
	for i := 0; b.Loop(); i++ {
		c := cases[i%len(cases)]
		if _, err := g.Translate(b.Context(), maps[c.World], c.Prompt, 0); err != nil && !translate.Refused(err) {
			b.Fatal(err)
		}
	}
}
