package export

import (
	"encoding/binary"
	"math"
	"slices"

	"github.com/gomlx/compute-onnx/support/protos"
	"github.com/gomlx/compute/dtypes/float16"

	"github.com/reseed/reseed/internal/stepgraph"
	"github.com/reseed/reseed/internal/tensorfile"
)

// halfHidden stands for layout.Hidden, which float16 would round to infinity. It leaves room for a score to be added.
const halfHidden = -3e4

// halve stores the embeddings and the blocks in float16, and has them compute in it. The inputs and outputs stay in
// float32, and so do the projection and all that follows the blocks: GPT-2's logits are so large that float16
// would round close ones together.
func (e *editor) halve() {
	floats, exact := e.floatValues(), map[string]bool{}
	exactNode := func(n *node) bool { return exact[n.Output[0]] }
	halved := map[string]bool{} // the values that are float16 from now on
	for _, n := range e.Node {
		output := n.Output[0]
		exact[output] = output == stepgraph.Projection.String() || output == stepgraph.Encoder.String() ||
			slices.ContainsFunc(n.Input, func(input string) bool { return exact[input] && input != stepgraph.Projection.String() })
		if exactNode(n) {
			continue
		}
		halved[output] = floats[output]
		for _, input := range n.Input {
			if constant := e.constants[input]; constant != nil && floats[input] && !halved[input] {
				halved[input] = true
				halveTensor(constant)
			}
		}
		if n.OpType == "Cast" && floats[output] {
			n.Attribute = []*protos.AttributeProto{integer("to", int(protos.TensorProto_FLOAT16))}
		}
	}

	s, converted := &scope{editor: e}, map[string]string{}
	inner := map[string]string{}
	for _, output := range e.Output {
		if halved[output.Name] {
			inner[output.Name] = e.newName("half")
			halved[inner[output.Name]], floats[inner[output.Name]] = true, true
		}
	}
	e.rename(inner)
	for _, n := range e.Node {
		for i, input := range n.Input {
			if !floats[input] || halved[input] != exactNode(n) {
				continue
			}
			switch {
			case converted[input] != "":
			case halved[input]:
				converted[input] = s.cast(input, floatType)
			case input == "mask":
				converted[input] = s.cast(s.add("Max", input, s.floats("hidden", []float32{halfHidden})), protos.TensorProto_FLOAT16)
			default:
				converted[input] = s.cast(input, protos.TensorProto_FLOAT16)
			}
			n.Input[i] = converted[input]
		}
		s.nodes = append(s.nodes, n)
	}
	for _, output := range e.Output {
		if half := inner[output.Name]; half != "" {
			s.cast(half, floatType)
			s.nodes[len(s.nodes)-1].Output[0] = output.Name
		}
	}
	e.Node = s.nodes
	e.index()
}

func halveTensor(t *protos.TensorProto) {
	var data []byte
	for _, value := range tensorfile.Floats(t.RawData) {
		if math.IsInf(float64(float16.FromFloat32(value).Float32()), -1) {
			value = halfHidden
		}
		data = binary.LittleEndian.AppendUint16(data, uint16(float16.FromFloat32(value)))
	}
	t.DataType, t.RawData = int32(protos.TensorProto_FLOAT16), data
}

// floatValues says which of the graph's values are float32.
func (e *editor) floatValues() map[string]bool {
	floats := map[string]bool{}
	for _, input := range e.Input {
		floats[input.Name] = input.GetType().GetTensorType().GetElemType() == int32(floatType)
	}
	for _, constant := range e.Initializer {
		floats[constant.Name] = constant.DataType == int32(floatType)
	}
	for _, n := range e.Node {
		switch n.OpType {
		case "Cast":
			floats[n.Output[0]] = n.Attribute[0].I == int64(floatType)
		case "Shape", "Less":
		default:
			floats[n.Output[0]] = floats[n.Input[0]]
		}
	}
	return floats
}
