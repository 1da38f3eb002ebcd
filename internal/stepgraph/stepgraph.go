// Package stepgraph runs an exported step graph, or the loop round it, on ONNX Runtime, and names their inputs and outputs.
package stepgraph

import (
	"context"
	"fmt"

	"github.com/reseed/reseed/internal/layout"
	"github.com/reseed/reseed/internal/onnxrt"
)

// A Stage is one of the graph's outputs, in the order in which they are computed.
type Stage int

// The stages.
const (
	Projection Stage = iota
	Encoder
	Latents
	Fields
	Logits
	stageCount
)

// String is the stage's name in the graph.
func (s Stage) String() string {
	return [stageCount]string{"projection", "encoder", "latents", "fields", "logits"}[s]
}

// Width is the size of the stage's output for one token.
func (s Stage) Width(l *layout.Layout) int {
	return [stageCount]int{l.Width, l.Width, l.LatentWidth(), l.Columns, l.HeadSize()}[s]
}

// Stages lists the stages that a network has.
func Stages(l *layout.Layout) []Stage {
	if l.Arch == layout.TextOnly {
		return []Stage{Encoder, Logits}
	}
	return []Stage{Projection, Encoder, Latents, Fields, Logits}
}

// Inputs names the graph's inputs.
func Inputs(l *layout.Layout) []string {
	names := []string{"ids", "positions", "mask", "read"}
	if l.Arch != layout.TextOnly {
		names = append(names, "refed")
	}
	if l.Links != nil {
		names = append(names, "relations")
	}
	return append(names, CacheNames(l, "past")...)
}

// Outputs names the given stages and the cache's new part.
func Outputs(l *layout.Layout, stages []Stage) (names []string) {
	for _, stage := range stages {
		names = append(names, stage.String())
	}
	return append(names, CacheNames(l, "present")...)
}

// CacheNames names the parts of the cache, for the prefix "past" or "present".
func CacheNames(l *layout.Layout, prefix string) (names []string) {
	for layer := range l.Layers * l.Members() {
		names = append(names, fmt.Sprintf("%s.%d.key", prefix, layer), fmt.Sprintf("%s.%d.value", prefix, layer))
	}
	if l.Links != nil {
		names = append(names, prefix+".sources")
	}
	return names
}

// A Graph is a step graph that is ready to run. Goroutines may share it, each with its own Call.
type Graph struct {
	session *onnxrt.Session
	layout  *layout.Layout
	stages  []Stage
}

// Open loads a graph, of which calls will fetch the given stages, and any extra outputs.
func Open(graph []byte, l *layout.Layout, stages []Stage, options onnxrt.Options, extra ...string) (*Graph, error) {
	session, err := onnxrt.Open(graph, Inputs(l), append(Outputs(l, stages), extra...), options)
	if err != nil {
		return nil, err
	}
	return &Graph{session, l, stages}, nil
}

// Close frees the graph.
func (g *Graph) Close() error { return g.session.Close() }

// Results are a call's stages: [rows, length, width] for Projection and [rows, reads, width] for the others.
type Results [stageCount][]float32

// A Call is the inputs and outputs of one run. Using it again reuses its memory.
type Call struct {
	layout.Batch
	// Cache holds the layout's cache parts, [rows, past, width]. It may be nil if Past is 0.
	Cache [][]float32

	Results Results
	// Present is the new tokens' keys and values, [rows, length, width].
	Present [][]float32
	// Extra is the caller's room for the extra outputs that Open was given.
	Extra []onnxrt.Tensor

	inputs, outputs []onnxrt.Tensor
	shapes          []int64
}

// Run fills in the call's Results and Present.
func (g *Graph) Run(ctx context.Context, c *Call) error {
	l := g.layout
	c.shapes = c.shapes[:0]
	shape := func(dimensions ...int) []int64 {
		from := len(c.shapes)
		c.shapes = append(c.shapes, int64(c.Rows))
		for _, dimension := range dimensions {
			c.shapes = append(c.shapes, int64(dimension))
		}
		return c.shapes[from:len(c.shapes):len(c.shapes)]
	}
	c.inputs = append(c.inputs[:0],
		onnxrt.Tensor{Shape: shape(c.Length), Ints: c.IDs},
		onnxrt.Tensor{Shape: shape(c.Length), Ints: c.Positions},
		onnxrt.Tensor{Shape: shape(c.Length, c.Past+c.Length), Floats: c.Mask},
		onnxrt.Tensor{Shape: shape(c.Reads), Ints: c.Read})
	if l.Arch != layout.TextOnly {
		c.inputs = append(c.inputs, onnxrt.Tensor{Shape: shape(c.Length, l.RefedWidth()), Floats: c.Refed})
	}
	if l.Links != nil {
		c.inputs = append(c.inputs, onnxrt.Tensor{Shape: shape(c.Length, c.Past+c.Length), Ints: c.Relations})
	}
	c.outputs = c.outputs[:0]
	for _, stage := range g.stages {
		tokens := c.Reads
		if stage == Projection {
			tokens = c.Length
		}
		c.Results[stage] = layout.Sized(c.Results[stage], c.Rows*tokens*stage.Width(l))
		c.outputs = append(c.outputs, onnxrt.Tensor{Shape: shape(tokens, stage.Width(l)), Floats: c.Results[stage]})
	}
	c.Present = layout.Sized(c.Present, l.CacheParts())
	for i := range c.Present {
		cached, width := []float32{}, l.CacheWidth(i)
		if c.Past > 0 {
			cached = c.Cache[i]
		}
		c.Present[i] = layout.Sized(c.Present[i], c.Rows*c.Length*width)
		c.inputs = append(c.inputs, onnxrt.Tensor{Shape: shape(c.Past, width), Floats: cached})
		c.outputs = append(c.outputs, onnxrt.Tensor{Shape: shape(c.Length, width), Floats: c.Present[i]})
	}
	return g.session.Run(ctx, c.inputs, append(c.outputs, c.Extra...))
}
