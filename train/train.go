package train

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"runtime"
	"time"

	"github.com/gomlx/compute"
	"github.com/gomlx/gomlx/support/exceptions"

	"github.com/reseed/reseed/envs"
	"github.com/reseed/reseed/internal/backend"
	"github.com/reseed/reseed/internal/bundle"
	"github.com/reseed/reseed/internal/layout"
	"github.com/reseed/reseed/internal/run"
	"github.com/reseed/reseed/models"
)

// An Outcome is how a call of Train left its run.
type Outcome struct {
	Ended Ending
	// Report is that of the weights that export takes. It is nil if the run stopped before any validation.
	Report *Report
	Card   bundle.Card
	// StepTime is the recent time of one update, or 0 if the call made none.
	StepTime time.Duration
}

// A trainer is one call of Train.
type trainer struct {
	*Options
	*bundle.Parts
	progress
	Minutes    float64
	data       data
	folder     *run.Folder
	checkpoint *run.Checkpoint
	backend    compute.Backend
	recipe     recipe
	curriculum *curriculum
	learner    *learner
	validation []*batch
	best       models.Weights
	latest     *Report

	loss                                              float64
	deadline, saved                                   time.Time
	earlier                                           time.Duration // what the run's earlier calls took
	stepTime, firstStepTime, validationTime, saveTime time.Duration
}

// Train starts the run at o.Out, or continues it. When ctx ends, it saves a checkpoint and returns ctx's error.
func Train(ctx context.Context, o Options) (outcome Outcome, err error) {
	if err := o.Check(); err != nil {
		return outcome, err
	}
	o.fillDefaults()
	if err := run.Available(o.Out); err != nil {
		return outcome, err
	}
	t := &trainer{Options: &o, Minutes: o.Minutes}
	if t.backend, err = backend.Training(t.backendOptions()); err != nil {
		return outcome, err
	}
	defer t.backend.Finalize()
	if t.data, err = o.loadData(); err != nil {
		return outcome, err
	}
	t.folder, err = run.Claim(o.Out, struct {
		Settings
		Generated  int    `json:"generated,omitempty"`
		Data       string `json:"data"`
		Validation string `json:"validation data"`
	}{o.Settings, t.data.generated, t.data.fingerprint, t.data.valid.Fingerprint()})
	if err != nil {
		return outcome, err
	}
	defer func() { err = errors.Join(err, t.folder.Release()) }()

	if thrown := exceptions.TryCatch[error](func() { err = t.train(ctx) }); thrown != nil {
		err = thrown
	}
	if backend.OutOfMemory(err) {
		err = fmt.Errorf("the device ran out of memory; try --batch %d: %w", max(t.recipe.batch/2, 1), err)
	}
	if t.checkpoint != nil {
		outcome = Outcome{Ended: t.Ended, Report: t.Best, Card: t.checkpoint.Card, StepTime: t.stepTime}
	}
	return outcome, err
}

// maxShards bounds the gradients computed side by side, each of which is as large as the model.
const maxShards = 8

func (t *trainer) shards() int {
	if t.Compute.Device != "cpu" || t.Compute.XLAPlugin != "" || t.Preset == paperPreset { // its negatives span the batch
		return 1
	}
	return min(t.threads(), maxShards)
}

// buckets is how many shapes of batch are worth compiling. Each costs a GPU seconds, and a pretrained network gigabytes.
func (t *trainer) buckets() int {
	if t.Compute.Device != "cpu" || t.Layout.Pretrained || t.Preset != "" || t.Minutes > 0 && t.Minutes < 0.3 {
		return 1
	}
	return 5
}

func (o *Options) threads() int {
	if o.Compute.Threads > 0 {
		return o.Compute.Threads
	}
	return runtime.GOMAXPROCS(0)
}

func (t *trainer) backendOptions() backend.Options {
	options := t.Compute
	options.Threads = t.threads() / t.shards()
	return options
}

func (t *trainer) train(ctx context.Context) (err error) {
	fresh, err := t.open(ctx)
	if err != nil {
		return err
	}
	if t.Ended == OutOfTime && (t.Minutes == 0 || t.Minutes > t.progress.Minutes) {
		t.Ended = Interrupted
	}
	if t.Ended != Interrupted {
		t.Note(fmt.Sprintf("%s has already finished (%s)", t.Out, t.Ended))
		return nil
	}
	t.earlier, t.progress.Minutes = time.Duration(t.Seconds*float64(time.Second)), t.Minutes
	t.deadline = t.Began.Add(time.Duration(t.Minutes*float64(time.Minute)) - t.earlier)
	t.recipe = t.Options.recipe(t.Layout, t.Card.Text.Language == "closed", countSteps(t.data.train))
	task, err := t.newTask()
	if err != nil {
		return err
	}
	t.introduce(fresh)

	weights, err := t.currentWeights()
	if err != nil {
		return err
	}
	if fresh {
		if err := bundle.WriteFiles(t.Out, t.checkpoint.Files); err != nil {
			return err
		}
		if t.Layout.Arch == layout.TwoPass {
			if err := t.trainAutoEncoder(ctx, weights); err != nil {
				return err
			}
		}
		t.plan()
	}
	t.learner = newLearner(t.backend, t.Layout, task, t.recipe, weights, t.shards(), models.Matrix, models.Plain)
	defer t.learner.close()
	t.validation = task.validation()
	if !fresh {
		if err := t.restoreOptimizer(); err != nil {
			return err
		}
	}
	t.checkpoint.Tensors = nil // the learner has them now
	return t.loop(ctx)
}

