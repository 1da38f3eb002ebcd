package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/spf13/pflag"

	"github.com/reseed/reseed/internal/layout"
	"github.com/reseed/reseed/train"
)

func init() {
	register(command{
		name: "train", arguments: "WORLD|--data FILE --out RUN", summary: "Train a model, or continue a run that was interrupted",
		examples: []string{
			"reseed train cubes --out runs/cubes",
			"reseed train --data log.jsonl --out runs/mine --minutes 5",
			"reseed train abcds --arch two-pass --backbone distilgpt2 --steps 300 --out runs/paper",
		},
		bind: bindTrain,
	})
}

func bindTrain(flags *pflag.FlagSet) action {
	o := train.Options{Began: time.Now()}
	data := flags.String("data", "", "`FILE` of training episodes, or - for standard input")
	valid := flags.String("valid", "", "`FILE` of validation episodes (default: a tenth of the data)")
	flags.StringVar(&o.Out, "out", "", "the `RUN`'s folder")
	flags.Float64Var(&o.Minutes, "minutes", 0, "stop within `M` minutes (default: when converged)")
	flags.StringVar(&o.Arch, "arch", "", "recurrent (the default), two-pass or text-only")
	flags.StringVar(&o.Backbone, "backbone", "", "tiny (the default), minilm, distilgpt2, gpt2, or a folder with a BERT or GPT-2 model")
	flags.StringVar(&o.Precision, "precision", "", "fp32 (the default), or bf16 for a GPU's products; the weights stay fp32")
	flags.StringVar(&o.Preset, "preset", "", "paper: the ReSEED paper's settings")
	flags.Uint64Var(&o.Seed, "seed", 1, "seed of the weights, the split and the batches")
	flags.StringVar(&o.Missing, "missing", "", "what a field that a state leaves out means: unchanged or null")
	flags.StringVar(&o.Language, "language", "", "closed or open (default: as the data looks)")
	history := flags.Int("history", 0, fmt.Sprintf("earlier steps that a step sees, 0 to %d (default: as the data needs)", layout.MaxHistory))
	flags.IntVar(&o.Episodes, "episodes", 0, "episodes that a WORLD generates (default: up to 262144)")
	flags.StringVar(&o.Mix, "mix", "", "a WORLD's training episodes: varied, even or paper")
	flags.IntVar(&o.Steps, "steps", 0, "train for exactly `N` updates")
	flags.IntVar(&o.Width, "width", 0, "a tiny backbone's width")
	flags.IntVar(&o.Layers, "layers", 0, "a tiny backbone's layers")
	flags.IntVar(&o.Members, "members", 0, "networks in an open language's ensemble (default: up to 4)")
	flags.IntVar(&o.Batch, "batch", 0, "examples in one update")
	flags.Float64Var(&o.Rate, "rate", 0, "peak learning rate")
	flags.IntVar(&o.Latent, "latent", 0, "two-pass: the size of a latent")
	flags.StringVar(&o.Marks, "marks", "", "which steps [S] follows: every (the default), ends or final")
	flags.StringSliceVar(&o.Losses, "losses", nil, "two-pass: any of contrastive, mse and reconstruction (the default is all), or none")
	flags.BoolVar(&o.Implicit, "implicit", false, "two-pass: train the latents but do not feed them back")
	flags.BoolVar(&o.SeparatePasses, "separate-passes", false, "two-pass: keep the language loss out of pass one")
	compute := addComputeFlags(flags)

	return func(ctx context.Context, args []string) error {
		if err := compute.check(); err != nil {
			return err
		}
		switch {
		case len(args) > 1:
			return usagef("unexpected argument %q", args[1])
		case flags.Changed("minutes") && o.Minutes == 0:
			return usagef("--minutes must be a positive number")
		case *data == "-" && *valid == "-":
			return usagef("--data and --valid cannot both be standard input")
		case len(args) == 1:
			o.World = args[0]
		}
		if flags.Changed("history") {
			o.History = history
		}
		paths := map[**train.File]string{&o.Data: *data, &o.Valid: *valid}
		for file, path := range paths {
			if path != "" {
				*file = &train.File{}
			}
		}
		o.Compute = compute.backendOptions()
		if err := o.Check(); err != nil {
			return usageError{err}
		}
		for file, path := range paths {
			if path != "" {
				input, name, err := openInput(path)
				if err != nil {
					return err
				}
				defer input.Close()
				*file = &train.File{Name: name, Reader: input}
			}
		}
		signal.Ignore(syscall.SIGPIPE) // hours of training must not end because the reader of its log did
		display := newTrainingDisplay()
		o.Note, o.Watch = display.note, display.watch
		outcome, err := train.Train(ctx, o)
		display.close()
		if errors.Is(err, context.Canceled) {
			return errors.New("interrupted; the same command continues the run")
		} else if err != nil {
			return err
		}
		return printOutcome(o.Out, outcome)
	}
}

func printOutcome(out string, outcome train.Outcome) error {
	card, report := outcome.Card, outcome.Report
	text := fmt.Sprintf("%s: %s after %d steps and %s on %s.\nOn %d validation episodes: %s.\n", out, outcome.Ended, card.Training.Steps,
		seconds(card.Training.Seconds), card.Training.Device, report.Episodes, describeAccuracy(report.Accuracy))
	for i, misses := range [][]train.Miss{report.Fields, report.Sentences} {
		if len(misses) > 0 {
			text += []string{"Fields missed most:\n", "Sentences missed most:\n"}[i]
		}
		for _, miss := range misses {
			text += fmt.Sprintf("  %5d of %-6d %q\n", miss.Wrong, miss.Of, miss.Name)
		}
	}
	if outcome.Ended == train.OutOfTime {
		text += "The same command with more --minutes trains on.\n"
	}
	_, err := fmt.Fprint(os.Stdout, text)
	return err
}
