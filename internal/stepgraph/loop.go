package stepgraph

import (
	"context"

	"github.com/reseed/reseed/internal/layout"
	"github.com/reseed/reseed/internal/onnxrt"
)

// A Port is an input or output of the loop graph. It holds int32 unless it is Float.
type Port struct {
	Name  string
	Float bool
	Axes  []string
}

// LoopPorts lists the loop graph's inputs and outputs. docs/bundle.md says what they hold.
func LoopPorts(l *layout.Layout) (inputs, outputs []Port) {
	ints := func(name string, axes ...string) Port { return Port{name, false, axes} }
	floats := func(name string, axes ...string) Port { return Port{name, true, axes} }
	inputs = []Port{ints("ids", "rows", "length"), ints("positions", "rows", "length"), floats("mask", "rows", "length", "length")}
	if l.Arch == layout.Recurrent {
		inputs = append(inputs, ints("slots", "batch", "entities"), ints("read", "batch", "entities"), floats("refed", "batch", "entities", "fed"),
			ints("windows", "steps", "batch"), ints("observed", "steps", "batch", "groups"))
		return inputs, []Port{ints("states", "steps", "batch", "groups"), floats("against", "steps", "batch", "groups")}
	}
	inputs = append(inputs, ints("read", "rows", "reads"), ints("sources", "rows", "length"), ints("edges", "rows", "one"))
	if l.Arch == layout.TwoPass {
		outputs = []Port{floats(Fields.String(), "rows", "reads", "columns")}
	}
	if l.AnswerLimit > 0 {
		outputs = append(outputs, ints("tokens", "rows", "limit"), floats("against", "rows", "limit"))
	}
	return inputs, outputs
}

// A Loop is a loop graph that is ready to run. Goroutines may share it, each with its own LoopCall.
type Loop struct {
	session *onnxrt.Session
	layout  *layout.Layout
}

// OpenLoop loads a loop graph, with the weights that it refers to in the step graph's file.
func OpenLoop(loop, step []byte, l *layout.Layout, options onnxrt.Options) (*Loop, error) {
	graph, err := withWeights(loop, step)
	if err != nil {
		return nil, err
	}
	names := func(ports []Port) (names []string) {
		for _, port := range ports {
			names = append(names, port.Name)
		}
		return names
	}
	inputs, outputs := LoopPorts(l)
	session, err := onnxrt.Open(graph, names(inputs), names(outputs), options)
	if err != nil {
		return nil, err
	}
	return &Loop{session, l}, nil
}

// Close frees the graph.
func (p *Loop) Close() error { return p.session.Close() }

// A LoopCall is the inputs and outputs of one run. Using it again reuses its memory.
type LoopCall struct {
	// Text is a recurrent network's windows, or else the prompts, each with EDGE after it.
	Text layout.Batch

	// For a recurrent network.
	Steps             int
	Slots             layout.Batch
	Windows, Observed []int32

	// For the others.
	Sources, Edges []int32
	Fields         []float32

	// Chosen is the states' values or the answers' tokens, and Against the odds against each.
	Chosen  []int32
	Against []float32
}

// Chance is the probability of one of the things chosen.
func (c *LoopCall) Chance(i int) float64 { return 1 / (1 + float64(c.Against[i])) }

// Run fills in the call's outputs.
func (p *Loop) Run(ctx context.Context, c *LoopCall) error {
	l, text := p.layout, &c.Text
	shape := func(dimensions ...int) (shape []int64) {
		for _, dimension := range dimensions {
			shape = append(shape, int64(dimension))
		}
		return shape
	}
	tokens := shape(text.Rows, text.Length)
	inputs := []onnxrt.Tensor{{Shape: tokens, Ints: text.IDs}, {Shape: tokens, Ints: text.Positions}, {Shape: shape(text.Rows, text.Length, text.Length), Floats: text.Mask}}
	var outputs []onnxrt.Tensor
	chosen, count := shape(text.Rows, l.AnswerLimit), text.Rows*l.AnswerLimit
	if l.Arch == layout.Recurrent {
		rows := c.Slots.Rows
		slots := shape(rows, l.StateRows)
		chosen, count = shape(c.Steps, rows, len(l.Groups)), c.Steps*rows*len(l.Groups)
		inputs = append(inputs, []onnxrt.Tensor{
			{Shape: slots, Ints: c.Slots.IDs}, {Shape: slots, Ints: c.Slots.Read}, {Shape: shape(rows, l.StateRows, l.RefedWidth()), Floats: c.Slots.Refed},
			{Shape: shape(c.Steps, rows), Ints: c.Windows}, {Shape: chosen, Ints: c.Observed},
		}...)
	} else {
		inputs = append(inputs, []onnxrt.Tensor{
			{Shape: shape(text.Rows, text.Reads), Ints: text.Read}, {Shape: tokens, Ints: c.Sources}, {Shape: shape(text.Rows, 1), Ints: c.Edges},
		}...)
	}
	if l.Arch == layout.TwoPass {
		c.Fields = layout.Sized(c.Fields, text.Rows*text.Reads*l.Columns)
		outputs = append(outputs, onnxrt.Tensor{Shape: shape(text.Rows, text.Reads, l.Columns), Floats: c.Fields})
	}
	if count > 0 {
		c.Chosen, c.Against = layout.Sized(c.Chosen, count), layout.Sized(c.Against, count)
		outputs = append(outputs, onnxrt.Tensor{Shape: chosen, Ints: c.Chosen}, onnxrt.Tensor{Shape: chosen, Floats: c.Against})
	}
	return p.session.Run(ctx, inputs, outputs)
}
