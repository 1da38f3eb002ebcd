package models

import (
	"fmt"
	"math"

	. "github.com/gomlx/gomlx/core/graph"

	"github.com/reseed/reseed/internal/layout"
)

// A block is GPT-2's: attention and an MLP, each after a norm and around a residual.
type block struct {
	attentionNorm, mlpNorm norm
	query, key, value, out dense
	up, down               dense
}

func newBlock(source Source, l *layout.Layout, layer int) block {
	name, width := fmt.Sprintf("h.%d.", layer), l.Width
	residualGain := 0.5 / math.Sqrt(float64(2*l.Layers))
	return block{
		attentionNorm: newNorm(source, name+"ln_1", width),
		query:         newDense(source, name+"attn.q", Matrix, width, width, 0.7),
		key:           newDense(source, name+"attn.k", Matrix, width, width, 0.7),
		value:         newDense(source, name+"attn.v", Matrix, width, width, 0.7),
		out:           newDense(source, name+"attn.c_proj", Matrix, width, width, residualGain),
		mlpNorm:       newNorm(source, name+"ln_2", width),
		up:            newDense(source, name+"mlp.c_fc", Matrix, width, 4*width, 0.7),
		down:          newDense(source, name+"mlp.c_proj", Matrix, 4*width, width, residualGain),
	}
}

// transform runs the blocks over x [rows, length, width]. It returns the tokens that are read, after the last norm,
// and every token's key and value in each layer.
func (n *Net) transform(x *Node, in Inputs) (hidden *Node, present []*Node) {
	mask, activate := in.Mask, gelu
	if n.Pretrained {
		activate = tanhGelu
	}
	x = n.drop(x)
	for i, b := range n.blocks {
		h := b.attentionNorm.apply(x)
		keys, values := b.key.apply(h), b.value.apply(h)
		present = append(present, keys, values)
		if in.Past != nil {
			keys = Concatenate([]*Node{in.Past[2*i], keys}, 1)
			values = Concatenate([]*Node{in.Past[2*i+1], values}, 1)
		}
		if i == len(n.blocks)-1 && in.Read != nil { // nothing later needs the tokens that are not read
			x, mask = pick(x, in.Read), pick(mask, in.Read)
			h = b.attentionNorm.apply(x)
		}
		x = Add(x, n.drop(b.out.apply(attend(b.query.apply(h), keys, values, mask, n.Heads))))
		x = Add(x, n.drop(b.down.apply(activate(b.up.apply(b.mlpNorm.apply(x))))))
	}
	return n.lastNorm.apply(x), present
}

// attend takes queries [rows, length, width], keys and values [rows, keys, width] and a mask [rows, length, keys]
// that is added to the scores.
func attend(queries, keys, values, mask *Node, heads int) *Node {
	width := queries.Shape().Dim(-1)
	split := func(x *Node) *Node { // [rows, heads, tokens, width/heads]
		x = DynamicReshape(x, DimensionSpecFor(x, 0), DimensionSpecFor(x, 1), StaticDim(heads), StaticDim(width/heads))
		return TransposeAllAxes(x, 0, 2, 1, 3)
	}
	perHead := []int{0, 1}
	scaled := MulScalar(queries, 1/math.Sqrt(float64(width/heads)))
	scores := Dot(split(scaled), split(keys)).General([]int{3}, perHead, []int{3}, perHead)
	mixed := Dot(softmax(Add(scores, InsertAxes(mask, 1))), split(values)).General([]int{3}, perHead, []int{2}, perHead)
	return DynamicReshapeLike(TransposeAllAxes(mixed, 0, 2, 1, 3), queries)
}
