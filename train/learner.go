package train

import (
	"cmp"
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/gomlx/compute"
	"github.com/gomlx/gomlx/core/autodiff"
	. "github.com/gomlx/gomlx/core/graph"
	"github.com/gomlx/gomlx/core/tensors"
	"golang.org/x/sync/errgroup"

	"github.com/reseed/reseed/internal/layout"
	"github.com/reseed/reseed/models"
)

// A learner holds the weights on the device, and the three graphs that use them.
//
// A step's batch comes in shards whose gradients are computed side by side, one thread each: the small products
// of these networks gain little from sharing threads.
type learner struct {
	task
	recipe
	packing
	backend compute.Backend
	layout  *layout.Layout
	shards  int
	frozen  models.Weights
	// trainNames and validNames are the order of a batch's inputs.
	trainNames, validNames []string

	weights, mean, square         *tensors.Tensor
	gradient, evaluation, updater *Exec
}

func newLearner(backend compute.Backend, l *layout.Layout, t task, r recipe, weights models.Weights, shards int, roles ...models.Role) *learner {
	n := &learner{task: t, recipe: r, backend: backend, layout: l, shards: shards, frozen: models.Weights{}}
	var trained []models.Spec
	for _, spec := range models.Specs(l) {
		if slices.Contains(roles, spec.Role) {
			trained = append(trained, spec)
		} else if spec.Role >= models.Frozen {
			n.frozen[spec.Name] = weights[spec.Name]
		}
	}
	n.packing = pack(trained)
	n.weights = tensors.FromFlatDataAndDimensions(n.join(weights), n.size)
	n.setMoments(make([]float32, n.size), make([]float32, n.size-r.orthogonalSize(n.packing)))

	random := rand.New(rand.NewPCG(0, 0))
	n.trainNames, n.validNames = n.draw(0, random).names, t.draw(0, random).names
	n.gradient = MustNewExec(backend, func(in []*Node) []*Node { return n.graph(in, true) })
	n.evaluation = MustNewExec(backend, func(in []*Node) []*Node { return n.graph(in, false) })
	n.updater = MustNewExec(backend, func(in []*Node) []*Node { return r.update(n.packing, in[0], in[1], in[2], in[3], in[4:]) })
	return n
}

func (n *learner) setMoments(mean, square []float32) {
	finalize(n.mean, n.square)
	n.mean, n.square = tensors.FromFlatDataAndDimensions(mean, len(mean)), tensors.FromFlatDataAndDimensions(square, len(square))
}

func (n *learner) draw(pick float64, random *rand.Rand) *batch {
	b := n.task.draw(pick, random)
	if n.dropout > 0 {
		b.feedDropout(random)
	}
	return b
}

// graph maps the weights and a batch to a result's parts and, in training, the gradient.
func (n *learner) graph(in []*Node, training bool) []*Node {
	g, vector, names, named := in[0].Graph(), in[0], n.validNames, nodes{}
	if training {
		names = n.trainNames
	}
	for i, name := range names {
		named[name] = in[1+i]
	}
	pieces := map[string]*Node{}
	net := models.New(n.layout, func(spec models.Spec) *Node {
		if offset, trained := n.offsets[spec.Name]; trained {
			pieces[spec.Name] = between(vector, offset, offset+spec.Size())
			return Reshape(pieces[spec.Name], spec.Shape...)
		} else if n.frozen[spec.Name] != nil {
			return n.frozen.Constants(g)(spec)
		}
		return nil
	})
	if training && n.dropout > 0 {
		net.Dropout = &models.Dropout{Rate: n.dropout, Draws: named["draws"]}
	}
	net.Halved = training && n.halved // validation shows what export will give
	losses := n.loss(net, named)
	parts := []*Node{losses.Total, losses.States, losses.Answers, losses.Fields, losses.Hits, losses.Chances}
	if training {
		parts = parts[:3]
	}
	for i, part := range parts {
		parts[i] = cmp.Or(part, Const(g, float32(-i)))
	}
	if !training {
		return parts
	}
	var trained []*Node
	for _, spec := range n.specs {
		trained = append(trained, pieces[spec.Name])
	}
	return append(parts, Concatenate(autodiff.Gradient(losses.Total, trained...), 0))
}

// A result is one batch's models.Losses. Training gives only the first three.
type result struct{ total, states, answers, fields, hits, chances []float32 }

func (n *learner) call(exec *Exec, b *batch) (r result, outputs []*tensors.Tensor, err error) {
	args := []any{n.weights}
	for _, input := range b.inputs {
		tensor := input()
		defer finalize(tensor)
		args = append(args, tensor)
	}
	if outputs, err = exec.Call(args...); err != nil {
		return r, nil, err
	}
	parts := []*[]float32{&r.total, &r.states, &r.answers, &r.fields, &r.hits, &r.chances}
	if exec == n.gradient {
		parts = parts[:3]
	}
	defer finalize(outputs[:len(parts)]...)
	for i, part := range parts {
		if *part, err = tensors.CopyFlatData[float32](outputs[i]); err != nil {
			return r, nil, err
		}
	}
	return r, outputs[len(parts):], nil
}

var errDiverged = errors.New("the loss is no longer a number; the last checkpoint is kept, and a new run needs a lower --rate")

// step makes one update from one batch for each shard.
func (n *learner) step(batches []*batch, rate float64, step int) ([]result, error) {
	if err := n.weights.MaterializeOnDevice(n.backend, true, 0); err != nil {
		return nil, err
	}
	results, gradients := make([]result, len(batches)), make([]*tensors.Tensor, len(batches))
	defer func() { finalize(gradients...) }()
	var group errgroup.Group
	for i, b := range batches {
		group.Go(func() (err error) {
			var rest []*tensors.Tensor
			if results[i], rest, err = n.call(n.gradient, b); err == nil {
				gradients[i] = rest[0]
			}
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	point := tensors.FromFlatDataAndDimensions(n.schedulePoint(rate, step), 3)
	defer finalize(point)
	args := []any{n.weights, n.mean, n.square, point}
	for _, gradient := range gradients {
		args = append(args, gradient)
	}
	updated, err := n.updater.Call(args...)
	if err != nil {
		return nil, err
	}
	defer finalize(updated[3])
	if norm := float64(tensors.ToScalar[float32](updated[3])); math.IsNaN(norm) || math.IsInf(norm, 0) {
		finalize(updated[:3]...)
		return nil, errDiverged
	}
	finalize(n.weights, n.mean, n.square)
	n.weights, n.mean, n.square = updated[0], updated[1], updated[2]
	return results, nil
}

func (n *learner) evaluate(ctx context.Context, batches []*batch) ([]result, error) {
	results := make([]result, len(batches))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(n.shards)
	for i, b := range batches {
		group.Go(func() (err error) {
			if err = ctx.Err(); err == nil {
				results[i], _, err = n.call(n.evaluation, b)
			}
			return err
		})
	}
	return results, group.Wait()
}

// read copies the trained weights from the device.
func (n *learner) read(into models.Weights) error {
	vector, err := tensors.CopyFlatData[float32](n.weights)
	if err == nil {
		n.split(vector, into)
	}
	return err
}

func (n *learner) close() {
	finalize(n.weights, n.mean, n.square)
	for _, exec := range []*Exec{n.gradient, n.evaluation, n.updater} {
		exec.Finalize()
	}
}

// finalize frees device memory now. It could fail only for a tensor that is gone already.
func finalize(all ...*tensors.Tensor) {
	for _, tensor := range all {
		if tensor != nil {
			_ = tensor.FinalizeAll()
		}
	}
}
