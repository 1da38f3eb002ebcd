package main

import (
	"context"
	"fmt"
	"maps"
	"os"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"

	"github.com/spf13/pflag"

	"github.com/reseed/reseed/envs"
	"github.com/reseed/reseed/envs/worlds"
	"github.com/reseed/reseed/runtime/evaluate"
)

func init() {
	register(command{
		name: "eval", arguments: "MODEL", summary: "Measure a model's accuracy",
		examples: []string{"reseed eval cubes", "reseed generate cubes --count 20 --actions 1000 | reseed eval cubes --data - --json"},
		bind:     bindEval,
	})
}

func bindEval(flags *pflag.FlagSet) action {
	data := flags.String("data", "", "`FILE` of labelled episodes (default: the world's test splits)")
	asJSON := flags.Bool("json", false, "print JSON")
	compute := addComputeFlags(flags)
	return func(ctx context.Context, args []string) error {
		if len(args) != 1 {
			return usagef("give one MODEL")
		}
		model, err := compute.openModel(args[0])
		if err != nil {
			return err
		}
		defer model.Close()
		var report evaluate.Report
		if *data != "" {
			input, name, err := openInput(*data)
			if err != nil {
				return err
			}
			defer input.Close()
			if report, err = evaluate.Run(ctx, model, envs.Read(input, name)); err != nil {
				return err
			}
		} else if world, err := worlds.Find(model.Info().World); err != nil {
			return usagef("%s was not trained on a built-in world, so give --data FILE", args[0])
		} else if report, err = evaluate.Run(ctx, model, worlds.Test(world)); err != nil {
			return err
		}
		return printEvaluation(report, *asJSON)
	}
}

func printEvaluation(r evaluate.Report, asJSON bool) error {
	if asJSON {
		return newJSONEncoder(os.Stdout).Encode(r)
	}
	var text strings.Builder
	table := tabwriter.NewWriter(&text, 0, 0, 3, ' ', 0)
	row := func(name string, s evaluate.Scores) {
		fmt.Fprintf(table, "%s\t%d\t%d\t%s\t%s\t%s\n", name, s.Count, s.Refused,
			withError(s.Answer, s.AnswerError), withError(s.State, s.StateError), withError(s.Step, s.StepError))
	}
	fmt.Fprintln(table, "actions\tepisodes\trefused\tanswer\tlast state\tevery state")
	for _, length := range r.Lengths() {
		row(strconv.Itoa(length), r.ByLength[length])
	}
	row("all", r.Scores)
	_ = table.Flush() // it writes to memory

	fields := slices.Sorted(maps.Keys(r.ByField))
	slices.SortStableFunc(fields, func(a, b string) int { return int(1e9 * (r.ByField[a] - r.ByField[b])) })
	for _, field := range fields[:min(len(fields), 3)] {
		if r.ByField[field] < 1 {
			fmt.Fprintf(&text, "weak field %q: %s\n", field, percent(r.ByField[field]))
		}
	}
	for _, refusal := range r.Refusals {
		fmt.Fprintf(&text, "refused, line %d: %s\n", refusal.Line, refusal.Error)
	}
	if r.CalibrationError != nil {
		fmt.Fprintf(&text, "calibration error of the confidence: %.3f\n", *r.CalibrationError)
	}
	_, err := fmt.Printf("%s%s on %s, %.1f s\n", text.String(), r.Precision, r.Device, r.Seconds)
	return err
}

func withError(share, standardError *float64) string {
	if share == nil {
		return "-"
	}
	return fmt.Sprintf("%s ± %.2f", percent(*share), 100**standardError)
}
