package main

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/pflag"

	"github.com/reseed/reseed/internal/selfcheck"
)

func init() {
	register(command{
		name: "selfcheck", arguments: "[--device cuda]", summary: "Train, export, run and interrupt on one device, and report what works",
		examples: []string{"reseed selfcheck", "reseed selfcheck --device cuda --json > report.jsonl"},
		bind:     bindSelfcheck,
	})
}

func bindSelfcheck(flags *pflag.FlagSet) action {
	steps := flags.Int("steps", 400, "updates of the model that it trains")
	asJSON := flags.Bool("json", false, "print one line of JSON for each check")
	compute := addComputeFlags(flags)
	return func(ctx context.Context, args []string) (printErr error) {
		if len(args) > 0 || *steps < 10 {
			return usagef("selfcheck takes no arguments, and at least 10 --steps")
		}
		binary, err := os.Executable()
		if err := cmp.Or(compute.check(), err); err != nil {
			return err
		}
		err = selfcheck.Run(ctx, compute.backendOptions(), binary, *steps, func(r selfcheck.Result) {
			if *asJSON {
				printErr = newJSONEncoder(os.Stdout).Encode(r)
			} else {
				_, printErr = fmt.Printf("%-7s %s (%.1f s)\n        %s\n", r.Status, r.Check, r.Seconds, strings.ReplaceAll(r.Detail, "\n", "\n        "))
			}
		})
		return cmp.Or(err, printErr)
	}
}
