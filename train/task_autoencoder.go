package train

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/reseed/reseed/envs"
	"github.com/reseed/reseed/internal/layout"
	"github.com/reseed/reseed/models"
)

// autoEncoderTask trains two-pass's state auto-encoder.
type autoEncoderTask struct {
	l            *layout.Layout
	train, valid []envs.Coded
}

const (
	autoEncoderBatch = 128
	autoEncoderGoal  = 0.999
)

var autoEncoderRecipe = recipe{rate: 2e-3, warmup: 20, beta2: 0.99, weightDecay: 0.01, dropout: 0.1}

func (t *autoEncoderTask) batch(states [][]int32) *batch {
	s := newSheet(t.l, form{rows: autoEncoderBatch, need: need{1, 1, 1}}, 1)
	for i, state := range states {
		s.labelState(placedState{at: i, state: state})
	}
	b := &batch{}
	b.feedStates(s)
	return b
}

func (t *autoEncoderTask) draw(_ float64, random *rand.Rand) *batch {
	states := make([][]int32, autoEncoderBatch)
	for i := range states {
		steps := t.train[random.IntN(len(t.train))].Steps
		states[i] = steps[random.IntN(len(steps))].State
	}
	return t.batch(states)
}

func (t *autoEncoderTask) validation() (batches []*batch) {
	var states [][]int32
	for _, episode := range t.valid[:min(len(t.valid), 1000)] {
		for _, step := range episode.Steps {
			states = append(states, step.State)
		}
	}
	for part := range slices.Chunk(states, autoEncoderBatch) {
		batches = append(batches, t.batch(part))
	}
	return batches
}

func (t *autoEncoderTask) loss(net *models.Net, in nodes) models.Losses {
	return net.AutoEncoderLoss(in.states())
}

// trainAutoEncoder fits the auto-encoder until nearly all validation states come back whole, for at most
// 3,000 steps (50 epochs under the paper's preset) and a tenth of the time.
func (t *trainer) trainAutoEncoder(ctx context.Context, weights models.Weights) error {
	task := &autoEncoderTask{t.Layout, t.data.train.Episodes, t.data.valid.Episodes}
	learner := newLearner(t.backend, t.Layout, task, autoEncoderRecipe, weights, 1, models.AutoEncoder)
	defer learner.close()
	const round = 100
	began, validation := time.Now(), task.validation()
	mostSteps := 3000
	if t.Preset == paperPreset {
		mostSteps = max(mostSteps, 50*len(task.train)/autoEncoderBatch)
	}
	random, whole := rand.New(rand.NewPCG(t.Seed, 3)), 0.0
	for step, late := 1, false; whole < autoEncoderGoal && step <= mostSteps && !late; step++ {
		if err := ctx.Err(); err != nil {
			return err
		}
		rate := autoEncoderRecipe.rate * min(1, float64(step)/float64(autoEncoderRecipe.warmup), 2*float64(mostSteps+1-step)/float64(mostSteps))
		if _, err := learner.step([]*batch{learner.draw(0, random)}, rate, step); err != nil {
			return err
		}
		if late = t.Minutes > 0 && time.Since(began).Minutes() > t.Minutes/10; step%round != 0 && !late {
			continue
		}
		results, err := learner.evaluate(ctx, validation)
		if err != nil {
			return err
		}
		var score ratio
		for i, b := range validation {
			for _, placed := range b.states.states {
				score.add(len(results[i].judge(t.Layout, placed, nil).wrong) == 0, 1)
			}
		}
		whole = *score.share()
	}
	t.Note(fmt.Sprintf("the state auto-encoder gives back %.1f%% of validation states whole", 100*whole))
	return learner.read(weights)
}
