package train

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"time"

	"github.com/gomlx/gomlx/core/tensors"

	"github.com/reseed/reseed/internal/bundle"
	"github.com/reseed/reseed/internal/run"
	"github.com/reseed/reseed/internal/tensorfile"
	"github.com/reseed/reseed/models"
)

type tensorSet = map[string]tensorfile.Tensor

// A checkpoint holds the best validated weights under their own names, or the latest before any validation.
// A run that can go on has these as well.
const (
	latestPrefix = "latest/"
	meanTensor   = "optimizer/mean"
	squareTensor = "optimizer/square"
	lossesPrefix = "sampler/"
)

// open loads the run's checkpoint, or designs a new model if it has none.
func (t *trainer) open(ctx context.Context) (fresh bool, err error) {
	t.checkpoint, err = run.Load(t.Out)
	if fresh = errors.Is(err, run.ErrNoCheckpoint); fresh {
		t.checkpoint, err = t.newModel(ctx, t.data)
	} else if err == nil {
		err = json.Unmarshal(t.checkpoint.Progress, &t.progress)
	}
	if err != nil {
		return fresh, err
	}
	t.Parts, err = bundle.Assemble(t.checkpoint.Card, t.checkpoint.Files)
	return fresh, err
}

// currentWeights returns the weights to train on from, and sets the best ones aside.
func (t *trainer) currentWeights() (models.Weights, error) {
	stored, err := models.FromTensors(t.Layout, "", t.checkpoint.Tensors)
	if err != nil || t.Best == nil {
		return stored, err
	}
	if t.best = stored; t.BestStep == t.Step {
		return maps.Clone(stored), nil
	}
	return models.FromTensors(t.Layout, latestPrefix, t.checkpoint.Tensors)
}

func (t *trainer) restoreOptimizer() error {
	stored := t.checkpoint.Tensors
	mean, square := stored[meanTensor].Values, stored[squareTensor].Values
	if len(mean) != t.learner.mean.Size() || len(square) != t.learner.square.Size() {
		return fmt.Errorf("the checkpoint in %s is %w: it lacks the optimizer's state", t.Out, bundle.ErrDamaged)
	}
	t.learner.setMoments(mean, square)
	for i, s := range t.samplers() {
		copy(s.losses, stored[fmt.Sprint(lossesPrefix, i)].Values)
		s.refresh()
	}
	return nil
}

func (t *trainer) weightsNow() (models.Weights, error) {
	weights := maps.Clone(t.learner.frozen)
	return weights, t.learner.read(weights)
}

func (t *trainer) save() (err error) {
	began, c := time.Now(), t.checkpoint
	if c.Tensors, err = t.tensors(); err != nil {
		return err
	}
	defer func() { c.Tensors = nil }()
	t.Seconds = t.elapsed(began).Seconds()
	c.Card.Training.Steps, c.Card.Training.Seconds, c.Card.Training.Device = t.Step, t.Seconds, t.Compute.Device
	if t.Best != nil {
		c.Card.Validation = t.Best.Accuracy
	}
	if c.Progress, err = json.Marshal(t.progress); err != nil {
		return err
	}
	if err := t.folder.Save(c); err != nil {
		return fmt.Errorf("saving the checkpoint (the one before is kept): %w", err)
	}
	var lines bytes.Buffer
	for _, m := range t.Metrics {
		if err := json.NewEncoder(&lines).Encode(m); err != nil {
			return err
		}
	}
	t.saved = time.Now()
	t.saveTime = t.saved.Sub(began)
	return bundle.WriteFiles(t.Out, map[string][]byte{run.MetricsFile: lines.Bytes()})
}

func (t *trainer) tensors() (tensorSet, error) {
	set, prefix := tensorSet{}, ""
	if t.Best != nil {
		t.best.Tensors(t.Layout, "", set)
		prefix = latestPrefix
	}
	if t.Ended != Interrupted && t.Ended != OutOfTime {
		return set, nil
	}
	if t.Best == nil || t.BestStep != t.Step {
		latest, err := t.weightsNow()
		if err != nil {
			return nil, err
		}
		latest.Tensors(t.Layout, prefix, set)
	}
	vector := func(name string, values []float32) {
		set[name] = tensorfile.Tensor{Shape: []int{len(values)}, Values: values}
	}
	mean, meanErr := tensors.CopyFlatData[float32](t.learner.mean)
	square, squareErr := tensors.CopyFlatData[float32](t.learner.square)
	vector(meanTensor, mean)
	vector(squareTensor, square)
	for i, s := range t.samplers() {
		if s.mine {
			vector(fmt.Sprint(lossesPrefix, i), s.losses)
		}
	}
	return set, cmp.Or(meanErr, squareErr)
}
