package train

import (
	"context"
	"errors"
	"math/rand/v2"
	"sync"
	"time"
)

// refreshEvery is the number of steps between updates of the samplers' weights, which cost a pass over the examples.
const refreshEvery = 32

func (t *trainer) loop(ctx context.Context) error {
	next := t.prepare(t.Step)
	for first := true; ; first = false {
		began := time.Now()
		batches, rate := next(), t.rateAt(began)
		if t.recipe.mine && t.Step%refreshEvery == 0 {
			for _, s := range t.samplers() {
				s.refresh()
			}
		}
		next = t.prepare(t.Step + 1)
		results, err := t.learner.step(batches, rate, t.Step+1)
		if err != nil {
			return err
		}
		t.Step++
		t.learn(batches, results)
		now := time.Now()
		t.clock(now.Sub(began), first)

		if t.NextValidation == 0 {
			t.NextValidation = max(50, 4*t.validationSteps())
		}
		ended, validated := t.ending(now), false
		if validated = t.Step >= t.NextValidation || ended != Interrupted; validated {
			if err := t.validate(ctx, rate); err != nil && ctx.Err() == nil {
				return err
			}
			ended = t.ending(time.Now())
		}
		if ctx.Err() != nil {
			return errors.Join(t.save(), ctx.Err())
		}
		t.Ended = ended
		t.Watch(t.status(now, validated))
		// Checkpoints take at most a twentieth of the time.
		if first || ended != Interrupted || now.Sub(t.saved) > max(2*time.Second, 20*t.saveTime) {
			if err := t.save(); err != nil || ended != Interrupted {
				return err
			}
		}
	}
}

// prepare returns a function that gives a step's batches. For a GPU they are made at once, while it is busy.
func (t *trainer) prepare(step int) func() []*batch {
	batches := sync.OnceValue(func() []*batch {
		batches := make([]*batch, t.learner.shards)
		pick := rand.New(rand.NewPCG(t.Seed, uint64(step+1)<<8|maxShards)).Float64()
		var group sync.WaitGroup
		for shard := range batches {
			group.Go(func() {
				batches[shard] = t.learner.draw(pick, rand.New(rand.NewPCG(t.Seed, uint64(step+1)<<8|uint64(shard))))
			})
		}
		group.Wait()
		return batches
	})
	if t.Compute.Device != "cpu" {
		go batches()
	}
	return batches
}

func (t *trainer) samplers() []*sampler {
	if c := t.curriculum; c.answers != nil {
		return []*sampler{c.steps, c.answers}
	}
	return []*sampler{t.curriculum.steps}
}

// learn notes the loss, and each example's own for mining.
func (t *trainer) learn(batches []*batch, results []result) {
	for i, b := range batches {
		if loss := float64(results[i].total[0]); t.loss == 0 {
			t.loss = loss
		} else {
			t.loss += 0.02 * (loss - t.loss)
		}
		if !t.recipe.mine {
			continue
		}
		for _, placed := range b.states.states {
			if placed.example != noExample {
				t.curriculum.steps.losses[placed.example] = results[i].stateLoss(t.Layout, placed)
			}
		}
		if b.answers != nil {
			for _, placed := range b.answers.answers {
				t.curriculum.answers.losses[placed.example] = results[i].answerLoss(placed)
			}
		}
	}
}

// clock keeps a running time for a step. A call's first step also compiles the graphs.
func (t *trainer) clock(took time.Duration, first bool) {
	switch {
	case first:
		t.firstStepTime = took
	case t.stepTime == 0:
		t.stepTime = took
	default:
		t.stepTime += (took - t.stepTime) / 20
	}
}

func (t *trainer) elapsed(now time.Time) time.Duration { return t.earlier + now.Sub(t.Began) }

func (t *trainer) validate(ctx context.Context, rate float64) error {
	began := time.Now()
	results, err := t.learner.evaluate(ctx, t.validation)
	if err != nil {
		return err
	}
	report := t.curriculum.report(t.validation, results)
	t.latest = &report
	if t.review(&report) {
		if t.best, err = t.weightsNow(); err != nil {
			return err
		}
		t.checkpoint.Card.Calibration = report.calibration
	}
	t.validationTime = time.Since(began)
	t.Metrics = append(t.Metrics, metric{t.Step, t.elapsed(time.Now()).Seconds(), rate, t.loss, report.Accuracy})
	return nil
}
