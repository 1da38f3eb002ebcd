package export

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/reseed/reseed/envs"
	"github.com/reseed/reseed/internal/bundle"
	"github.com/reseed/reseed/internal/layout"
	"github.com/reseed/reseed/internal/stepgraph"
	"github.com/reseed/reseed/internal/tensorfile"
	"github.com/reseed/reseed/runtime"
)

// A probe is an episode with the trained model's outputs, which lets parity run where the run is not.
type probe struct {
	Trail *trail `json:"trail"`
	// Calls holds a sample of each stage of each call, as little-endian float32.
	Calls []map[string][]byte `json:"calls"`
}

// sampleSize keeps a manifest small. Every output rests on all the weights before it.
const sampleSize = 1024

// sample returns the end of a stage's output, leaving out the tokens that nothing was projected into.
func sample(l *layout.Layout, call *stepgraph.Call, stage stepgraph.Stage, values []float32) []float32 {
	if stage == stepgraph.Projection {
		var fed []float32
		for token := range call.Length {
			if id := call.IDs[token]; id == l.Refed() || id >= l.Slot(0) {
				fed = append(fed, values[token*l.Width:][:l.Width]...)
			}
		}
		values = fed
	}
	return values[max(0, len(values)-sampleSize):]
}

func (p *probe) add(l *layout.Layout, call *stepgraph.Call, want *stepgraph.Results) {
	stages := map[string][]byte{}
	for _, stage := range stepgraph.Stages(l) {
		stages[stage.String()] = tensorfile.Bytes(sample(l, call, stage, want[stage]))
	}
	p.Calls = append(p.Calls, stages)
}

// storeProbes keeps only the first if more would make a manifest large.
func storeProbes(probes []*probe) ([]byte, error) {
	const large = 128 << 10
	data, err := json.Marshal(probes)
	if err == nil && len(data) > large {
		return json.Marshal(probes[:1])
	}
	return data, err
}

var errProbes = fmt.Errorf("%s is %w: its probes do not fit the network", bundle.ManifestFile, bundle.ErrDamaged)

func (c *checker) againstProbes(ctx context.Context) error {
	c.report.Reference = "the trained model's outputs in the manifest"
	var probes []*probe
	if err := json.Unmarshal(c.bundle.Probes, &probes); err != nil || len(probes) == 0 || slices.ContainsFunc(probes, c.misfit) {
		return errors.Join(errProbes, err)
	}
	c.scripted = true
	for _, p := range probes {
		outcomes, err := c.model.PredictBatch(ctx, []envs.Episode{p.Trail.Episode}, runtime.BatchOptions{Trace: true})
		if err != nil {
			return err
		}
		if outcomes[0].Result.Steps == nil && !errors.Is(outcomes[0].Err, runtime.ErrNotANumber) {
			return errors.Join(errProbes, outcomes[0].Err)
		}
		calls := p.Calls
		c.inspect = func(call *stepgraph.Call, _ stepgraph.Stage) error {
			if len(calls) == 0 {
				return errProbes
			}
			for _, stage := range stepgraph.Stages(c.Layout) {
				c.report.compare(stage.String(), sample(c.Layout, call, stage, call.Results[stage]), tensorfile.Floats(calls[0][stage.String()]))
			}
			calls = calls[1:]
			return c.askThirdReader(call, &call.Results)
		}
		if err := c.walk(ctx, []*trail{p.Trail}); err != nil {
			return err
		}
		if err := c.compareAnswers(ctx, outcomes, []*trail{p.Trail}); err != nil {
			return err
		}
	}
	return nil
}

// misfit reports whether following a probe would index outside the network.
func (c *checker) misfit(p *probe) bool {
	if p == nil || p.Trail == nil || len(p.Trail.States) != len(p.Trail.Episode.Steps) || len(p.Trail.States) == 0 {
		return true
	}
	l := c.Layout
	for _, state := range p.Trail.States {
		if (state != nil || l.Arch == layout.Recurrent) && !l.InSchema(state) {
			return true
		}
	}
	return len(p.Trail.Decisions) > l.AnswerLimit || slices.ContainsFunc(p.Trail.Decisions, l.Unspeakable)
}
