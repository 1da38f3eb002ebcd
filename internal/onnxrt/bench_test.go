package onnxrt

import (
	"context"
	"fmt"
	"testing"
)

// BenchmarkRun measures the wrapper on a graph of six inputs and six outputs that computes next to nothing.
// Its own cost is the difference from "binding alone".
func BenchmarkRun(b *testing.B) {
	var graph string
	var inputs, outputs []string
	var in, out [2][]Tensor
	for i := range 6 {
		inputs, outputs = append(inputs, fmt.Sprint("in", i)), append(outputs, fmt.Sprint("out", i))
		graph += fmt.Sprintf(`node { op_type: "Neg" input: %q output: %q }`, inputs[i], outputs[i]) +
			declare("input", onnxFloat, inputs[i]) + declare("output", onnxFloat, outputs[i])
		for set := range in {
			in[set], out[set] = append(in[set], floats(1, 2)), append(out[set], floats(0, 0))
		}
	}
	s := open(b, graph, inputs, outputs, Options{Threads: 1})
	measure := func(name string, run func(turn int) error) {
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			for turn := 0; b.Loop(); turn++ {
				if err := run(turn); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
	if err := s.Run(b.Context(), in[0], out[0]); err != nil {
		b.Fatal(err)
	}
	c := s.idle[0]
	measure("binding alone", func(int) error { return s.session.Run(c.inputs.values, c.outputs.values) })
	measure("same buffers", func(int) error { return s.Run(context.Background(), in[0], out[0]) })
	measure("cancellable", func(int) error { return s.Run(b.Context(), in[0], out[0]) })
	measure("new buffers", func(turn int) error { return s.Run(context.Background(), in[turn%2], out[turn%2]) })
}
