package train

import (
	"math"

	"gonum.org/v1/gonum/mat"

	"github.com/reseed/reseed/internal/bundle"
)

// A forecast is the network's own probability of being right, and whether it was.
type forecast struct {
	chance float64
	right  bool
	times  int
	bundle.Setting
}

// calibrate is Platt scaling by Newton's method. A prior holds it near the identity where there is little to go on,
// as when every forecast came true.
//
// If the labels are noisy, some surprises are put down to that, by expectation and maximisation. Otherwise a few
// mislabelled steps would flatten the curve for all the rest.
func calibrate(forecasts []forecast, noisy bool) bundle.Calibration {
	// The terms are those of bundle.Calibration: scale, shift, rarity and turn.
	const terms = 4
	identity, prior := mat.NewVecDense(terms, []float64{1, 0, 0, 0}), mat.NewDiagDense(terms, []float64{10, 1, 5, 5})
	weights, noise, rounds := mat.VecDenseCopyOf(identity), 0.0, 25
	if noisy {
		noise, rounds = 0.01, 100
	}
	features := make([]*mat.VecDense, len(forecasts))
	for i, f := range forecasts {
		features[i] = mat.NewVecDense(terms, []float64{bundle.LogOdds(f.chance), 1, f.Rarity, float64(f.Turn)})
	}
	for range rounds {
		var gradient, step mat.VecDense
		gradient.SubVec(weights, identity)
		gradient.MulVec(prior, mat.VecDenseCopyOf(&gradient))
		curvature, mislabelled, all := mat.NewSymDense(terms, nil), 0.0, 1.0
		curvature.CopySym(prior)
		for i, f := range forecasts {
			p, times := 1/(1+math.Exp(-mat.Dot(weights, features[i]))), float64(f.times)
			if all += times; !f.right && noise > 0 {
				blamed := times * noise / (noise + (1-noise)*(1-p))
				mislabelled, times = mislabelled+blamed, times-blamed
			}
			miss := times * p
			if f.right {
				miss -= times
			}
			gradient.AddScaledVec(&gradient, miss, features[i])
			curvature.SymRankOne(curvature, times*p*(1-p), features[i])
		}
		if err := step.SolveVec(curvature, &gradient); err != nil { // a chance was NaN, which validation reports anyway
			break
		}
		damping := 1 / max(1, math.Abs(step.AtVec(0))/0.15, step.Norm(math.Inf(1))) // a whole step overshoots far from the optimum
		weights.AddScaledVec(weights, -damping, &step)
		weights.SetVec(0, max(weights.AtVec(0), 0.02))
		if noise = mislabelled / all; step.Norm(1) < 1e-4 {
			break
		}
	}
	return bundle.Calibration{Scale: weights.AtVec(0), Shift: weights.AtVec(1), Rarity: weights.AtVec(2), Turn: weights.AtVec(3), Noise: noise}
}
