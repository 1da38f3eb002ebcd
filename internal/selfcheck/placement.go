package selfcheck

import (
	"context"
	"errors"
	"fmt"
	"io/fs"

	"github.com/reseed/reseed/internal/bundle"
	"github.com/reseed/reseed/internal/layout"
	"github.com/reseed/reseed/internal/onnxrt"
	"github.com/reseed/reseed/internal/stepgraph"
)

// placement profiles one call of each graph. ONNX Runtime places nodes when it loads a graph, whatever the input.
func (s *suite) placement(ctx context.Context) (string, error) {
	return s.eachModel(func(name string, folder fs.FS) (found string, err error) {
		b, err := bundle.Read(folder)
		if err != nil {
			return "", err
		}
		parts, err := bundle.Assemble(b.Card, b.Contents)
		if err != nil {
			return "", err
		}
		for i, run := range []func(context.Context, *bundle.Bundle, *layout.Layout, onnxrt.Options) error{runStep, runLoop} {
			graph := []string{"step", "loop"}[i]
			options := onnxrt.Options{Library: s.Library, Device: s.Device, Threads: 1, Profile: s.path(name + "-" + graph)}
			if err := run(ctx, b, parts.Layout, options); err != nil {
				return "", err
			}
			placed, err := onnxrt.ReadProfile(options.Profile)
			if err != nil {
				return "", err
			} else if onCPU := len(placed.CPUProducts) > 0; onCPU != (s.Device == "cpu") {
				return "", fmt.Errorf("the %s graph's products on the CPU are %v", graph, placed.CPUProducts)
			}
			found += fmt.Sprintf(", %s nodes %v", graph, placed.Nodes)
		}
		return found[2:], nil
	})
}

func runStep(ctx context.Context, b *bundle.Bundle, l *layout.Layout, options onnxrt.Options) error {
	graph, err := stepgraph.Open(b.Contents[bundle.GraphFile], l, stepgraph.Stages(l), options)
	if err != nil {
		return err
	}
	var call stepgraph.Call
	call.Reset(l, 2, 4, 0, 2)
	return errors.Join(graph.Run(ctx, &call), graph.Close())
}

func runLoop(ctx context.Context, b *bundle.Bundle, l *layout.Layout, options onnxrt.Options) error {
	loop, err := stepgraph.OpenLoop(b.Contents[bundle.LoopFile], b.Contents[bundle.GraphFile], l, options)
	if err != nil {
		return err
	}
	call := stepgraph.LoopCall{Steps: 1, Windows: []int32{0}, Observed: make([]int32, len(l.Groups)), Sources: []int32{0}, Edges: []int32{0}}
	call.Text.Reset(l, 1, 1, 0, 1)
	call.Text.IDs[0] = l.Edge()
	call.Slots.Reset(l, 1, l.StateRows, 0, l.StateRows)
	return errors.Join(loop.Run(ctx, &call), loop.Close())
}
