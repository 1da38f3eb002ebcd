package measure

import (
	"context"
	"errors"
	"io/fs"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/reseed/reseed/envs"
	"github.com/reseed/reseed/envs/abcds"
	"github.com/reseed/reseed/envs/worlds"
	"github.com/reseed/reseed/internal/bundle"
	"github.com/reseed/reseed/models/pretrained"
	"github.com/reseed/reseed/runtime"
)

func shipped() fs.FS {
	folder, _ := pretrained.FS("abcds")
	return folder
}

// runOn has time to spare, so that the episodes alone decide what is counted.
func runOn(ctx context.Context, source Source) (Report, error) {
	return Run(ctx, shipped(), Options{Source: source, Duration: time.Hour, Threads: 1})
}

func prompts(lines ...string) Source {
	return Source{"file", envs.ReadPrompts(strings.NewReader(strings.Join(lines, "\n")), "file")}
}

func TestEnoughEpisodesNeverRepeat(t *testing.T) {
	r, err := runOn(t.Context(), Source{"new", worlds.Generate(abcds.World{}, 361, 8, 8, 1)})
	if err != nil {
		t.Fatal(err)
	}
	for _, sample := range []Sample{r.Predict.Sample, r.Observe.Sample, r.Batch.Sample} {
		if sample != (Sample{Episodes: 120}) {
			t.Errorf("got %+v, want a third of the episodes", sample)
		}
	}
	if r.Predict.Calls != 120 || r.Observe.Calls != 120*9 {
		t.Errorf("%d calls of Predict and %d of Observe", r.Predict.Calls, r.Observe.Calls)
	}
	if !slices.IsSorted([]float64{1e-9, r.Observe.P50, r.Observe.P90, r.Observe.P99, r.Observe.Max}) ||
		r.Batch.StepsPerSecond <= r.Batch.EpisodesPerSecond || r.OpenMB < 1 || r.PeakMB < r.OpenMB {
		t.Errorf("the figures contradict each other: %+v", r)
	}
	if r.Device != "cpu" || r.Precision != "fp32" || r.Threads != 1 || r.Processor == "" {
		t.Errorf("the report does not say where it ran: %+v", r)
	}
}

func TestRepeatsAndRefusalsAreCounted(t *testing.T) {
	story := "The robot is facing south. The robot turns left."
	r, err := runOn(t.Context(), prompts(story, story, "The robot sings."))
	if err != nil {
		t.Fatal(err)
	}
	if p := r.Predict; r.Distinct != 2 || p.Episodes != 100 || p.Repeated != 99 || p.Refused != 50 || p.Calls != 50 {
		t.Errorf("%d distinct episodes gave %+v", r.Distinct, p)
	}
	if r.Observe.Calls != 2*50 || r.Batch.Refused != 50 {
		t.Errorf("got %+v and %+v", r.Observe, r.Batch)
	}
}

func TestNoTimeStillMeasuresTheTestSplits(t *testing.T) {
	r, err := Run(t.Context(), shipped(), Options{Duration: time.Nanosecond, Threads: 1})
	if err != nil || r.Source != "the test splits of abcds" || r.Predict.Calls != 1 || r.Batch.Episodes != smallestBatch {
		t.Errorf("got %+v, %v", r, err)
	}
}

func TestAUsersWorldIsTimedOnItsProbes(t *testing.T) {
	manifest, err := bundle.ReadManifest(shipped())
	if err != nil {
		t.Fatal(err)
	}
	manifest.Training.World = ""
	source, err := defaultSource(manifest)
	if err != nil {
		t.Fatal(err)
	}
	r, err := runOn(t.Context(), source)
	if err != nil || !strings.Contains(r.Source, "probes") || r.Predict.Refused > 0 || r.Predict.Repeated == 0 {
		t.Errorf("got %+v, %v", r, err)
	}
}

func TestNothingToTimeIsAnError(t *testing.T) {
	if _, err := runOn(t.Context(), prompts("The robot sings.")); !errors.Is(err, runtime.ErrOutsideLanguage) {
		t.Errorf("only refusals: %v", err)
	}
	if _, err := runOn(t.Context(), prompts()); err == nil {
		t.Error("an empty file is no error")
	}
	if _, err := runOn(t.Context(), prompts(`{"prompt": "The robot is facing south."}`, `{"prompt": 3}`)); !errors.As(err, new(*envs.LineError)) {
		t.Errorf("a bad line: %v", err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := runOn(ctx, prompts("The robot is facing south.")); !errors.Is(err, context.Canceled) {
		t.Errorf("cancelled: %v", err)
	}
}

func TestPercentileIsTheLeastValueThatCoversItsShare(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		values := rapid.SliceOfN(rapid.Float64Range(0, 10), 1, 300).Draw(t, "values")
		percent := rapid.IntRange(1, 100).Draw(t, "percent")
		got, below, within := Percentile(values, float64(percent)), 0, 0
		for _, value := range values {
			if value < got {
				below++
			}
			if value <= got {
				within++
			}
		}
		if share := percent * len(values); 100*within < share || 100*below >= share {
			t.Fatalf("%d of %d values are below %v, and %d within it", below, len(values), got, within)
		}
	})
}
