package export

import (
	"bytes"
	"fmt"

	"github.com/gomlx/compute"
	onnxbackend "github.com/gomlx/compute-onnx"
	"github.com/gomlx/compute-onnx/support/protos"
	"github.com/gomlx/compute/dtypes"
	"github.com/gomlx/compute/shapes"
	. "github.com/gomlx/gomlx/core/graph"
	"google.golang.org/protobuf/proto"

	"github.com/reseed/reseed/internal/backend"
	"github.com/reseed/reseed/internal/layout"
	"github.com/reseed/reseed/internal/stepgraph"
	"github.com/reseed/reseed/models"
)

// step is the trained network over inputs in the order of stepgraph.Inputs, with or without the cache.
// It returns the stages, then the cache's new part.
func step(l *layout.Layout, source models.Source, in []*Node) (stages, present []*Node) {
	inputs := models.Inputs{IDs: in[0], Positions: in[1], Mask: in[2], Read: in[3]}
	if in = in[4:]; l.Arch != layout.TextOnly {
		inputs.Refed, in = in[0], in[1:]
	}
	if l.Links != nil {
		inputs.Relations, in = in[0], in[1:]
	}
	if len(in) > 0 {
		inputs.Past = in
	}
	out := models.New(l, source).Step(inputs)
	all := []*Node{
		stepgraph.Projection: out.Projection, stepgraph.Encoder: out.Hidden, stepgraph.Latents: out.Latents,
		stepgraph.Fields: out.Fields, stepgraph.Logits: out.Logits,
	}
	for _, stage := range stepgraph.Stages(l) {
		stages = append(stages, all[stage])
	}
	return stages, out.Present
}

// trace records the network as ONNX, with its weights as constants and every batch axis dynamic.
func trace(l *layout.Layout, weights models.Weights, options backend.Options) (*protos.ModelProto, error) {
	onnx, err := backend.Tracing(options)
	if err != nil {
		return nil, err
	}
	defer onnx.Finalize()
	tapped := &tap{Backend: onnx}
	exec, err := NewExec(tapped, func(in []*Node) []*Node {
		stages, present := step(l, weights.Constants(in[0].Graph()), in)
		return append(stages, present...)
	})
	if err != nil {
		return nil, err
	}
	graph, err := exec.CompileStandalone(inputShapes(l)...)
	if err != nil {
		return nil, fmt.Errorf("tracing the network: %w", err)
	}
	defer graph.Finalize()
	var file bytes.Buffer
	if err := onnxbackend.SaveModel(onnx, tapped.compiled, &file, stepgraph.Inputs(l), stepgraph.Outputs(l, stepgraph.Stages(l))); err != nil {
		return nil, err
	}
	model := &protos.ModelProto{}
	return model, proto.Unmarshal(file.Bytes(), model)
}

// keysAxis is what GoMLX calls the cached and the new tokens together.
const keysAxis = "=length+past"

func inputShapes(l *layout.Layout) []shapes.Shape {
	shape := func(dtype dtypes.DType, width int, names ...string) shapes.Shape {
		names = append([]string{"batch"}, names...)
		dimensions := make([]int, len(names))
		for i := range dimensions {
			dimensions[i] = shapes.DynamicDim
		}
		if width > 0 {
			names, dimensions = append(names, ""), append(dimensions, width)
		}
		return shapes.MakeDynamic(dtype, dimensions, names)
	}
	tokens := shape(dtypes.Int32, 0, "length")
	all := []shapes.Shape{tokens, tokens, shape(dtypes.Float32, 0, "length", keysAxis), shape(dtypes.Int32, 0, "reads")}
	if l.Arch != layout.TextOnly {
		all = append(all, shape(dtypes.Float32, l.RefedWidth(), "length"))
	}
	if l.Links != nil {
		all = append(all, shape(dtypes.Int32, 0, "length", keysAxis))
	}
	for part := range l.CacheParts() {
		all = append(all, shape(dtypes.Float32, l.CacheWidth(part), "past"))
	}
	return all
}

// A tap is a backend that keeps the executable it compiles, which GoMLX offers only behind a build tag.
type tap struct {
	compute.Backend
	compiled compute.Executable
}

type tapBuilder struct {
	compute.Builder
	tap *tap
}

func (t *tap) Builder(name string) compute.Builder { return tapBuilder{t.Backend.Builder(name), t} }

func (b tapBuilder) Compile() (_ compute.Executable, err error) {
	b.tap.compiled, err = b.Builder.Compile()
	return b.tap.compiled, err
}
