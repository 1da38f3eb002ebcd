package export

import (
	"fmt"
	"slices"

	"github.com/gomlx/compute-onnx/support/protos"
	"github.com/gomlx/gomlx/support/exceptions"
	onnx "github.com/owulveryck/onnx-go"
	"github.com/owulveryck/onnx-go/backend/simple"
	"github.com/owulveryck/onnx-go/backend/x/gorgonnx"
	"google.golang.org/protobuf/proto"
	"gorgonia.org/tensor"

	"github.com/reseed/reseed/internal/layout"
	"github.com/reseed/reseed/internal/stepgraph"
)

// A thirdReader is onnx-go, which shares no code with GoMLX or ONNX Runtime. It decodes the whole graph, but its
// operators reach only to the state head and the projection.
type thirdReader struct{ model *protos.ModelProto }

func newThirdReader(graph []byte, l *layout.Layout) (r thirdReader, err error) {
	decoded := onnx.NewModel(simple.NewSimpleGraph())
	if thrown := exceptions.Try(func() { err = decoded.UnmarshalBinary(graph) }); thrown != nil || err != nil {
		return r, fmt.Errorf("onnx-go cannot decode the graph: %v %v", thrown, err)
	}
	for _, name := range slices.Concat(stepgraph.Inputs(l), stepgraph.Outputs(l, stepgraph.Stages(l))) {
		if _, found := decoded.GetNodeByName(name); !found {
			return r, fmt.Errorf("onnx-go finds no %q in the graph", name)
		}
	}
	r.model = &protos.ModelProto{}
	return r, proto.Unmarshal(graph, r.model)
}

// run computes the part of the graph between two of its values, which map rows of one width to another.
func (r thirdReader) run(from, to string, values []float32, width, outputs int) (result []float32, err error) {
	whole := r.model.Graph
	part := edit(&protos.GraphProto{
		Node:        slices.DeleteFunc(slices.Clone(whole.Node), func(n *node) bool { return slices.Contains(n.Output, from) }),
		Initializer: whole.Initializer, Input: []*protos.ValueInfoProto{floatValue(from)}, Output: []*protos.ValueInfoProto{floatValue(to)},
	})
	part.prune()
	data, err := proto.Marshal(&protos.ModelProto{IrVersion: r.model.IrVersion, Graph: part.GraphProto})
	if err != nil {
		return nil, err
	}
	// Gorgonia cannot add a bias to a matrix that has one row or is square, so there are spare rows.
	rows := len(values) / width
	padded := rows + 1
	if padded == outputs {
		padded++
	}
	input := tensor.New(tensor.WithShape(padded, width), tensor.WithBacking(slices.Concat(values, make([]float32, (padded-rows)*width))))
	if thrown := exceptions.Try(func() { result, err = runWithGorgonia(data, input) }); thrown != nil || err != nil {
		return nil, fmt.Errorf("onnx-go cannot compute %s from %s: %v %v", to, from, thrown, err)
	}
	return result[:min(len(result), rows*outputs)], nil
}

func runWithGorgonia(graph []byte, input tensor.Tensor) ([]float32, error) {
	backend := gorgonnx.NewGraph()
	model := onnx.NewModel(backend)
	if err := model.UnmarshalBinary(graph); err != nil {
		return nil, err
	}
	if err := model.SetInput(0, input); err != nil {
		return nil, err
	}
	if err := backend.Run(); err != nil {
		return nil, err
	}
	outputs, err := model.GetOutputTensors()
	if err != nil {
		return nil, err
	}
	return outputs[0].Data().([]float32), nil
}
