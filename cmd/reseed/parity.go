package main

import (
	"cmp"
	"context"
	"fmt"
	"os"

	"github.com/spf13/pflag"

	"github.com/reseed/reseed/envs"
	"github.com/reseed/reseed/export"
)

func init() {
	register(command{
		name: "parity", arguments: "[RUN] MODEL", summary: "Check, stage by stage, that a bundle computes what was trained",
		examples: []string{"reseed parity runs/cubes my-model", "reseed parity my-model    # on the target machine, without the run"},
		bind:     bindParity,
	})
}

func bindParity(flags *pflag.FlagSet) action {
	data := flags.String("data", "", "`FILE` of episodes (default: the run's validation episodes)")
	asJSON := flags.Bool("json", false, "print JSON")
	compute := addComputeFlags(flags)
	return func(ctx context.Context, args []string) error {
		run := ""
		if len(args) == 2 {
			run, args = args[0], args[1:]
		}
		if len(args) != 1 {
			return usagef("give a MODEL, or a RUN and a MODEL")
		}
		if err := compute.check(); err != nil {
			return err
		}
		folder, err := findModel(args[0])
		if err != nil {
			return err
		}
		var episodes export.Episodes
		if *data != "" {
			input, name, err := openInput(*data)
			if err != nil {
				return err
			}
			defer input.Close()
			episodes = envs.ReadPrompts(input, name)
		}
		report, err := export.Parity(ctx, run, folder, episodes, compute.backendOptions())
		if err != nil {
			return err
		}
		if *asJSON {
			err = newJSONEncoder(os.Stdout).Encode(report)
		} else {
			_, err = fmt.Print(describeParity(report))
		}
		return cmp.Or(report.Err(), err)
	}
}

func describeParity(r *export.Report) string {
	text := fmt.Sprintf("ONNX Runtime (%s, %s) against %s:\n%d episodes in batches of %v, tolerance %g\n",
		r.Device, r.Precision, r.Reference, r.Episodes, r.Batches, r.Tolerance)
	for _, s := range r.Stages {
		verdict := "ok"
		if !s.Passed {
			verdict = "DIFFERS"
		}
		text += fmt.Sprintf("  %-20s %8.1e  %s\n", s.Stage, s.Difference, verdict)
	}
	if r.Ties > 0 {
		text += fmt.Sprintf("%d choices differ only because two scores tie within the tolerance.\n", r.Ties)
	}
	return text
}
