package train

import (
	"context"
	"math"
	"math/rand/v2"
	"os"
	"slices"
	"testing"

	"github.com/gomlx/compute"
	"github.com/gomlx/gomlx/core/tensors"

	"github.com/reseed/reseed/internal/backend"
	"github.com/reseed/reseed/internal/native"
	"github.com/reseed/reseed/models"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// The layers give their own derivatives, so each weight's gradient is held to the other backends' and to the
// slope of the loss itself.
func TestGradients(t *testing.T) {
	backends := map[string]compute.Backend{"pure Go": must(backend.Reference(1))}
	if plugin := os.Getenv("RESEED_TEST_XLA_PLUGIN"); plugin != "" {
		backends["XLA"] = must(backend.Training(backend.Options{Device: "cpu", XLAPlugin: plugin}))
	}
	t.Setenv(native.PluginVariable, "")
	onnx := must(backend.Training(backend.Options{Device: "cpu", Threads: 1}))
	for _, c := range []struct {
		arch         string
		tanh, linked bool
	}{{arch: "recurrent"}, {arch: "recurrent", linked: true}, {arch: "two-pass"}, {arch: "text-only", tanh: true}} {
		t.Run(c.arch, func(t *testing.T) {
			o := &Options{Out: t.TempDir(), Settings: Settings{World: "cubes", Arch: c.arch, Episodes: 400, Width: 16, Layers: 2, Batch: 4}}
			o.Compute.Threads = 1
			o.fillDefaults()
			tr := &trainer{Options: o, data: must(o.loadData())}
			if c.linked { // as if the episodes had come from a file
				o.World, o.Language, o.Members, o.Batch = "", "open", 2, 8
			}
			must(tr.open(context.Background()))
			tr.Layout.Pretrained = c.tanh
			tr.recipe = o.recipe(tr.Layout, !c.linked, 400)
			tr.recipe.dropout = 0
			task, weights := must(tr.newTask()), must(tr.currentWeights())
			random := rand.New(rand.NewPCG(1, 1))
			for _, spec := range models.Specs(tr.Layout) { // away from the start, where biases are zero and GELU is nearly straight
				for i := range weights[spec.Name] {
					weights[spec.Name][i] += float32(0.15 * random.NormFloat64())
				}
			}
			b := task.draw(0.5, random)
			gradientOn := func(on compute.Backend) (*learner, []float32) {
				n := newLearner(on, tr.Layout, task, tr.recipe, weights, 1, models.Matrix, models.Plain)
				t.Cleanup(n.close)
				_, rest, err := n.call(n.gradient, b)
				return n, tensors.MustCopyFlatData[float32](must(rest, err)[0])
			}
			n, gradient := gradientOn(onnx)
			for name, other := range backends {
				_, theirs := gradientOn(other)
				for i := range gradient {
					if math.Abs(float64(gradient[i]-theirs[i])) > 1e-4*max(1, math.Abs(float64(theirs[i]))) {
						t.Fatalf("element %d: %g on ONNX Runtime, %g on %s", i, gradient[i], theirs[i], name)
					}
				}
			}
			if xla := backends["XLA"]; xla != nil {
				tr.recipe.halved = true
				_, halved := gradientOn(xla)
				checkRounded(t, halved, gradient)
			}
			checkSlopes(t, n, b, n.join(weights), gradient)
		})
	}
}

// checkRounded wants a gradient in bf16 to be near the exact one, but not so near that nothing was rounded.
func checkRounded(t *testing.T, rounded, exact []float32) {
	gap, norm := 0.0, 0.0
	for i := range exact {
		gap, norm = math.Hypot(gap, float64(rounded[i]-exact[i])), math.Hypot(norm, float64(exact[i]))
	}
	if !(gap > 1e-4*norm && gap < 0.05*norm) {
		t.Errorf("in bf16 the gradient is off by %.2g of its norm", gap/norm)
	}
}

// checkSlopes moves each weight along its gradient, where the loss must rise at the gradient's norm.
func checkSlopes(t *testing.T, n *learner, b *batch, weights, gradient []float32) {
	for _, spec := range n.specs {
		from := n.offsets[spec.Name]
		norm := 0.0
		for _, g := range gradient[from:][:spec.Size()] {
			norm = math.Hypot(norm, float64(g))
		}
		lossAt := func(distance float64) float64 {
			moved := slices.Clone(weights)
			for i := from; i < from+spec.Size(); i++ {
				moved[i] += float32(distance * float64(gradient[i]) / max(norm, 1e-9))
			}
			n.weights = tensors.FromFlatDataAndDimensions(moved, len(moved))
			r, _, err := n.call(n.evaluation, b)
			return float64(must(r, err).total[0])
		}
		h := min(4e-3, 0.02/norm)
		if slope := (lossAt(h) - lossAt(-h)) / (2 * h); math.Abs(slope-norm) > 0.015*norm+2e-3 {
			t.Errorf("%s: the gradient's norm is %.5f, and the slope is %.5f", spec.Name, norm, slope)
		}
	}
}
