package bundle

import (
	"math"
	"slices"
)

// A Calibration rescales the log-odds of the network's own probability.
type Calibration struct {
	Scale float64 `json:"scale"`
	Shift float64 `json:"shift"`

	// Only a linked network has the rest. Rarity and Turn weigh the parts of a step's Setting.
	Rarity float64 `json:"rarity,omitempty"`
	Turn   float64 `json:"turn,omitempty"`
	// Noise is the share of steps that go wrong however sure the network is, as where people mislabel them.
	Noise float64 `json:"noise,omitempty"`
	// Healing is the share of mistakes that the next step puts right.
	Healing float64 `json:"healing,omitempty"`
}

// A Setting is what bears on a step's chance besides the network's own view.
type Setting struct {
	// Rarity is the logarithm of the rank of its rarest word, in hundreds.
	Rarity float64
	// Turn counts the earlier steps that it sees. A story that has gone well so far is more often an easy one.
	Turn int
}

// Setting describes a linked network's step, and is zero for any other. Tokens are numbered by frequency.
func (p *Parts) Setting(tokens []int32, turn int) Setting {
	if p.Layout.Links == nil {
		return Setting{}
	}
	rank := int(slices.Max(tokens))
	if slices.Contains(tokens, p.Tokenizer.Unknown()) {
		rank = p.Tokenizer.Size()
	}
	return Setting{math.Log(float64(1+rank) / 100), turn}
}

// In returns the calibration for a step in the given setting.
func (c Calibration) In(s Setting) Calibration {
	c.Shift += c.Rarity*s.Rarity + c.Turn*float64(s.Turn)
	return c
}

// LogOdds is the logit of a probability, kept finite.
func LogOdds(p float64) float64 {
	const margin = 1e-12
	p = min(max(p, margin), 1-margin)
	return math.Log(p / (1 - p))
}

// Apply returns the calibrated probability.
func (c Calibration) Apply(p float64) float64 {
	return (1 - c.Noise) / (1 + math.Exp(-c.Scale*LogOdds(p)-c.Shift))
}
