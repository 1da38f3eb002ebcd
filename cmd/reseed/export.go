package main

import (
	"context"
	"fmt"
	"os"

	"github.com/spf13/pflag"

	"github.com/reseed/reseed/export"
)

func init() {
	register(command{
		name: "export", arguments: "RUN --out MODEL", summary: "Write a run's model as an ONNX bundle, after checking its parity",
		examples: []string{"reseed export runs/cubes --out my-model", "reseed export runs/paper --out my-model --precision int8"},
		bind:     bindExport,
	})
}

func bindExport(flags *pflag.FlagSet) action {
	var o export.Options
	flags.StringVar(&o.Out, "out", "", "the `MODEL`'s folder")
	flags.StringVar(&o.Precision, "precision", export.FP32, "fp32, fp16 (for a GPU) or int8 (for a CPU)")
	flags.BoolVar(&o.Plain, "plain", false, "use only standard ONNX operators, for other runtimes")
	compute := addComputeFlags(flags)
	return func(ctx context.Context, args []string) error {
		if len(args) != 1 {
			return usagef("give one RUN")
		}
		if err := compute.check(); err != nil {
			return err
		}
		if err := o.Check(); err != nil {
			return usageError{err}
		}
		o.Run, o.Compute = args[0], compute.backendOptions()
		outcome, err := export.Export(ctx, o)
		if outcome.Parity != nil {
			fmt.Fprint(os.Stderr, describeParity(outcome.Parity))
		}
		if err != nil {
			return err
		}
		if loss := outcome.Loss; loss != nil {
			fmt.Fprintf(os.Stderr, "%s loses %.2f points of accuracy on %d validation episodes.\n", o.Precision, loss.Points, loss.Episodes)
		}
		_, err = fmt.Printf("Wrote %s.\n", o.Out)
		return err
	}
}
