package export

import (
	"encoding/binary"
	"slices"
	"strings"

	"github.com/gomlx/compute-onnx/support/protos"
)

// A scope writes the nodes of a graph, or of a Loop's body. Constants and new names come from the outermost.
type scope struct {
	*editor
	nodes []*node
	// step is the graph that call copies in.
	step *editor
}

func (s *scope) body() *scope { return &scope{editor: s.editor, step: s.step} }

func (s *scope) add(opType string, inputs ...string) string { return s.with(s.op(opType, inputs)) }

func (s *scope) with(n *node, attributes ...*protos.AttributeProto) string {
	n.Attribute, s.nodes = attributes, append(s.nodes, n)
	return n.Output[0]
}

// along adds an operator that takes an axis as its attribute.
func (s *scope) along(axis int, opType string, inputs ...string) string {
	return s.with(s.op(opType, inputs), integer("axis", axis))
}

func (s *scope) cast(x string, to dataType) string {
	return s.with(s.op("Cast", []string{x}), integer("to", int(to)))
}

func (s *scope) unsqueeze(x string, axes ...int64) string {
	return s.add("Unsqueeze", x, s.axes(axes...))
}

// columns slices the last axis.
func (s *scope) columns(x string, from, to int) string {
	return s.add("Slice", x, s.axes(int64(from)), s.axes(int64(to)), s.axes(-1))
}

func (s *scope) ints(values []int32, dimensions ...int64) string {
	data, _ := binary.Append(nil, binary.LittleEndian, values) // int32 always encodes
	return s.constant("ints", protos.TensorProto_INT32, data, dimensions...)
}

func (s *scope) number(value int32) string { return s.ints([]int32{value}) }

// count is 0 up to but not including n.
func (s *scope) count(n int) string {
	return s.add("Range", s.number(0), s.number(int32(n)), s.number(1))
}

// choose is layout.Choose over a last axis of the given size, which stays with size 1. In place of the best score's
// probability it gives the odds against it, since float32 cannot tell a probability near 1 from 1.
func (s *scope) choose(scores string, size int) (best, against string) {
	last := s.axes(-1)
	best = s.cast(s.along(-1, "ArgMax", scores), protos.TensorProto_INT32)
	odds := s.add("Exp", s.add("Sub", scores, s.add("ReduceMax", scores, last)))
	others := s.cast(s.add("Not", s.add("Equal", s.count(size), best)), protos.TensorProto_FLOAT)
	return best, s.add("ReduceSum", s.add("Mul", odds, others), last) // a product, so that a NaN gets through
}

// call copies in as much of the step graph as the outputs need, and returns them. An input that is not given is empty
// or zero. The cache keeps the precision that the blocks have.
func (s *scope) call(inputs map[string]string, outputs ...string) (results []string) {
	part := &protos.GraphProto{Node: s.step.Node}
	for _, output := range outputs {
		if half := s.step.source(output, "Cast"); half != "" && strings.HasPrefix(output, "present") {
			output = half
		}
		part.Output = append(part.Output, floatValue(output))
	}
	edit(part).prune()
	names := map[string]string{}
	for name := range s.step.constants {
		names[name] = name
	}
	for name, value := range inputs {
		names[name] = value
	}
	for _, n := range part.Node {
		var given []string
		missing := false
		for _, input := range n.Input {
			given, missing = append(given, names[input]), missing || input != "" && names[input] == ""
		}
		switch {
		case missing && (n.OpType == "Add" || n.OpType == "Concat"):
			names[n.Output[0]] = strings.Join(given, "")
		case missing:
		case n.OpType == "Cast" && strings.HasPrefix(n.Input[0], "past"):
			names[n.Output[0]] = given[0]
		default:
			copied := s.op(n.OpType, given)
			copied.Domain = n.Domain
			names[n.Output[0]] = s.with(copied, n.Attribute...)
		}
	}
	for _, output := range part.Output {
		results = append(results, names[output.Name])
	}
	return results
}

// A carried is a value that goes from one turn of a Loop to the next.
type carried struct {
	dataType
	// first is the outer scope's value. The body reads current, and sets next.
	first, current, next string
}

func (s *scope) carry(t dataType, first string) *carried {
	return &carried{dataType: t, first: first, current: s.newName("carried")}
}

// turn names the number of a Loop's turn in its body.
const turn = "turn"

// loop adds a Loop of at most so many turns, which goes on while going does. It returns the last of each carried
// value, then each gathered one for all turns.
func (s *scope) loop(body *scope, turns string, going *carried, values []*carried, gathered ...*carried) []string {
	graph := &protos.GraphProto{Name: s.newName("body"), Input: []*protos.ValueInfoProto{scalar(turn, protos.TensorProto_INT64)}}
	n := s.op("Loop", []string{turns})
	for _, c := range slices.Concat([]*carried{going}, values, gathered) {
		declare := value
		if c == going {
			declare = scalar
		}
		if c.first != "" {
			n.Input, graph.Input = append(n.Input, c.first), append(graph.Input, declare(c.current, c.dataType))
		}
		graph.Output = append(graph.Output, declare(body.add("Identity", c.next), c.dataType))
	}
	for graph.Node = body.nodes; len(n.Output) < len(values)+len(gathered); {
		n.Output = append(n.Output, s.newName("Loop"))
	}
	s.with(n, &protos.AttributeProto{Name: "body", Type: protos.AttributeProto_GRAPH, G: graph})
	return n.Output
}

func scalar(name string, t dataType) *protos.ValueInfoProto {
	v := value(name, t)
	v.Type.GetTensorType().Shape = &protos.TensorShapeProto{}
	return v
}
