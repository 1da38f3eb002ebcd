package export

import (
	"encoding/binary"
	"fmt"
	"slices"

	"github.com/gomlx/compute-onnx/support/protos"

	"github.com/reseed/reseed/internal/tensorfile"
)

type node = protos.NodeProto

// An editor changes an ONNX graph in place.
type editor struct {
	*protos.GraphProto
	producers map[string]*node
	constants map[string]*protos.TensorProto
	fresh     int
}

func edit(graph *protos.GraphProto) *editor {
	e := &editor{GraphProto: graph}
	e.index()
	return e
}

func (e *editor) index() {
	e.producers, e.constants = map[string]*node{}, map[string]*protos.TensorProto{}
	for _, n := range e.Node {
		for _, output := range n.Output {
			e.producers[output] = n
		}
	}
	for _, tensor := range e.Initializer {
		e.constants[tensor.Name] = tensor
	}
}

// source follows a value back through nodes of the given types, by their first inputs.
// It returns the last one's input, or "" if the graph differs.
func (e *editor) source(value string, types ...string) string {
	for _, opType := range types {
		n := e.producers[value]
		if n == nil || n.OpType != opType {
			return ""
		}
		value = n.Input[0]
	}
	return value
}

// replaceEach offers every node to a rewrite, which returns the nodes to stand in its place, or nil to keep it.
func (e *editor) replaceEach(rewrite func(*node) []*node) (replaced int) {
	var nodes []*node
	for _, n := range e.Node {
		if others := rewrite(n); others != nil {
			nodes, replaced = append(nodes, others...), replaced+1
		} else {
			nodes = append(nodes, n)
		}
	}
	e.Node = nodes
	e.prune()
	return replaced
}

// prune drops whatever the outputs do not need.
func (e *editor) prune() {
	needed := map[string]bool{}
	for _, output := range e.Output {
		needed[output.Name] = true
	}
	var kept []*node
	for _, n := range slices.Backward(e.Node) {
		if slices.ContainsFunc(n.Output, func(name string) bool { return needed[name] }) {
			kept = append(kept, n)
			for _, input := range n.Input {
				needed[input] = true
			}
		}
	}
	slices.Reverse(kept)
	e.Node = kept
	e.Initializer = slices.DeleteFunc(slices.Clone(e.Initializer), func(t *protos.TensorProto) bool { return !needed[t.Name] })
	e.index()
}

func (e *editor) rename(names map[string]string) {
	for _, n := range e.Node {
		for _, values := range [][]string{n.Input, n.Output} {
			for i, value := range values {
				if name, renamed := names[value]; renamed {
					values[i] = name
				}
			}
		}
	}
	for _, tensor := range e.Initializer {
		if name, renamed := names[tensor.Name]; renamed {
			tensor.Name = name
		}
	}
	e.index()
}

func (e *editor) newName(stem string) string {
	e.fresh++
	return fmt.Sprintf("%s_%d", stem, e.fresh)
}

// op makes a node with one new output.
func (e *editor) op(opType string, inputs []string, attributes ...*protos.AttributeProto) *node {
	name := e.newName(opType)
	return &node{Name: name, OpType: opType, Input: inputs, Output: []string{name}, Attribute: attributes}
}

// becomes gives a node the output of the one that it replaces.
func becomes(n, replaced *node) *node {
	n.Output = replaced.Output
	return n
}

const microsoftDomain = "com.microsoft"

func contrib(n *node) *node {
	n.Domain = microsoftDomain
	return n
}

func integer(name string, value int) *protos.AttributeProto {
	return &protos.AttributeProto{Name: name, Type: protos.AttributeProto_INT, I: int64(value)}
}

func (e *editor) constant(stem string, t dataType, data []byte, dimensions ...int64) string {
	name := e.newName(stem)
	e.Initializer = append(e.Initializer, &protos.TensorProto{Name: name, DataType: int32(t), Dims: dimensions, RawData: data})
	return name
}

func (e *editor) floats(stem string, values []float32, dimensions ...int64) string {
	return e.constant(stem, protos.TensorProto_FLOAT, tensorfile.Bytes(values), dimensions...)
}

func (e *editor) axes(axes ...int64) string {
	data, _ := binary.Append(nil, binary.LittleEndian, axes) // int64 always encodes
	return e.constant("axes", protos.TensorProto_INT64, data, int64(len(axes)))
}

type dataType = protos.TensorProto_DataType

// value declares an input or output of any shape.
func value(name string, t dataType) *protos.ValueInfoProto {
	return &protos.ValueInfoProto{Name: name, Type: &protos.TypeProto{Value: &protos.TypeProto_TensorType{
		TensorType: &protos.TypeProto_Tensor{ElemType: int32(t)},
	}}}
}

func floatValue(name string) *protos.ValueInfoProto { return value(name, protos.TensorProto_FLOAT) }
