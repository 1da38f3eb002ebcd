package train

import (
	"math"
	"math/rand/v2"
	"testing"
)

func TestCalibrationTellsNoiseFromDoubt(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for _, noise := range []float64{0, 0.03} {
		var forecasts []forecast
		for range 20_000 { // the network's odds are twice what they should be
			odds := 16 * random.Float64()
			right := random.Float64() < (1-noise)/(1+math.Exp(-odds/2))
			forecasts = append(forecasts, forecast{chance: 1 / (1 + math.Exp(-odds)), right: right, times: 1})
		}
		if c := calibrate(forecasts, true); math.Abs(c.Noise-noise) > 0.006 || math.Abs(c.Scale-0.5) > 0.06 || math.Abs(c.Shift) > 0.15 {
			t.Errorf("with noise %v: %+v", noise, c)
		}
	}
}

func TestCalibrationCuresOverconfidence(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 3))
	var forecasts []forecast
	for range 20000 {
		odds := 1 + 2*random.NormFloat64()
		forecasts = append(forecasts, forecast{chance: 1 / (1 + math.Exp(-3*odds)), right: random.Float64() < 1/(1+math.Exp(-odds)), times: 1})
	}
	if c := calibrate(forecasts, false); math.Abs(c.Scale-1.0/3) > 0.02 || math.Abs(c.Shift) > 0.08 {
		t.Errorf("got %+v, want a scale of a third and no shift", c)
	}
}
