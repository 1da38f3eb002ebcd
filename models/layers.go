package models

import (
	"math"

	"github.com/gomlx/compute"
	. "github.com/gomlx/gomlx/core/graph"
	"github.com/gomlx/gomlx/ml/layers/activation"
	"github.com/gomlx/gomlx/ml/nn"
)

// The layers give their own derivatives. GoMLX's would run each fused operation a second time in pieces, and
// its tanh GELU's is wrong on one backend.

// withDerivative returns forward(x), whose gradient v with respect to the result y becomes backward(y, v).
func withDerivative(x *Node, forward func(x *Node) *Node, backward func(y, v *Node) *Node) *Node {
	var y, upstream *Node
	y = forward(IdentityWithCustomGradient(x, func(_, _ *Node) *Node { return backward(y, upstream) }))
	return IdentityWithCustomGradient(y, func(_, v *Node) *Node {
		upstream = v
		return v
	})
}

type dense struct{ weight, bias *Node }

func newDense(source Source, name string, role Role, inputs, outputs int, gain float64) dense {
	biasRole := max(role, Plain)
	return dense{
		weight: source(Spec{name + ".weight", []int{inputs, outputs}, role, normal(gain / math.Sqrt(float64(inputs)))}),
		bias:   source(Spec{name + ".bias", []int{outputs}, biasRole, constant(0)}),
	}
}

// apply maps the last axis of x, in the precision of x.
func (d dense) apply(x *Node) *Node {
	if d.weight.DType() != x.DType() {
		d = dense{ConvertDType(d.weight, x.DType()), ConvertDType(d.bias, x.DType())}
	}
	if x.Shape().IsDynamic() {
		return nn.Dense(x, d.weight, d.bias, compute.DenseLayoutInputOutputs)
	}
	// With fixed shapes all leading axes merge, and the weight's gradient is one plain product.
	dimensions := append([]int{}, x.Shape().Dimensions...)
	y := DotProduct(Reshape(x, -1, dimensions[x.Rank()-1]), d.weight)
	if d.bias != nil {
		y = Add(y, InsertAxes(d.bias, 0))
	}
	dimensions[x.Rank()-1] = y.Shape().Dim(-1)
	return Reshape(y, dimensions...)
}

type norm struct {
	gain, bias *Node
	epsilon    float64
}

const normEpsilon = 1e-5

func newNorm(source Source, name string, width int) norm {
	return norm{
		epsilon: normEpsilon,
		gain:    source(Spec{name + ".weight", []int{width}, Plain, constant(1)}),
		bias:    source(Spec{name + ".bias", []int{width}, Plain, constant(0)}),
	}
}

func (n norm) apply(x *Node) *Node {
	axes := []int{x.Rank() - 1}
	var upstream *Node
	mean := func(x *Node) *Node { return ReduceAndKeep(x, ReduceMean, axes...) }
	unit := func() *Node { return nn.LayerNorm(x, axes, n.epsilon, nil, nil, nil) }
	byColumn := func(x *Node) *Node { return ReduceSum(Reshape(x, -1, x.Shape().Dim(-1)), 0) }
	gain := IdentityWithCustomGradient(n.gain, func(_, _ *Node) *Node { return byColumn(Mul(upstream, unit())) })
	bias := IdentityWithCustomGradient(n.bias, func(_, _ *Node) *Node { return byColumn(upstream) })
	return withDerivative(x,
		func(x *Node) *Node { return nn.LayerNorm(x, axes, n.epsilon, gain, bias, nil) },
		func(_, v *Node) *Node {
			upstream = v
			v = Mul(v, ExpandLeftToRank(n.gain, v.Rank()))
			centred := Sub(x, mean(x))
			scale := Rsqrt(AddScalar(mean(Mul(centred, centred)), n.epsilon))
			return Mul(Sub(Sub(v, mean(v)), Mul(unit(), mean(Mul(v, unit())))), scale)
		})
}

func gelu(x *Node) *Node {
	return withDerivative(x, activation.Gelu, func(_, v *Node) *Node {
		u := MulScalar(x, 1/math.Sqrt2)
		density := Mul(Exp(Sub(ConstAs(x, math.Log(2/math.SqrtPi)), Mul(u, u))), u)
		return Mul(v, MulScalar(AddScalar(Add(Erf(u), density), 1), 0.5))
	})
}

// tanhGelu is the approximation that GPT-2 was trained with: x·σ(2u), where u = √(2/π)·(x + 0.044715x³).
func tanhGelu(x *Node) *Node {
	return withDerivative(x, activation.GeluApproximate, func(_, v *Node) *Node {
		scale, squares := math.Sqrt(2/math.Pi), Mul(x, x)
		tanh := Tanh(Mul(x, AddScalar(MulScalar(squares, 0.044715*scale), scale)))
		slope := Mul(x, AddScalar(MulScalar(squares, 3*0.044715*scale), scale))
		return Mul(v, MulScalar(Add(OnePlus(tanh), Mul(slope, OneMinus(Mul(tanh, tanh)))), 0.5))
	})
}

func softmax(x *Node) *Node {
	return withDerivative(x, func(x *Node) *Node { return Softmax(x, -1) }, func(y, v *Node) *Node {
		return Mul(y, Sub(v, ReduceAndKeep(Mul(y, v), ReduceSum, -1)))
	})
}

// logarithm avoids GoMLX's derivative v·(1/x), which ONNX Runtime's optimiser breaks when an axis has length one.
func logarithm(x *Node) *Node {
	return withDerivative(x, Log, func(_, v *Node) *Node { return Div(v, x) })
}

// lookup returns the table's row for each index.
func lookup(table, indexes *Node) *Node { return Gather(table, InsertAxes(indexes, -1)) }

// pick returns the tokens of x [rows, length, n] at indexes [rows, reads], which count through all rows.
func pick(x, indexes *Node) *Node {
	return lookup(DynamicReshape(x, NamedInferredDim("tokens"), DimensionSpecFor(x, 2)), indexes)
}
