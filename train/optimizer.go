package train

import (
	"cmp"
	"math"
	"slices"

	. "github.com/gomlx/gomlx/core/graph"

	"github.com/reseed/reseed/models"
)

// A packing lays the trained weights end to end in one vector, so that an update is a handful of operations.
// The blocks' matrices come first, grouped by shape, then the other matrices, then the vectors, which do not decay.
type packing struct {
	specs   []models.Spec
	offsets map[string]int
	size    int
}

func pack(specs []models.Spec) packing {
	p := packing{specs: slices.Clone(specs), offsets: map[string]int{}}
	slices.SortStableFunc(p.specs, func(a, b models.Spec) int {
		return cmp.Or(cmp.Compare(a.Role, b.Role), len(b.Shape)-len(a.Shape), slices.Compare(a.Shape, b.Shape))
	})
	for _, spec := range p.specs {
		p.offsets[spec.Name] = p.size
		p.size += spec.Size()
	}
	return p
}

func (p packing) join(weights models.Weights) []float32 {
	vector := make([]float32, 0, p.size)
	for _, spec := range p.specs {
		vector = append(vector, weights[spec.Name]...)
	}
	return vector
}

func (p packing) split(vector []float32, into models.Weights) {
	for _, spec := range p.specs {
		into[spec.Name] = vector[p.offsets[spec.Name]:][:spec.Size():spec.Size()]
	}
}

// prefix is the size of the weights before the first that fails the test.
func (p packing) prefix(test func(models.Spec) bool) int {
	for _, spec := range p.specs {
		if !test(spec) {
			return p.offsets[spec.Name]
		}
	}
	return p.size
}

const (
	beta1    = 0.9
	clipNorm = 1
)

// A schedulePoint is the numbers of an update that change from step to step.
func (r *recipe) schedulePoint(rate float64, step int) []float32 {
	first, second := 1-math.Pow(beta1, float64(step)), 1-math.Pow(r.beta2, float64(step))
	return []float32{float32(rate), float32(rate * math.Sqrt(second) / first), float32(1 - rate*r.weightDecay)}
}

// update is AdamW with the gradient's norm clipped, and Muon for the blocks' matrices if the recipe says so.
// It returns the new weights and moments, and the gradient's norm.
func (r *recipe) update(p packing, weights, mean, square, point *Node, gradients []*Node) []*Node {
	number := func(i int) *Node { return Reshape(Slice(point, AxisElem(i))) }
	rate, adamRate, decay := number(0), number(1), number(2)
	gradient := gradients[0]
	for _, other := range gradients[1:] {
		gradient = Add(gradient, other)
	}
	shards := float64(len(gradients))
	norm := DivScalar(Sqrt(ReduceAllSum(Mul(gradient, gradient))), shards)
	gradient = Mul(gradient, Div(ConstAs(norm, (1-beta1)*clipNorm/shards), MaxScalar(norm, clipNorm))) // times 1-beta1
	mean = Add(MulScalar(mean, beta1), gradient)

	var steps []*Node
	matrices := r.orthogonalSize(p)
	for from := 0; from < matrices; {
		shape := p.specs[slices.IndexFunc(p.specs, func(s models.Spec) bool { return p.offsets[s.Name] == from })].Shape
		to := p.prefix(func(s models.Spec) bool {
			return p.offsets[s.Name] < from || s.Role == models.Matrix && slices.Equal(s.Shape, shape)
		})
		ahead := Add(MulScalar(between(mean, from, to), beta1), between(gradient, from, to)) // Nesterov's momentum
		// This scale gives the step the size that Adam's would have, so one rate serves both.
		scale := MulScalar(rate, 0.2*math.Sqrt(float64(max(shape[0], shape[1]))))
		steps = append(steps, Mul(Reshape(orthogonalize(Reshape(ahead, -1, shape[0], shape[1])), -1), scale))
		from = to
	}
	rest := between(gradient, matrices, p.size)
	square = Add(MulScalar(square, r.beta2), MulScalar(Mul(rest, rest), (1-r.beta2)/(1-beta1)/(1-beta1)))
	steps = append(steps, Mul(Div(between(mean, matrices, p.size), AddScalar(Sqrt(square), 1e-9)), adamRate))

	decayed := p.prefix(func(s models.Spec) bool { return len(s.Shape) > 1 })
	weights = Concatenate([]*Node{Mul(between(weights, 0, decayed), decay), between(weights, decayed, p.size)}, 0)
	return []*Node{Sub(weights, Concatenate(steps, 0)), mean, square, norm}
}

func (r *recipe) orthogonalSize(p packing) int {
	return p.prefix(func(s models.Spec) bool { return r.orthogonal && s.Role == models.Matrix })
}

func between(vector *Node, from, to int) *Node { return Slice(vector, AxisRange(from, to)) }

// orthogonalize pushes the singular values of each matrix of x [n, rows, columns] towards one,
// with the Newton-Schulz iteration of Muon (Keller Jordan and others, 2024).
func orthogonalize(x *Node) *Node {
	product := func(a, b *Node, aAxis, bAxis int) *Node {
		return Dot(a, b).General([]int{aAxis}, []int{0}, []int{bAxis}, []int{0})
	}
	tall := x.Shape().Dim(1) > x.Shape().Dim(2)
	side := min(x.Shape().Dim(1), x.Shape().Dim(2))
	identity := InsertAxes(DiagonalWithValue(ConstAs(x, 3.4445), side), 0)
	x = Mul(x, Rsqrt(AddScalar(ReduceAndKeep(Mul(x, x), ReduceSum, 1, 2), 1e-30)))
	for range 5 {
		long := 2
		if tall {
			long = 1
		}
		gram := product(x, x, long, long)
		polynomial := Add(Add(MulScalar(gram, -4.7750), MulScalar(product(gram, gram, 2, 1), 2.0315)), identity)
		if tall {
			x = product(x, polynomial, 2, 1)
		} else {
			x = product(polynomial, x, 2, 1)
		}
	}
	return x
}
