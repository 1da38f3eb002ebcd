package experiment

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func planned(t *testing.T, b Budget, names ...string) Plan {
	t.Helper()
	plan, err := b.Plan(names...)
	if err != nil {
		t.Fatal(err)
	}
	return plan
}

func written(t *testing.T, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "runs.jsonl")
	if err := os.WriteFile(path, []byte(text), 0o666); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestThePapersTablesShareItsThreeHundredRuns(t *testing.T) {
	runs := planned(t, Budget{Preset: Paper}, "table1", "table2", "table3", "table7", Figure3).Runs()
	if len(runs) != 300 { // Appendix E.2
		t.Errorf("got %d runs", len(runs))
	}
	for _, run := range runs {
		if s := run.Train; s.Preset != Paper || s.Backbone != "gpt2" || s.Steps != 0 || s.Mix != "paper" || run.Tests != 2000 {
			t.Fatalf("not at the paper's size: %+v, %+v", run, s)
		}
	}
	if more := planned(t, Budget{Preset: Paper}, "table7", "latents", "main").Runs(); len(more) != 15*(3+5+1) {
		t.Errorf("got %d runs: the paper's own latent size should be one that exists", len(more))
	}
}

// A change of these names makes users' sweeps start again.
func TestNamesAreStable(t *testing.T) {
	var names []string
	for _, run := range planned(t, Budget{Worlds: []string{"abcds"}}, "main").Runs() {
		names = append(names, run.Name())
	}
	if want := []string{"abcds-text-only-9590-00e16d305e", "abcds-two-pass-9590-8eb2e1372b", "abcds-recurrent-9590-f2250e0966"}; !slices.Equal(names, want) {
		t.Errorf("got %v", names)
	}
}

func TestHouseTrainsOnLowLevelTasksAlone(t *testing.T) {
	for _, preset := range []string{Small, Paper} {
		for _, run := range planned(t, Budget{Preset: preset, Worlds: []string{"house"}}, "main").Runs() {
			if run.Train.Mix != "even" && run.Train.Mix != "paper" {
				t.Errorf("%s has the mix %q", run.Name(), run.Train.Mix)
			}
		}
	}
}

func TestWrongCalls(t *testing.T) {
	for _, c := range []struct {
		budget     Budget
		name, want string
	}{
		{Budget{}, "tabel1", "table1"},
		{Budget{}, "table4", "--llm"},
		{Budget{Preset: "huge"}, "main", "preset"},
		{Budget{Seeds: 6}, "main", "--seeds"},
		{Budget{Tests: 2001}, "main", "--tests"},
		{Budget{Worlds: []string{"cube"}}, "main", "cubes"},
		{Budget{Worlds: []string{"ant-maze"}}, "main", "no run"},
		{Budget{Translators: []string{"llm"}}, Mismatch, "--llm"},
		{Budget{Translators: []string{"shortset"}}, Mismatch, "shortest"},
		{Budget{Partitions: t.TempDir()}, Mismatch, "ant-maze-I.csv"},
	} {
		if _, err := c.budget.Plan(c.name); !strings.Contains(fmt.Sprint(err), c.want) {
			t.Errorf("%+v, %s: got %v, want %q", c.budget, c.name, err, c.want)
		}
	}
}

const (
	firstRow  = `{"world": "abcds", "arch": "two-pass", "losses": ["mse"], "seeds": [1, 2]}`
	secondRow = `{"name": "wide", "width": 128, "seed": 0}`
)

func TestFileOfRuns(t *testing.T) {
	clean := planned(t, Budget{Steps: 7}, written(t, firstRow+"\n"+secondRow+"\n"))
	var got []string
	for _, e := range clean.Entries {
		got = append(got, fmt.Sprint(e.Row, ": ", e.Run.World, " ", e.Run.Seed, e.Run.Train.Steps))
	}
	if want := []string{"two-pass, losses mse: abcds 1 7", "two-pass, losses mse: abcds 2 7", "wide: abcds 0 7", "wide: cubes 0 7", "wide: house 0 7"}; !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
	for _, text := range []string{
		"\ufeff" + firstRow + "\r\n\r\n" + secondRow,
		"[\n" + firstRow + ",\n" + secondRow + "\n]\n",
		strings.ReplaceAll(firstRow+secondRow, ",", ",\n  "),
	} {
		if !reflect.DeepEqual(planned(t, Budget{Steps: 7}, written(t, text)), clean) {
			t.Errorf("%q gives another plan", text)
		}
	}
}

func TestSpeltOutDefaultsShareARun(t *testing.T) {
	file := written(t, `{"arch": "two-pass", "marks": "every", "latent": 16, "losses": ["reconstruction", "mse", "contrastive"]}`)
	if runs := planned(t, Budget{Worlds: []string{"abcds"}}, "main", file).Runs(); len(runs) != 3 {
		t.Errorf("got %d runs", len(runs))
	}
}

func TestBadFilesNameTheLine(t *testing.T) {
	for line, want := range map[string]string{
		`{"stpes": 3}`:                            `:2: unknown setting "stpes"`,
		`{"steps": "many"}`:                       `:2: "steps" takes`,
		`{"steps": 3, "steps": 4}`:                ":2: not valid JSON",
		`{"steps": 3`:                             ":2: not valid JSON",
		`{"world": "mars"}`:                       `:2: unknown world`,
		`{"arch": "text-only", "implicit": true}`: ":2: --latent",
		`null`:                            ":2: a run is an object",
		strings.Repeat(" ", maxFileBytes): "too large",
	} {
		_, err := Budget{}.Plan(written(t, firstRow+"\n"+line))
		if !errors.As(err, new(*FileError)) || !strings.Contains(err.Error(), want) {
			t.Errorf("%.40s: got %v, want %q", line, err, want)
		}
	}
}

func FuzzFileOfRuns(f *testing.F) {
	f.Add([]byte(firstRow + "\n" + secondRow))
	f.Add([]byte(`[{"history": 1, "rate": 1e-3, "preset": "paper"}]`))
	f.Fuzz(func(t *testing.T, data []byte) {
		entries, err := Budget{}.parse(data, "runs.jsonl")
		if (err == nil) == (entries == nil) {
			t.Fatalf("got %d entries and %v", len(entries), err)
		}
		for _, entry := range entries {
			if name := entry.Run.Name(); name != filepath.Base(name) {
				t.Fatalf("%q is no folder's name", name)
			}
		}
	})
}

func TestShardsHoldEveryRunOnce(t *testing.T) {
	all := planned(t, Budget{}, "table2").Runs()
	rapid.Check(t, func(t *rapid.T) {
		n, seen := rapid.IntRange(1, 25).Draw(t, "shards"), map[Run]int{}
		for i := 1; i <= n; i++ {
			var shard Shard
			if err := shard.Set(fmt.Sprintf("%d/%d", i, n)); err != nil {
				t.Fatal(err)
			}
			for _, run := range shard.Runs(all) {
				seen[run]++
			}
		}
		if slices.ContainsFunc(all, func(run Run) bool { return seen[run] != 1 }) {
			t.Fatalf("got %v", seen)
		}
	})
	for _, text := range []string{"", "1", "0/2", "3/2", "-1/2", "1/2/3", "a/b"} {
		if new(Shard).Set(text) == nil {
			t.Errorf("%q was accepted", text)
		}
	}
}
