package export

import (
	"bytes"
	"errors"
	"fmt"

	"github.com/gomlx/compute"
	. "github.com/gomlx/gomlx/core/graph"
	"github.com/gomlx/gomlx/core/tensors"

	"github.com/reseed/reseed/envs"
	"github.com/reseed/reseed/internal/backend"
	"github.com/reseed/reseed/internal/bundle"
	"github.com/reseed/reseed/internal/layout"
	"github.com/reseed/reseed/internal/run"
	"github.com/reseed/reseed/internal/stepgraph"
	"github.com/reseed/reseed/models"
)

// trained is a run's model.
type trained struct {
	*bundle.Parts
	files   map[string][]byte
	weights models.Weights
}

func loadRun(path string) (*trained, error) {
	checkpoint, err := run.Load(path)
	if err != nil {
		return nil, err
	}
	t := &trained{files: checkpoint.Files}
	if t.Parts, err = bundle.Assemble(checkpoint.Card, checkpoint.Files); err == nil {
		t.weights, err = models.FromTensors(t.Layout, "", checkpoint.Tensors)
	}
	if err == nil && checkpoint.Card.Training.Steps < 1 {
		err = errors.New("its weights were never trained")
	}
	if err != nil {
		return nil, fmt.Errorf("the run %s is %w: %w", path, bundle.ErrDamaged, err)
	}
	return t, nil
}

// validation returns up to so many of the run's validation episodes.
func (t *trained) validation(count int) Episodes {
	lines := bytes.SplitAfter(t.files[run.ValidationFile], []byte("\n"))
	return envs.Read(bytes.NewReader(bytes.Join(lines[:min(count, len(lines))], nil)), run.ValidationFile)
}

// A reference runs the trained network on GoMLX's pure-Go backend, which shares no code with ONNX Runtime.
type reference struct {
	layout  *layout.Layout
	backend compute.Backend
	exec    *Exec
	weights []any
}

func newReference(t *trained, threads int) (r *reference, err error) {
	r = &reference{layout: t.Layout}
	if r.backend, err = backend.Reference(threads); err != nil {
		return nil, err
	}
	places := map[string]int{}
	for i, spec := range models.Specs(t.Layout) {
		places[spec.Name] = i
		r.weights = append(r.weights, tensors.FromFlatDataAndDimensions(t.weights[spec.Name], spec.Shape...))
	}
	r.exec, err = NewExec(r.backend, func(in []*Node) []*Node {
		stages, _ := step(t.Layout, func(spec models.Spec) *Node { return in[places[spec.Name]] }, in[len(places):])
		return stages
	})
	if err == nil {
		r.exec.SetMaxCache(-1)
	}
	return r, err
}

func (r *reference) run(b *layout.Batch) (results stepgraph.Results, err error) {
	args := append(r.weights[:len(r.weights):len(r.weights)],
		tensors.FromFlatDataAndDimensions(b.IDs, b.Rows, b.Length),
		tensors.FromFlatDataAndDimensions(b.Positions, b.Rows, b.Length),
		tensors.FromFlatDataAndDimensions(b.Mask, b.Rows, b.Length, b.Length),
		tensors.FromFlatDataAndDimensions(b.Read, b.Rows, b.Reads))
	if r.layout.Arch != layout.TextOnly {
		args = append(args, tensors.FromFlatDataAndDimensions(b.Refed, b.Rows, b.Length, r.layout.RefedWidth()))
	}
	if r.layout.Links != nil {
		args = append(args, tensors.FromFlatDataAndDimensions(b.Relations, b.Rows, b.Length, b.Length))
	}
	outputs, err := r.exec.Call(args...)
	if err != nil {
		return results, err
	}
	for i, stage := range stepgraph.Stages(r.layout) {
		if results[stage], err = tensors.CopyFlatData[float32](outputs[i]); err != nil {
			return results, err
		}
	}
	return results, nil
}

func (r *reference) close() {
	r.exec.Finalize()
	r.backend.Finalize()
}
