package report

import (
	"image/png"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/reseed/reseed/internal/backend"
	"github.com/reseed/reseed/internal/experiment"
	"github.com/reseed/reseed/runtime/evaluate"
)

// swept does a shard of a plan in a folder of its own.
func swept(t *testing.T, budget experiment.Budget, name string, shard experiment.Shard) experiment.Folder {
	t.Helper()
	sweep := experiment.Sweep{Folder: experiment.Folder(t.TempDir()), Compute: backend.Options{Device: "cpu", Threads: 1}, Note: func(string) {}}
	plan, err := budget.Plan(name)
	if err == nil {
		_, err = sweep.Folder.Record(plan)
	}
	if err == nil {
		err = sweep.Do(t.Context(), shard.Runs(plan.Runs()))
	}
	if err != nil {
		t.Fatal(err)
	}
	return sweep.Folder
}

func collected(t *testing.T, folders ...experiment.Folder) *Report {
	t.Helper()
	r, err := Collect(folders...)
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func contains(t *testing.T, text string, wanted ...string) {
	t.Helper()
	for _, want := range wanted {
		if !strings.Contains(text, want) {
			t.Errorf("no %q in\n%s", want, text)
		}
	}
}

// drawn checks that the report has one plot, with a curve of the given colour among its panels.
func drawn(t *testing.T, r *Report, curve pen) []Plot {
	t.Helper()
	plots, err := r.Draw(filepath.Join(t.TempDir(), "my plots"))
	if err != nil || len(plots) != 1 {
		t.Fatalf("got %v, %v", plots, err)
	}
	file, err := os.Open(plots[0].Path)
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	picture, err := png.Decode(file)
	if err != nil {
		t.Fatal(err)
	}
	want := picture.ColorModel().Convert(curve.line.Color)
	for x := range picture.Bounds().Dx() / 2 {
		for y := range picture.Bounds().Dy() {
			if picture.At(x, y) == want {
				return plots
			}
		}
	}
	t.Fatal("the plot has no curve")
	return nil
}

func TestShardsOfAStudyMerge(t *testing.T) {
	budget := experiment.Budget{Translators: []string{"shortest"}}
	one := swept(t, budget, experiment.Granularity, experiment.Shard{I: 1, N: 2})
	two := swept(t, budget, experiment.Granularity, experiment.Shard{I: 2, N: 2})
	whole := collected(t, swept(t, budget, experiment.Granularity, experiment.Shard{}))
	if got, want := collected(t, two, one, two).Markdown(nil), whole.Markdown(nil); got != want || strings.Contains(got, "not run") {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
	contains(t, collected(t, one).Markdown(nil), "| 0 of 2 | 1.00 | not run |")
	contains(t, whole.Markdown(drawn(t, whole, studyPens[0])),
		"| Ant Fall | GPT o3-mini, in the paper | the paper's | 4 | - | 1.00 | 0.80 | 0.73 | 0.86 |",
		"| Figure 2: 5 of the paper's, 6 model-written | Ant Fall, after the block | shortest | demos | 1 | 0 of 44 | 1.00 ± 0.00 |",
		"my%20plots/granularity.png)")
}

func TestFigure3OfASweepThatIsUnderWay(t *testing.T) {
	budget := experiment.Budget{Worlds: []string{"abcds"}, Seeds: 2, Steps: 3, Episodes: 1 << 10, Tests: 2}
	r := collected(t, swept(t, budget, experiment.Figure3, experiment.Shard{I: 1, N: 4}))
	contains(t, r.Markdown(drawn(t, r, curves[0].pen)),
		"| ABCDs | text-only, 2^10 episodes | tiny, from scratch, 0.", "M | 3 steps, 2^10 episodes, even mix | 1 of 2 | 2 |", "| 0 of 2 | 2 | - | - | - |")
}

func TestRowsStandBesideThePapers(t *testing.T) {
	folder := experiment.Folder(t.TempDir())
	plan, err := experiment.Budget{Preset: experiment.Paper, LLM: &experiment.Endpoint{Model: "a|b\n<c>"}}.Plan("table4")
	if err == nil {
		_, err = folder.Record(plan)
	}
	if err != nil {
		t.Fatal(err)
	}
	r := collected(t, folder)
	for row, shares := range [][]float64{{0.2, 0.4, 0.9}, {0.99999}} {
		for _, share := range shares {
			filled := r.tables[0].rows[row]
			filled.results = append(filled.results, &experiment.Result{Long: &evaluate.Report{Scores: evaluate.Scores{Answer: &share, Refused: 1}}})
		}
	}
	contains(t, r.Markdown(nil),
		"| ABCDs | two-pass | gpt2, pretrained | paper's settings, until converged, 2^18 episodes, paper mix | 3 of 5 | 2000 | 3 | 50.0 ± 20.8 | 100.0 ± 0.0 |",
		`| ABCDs | in context | a\|b \<c\> | 10 examples | 1 of 5 | 20 | 1 | 99.9 | - |`,
		"| HOUSE | in context | GPT-4o | the paper's run | - | - | - | - | 20.8 ± 1.4 |")
}

func TestOtherFoldersAreRefused(t *testing.T) {
	if _, err := Collect(experiment.Folder(t.TempDir())); err == nil || !strings.Contains(err.Error(), "not a sweep's folder") {
		t.Errorf("got %v", err)
	}
}
