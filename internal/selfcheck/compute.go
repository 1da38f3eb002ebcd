package selfcheck

import (
	"context"
	"fmt"
	"io/fs"
	"math"
	"os"
	"reflect"
	"slices"
	"time"

	"github.com/reseed/reseed/envs"
	"github.com/reseed/reseed/envs/cubes"
	"github.com/reseed/reseed/envs/worlds"
	"github.com/reseed/reseed/export"
	"github.com/reseed/reseed/internal/backend"
	"github.com/reseed/reseed/models/pretrained"
	"github.com/reseed/reseed/runtime"
	"github.com/reseed/reseed/train"
)

const trainingBatch = 32

func (s *suite) trains(ctx context.Context) (string, error) {
	first, last := 0.0, 0.0
	outcome, err := train.Train(ctx, train.Options{
		Settings: train.Settings{World: "cubes", Arch: "two-pass", Episodes: 4096, Steps: s.steps, Batch: trainingBatch},
		Out:      s.path("run"), Compute: s.Options,
		Watch: func(status train.Status) {
			if last = status.Loss; status.Step == 1 {
				first = last
			}
		},
	})
	if err != nil {
		return "", err
	}
	if !(last < first) {
		return "", fmt.Errorf("the loss went from %.3f to %.3f", first, last)
	}
	return fmt.Sprintf("loss %.2f to %.2f in %d steps on %s; %.1f ms a step of %d episodes",
		first, last, s.steps, outcome.Card.Training.Device, 1000*outcome.StepTime.Seconds(), trainingBatch), nil
}

func describe(report *export.Report) string {
	largest := 0.0
	for _, stage := range report.Stages {
		largest = max(largest, stage.Difference)
	}
	return fmt.Sprintf("%s, %s: the largest difference is %.1e, with %d ties", report.Device, report.Precision, largest, report.Ties)
}

func (s *suite) exports(ctx context.Context) (string, error) {
	outcome, err := export.Export(ctx, export.Options{Run: s.path("run"), Out: s.path("model"), Compute: s.onCPU()})
	if err != nil {
		return "", err
	}
	return describe(outcome.Parity), nil
}

func (s *suite) halves(ctx context.Context) (string, error) {
	outcome, err := export.Export(ctx, export.Options{Run: s.path("run"), Out: s.path("halved"), Precision: export.FP16, Compute: s.Options})
	if err != nil {
		return "", err
	}
	return fmt.Sprintf("%s; it loses %.2f points", describe(outcome.Parity), outcome.Loss.Points), nil
}

func (s *suite) parity(ctx context.Context) (string, error) {
	report, err := export.Parity(ctx, s.path("run"), os.DirFS(s.path("model")), nil, s.Options)
	if err != nil {
		return "", err
	}
	return describe(report), report.Err()
}

// eachModel runs a check on the shipped cubes, which needs no training to have worked, and on the two-pass model.
func (s *suite) eachModel(check func(name string, folder fs.FS) (string, error)) (string, error) {
	shipped, _ := pretrained.FS("cubes")
	recurrent, err := check("recurrent", shipped)
	if err != nil {
		return "", fmt.Errorf("recurrent: %w", err)
	}
	twoPass, err := check("two-pass", os.DirFS(s.path("model")))
	if err != nil {
		return "", fmt.Errorf("recurrent: %s; two-pass: %w", recurrent, err)
	}
	return fmt.Sprintf("recurrent: %s; two-pass: %s", recurrent, twoPass), nil
}

func episodes(count, fewest, most int) (all []envs.Episode, err error) {
	for episode, err := range worlds.Generate(cubes.World{}, count, fewest, most, 1) {
		if err != nil {
			return nil, err
		}
		all = append(all, episode)
	}
	return all, nil
}

// predict runs episodes through a newly opened model, in calls of the given size, and times that.
func predict(ctx context.Context, folder fs.FS, o backend.Options, all []envs.Episode, size int) (outcomes []runtime.Outcome, took time.Duration, err error) {
	model, err := runtime.Open(folder, runtime.WithDevice(o.Device), runtime.WithLibrary(o.Library), runtime.WithThreads(o.Threads))
	if err != nil {
		return nil, 0, err
	}
	defer model.Close()
	if _, err := model.PredictBatch(ctx, all[:1], runtime.BatchOptions{}); err != nil { // a GPU loads its kernels
		return nil, 0, err
	}
	began := time.Now()
	for batch := range slices.Chunk(all, size) {
		some, err := model.PredictBatch(ctx, batch, runtime.BatchOptions{})
		if err != nil {
			return nil, 0, err
		}
		outcomes = append(outcomes, some...)
	}
	return outcomes, time.Since(began), nil
}

func (s *suite) agrees(ctx context.Context) (string, error) {
	all, err := episodes(48, 1, 5)
	if err != nil {
		return "", err
	}
	return s.eachModel(func(_ string, folder fs.FS) (string, error) {
		want, _, err := predict(ctx, folder, s.onCPU(), all, 1)
		if err != nil {
			return "", err
		}
		largest := 0.0
		for _, size := range []int{1, 5, len(all)} {
			got, _, err := predict(ctx, folder, s.Options, all, size)
			if err != nil {
				return "", err
			}
			for i := range got {
				a, b := got[i].Result, want[i].Result
				if largest = max(largest, math.Abs(a.Confidence-b.Confidence)); a.Answer != b.Answer || !reflect.DeepEqual(a.State, b.State) || largest > 1e-4 {
					return "", fmt.Errorf("in batches of %d, episode %d gives %+v, and on the CPU %+v", size, i+1, a, b)
				}
			}
		}
		return fmt.Sprintf("%d identical answers alone and in batches, confidences within %.0e", len(all), largest), nil
	})
}

func (s *suite) rates(ctx context.Context) (string, error) {
	all, err := episodes(4*s.steps, 6, 10)
	if err != nil {
		return "", err
	}
	return s.eachModel(func(_ string, folder fs.FS) (string, error) {
		few := all[:min(len(all), 50)]
		_, alone, err := predict(ctx, folder, s.Options, few, 1)
		if err != nil {
			return "", err
		}
		_, together, err := predict(ctx, folder, s.Options, all, len(all))
		return fmt.Sprintf("%.2f ms an episode alone, %.0f episodes a second in one batch of %d",
			1000*alone.Seconds()/float64(len(few)), float64(len(all))/together.Seconds(), len(all)), err
	})
}
