// Package models holds the networks and their losses as GoMLX graphs. One function, Net.Step, is what training
// differentiates, what export traces and what parity runs as its reference.
//
// Two-pass departs from the ReSEED paper in keeping the auto-encoder's decoder, so that the state can be read,
// and in giving the auto-encoder one one-hot group for each entity's field.
package models

import (
	"fmt"
	"math/rand/v2"

	. "github.com/gomlx/gomlx/core/graph"

	"github.com/reseed/reseed/internal/layout"
)

// A Net is a network's weights inside one graph.
type Net struct {
	*layout.Layout
	// Dropout is set while training with dropout.
	Dropout *Dropout
	// Halved computes the blocks' products in bfloat16.
	Halved bool

	// A network is its first member, which alone writes answers.
	*member
	members          []*member
	reader           *reader
	encoder, decoder mlp
}

// A member is one transformer and its heads. Only a linked network has several.
type member struct {
	tokens, positions     *Node
	blocks                []block
	lastNorm              norm
	stateHead, projection dense
	relations             *Node
	pointer, adapter      dense
}

// New declares the weights of a network.
func New(l *layout.Layout, source Source) *Net {
	n := &Net{Layout: l}
	n.member = n.newMember(source)
	for n.members = []*member{n.member}; len(n.members) < l.Members(); {
		prefix := fmt.Sprintf("member.%d.", len(n.members))
		n.members = append(n.members, n.newMember(func(spec Spec) *Node {
			spec.Name = prefix + spec.Name
			return source(spec)
		}))
	}
	if l.ReaderLayers() > 0 {
		n.reader = newReader(source, l)
	}
	return n
}

func (n *Net) newMember(source Source) *member {
	l, m := n.Layout, &member{}
	tokens := Spec{"wte.weight", []int{l.Tokens(), l.Width}, Plain, normal(0.1)}
	if l.ReaderLayers() > 0 {
		m.adapter = newDense(source, "adapter", Plain, l.Links.Reader.Width, l.Width, 0.3)
		tokens.fill = func(random *rand.Rand, i int) float64 { // a word that training never has must add no noise
			if i < l.Words*l.Width {
				return 0
			}
			return normal(0.1)(random, i)
		}
	}
	m.tokens = source(tokens)
	positions := Spec{"wpe.weight", []int{l.Positions, l.Width}, Frozen, waves(l.Width, 0.1)}
	if l.Arch == layout.Recurrent && !l.Pretrained { // it never meets a position that training did not
		positions.Role = Plain
	}
	m.positions = source(positions)
	for layer := range l.Layers {
		m.blocks = append(m.blocks, newBlock(source, fmt.Sprintf("h.%d.", layer), l.Width, l.Layers))
	}
	m.lastNorm = newNorm(source, "ln_f", l.Width)
	if l.Arch == layout.TextOnly {
		return m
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
	if l.Links != nil {
		projectionScale, headGain = 0.04, headGain/gateGain
		m.relations = source(Spec{"relations.weight", []int{(l.Layers + 1) * l.Heads, layout.Relations}, Plain, relationPrior(l)})
		m.pointer = newDense(source, "pointer", Matrix, l.Width, l.Width, headGain)
	}
	m.stateHead = newDense(source, "state_head", Plain, l.Width, l.LatentWidth(), headGain)
	m.projection.weight = source(Spec{"projection.weight", []int{l.RefedWidth(), l.Width}, Plain, normal(projectionScale)})
	return m
}

// Inputs are a layout.Batch and a cache. Refed, Read and Past may be nil: nothing is fed back, every token is
// read, nothing is cached.
type Inputs struct {
	IDs, Positions, Refed, Mask, Relations, Read *Node
	Past                                         []*Node // the layout's cache parts: [rows, past, width]
}

// Outputs are the stages of one step. Those that an architecture lacks are nil.
type Outputs struct {
	Projection *Node   // [rows, length, width]
	Hidden     *Node   // [rows, reads, width]
	Latents    *Node   // [rows, reads, LatentWidth]
	Fields     *Node   // [rows, reads, Columns]: scores for the state's values
	Votes      []*Node // each member's scores, of which Fields is the mean
	Logits     *Node   // [rows, reads, HeadSize]
	Present    []*Node // the new tokens' part of the cache
}

// Step runs the network over some new tokens. A graph computes only the outputs that it goes on to use.
func (n *Net) Step(in Inputs) (out Outputs) {
	if n.Links != nil && in.Refed != nil {
		return n.stepLinked(in)
	}
	out, _ = n.stepMember(in, nil)
	if n.Arch == layout.TwoPass {
		out.Fields = n.decoder.apply(out.Latents, nil)
	} else if n.Arch == layout.Recurrent && in.Refed != nil {
		out.Fields = n.keep(out.Latents, in)
	}
	return out
}

// stepMember gives every output but the fields. Words is what the reader made of them, if it ran.
func (n *Net) stepMember(in Inputs, words *readWords) (out Outputs, copying attention) {
	positions := lookup(n.positions, in.Positions)
	if words != nil { // their positions are for the reader alone
		positions = Mul(positions, OneMinus(words.isWord))
	}
	x := Add(lookup(n.tokens, in.IDs), positions)
	if in.Refed != nil {
		out.Projection = n.projection.apply(in.Refed)
		x = Add(x, out.Projection)
	}
	if words != nil {
		x = Add(x, Mul(n.adapter.apply(n.drop(words.vectors)), words.isWord))
	}
	out.Hidden, out.Present, copying = n.transform(x, in)
	out.Logits = dense{weight: Transpose(lookup(n.tokens, Const(x.Graph(), n.HeadTokens())), 0, 1)}.apply(out.Hidden)
	if n.Arch != layout.TextOnly {
		out.Latents = n.stateHead.apply(out.Hidden)
	}
	return out, copying
}

// read returns the tokens of x [rows, length, n] that are read.
func (in Inputs) read(x *Node) *Node {
	if in.Read == nil || x == nil {
		return x
	}
	return pick(x, in.Read)
}

// afterPast joins a part of the cache and the new tokens' share of it.
func (in Inputs) afterPast(part int, x *Node) *Node {
	if in.Past == nil {
		return x
	}
	return Concatenate([]*Node{in.Past[part], x}, 1)
}

// keep turns a slot's latent into scores, adding a bonus to the value that each field had. Most fields stay as
// they were, and this way that holds for rare values too.
func (n *Net) keep(latents *Node, in Inputs) *Node {
	columns := func(x *Node, from, to int) *Node { return Slice(x, AxisRange(), AxisRange(), AxisRange(from, to)) }
	before := in.read(columns(in.Refed, 0, n.Columns))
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
