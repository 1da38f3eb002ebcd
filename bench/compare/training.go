package main

import (
	"context"
	"errors"
	"iter"
	"os"
	"time"

	"github.com/reseed/reseed/envs"
	"github.com/reseed/reseed/envs/worlds"
	"github.com/reseed/reseed/internal/backend"
	"github.com/reseed/reseed/train"
)

const (
	// lapSteps is STEPS in bench/peers/torch_training.py.
	lapSteps = 16
	// settlingSteps open a lap and are not timed, since after a pause the trainer saves a checkpoint.
	settlingSteps = 2
)

// A trainer is a real call of train.Train, which stands still in its Watch callback until the next step is wanted.
type trainer struct {
	next func() (train.Status, bool)
	stop func()
	err  error
}

// openTraining trains a new model in the shape of the run that the peer loads.
func openTraining(ctx context.Context, c *config, k contest, s *side) (runner, error) {
	parts, err := c.parts(s)
	if err != nil {
		return nil, err
	}
	l := parts.Layout
	o := train.Options{Precision: s.variant, Compute: backend.Options{Threads: k.threads, Device: c.device}, Settings: train.Settings{
		World: parts.Card.Training.World, Mix: string(worlds.Even), Episodes: 16384, Seed: 1, Steps: 1 << 30,
		Arch: string(l.Arch), Width: l.Width, Layers: l.Layers, Latent: l.Latent, Batch: k.batch,
	}}
	if l.Pretrained {
		o.Backbone, o.Width, o.Layers = c.backbone, 0, 0
	}
	if o.Out, err = os.MkdirTemp(c.scratch, "run"); err != nil {
		return nil, err
	}
	t := &trainer{err: errors.New("training ended early")}
	t.next, t.stop = iter.Pull(func(yield func(train.Status) bool) {
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		o.Watch = func(status train.Status) {
			if ctx.Err() == nil && !yield(status) {
				cancel()
			}
		}
		if _, err := train.Train(ctx, o); err != nil {
			t.err = err
		}
	})
	return t, nil
}

func (t *trainer) close() { t.stop() }

// lap leaves out the steps that end in a validation.
func (t *trainer) lap(context.Context, []envs.Episode) (l lap, err error) {
	for step := -settlingSteps; step < lapSteps; {
		began := time.Now()
		status, running := t.next()
		if !running {
			return l, t.err
		}
		if status.Fresh {
			continue
		}
		if step++; step > 0 {
			l.seconds += time.Since(began).Seconds() / lapSteps
		}
	}
	return l, nil
}
