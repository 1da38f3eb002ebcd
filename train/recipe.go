package train

import (
	"cmp"

	"github.com/reseed/reseed/internal/layout"
)

// A recipe holds every training choice that is not part of the network's shape.
type recipe struct {
	batch  int // examples in one update, about
	exact  bool
	rate   float64
	warmup int
	// stepDecay, if set, multiplies the rate at every step, in place of the closing descent.
	stepDecay   float64
	beta2       float64
	weightDecay float64
	// orthogonal updates the blocks' matrices with Muon, which learns from nothing in fewer steps than Adam.
	orthogonal           bool
	dropout, wordDropout float64
	// halved computes the blocks' products in bf16.
	halved bool
	// updates, if set, is the length of a run that the user gives none.
	updates int
	// mine draws the examples that are still wrong more often. It suits labels without noise.
	mine bool
}

// paperWorlds holds Appendix E's settings.
var paperWorlds = map[string]struct {
	latent          int
	rate, stepDecay float64
}{"abcds": {16, 3e-5, 0.99999}, "cubes": {128, 1e-4, 0.99995}, "house": {256, 1e-4, 0.99995}, "": {128, 1e-4, 0.99995}}

func (o *Options) recipe(network *layout.Layout, closed bool, steps int) recipe {
	r := recipe{batch: 32, rate: 3e-3, warmup: 50, beta2: 0.98, weightDecay: 0.05, orthogonal: true}
	switch {
	case o.Preset == paperPreset:
		paper := paperWorlds[o.World]
		r = recipe{batch: 64, exact: true, rate: paper.rate, warmup: 1000, stepDecay: paper.stepDecay, beta2: 0.999, weightDecay: 0.01, dropout: 0.1}
	case network.Pretrained:
		r = recipe{batch: 8, rate: 1.5e-4, warmup: 20, beta2: 0.98, weightDecay: 0.01}
	case network.Arch == layout.Recurrent && closed:
		// The gentler rate and the dropout are for states that are rare in short episodes and common in long ones.
		r.batch, r.rate, r.weightDecay, r.dropout = 256, 2e-3, 0.02, 0.05
	case network.Arch == layout.Recurrent:
		r.batch = 128
	}
	if !closed && o.Preset == "" {
		r.dropout, r.wordDropout = 0.1, 0.04
	}
	if network.Arch == layout.Recurrent { // each entity is a token, and a step should stay short
		r.batch = min(r.batch, max(32, 2048/network.StateRows))
	}
	if network.Links != nil && !network.Pretrained {
		r.fitLog(steps)
	}
	r.halved = o.Precision == bf16
	r.mine = closed && network.Arch == layout.Recurrent
	r.batch, r.rate = cmp.Or(o.Batch, r.batch), cmp.Or(o.Rate, r.rate)
	return r
}

// fitLog suits a recipe to a log of so many steps that people wrote. The fewer they are, the more noise it takes to
// keep the network from learning them by heart.
func (r *recipe) fitLog(steps int) {
	const epochs, forgottenIn = 60, 8 // weight decay forgets in so many epochs
	r.batch, r.rate = min(max(steps/2048*16, 32), r.batch), 4.5e-3
	epoch, scarcity := float64(steps)/float64(r.batch), 400/float64(steps)
	r.updates = min(max(int(epochs*epoch), 1000), 30_000)
	r.weightDecay = min(max(1/(r.rate*forgottenIn*epoch), 0.02), 0.4)
	r.dropout, r.wordDropout = min(max(scarcity, 0.1), 0.15), min(max(scarcity, 0.03), 0.15)
}

// size gives a tiny backbone a shape that suits the world.
func (s *Settings) size(network *layout.Config, entities, values int, closed bool) {
	network.Width, network.Layers, network.Heads, network.Positions = 64, 3, 4, 1024
	if network.Arch == layout.Recurrent && closed && entities == 1 && values <= 16 {
		network.Layers = 2
	}
	if !closed || values > 64 {
		network.Width = 96
	}
	network.Width, network.Layers = cmp.Or(s.Width, network.Width), cmp.Or(s.Layers, network.Layers)
	if network.Width > 256 && network.Width%64 == 0 {
		network.Heads = network.Width / 64
	}
}

// sizeLatent gives two-pass's auto-encoder its shape.
func (s *Settings) sizeLatent(network *layout.Config, columns int) {
	network.Latent, network.Hidden, network.Implicit = min(max(16, (columns+15)/16*16), 256), 128, s.Implicit
	network.Hidden = max(network.Hidden, network.Latent)
	if s.Preset == paperPreset {
		network.Latent, network.Hidden = paperWorlds[s.World].latent, 512
	}
	network.Latent = cmp.Or(s.Latent, network.Latent)
}
