package export

import (
	"context"
	"math"
	"slices"

	"github.com/gomlx/compute-onnx/support/protos"
	"google.golang.org/protobuf/proto"

	"github.com/reseed/reseed/internal/backend"
	"github.com/reseed/reseed/internal/layout"
	"github.com/reseed/reseed/internal/onnxrt"
	"github.com/reseed/reseed/internal/stepgraph"
	"github.com/reseed/reseed/internal/tensorfile"
	"github.com/reseed/reseed/models"
)

const (
	// weightRange keeps a pair of products within 16 bits, which x86 CPUs without VNNI would saturate.
	weightRange     = 63
	activationRange = 127
	rangeEpisodes   = 16
	// least keeps scales above zero.
	least = 1e-6
)

// blockProducts gives, for each value that a block's matrices multiply, those matrices.
func (e *editor) blockProducts(l *layout.Layout) (inputs []string, matrices map[string][]*protos.TensorProto) {
	roles := map[string]bool{}
	for _, spec := range models.Specs(l) {
		roles[spec.Name] = spec.Role == models.Matrix
	}
	matrices = map[string][]*protos.TensorProto{}
	for _, n := range e.Node {
		if n.OpType == "MatMul" && roles[n.Input[1]] {
			if matrices[n.Input[0]] == nil {
				inputs = append(inputs, n.Input[0])
			}
			matrices[n.Input[0]] = append(matrices[n.Input[0]], e.constants[n.Input[1]])
		}
	}
	return inputs, matrices
}

// measureRanges returns each channel's largest activation, for every input of the blocks' products.
func measureRanges(ctx context.Context, model *protos.ModelProto, source *trained, o backend.Options) (map[string][]float32, error) {
	g, l := model.Graph, source.Layout
	e := edit(&protos.GraphProto{Name: g.Name, Node: slices.Clone(g.Node), Initializer: slices.Clone(g.Initializer), Input: g.Input, Output: slices.Clone(g.Output)})
	e.fresh = 1 << 20 // clear of the names in use
	w, ranges := &walker{Parts: source.Parts, scripted: true}, map[string][]float32{}
	inputs, matrices := e.blockProducts(l)
	var names []string
	for _, x := range inputs {
		size := e.op("Abs", []string{x})
		largest := e.op("ReduceMax", []string{size.Output[0], e.axes(0, 1)}, integer("keepdims", 0))
		e.Node, e.Output, names = append(e.Node, size, largest), append(e.Output, floatValue(largest.Output[0])), append(names, largest.Output[0])
		channels := matrices[x][0].Dims[0]
		ranges[x] = make([]float32, channels)
		w.call.Extra = append(w.call.Extra, onnxrt.Tensor{Shape: []int64{channels}, Floats: make([]float32, channels)})
	}
	data, err := proto.Marshal(&protos.ModelProto{IrVersion: model.IrVersion, OpsetImport: model.OpsetImport, Graph: e.GraphProto})
	if err != nil {
		return nil, err
	}
	if w.graph, err = stepgraph.Open(data, l, stepgraph.Stages(l), onnxrt.Options{Library: o.Library, Threads: o.Threads}, names...); err != nil {
		return nil, err
	}
	defer w.graph.Close()
	w.inspect = func(call *stepgraph.Call, _ stepgraph.Stage) error {
		for i, x := range inputs {
			for channel, largest := range call.Extra[i].Floats {
				ranges[x][channel] = max(ranges[x][channel], largest)
			}
		}
		return nil
	}
	for episode, err := range source.validation(rangeEpisodes) {
		if err != nil {
			return nil, err
		}
		episode.Steps = episode.Steps[:min(len(episode.Steps), mostSteps)]
		t := &trail{Episode: episode, Decisions: w.guess(episode.Answer)}
		for _, step := range episode.Steps {
			t.States = append(t.States, l.Codec.EncodeLabel(step.State))
		}
		if err := w.walk(ctx, []*trail{t}); err != nil {
			return nil, err
		}
	}
	return ranges, nil
}

// quantize stores the blocks' matrices as integers, and has their products computed in integers.
// Each token's activations have a scale of their own, so batch mates never affect each other.
func (e *editor) quantize(l *layout.Layout, ranges map[string][]float32) {
	_, matrices := e.blockProducts(l)
	step, zero := e.floats("step", []float32{1.0 / activationRange}), e.constant("zero", protos.TensorProto_UINT8, []byte{128})
	lastAxis, floor := e.axes(2), e.floats("least", []float32{least})
	type activations struct {
		integers, scale string
		smoothing       []float32
	}
	quantized := map[string]*activations{}
	e.replaceEach(func(n *node) (nodes []*node) {
		if n.OpType != "MatMul" || !slices.Contains(matrices[n.Input[0]], e.constants[n.Input[1]]) {
			return nil
		}
		add := func(opType string, inputs ...string) string {
			nodes = append(nodes, e.op(opType, inputs))
			return nodes[len(nodes)-1].Output[0]
		}
		x, matrix := quantized[n.Input[0]], e.constants[n.Input[1]]
		if x == nil {
			x = &activations{smoothing: smooth(ranges[n.Input[0]], matrices[n.Input[0]])}
			smoothed := add("Mul", n.Input[0], e.floats("smoothing", x.smoothing, matrix.Dims[0]))
			x.scale = add("Max", add("ReduceMax", smoothed, lastAxis), add("Neg", add("ReduceMin", smoothed, lastAxis)), floor)
			x.integers = add("QuantizeLinear", add("Div", smoothed, x.scale), step, zero)
			quantized[n.Input[0]] = x
		}
		integers, scales := quantizeColumns(tensorfile.Floats(matrix.RawData), x.smoothing)
		product := add("MatMulIntegerToFloat", x.integers, e.constant(matrix.Name, protos.TensorProto_INT8, integers, matrix.Dims...),
			step, e.floats(matrix.Name+".scales", scales, matrix.Dims[1]), zero)
		contrib(nodes[len(nodes)-1])
		return append(nodes, becomes(e.op("Mul", []string{product, x.scale}), n))
	})
}

// smooth returns the factor for each channel that shares its range evenly between activations and weights, as in
// SmoothQuant (Xiao and others, 2023). GPT-2 has a few channels that would leave the rest almost no levels.
func smooth(ranges []float32, matrices []*protos.TensorProto) []float32 {
	factors := slices.Repeat([]float32{least}, len(ranges))
	for _, matrix := range matrices {
		for i, weight := range tensorfile.Floats(matrix.RawData) {
			channel := i / int(matrix.Dims[1])
			factors[channel] = max(factors[channel], weight, -weight)
		}
	}
	typical := slices.Sorted(slices.Values(ranges))[len(ranges)/2]
	for channel, largest := range ranges { // a channel that was quiet in the sample may not always be
		factors[channel] = float32(math.Sqrt(float64(factors[channel] / max(largest, typical/2, least))))
	}
	return factors
}

// quantizeColumns undoes the smoothing in a matrix's rows, and gives each column its own scale.
func quantizeColumns(matrix, smoothing []float32) (integers []byte, scales []float32) {
	columns := len(matrix) / len(smoothing)
	scales = slices.Repeat([]float32{least * least}, columns)
	for i := range matrix {
		matrix[i] /= smoothing[i/columns]
		scales[i%columns] = max(scales[i%columns], matrix[i]/weightRange, -matrix[i]/weightRange)
	}
	integers = make([]byte, len(matrix))
	for i, weight := range matrix {
		integers[i] = byte(int8(math.Round(float64(weight / scales[i%columns]))))
	}
	return integers, scales
}
