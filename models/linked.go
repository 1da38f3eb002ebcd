package models

import (
	"math/rand/v2"

	"github.com/gomlx/compute/dtypes"
	"github.com/gomlx/compute/shapes"
	. "github.com/gomlx/gomlx/core/graph"

	"github.com/reseed/reseed/internal/layout"
)

// A linked network has two more parts: attention is biased by the tokens' relations, and the state head can copy a
// value from any token in sight.

// These gains let biases and gates reach a useful size in a few hundred updates.
const relationGain, gateGain = 6, 3

// stepLinked runs each member on its own part of the cache. All but the fields and the cache are the first one's.
func (n *Net) stepLinked(in Inputs) (out Outputs) {
	var words *readWords
	if n.reader != nil && in.Relations != nil {
		words = n.readWords(in)
	}
	blocks := func(count int) *Node { return SliceAxis(in.Refed, 2, AxisRange(0, count*n.Columns)) }
	sources := blocks(layout.SourceBlocks)
	inSight, own := in.afterPast(n.CacheParts()-1, sources), in.read(blocks(n.OwnBlocks()))
	for i, m := range n.members {
		one := *n
		one.member = m
		its, copying := one.stepMember(in, words)
		if i == 0 {
			out = its
		} else {
			out.Present = append(out.Present, its.Present...)
		}
		out.Votes = append(out.Votes, one.copyValues(its.Latents, its.Hidden, copying, inSight, own))
		if in.Past != nil {
			in.Past = in.Past[2*n.Layers:]
		}
	}
	out.Fields, out.Present = mean(out.Votes), append(out.Present, sources)
	return out
}

func mean(all []*Node) *Node {
	sum := all[0]
	for _, x := range all[1:] {
		sum = Add(sum, x)
	}
	if len(all) > 1 {
		sum = DivScalar(sum, len(all))
	}
	return sum
}

// relationPrior starts heads off on neighbours, names and the present turn, each in its own way.
func relationPrior(l *layout.Layout) filler {
	return func(random *rand.Rand, i int) float64 {
		relation, head := layout.Relation(i%layout.Relations), i/layout.Relations%l.Heads
		bias, neighbour := 0.5*random.NormFloat64(), layout.Relation(2*(head%2)-1)
		switch {
		case l.Pretrained && relation < layout.SameSlot-layout.Reach:
			bias = 0
		case relation >= layout.OlderTurn:
			bias -= 2.5
		case relation >= layout.LastTurn:
			bias -= 1.5
		case head%4 < 2 && (relation == layout.SameWord+neighbour || relation == layout.SameSlot+neighbour):
			bias += 3
		case head%4 == 2 && (relation == layout.ToName || relation == layout.NameToSlot):
			bias += 3
		}
		return bias / relationGain
	}
}

// biases returns what each of the layers from and up to to adds to its attention scores, [rows, heads or 1, length, keys].
// The layer after the last is that of copying.
func (n *Net) biases(mask, relations *Node, from, to int) (biases []*Node) {
	mask = InsertAxes(mask, 1)
	if relations == nil || from == to {
		for range to - from {
			biases = append(biases, mask)
		}
		return biases
	}
	part := func(x *Node, axis, from, to int) *Node {
		return SliceAxis(x, axis, AxisRange(from*n.Heads, to*n.Heads))
	}
	table := MulScalar(part(n.relations, 0, from, to), relationGain)
	if relations.Shape().IsDynamic() {
		joint := Add(TransposeAllAxes(lookup(Transpose(table, 0, 1), relations), 0, 3, 1, 2), mask)
		for layer := range to - from {
			biases = append(biases, part(joint, 1, layer, layer+1))
		}
		return biases
	}
	// The gradient of a lookup is a slow scatter, so with fixed shapes one product with one-hots serves all layers.
	rows, length, keys := relations.Shape().Dim(0), relations.Shape().Dim(1), relations.Shape().Dim(2)
	each := Iota(mask.Graph(), shapes.Make(dtypes.Int32, 1, layout.Relations, 1), 1)
	oneHots := ConvertDType(Equal(Reshape(relations, rows, 1, length*keys), each), mask.DType())
	upstream := make([]*Node, to-from)
	joint := withDerivative(table, func(table *Node) *Node {
		return Dot(BroadcastPrefix(table, rows), oneHots).General([]int{2}, []int{0}, []int{1}, []int{0})
	}, func(_, _ *Node) *Node {
		all := Reshape(Concatenate(upstream, 1), rows, -1, length*keys)
		return ReduceSum(Dot(all, oneHots).General([]int{2}, []int{0}, []int{2}, []int{0}), 0)
	})
	for layer := range to - from {
		bias := IdentityWithCustomGradient(Reshape(part(joint, 1, layer, layer+1), rows, n.Heads, length, keys), func(_, v *Node) *Node {
			upstream[layer] = v
			return v
		})
		biases = append(biases, Add(bias, mask))
	}
	return biases
}

// copyValues turns a slot's latent into scores. To its own score for each value it adds what the slot holds and
// what each head finds in other tokens, each through a gate for the field. So a value that is rare in training is
// kept, moved or taken from the text as well as any other.
//
// Sources is [rows, keys, SourceBlocks*Columns], and own has all the blocks of the tokens that are read.
func (n *Net) copyValues(latents, hidden *Node, last attention, sources, own *Node) *Node {
	weights := attentionWeights(n.pointer.apply(hidden), last.keys, last.bias, n.Heads)
	gates := MulScalar(SliceAxis(latents, 2, AxisRangeToEnd(n.Columns)), gateGain)
	found := Dot(weights, sources).General([]int{3}, []int{0}, []int{1}, []int{0}) // [rows, heads, reads, sources]
	byBlock := func(x *Node, blocks, width int) *Node {
		return DynamicReshape(x, DimensionSpecFor(x, 0), DimensionSpecFor(x, 1), StaticDim(blocks), StaticDim(width))
	}
	others := n.Heads * layout.SourceBlocks
	found = Concatenate([]*Node{byBlock(own, n.OwnBlocks(), n.Columns), byBlock(TransposeAllAxes(found, 0, 2, 1, 3), others, n.Columns)}, 2)
	copied := ReduceSum(Mul(found, n.toColumns(byBlock(gates, n.OwnBlocks()+others, n.Fields))), 2)
	return Add(SliceAxis(latents, 2, AxisRange(0, n.Columns)), copied)
}