func (t *trainer) introduce(fresh bool) {
	network := &t.Card.Network
	text := fmt.Sprintf("%s on %s: %d episodes and %d for validation, %s language; width %d, %d layers, %d parameters",
		network.Arch, t.Compute.Device, len(t.data.train.Episodes), len(t.curriculum.validEpisodes), t.Card.Text.Language,
		network.Width, network.Layers, t.Card.Training.Parameters)
	if network.Arch == layout.Recurrent {
		text += fmt.Sprintf(", history %d", network.History)
	}
	if network.Members() > 1 {
		text += fmt.Sprintf(", an ensemble of %d", network.Members())
	}
	t.Note(text)
	if !fresh {
		t.Note(fmt.Sprintf("continuing %s from step %d", t.Out, t.Step))
	}
}

// newTask makes the examples, and reports those that contradict each other.
func (t *trainer) newTask() (task, error) {
	corpus, err := newCorpus(t.Parts, t.data.train, t.data.valid)
	if err != nil {
		return nil, err
	}
	c := &curriculum{corpus: corpus, recipe: t.recipe, train: t.data.train}
	t.curriculum = c
	if t.Data != nil {
		history := t.Layout.History
		if t.Layout.Arch != layout.Recurrent {
			history = chooseHistory(t.data.train, func(text string) key { return corpus.steps[text].key }, t.Card.Text.Language == "closed")
		}
		if warning := corpus.contradictions(t.data, history); warning != "" {
			t.Note(warning)
		}
	}
	valid := *t.data.valid
	valid.Episodes = valid.Episodes[:min(len(valid.Episodes), t.validationLimit())]
	answered := t.Layout.AnswerLimit > 0
	if t.Layout.Arch != layout.Recurrent {
		c.steps, c.validSteps = newSampler(wholeEpisodes(t.data.train), false), newSampler(wholeEpisodes(&valid), false)
		for _, e := range c.validSteps.examples {
			c.validEpisodes = append(c.validEpisodes, []*example{e})
		}
		if answered {
			c.answers, c.validAnswers = c.steps, c.validSteps
		}
		return newStoryTask(c, t.shards(), t.buckets(), t.alignment()), nil
	}

	if answered {
		endings := corpus.endings(t.data.train)
		endings.contradictions()
		c.answers, c.validAnswers = newSampler(endings.examples, c.mine), newSampler(corpus.endings(&valid).examples, false)
	}
	if t.Layout.Links != nil {
		validSteps, byEpisode := everyStep(&valid, t.Layout.History)
		c.steps, c.validSteps, c.validEpisodes = newSampler(windows(t.data.train, t.Layout.History), false), newSampler(validSteps, false), byEpisode
		task := newLinkedTask(c, t.shards(), t.buckets())
		for _, class := range task.swapper.Classes() {
			t.Note("these values behave alike, so training also swaps them for each other: " + envs.ListValues(class))
		}
		return task, nil
	}
	steps, _ := corpus.transitions(t.data.train, t.Layout.History)
	steps.contradictions()
	validSteps, byEpisode := corpus.transitions(&valid, t.Layout.History)
	c.steps, c.validSteps, c.validEpisodes = newSampler(steps.examples, c.mine), newSampler(validSteps.examples, false), byEpisode
	return newRecurrentTask(c, t.shards()), nil
}

// validationLimit keeps validation to a small part of the time.
func (t *trainer) validationLimit() int {
	limit := len(t.data.valid.Episodes)
	switch {
	case t.Layout.Pretrained && t.Compute.Device == "cpu":
		limit = 64
	case t.Layout.Arch != layout.Recurrent && t.Preset == "":
		limit = 1000
	}
	if t.Minutes > 0 {
		perMinute := 5000.0
		if t.Layout.Pretrained && t.Compute.Device == "cpu" {
			perMinute = 20
		}
		limit = min(limit, 2+int(perMinute*t.Minutes))
	}
	return limit
}

// baseName keeps the user's folders out of a bundle.
func baseName(path string) string { return filepath.Base(path) }
