package models

import (
	"math"

	"github.com/gomlx/compute/dtypes"
	. "github.com/gomlx/gomlx/core/graph"
)

// A block is GPT-2's: attention and an MLP, each after a norm and around a residual.
type block struct {
	attentionNorm, mlpNorm norm
	query, key, value, out dense
	up, down               dense
}

func newBlock(source Source, name string, width, layers int) block {
	residualGain := 0.5 / math.Sqrt(float64(2*layers))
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

// An attention is what a layer's queries are scored against.
type attention struct{ keys, bias *Node }

// transform runs the blocks over x [rows, length, width]. It returns the tokens that are read, after the last norm,
// every token's key and value in each layer, and what copying attends with.
func (n *Net) transform(x *Node, in Inputs) (hidden *Node, present []*Node, copying attention) {
	activate, last := gelu, len(n.blocks)-1
	if n.Pretrained {
		activate = tanhGelu
	}
	// The last layer computes only the tokens that are read, since nothing later needs the others.
	biases := append(n.biases(in.Mask, in.Relations, 0, last), n.biases(in.read(in.Mask), in.read(in.Relations), last, last+2)...)
	x = n.drop(x)
	for i, b := range n.blocks {
		h := n.narrow(b.attentionNorm.apply(x))
		present = append(present, b.key.apply(h), b.value.apply(h))
		keys, values := in.afterPast(2*i, present[2*i]), in.afterPast(2*i+1, present[2*i+1])
		if i == last && in.Read != nil {
			x = in.read(x)
			h = n.narrow(b.attentionNorm.apply(x))
		}
		x = Add(x, n.drop(widen(b.out.apply(attend(b.query.apply(h), keys, values, biases[i], n.Heads)))))
		inner := activate(widen(b.up.apply(n.narrow(b.mlpNorm.apply(x)))))
		x = Add(x, n.drop(widen(b.down.apply(n.narrow(inner)))))
		copying = attention{widen(keys), biases[last+1]}
	}
	return n.lastNorm.apply(x), present, copying
}

// narrow gives the input of a block's product its precision. Norms, softmax and the residual stay in float32.
func (n *Net) narrow(x *Node) *Node {
	if n.Halved {
		return ConvertDType(x, dtypes.BFloat16)
	}
	return x
}

func widen(x *Node) *Node { return ConvertDType(x, dtypes.Float32) }

// attend takes queries [rows, length, width], keys and values [rows, keys, width] and a bias
// [rows, heads or 1, length, keys] that is added to the scores.
func attend(queries, keys, values, bias *Node, heads int) *Node {
	weights := ConvertDType(attentionWeights(queries, keys, bias, heads), values.DType())
	mixed := Dot(weights, byHead(values, heads)).General([]int{3}, perHead, []int{2}, perHead)
	return DynamicReshapeLike(TransposeAllAxes(mixed, 0, 2, 1, 3), queries)
}

var perHead = []int{0, 1}

// attentionWeights are [rows, heads, length, keys].
func attentionWeights(queries, keys, bias *Node, heads int) *Node {
	scaled := MulScalar(queries, 1/math.Sqrt(float64(queries.Shape().Dim(-1)/heads)))
	scores := Dot(byHead(scaled, heads), byHead(keys, heads)).General([]int{3}, perHead, []int{3}, perHead)
	return softmax(Add(widen(scores), bias))
}

// byHead makes [rows, tokens, width] into [rows, heads, tokens, width/heads].
func byHead(x *Node, heads int) *Node {
	x = DynamicReshape(x, DimensionSpecFor(x, 0), DimensionSpecFor(x, 1), StaticDim(heads), StaticDim(x.Shape().Dim(-1)/heads))
	return TransposeAllAxes(x, 0, 2, 1, 3)
}
