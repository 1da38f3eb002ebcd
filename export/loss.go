package export

import (
	"context"
	"fmt"
	"math"

	"github.com/reseed/reseed/internal/backend"
	"github.com/reseed/reseed/internal/bundle"
	"github.com/reseed/reseed/runtime"
	"github.com/reseed/reseed/runtime/evaluate"
)

// A Loss is the accuracy that fewer bits cost on the run's validation episodes.
type Loss struct {
	Episodes int
	// Points is the largest drop in answer, state or step accuracy, in percentage points.
	Points float64
}

const maxLostPoints = 0.5

func measureLoss(ctx context.Context, source *trained, exact *bundle.Bundle, rounded *runtime.Model, o backend.Options) (*Loss, error) {
	folder, err := inMemory(exact)
	if err != nil {
		return nil, err
	}
	model, err := runtime.Open(folder, runtimeOptions(o)...)
	if err != nil {
		return nil, err
	}
	defer model.Close()
	// A pretrained network is slow, so it gets a sample first. One episode of that is half the allowance,
	// so only all of them can fail it.
	counts := []int{math.MaxInt}
	if source.Layout.Pretrained {
		counts = []int{400, math.MaxInt}
	}
	var loss *Loss
	for _, count := range counts {
		before, err := evaluate.Run(ctx, model, source.validation(count))
		if err != nil {
			return nil, err
		}
		after, err := evaluate.Run(ctx, rounded, source.validation(count))
		if err != nil {
			return nil, err
		}
		loss = &Loss{Episodes: before.Count}
		for _, pair := range [][2]*float64{{before.Answer, after.Answer}, {before.State, after.State}, {before.Step, after.Step}} {
			if pair[0] != nil && pair[1] != nil {
				loss.Points = max(loss.Points, 100*(*pair[0]-*pair[1]))
			}
		}
		if loss.Points <= maxLostPoints+1e-9 {
			return loss, nil
		}
	}
	return loss, fmt.Errorf("no bundle was written: %s loses %.2f points of accuracy on %d validation episodes, and %.1f is allowed; export fp32, or train for longer",
		rounded.Info().Precision, loss.Points, loss.Episodes, maxLostPoints)
}
