// Package export turns a run into a bundle, and checks that the two compute the same.
package export

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"testing/fstest"

	"github.com/gomlx/compute-onnx/support/protos"
	"google.golang.org/protobuf/proto"

	"github.com/reseed/reseed/internal/backend"
	"github.com/reseed/reseed/internal/bundle"
	"github.com/reseed/reseed/internal/suggest"
)

// The precisions of a bundle's arithmetic.
const (
	FP32 = "fp32"
	FP16 = "fp16"
	Int8 = "int8"
)

// Options are one call of Export.
type Options struct {
	Run, Out  string
	Precision string
	// Plain keeps the graph as it was traced, in standard operators only. It is slower, and other runtimes load it.
	Plain   bool
	Compute backend.Options
}

// Check reports options that make no sense, before any work is done.
func (o Options) Check() error {
	switch {
	case o.Out == "":
		return errors.New("--out MODEL is required")
	case o.Precision != "" && tolerances[o.Precision] == 0:
		return suggest.Unknown("precision", o.Precision, []string{FP32, FP16, Int8})
	case o.Plain && cmp.Or(o.Precision, FP32) != FP32:
		return errors.New("--plain goes with fp32")
	}
	return nil
}

// An Outcome is what Export measured.
type Outcome struct {
	Parity *Report
	// Loss is nil for fp32.
	Loss *Loss
}

// Export writes the run's model as a bundle, but only one that passes parity.
func Export(ctx context.Context, o Options) (outcome Outcome, err error) {
	if err := cmp.Or(o.Check(), bundle.Replaceable(o.Out)); err != nil {
		return outcome, err
	}
	source, err := loadRun(o.Run)
	if err != nil {
		return outcome, err
	}
	if 4*source.Card.Training.Parameters > bundle.MaxFile*9/10 {
		return outcome, fmt.Errorf("%d parameters do not fit in one ONNX file of 2 GB", source.Card.Training.Parameters)
	}
	b, exact, err := build(ctx, source, o)
	if err != nil {
		return outcome, err
	}
	folder, err := inMemory(b)
	if err != nil {
		return outcome, err
	}
	c, err := newChecker(folder, o.Compute)
	if err != nil {
		return outcome, err
	}
	defer c.close()
	if err := c.againstRun(ctx, source, nil); err != nil {
		return outcome, err
	}
	if outcome.Parity = c.finish(); !outcome.Parity.Passed {
		return outcome, fmt.Errorf("no bundle was written: %w", outcome.Parity.Err())
	}
	if exact != nil {
		if outcome.Loss, err = measureLoss(ctx, source, exact, c.model, o.Compute); err != nil {
			return outcome, err
		}
	}
	if source.Layout.Links != nil {
		if b.Calibration.Healing, err = measureHealing(ctx, source, c.model); err != nil {
			return outcome, err
		}
	}
	if b.Probes, err = storeProbes(c.probes); err != nil {
		return outcome, err
	}
	return outcome, b.Write(o.Out)
}

// build returns the bundle and, if that is rounded, the exact one to measure it against.
func build(ctx context.Context, source *trained, o Options) (b, exact *bundle.Bundle, err error) {
	model, err := trace(source.Layout, source.weights, o.Compute)
	if err != nil {
		return nil, nil, err
	}
	graph := tidy(model, source.Layout, source.weights)
	if !o.Plain {
		if err := graph.speedUp(source.Layout); err != nil {
			return nil, nil, err
		}
	}
	if exact, err = pack(model, source, FP32); err != nil || cmp.Or(o.Precision, FP32) == FP32 {
		return exact, nil, err
	}
	if o.Precision == FP16 {
		graph.halve()
	} else if ranges, err := measureRanges(ctx, model, source, o.Compute); err == nil {
		graph.quantize(source.Layout, ranges)
	} else {
		return nil, nil, err
	}
	b, err = pack(model, source, o.Precision)
	return b, exact, err
}

func pack(model *protos.ModelProto, source *trained, precision string) (*bundle.Bundle, error) {
	graph, err := proto.Marshal(model)
	if err != nil {
		return nil, err
	}
	loop, err := wrapInLoop(graph, source.Layout)
	return &bundle.Bundle{Manifest: bundle.Manifest{Card: source.Card, Precision: precision}, Contents: map[string][]byte{
		bundle.GraphFile: graph, bundle.LoopFile: loop,
		bundle.TokenizerFile: source.files[bundle.TokenizerFile], bundle.LanguageFile: source.files[bundle.LanguageFile],
	}}, err
}

// inMemory lets a bundle be opened before it is written.
func inMemory(b *bundle.Bundle) (fs.FS, error) {
	files, err := b.Seal()
	folder := fstest.MapFS{}
	for name, data := range files {
		folder[name] = &fstest.MapFile{Data: data}
	}
	return folder, err
}
