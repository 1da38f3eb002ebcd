package export

import (
	"context"
	"math"
	"slices"

	"github.com/reseed/reseed/runtime"
)

// measureHealing returns the share of the validation episodes' first mistakes that the next step puts right.
// Training cannot tell, since it gives each step the true state before.
func measureHealing(ctx context.Context, source *trained, model *runtime.Model) (float64, error) {
	const doubt = 5 // so that a few lucky ones count for little
	healed, mistakes, codec := 0.0, 0.0, source.Layout.Codec
	for o, err := range model.Stream(ctx, source.validation(math.MaxInt), runtime.BatchOptions{Trace: true}) {
		if err != nil {
			return 0, err
		}
		var right []bool
		for i, step := range o.Result.Steps {
			right = append(right, slices.Equal(codec.EncodeLabel(step.State), codec.EncodeLabel(o.Episode.Steps[i].State)))
		}
		if first := slices.Index(right, false); first >= 0 && first+1 < len(right) {
			if mistakes++; right[first+1] {
				healed++
			}
		}
	}
	return healed / (mistakes + doubt), nil
}
