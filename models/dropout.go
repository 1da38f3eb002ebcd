package models

import (
	"math/rand/v2"

	. "github.com/gomlx/gomlx/core/graph"
)

// Dropout takes its masks from a fixed table of random rows. Drawing random bits inside the graph would cost
// ONNX Runtime more than the layers do.
type Dropout struct {
	Rate float64
	// Draws holds numbers below DropoutRows, new for each batch, and at least one for each token.
	Draws *Node

	uses int
}

// DropoutRows is the number of masks that one use of dropout chooses from.
const DropoutRows = 1024

func (n *Net) drop(x *Node) *Node { return n.Dropout.apply(x) }

func (d *Dropout) apply(x *Node) *Node {
	if d == nil || d.Rate == 0 {
		return x
	}
	width := x.Shape().Dim(-1)
	random := rand.New(rand.NewPCG(uint64(d.uses), 1))
	d.uses++
	masks := make([][]float32, DropoutRows)
	for row := range masks {
		masks[row] = make([]float32, width)
		for i := range width {
			if random.Float64() >= d.Rate {
				masks[row][i] = float32(1 / (1 - d.Rate))
			}
		}
	}
	draws := Slice(d.Draws, AxisRange(0, x.Shape().Size()/width))
	return Mul(x, Reshape(lookup(Const(x.Graph(), masks), draws), x.Shape().Dimensions...))
}
