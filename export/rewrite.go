package export

import (
	"bytes"
	"fmt"
	"slices"

	"github.com/gomlx/compute-onnx/support/protos"

	"github.com/reseed/reseed/internal/layout"
	"github.com/reseed/reseed/internal/tensorfile"
	"github.com/reseed/reseed/models"
)

// tidy makes a traced graph readable, and changes nothing that it computes.
func tidy(model *protos.ModelProto, l *layout.Layout, weights models.Weights) *editor {
	model.ProducerName, model.Graph.Name = "reseed", "step"
	for _, input := range model.Graph.Input {
		for _, dimension := range input.GetType().GetTensorType().GetShape().GetDim() {
			if dimension.GetDimParam() == keysAxis {
				dimension.Value = &protos.TensorShapeProto_Dimension_DimParam{DimParam: "keys"}
			}
		}
	}
	e := edit(model.Graph)
	e.dropIdentities()
	e.prune()
	names := map[string]string{}
	for _, tensor := range e.Initializer {
		tensor.DocString = ""
		for _, spec := range models.Specs(l) {
			if weights[spec.Name] != nil && names[spec.Name] == "" && bytes.Equal(tensor.RawData, tensorfile.Bytes(weights[spec.Name])) {
				names[tensor.Name], names[spec.Name] = spec.Name, spec.Name
				break
			}
		}
	}
	e.rename(names)
	return e
}

func (e *editor) dropIdentities() {
	outputs, names := map[string]bool{}, map[string]string{}
	for _, output := range e.Output {
		outputs[output.Name] = true
	}
	origin := func(value string) string {
		for e.source(value, "Identity") != "" {
			value = e.source(value, "Identity")
		}
		return value
	}
	for _, output := range e.Output {
		names[origin(output.Name)] = output.Name
	}
	for _, n := range e.Node {
		for i, input := range n.Input {
			n.Input[i] = origin(input)
		}
	}
	e.Node = slices.DeleteFunc(e.Node, func(n *node) bool { return n.OpType == "Identity" })
	e.rename(names)
}

// speedUp replaces the traced graph's long chains with single operators. A small model's call is mostly the cost
// of visiting nodes, and this leaves a fifth of them.
func (e *editor) speedUp(l *layout.Layout) error {
	layers := l.Layers*l.Members() + l.ReaderLayers()
	if fused := e.fuseAttention(l); fused != layers {
		return fmt.Errorf("found %d of the %d attention layers in the traced graph", fused, layers)
	}
	e.simplifyGathers()
	e.foldBiases()
	return nil
}

// fuseAttention finds what models.attend traces to.
func (e *editor) fuseAttention(l *layout.Layout) int {
	biases, fused := map[string]string{}, 0
	return e.replaceEach(func(n *node) (nodes []*node) {
		mixing := e.producers[e.source(n.Output[0], "Reshape", "Transpose")]
		if mixing == nil || mixing.OpType != "MatMul" {
			return nil
		}
		masking := e.producers[e.source(mixing.Input[0], "Softmax")]
		if masking == nil || e.source(masking.Output[0], "Add", "MatMul") == "" {
			return nil
		}
		scoring := e.producers[masking.Input[0]]
		queries := e.source(scoring.Input[0], "Transpose", "Reshape", "Mul")
		keys := e.source(scoring.Input[1], "Transpose", "Transpose", "Reshape")
		values := e.source(mixing.Input[1], "Transpose", "Reshape")
		if slices.Contains([]string{queries, keys, values}, "") {
			return nil
		}
		bias := masking.Input[1]
		if mask := e.source(bias, "Reshape"); mask != "" {
			if biases[mask] == "" {
				nodes = append(nodes, e.op("Unsqueeze", []string{mask, e.axes(1)}))
				biases[mask] = nodes[0].Output[0]
			}
			bias = biases[mask]
		}
		heads := l.Heads
		if fused++; fused <= l.ReaderLayers() { // all else rests on the reader, so it comes first
			heads = l.Links.Reader.Heads
		}
		attention := e.op("MultiHeadAttention", []string{queries, keys, values, "", "", bias}, integer("num_heads", heads))
		return append(nodes, becomes(contrib(attention), n))
	})
}

// foldBiases removes two sums from each layer. The keys' bias adds the same to all of a query's scores, which
// softmax ignores. Attention weights sum to one, so the values' bias passes through into the next layer's.
func (e *editor) foldBiases() {
	consumers := map[string]*node{}
	for _, n := range e.Node {
		consumers[n.Input[0]] = n
	}
	for _, attention := range e.Node {
		if attention.OpType != "MultiHeadAttention" {
			continue
		}
		// Keys and values are each Add(MatMul(…), bias), joined to the cache unless they are a reader's.
		keys, values := e.producers[attention.Input[1]], e.producers[attention.Input[2]]
		if keys.OpType == "Concat" {
			keys, values = e.producers[keys.Input[1]], e.producers[values.Input[1]]
		}
		product := consumers[attention.Output[0]]
		sum := consumers[product.Output[0]]
		matrix, bias := tensorfile.Floats(e.constants[product.Input[1]].RawData), tensorfile.Floats(e.constants[sum.Input[1]].RawData)
		for row, value := range tensorfile.Floats(e.constants[values.Input[1]].RawData) {
			for column := range bias {
				bias[column] += value * matrix[row*len(bias)+column]
			}
		}
		sum.Input[1] = e.floats(sum.Input[1], bias, int64(len(bias)))
		for _, biased := range []*node{keys, values} {
			e.producers[biased.Input[0]].Output, biased.Output = biased.Output, nil
		}
	}
	e.prune()
}

// simplifyGathers uses the graph's inputs, or the part of one that is read, as indexes just as they come. GoMLX clamps them, which is slow and would
// hide an index that is out of range.
func (e *editor) simplifyGathers() {
	e.replaceEach(func(n *node) (nodes []*node) {
		if n.OpType != "Gather" {
			return nil
		}
		indexes := n.Input[1]
		for p := e.producers[indexes]; p != nil && slices.Contains([]string{"Reshape", "Cast", "Clip", "Min", "Max"}, p.OpType); {
			indexes = p.Input[0]
			p = e.producers[indexes]
		}
		if p := e.producers[indexes]; p != nil && p.OpType != "Gather" || e.constants[indexes] != nil {
			return nil
		}
		n.Input[1] = indexes
		if tokens := e.source(n.Input[0], "Reshape"); tokens != "" { // models.pick
			nodes = append(nodes, e.op("Flatten", []string{tokens}, integer("axis", 2)))
			n.Input[0] = nodes[0].Output[0]
		}
		return append(nodes, n)
	})
}
