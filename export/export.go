// Package export turns a run into a bundle, and checks that the two compute the same.
package export

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"testing/fstest"

	"google.golang.org/protobuf/proto"

	"github.com/reseed/reseed/internal/backend"
	"github.com/reseed/reseed/internal/bundle"
	"github.com/reseed/reseed/internal/suggest"
)

// The precisions of a bundle's arithmetic.
const (
	FP32 = "fp32"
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
	case o.Precision == "fp16":
		return errors.New("fp16 export is not available yet; choose fp32 or int8")
	case o.Precision != "" && tolerances[o.Precision] == 0:
		return suggest.Unknown("precision", o.Precision, []string{FP32, Int8})
	case o.Plain && o.Precision == Int8:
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
	if b.Probes, err = json.Marshal(c.probes); err != nil {
		return outcome, err
	}
	return outcome, b.Write(o.Out)
}

// build returns the bundle and, if that is quantised, the exact one to measure it against.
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
	pack := func(precision string) (*bundle.Bundle, error) {
		data, err := proto.Marshal(model)
		return &bundle.Bundle{Manifest: bundle.Manifest{Card: source.Card, Precision: precision}, Contents: map[string][]byte{
			bundle.GraphFile: data, bundle.TokenizerFile: source.files[bundle.TokenizerFile], bundle.LanguageFile: source.files[bundle.LanguageFile],
		}}, err
	}
	if exact, err = pack(FP32); err != nil || o.Precision != Int8 {
		return exact, nil, err
	}
	ranges, err := measureRanges(ctx, model, source, o.Compute)
	if err != nil {
		return nil, nil, err
	}
	graph.quantize(source.Layout, ranges)
	b, err = pack(Int8)
	return b, exact, err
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
