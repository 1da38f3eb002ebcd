// Package models holds the networks and their losses as GoMLX graphs. One function, Net.Step, is what training
// differentiates, what export traces and what parity runs as its reference.
//
// Two-pass departs from the ReSEED paper in keeping the auto-encoder's decoder, so that the state can be read,
// and in giving the auto-encoder one one-hot group for each entity's field.
package models

import (
	. "github.com/gomlx/gomlx/core/graph"

	"github.com/reseed/reseed/internal/layout"
)

// A Net is a network's weights inside one graph.
type Net struct {
	*layout.Layout
	// Dropout is set while training with dropout.
	Dropout *Dropout

	tokens, positions     *Node
	blocks                []block
	lastNorm              norm
	stateHead, projection dense
	encoder, decoder      mlp
}

// New declares the weights of a network.
func New(l *layout.Layout, source Source) *Net {
	n := &Net{Layout: l}
	n.tokens = source(Spec{"wte.weight", []int{l.Tokens(), l.Width}, Plain, normal(0.1)})
	positions := Spec{"wpe.weight", []int{l.Positions, l.Width}, Frozen, waves(l.Width, 0.1)}
	if l.Arch == layout.Recurrent && !l.Pretrained { // it never meets a position that training did not
		positions.Role = Plain
	}
	n.positions = source(positions)
	for layer := range l.Layers {
		n.blocks = append(n.blocks, newBlock(source, l, layer))
	}
	n.lastNorm = newNorm(source, "ln_f", l.Width)
	if l.Arch == layout.TextOnly {
		return n
	}
	headGain, projectionScale := 0.5, 0.1
	if l.Pretrained { // GPT-2's last norm has very large gains
		headGain = 0.02
	}
	if l.Arch == layout.TwoPass {
		projectionScale = 0.02
		n.encoder = newMLP(source, "encoder", l.Columns, l.Hidden, l.Latent)
		n.decoder = newMLP(source, "decoder", l.Latent, l.Hidden, l.Columns)
	}
	n.stateHead = newDense(source, "state_head", Plain, l.Width, l.LatentWidth(), headGain)
	n.projection.weight = source(Spec{"projection.weight", []int{l.RefedWidth(), l.Width}, Plain, normal(projectionScale)})
	return n
}

// Inputs are a layout.Batch and a cache. Refed, Read and Past may be nil: nothing is fed back, every token is
// read, nothing is cached.
type Inputs struct {
	IDs, Positions, Refed, Mask, Read *Node
	Past                              []*Node // each layer's keys, then its values: [rows, past, width]
}

// Outputs are the stages of one step. Those that an architecture lacks are nil.
type Outputs struct {
	Projection *Node   // [rows, length, width]
	Hidden     *Node   // [rows, reads, width]
	Latents    *Node   // [rows, reads, LatentWidth]
	Fields     *Node   // [rows, reads, Columns]: scores for the state's values
	Logits     *Node   // [rows, reads, HeadSize]
	Present    []*Node // the new tokens' part of the cache
}

// Step runs the network over some new tokens. A graph computes only the outputs that it goes on to use.
func (n *Net) Step(in Inputs) (out Outputs) {
	x := Add(lookup(n.tokens, in.IDs), lookup(n.positions, in.Positions))
	if in.Refed != nil {
		out.Projection = n.projection.apply(in.Refed)
		x = Add(x, out.Projection)
	}
	out.Hidden, out.Present = n.transform(x, in)
	out.Logits = dense{weight: Transpose(lookup(n.tokens, n.headTokens(x.Graph())), 0, 1)}.apply(out.Hidden)
	if n.Arch == layout.TextOnly {
		return out
	}
	out.Latents = n.stateHead.apply(out.Hidden)
	if n.Arch == layout.TwoPass {
		out.Fields = n.decoder.apply(out.Latents, nil)
	} else if in.Refed != nil {
		out.Fields = n.keep(out.Latents, in)
	}
	return out
}

func (n *Net) headTokens(g *Graph) *Node {
	tokens := make([]int32, n.HeadSize())
	for i := range tokens {
		tokens[i] = n.HeadToken(i)
	}
	return Const(g, tokens)
}

// keep turns a slot's latent into scores, adding a bonus to the value that each field had. Most fields stay as
// they were, and this way that holds for rare values too.
func (n *Net) keep(latents *Node, in Inputs) *Node {
	columns := func(x *Node, from, to int) *Node { return Slice(x, AxisRange(), AxisRange(), AxisRange(from, to)) }
	before := columns(in.Refed, 0, n.Columns)
	if in.Read != nil {
		before = pick(before, in.Read)
	}
	bonus := n.toColumns(columns(latents, n.Columns, n.LatentWidth()))
	return Add(columns(latents, 0, n.Columns), Mul(before, bonus))
}

// membership is [Columns, Fields], with a one where the column belongs to the field.
func (n *Net) membership(g *Graph) *Node {
	rows := make([][]float32, n.Columns)
	for column, field := range n.FieldOf {
		rows[column] = make([]float32, n.Fields)
		rows[column][field] = 1
	}
	return Const(g, rows)
}

// toFields sums each field's columns.
func (n *Net) toFields(x *Node) *Node { return dense{weight: n.membership(x.Graph())}.apply(x) }

// toColumns repeats each field's value in all its columns.
func (n *Net) toColumns(x *Node) *Node {
	return dense{weight: Transpose(n.membership(x.Graph()), 0, 1)}.apply(x)
}
