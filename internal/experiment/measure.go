package experiment

import (
	"context"
	"io/fs"
	"iter"
	"os"

	"github.com/reseed/reseed/envs"
	"github.com/reseed/reseed/envs/worlds"
	"github.com/reseed/reseed/export"
	"github.com/reseed/reseed/internal/experiment/incontext"
	"github.com/reseed/reseed/internal/llm"
	"github.com/reseed/reseed/runtime"
	"github.com/reseed/reseed/runtime/evaluate"
	"github.com/reseed/reseed/train"
)

// trainAndScore scores the exported bundle, which is what a user would run.
func (s *Sweep) trainAndScore(ctx context.Context, result *Result) error {
	run := result.Run
	world, err := worlds.Find(run.World)
	if err != nil {
		return err
	}
	options := run.options(s.Folder.path(runsFolder, run.Name(), "run"))
	options.Compute, options.Note, options.Watch = s.Compute, s.Note, s.Watch
	outcome, err := train.Train(ctx, options)
	if err != nil {
		return err
	}
	result.Training, result.Ended = &outcome.Card.Training, outcome.Ended

	bundle := s.Folder.path(runsFolder, run.Name(), "model")
	if _, err := export.Export(ctx, export.Options{Run: options.Out, Out: bundle, Precision: export.FP32, Compute: s.Compute}); err != nil {
		return err
	}
	model, err := s.open(os.DirFS(bundle))
	if err != nil {
		return err
	}
	defer model.Close()
	short, err := evaluate.Run(ctx, model, shortTests(world, run.Tests))
	if err != nil {
		return err
	}
	long, err := evaluate.Run(ctx, model, filter(worlds.Test(world), func(i int) bool { return i%worlds.TestSplitSize < run.Tests }))
	result.Short, result.Long = &short, &long
	return err
}

// shortTests yields so many new episodes of each length that training has.
func shortTests(world envs.World, each int) iter.Seq2[envs.Episode, error] {
	return func(yield func(envs.Episode, error) bool) {
		fewest, _ := world.Lengths()
		for actions := max(fewest, 1); actions <= worlds.TrainingMaxActions; actions++ {
			for episode, err := range worlds.Generate(world, each, actions, actions, uint64(actions)) {
				if !yield(episode, err) {
					return
				}
			}
		}
	}
}

func (s *Sweep) open(bundle fs.FS) (*runtime.Model, error) {
	return runtime.Open(bundle, runtime.WithDevice(s.Compute.Device), runtime.WithThreads(s.Compute.Threads), runtime.WithLibrary(s.Compute.Library))
}

func (s *Sweep) calling(endpoint *Endpoint) llm.Options {
	o := s.LLM
	o.URL, o.Model, o.Temperature, o.MaxTokens = endpoint.URL, endpoint.Model, endpoint.Temperature, endpoint.MaxTokens
	return o
}

func (s *Sweep) askLLM(ctx context.Context, result *Result) error {
	run := result.Run
	world, err := worlds.Find(run.World)
	if err != nil {
		return err
	}
	client, err := llm.New(s.calling(run.LLM))
	if err != nil {
		return err
	}
	baseline, err := incontext.New(client, incontext.Examples(world, run.Seed))
	if err != nil {
		return err
	}
	tally, err := baseline.Score(ctx, incontext.Problems(world, run.Tests, run.Seed))
	if err != nil {
		return err
	}
	result.Long = new(tally.Report())
	return nil
}

// Identify asks an endpoint for its model's name if the options give none, so that results name it.
func Identify(ctx context.Context, o llm.Options) (*Endpoint, error) {
	client, err := llm.New(o)
	if err != nil {
		return nil, err
	}
	model, err := client.Model(ctx)
	return &Endpoint{o.URL, model, o.Temperature, o.MaxTokens}, err
}
