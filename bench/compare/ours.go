package main

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"
	"time"

	"github.com/reseed/reseed/envs"
	"github.com/reseed/reseed/models/pretrained"
	"github.com/reseed/reseed/runtime"
)

const (
	shippedModel = "cubes"
	// unfinished stands for an answer that reached its limit.
	unfinished = "(unfinished)"
)

func shippedFolder() (fs.FS, error) {
	folder, found := pretrained.FS(shippedModel)
	if !found {
		return nil, fmt.Errorf("this build ships no %s model", shippedModel)
	}
	return folder, nil
}

func (c *config) openModel(k contest, s *side) (_ *runtime.Model, err error) {
	folder := os.DirFS(c.bundle(s))
	if s.run == "" {
		if folder, err = shippedFolder(); err != nil {
			return nil, err
		}
	}
	return runtime.Open(folder, runtime.WithThreads(k.threads), runtime.WithDevice(c.device))
}

// describe is the form in which the sides' results are compared.
func describe(answer string, state envs.State) string { return fmt.Sprint(answer, " ", state) }

func story(steps []envs.Step) string {
	texts := make([]string, len(steps))
	for i, step := range steps {
		texts[i] = step.Text
	}
	return strings.Join(texts, " ")
}

// A predictor is timed from text to text, so unlike a peer it pays for splitting, guards and tokens.
type predictor struct {
	*runtime.Model
	batched bool
}

func openOurs(_ context.Context, c *config, k contest, s *side) (runner, error) {
	model, err := c.openModel(k, s)
	return predictor{model, k.batch > 1}, err
}

func (p predictor) close() { _ = p.Close() }

func (p predictor) lap(ctx context.Context, episodes []envs.Episode) (l lap, err error) {
	prompts, outcomes := make([]envs.Episode, len(episodes)), make([]runtime.Outcome, len(episodes))
	for i, episode := range episodes {
		prompts[i].Prompt = story(episode.Steps)
	}
	began := time.Now()
	if p.batched {
		outcomes, err = p.PredictBatch(ctx, prompts, runtime.BatchOptions{})
	} else {
		for i, prompt := range prompts {
			outcomes[i].Result, outcomes[i].Err = p.Predict(ctx, prompt.Prompt)
		}
	}
	l.seconds = time.Since(began).Seconds() / float64(len(episodes))
	for _, o := range outcomes {
		if errors.Is(o.Err, runtime.ErrAnswerTooLong) {
			o.Result.Answer = unfinished
		} else if o.Err != nil {
			return l, o.Err
		}
		l.answers = append(l.answers, describe(o.Result.Answer, o.Result.State))
	}
	return l, err
}

const sessionSteps = 10

// A listener times how long the state after the tenth sentence takes, for a session that has heard so many.
type listener struct {
	predictor
	heard int
}

func openSession(heard int) func(context.Context, *config, contest, *side) (runner, error) {
	return func(_ context.Context, c *config, k contest, s *side) (runner, error) {
		model, err := c.openModel(k, s)
		return listener{predictor{Model: model}, heard}, err
	}
}

func (n listener) lap(ctx context.Context, episodes []envs.Episode) (l lap, err error) {
	for _, episode := range episodes {
		session, err := n.NewSession()
		if err != nil {
			return l, err
		}
		for _, step := range episode.Steps[:n.heard] {
			if _, err := session.Observe(ctx, step.Text); err != nil {
				return l, err
			}
		}
		rest, began := story(episode.Steps[n.heard:sessionSteps]), time.Now()
		step, err := session.Observe(ctx, rest)
		if err != nil {
			return l, err
		}
		l.seconds += time.Since(began).Seconds() / float64(len(episodes))
		l.answers = append(l.answers, describe("", step.State))
	}
	return l, nil
}
