package main

import (
	"context"
	"fmt"
	"os"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/spf13/pflag"

	"github.com/reseed/reseed/envs"
	"github.com/reseed/reseed/internal/measure"
)

func init() {
	register(command{
		name: "bench", arguments: "MODEL", summary: "Measure a model's latency, throughput and memory on this machine",
		examples: []string{"reseed bench cubes --threads 1", "reseed bench my-model --data log.jsonl --seconds 30 --json"},
		bind:     bindBench,
	})
}

func bindBench(flags *pflag.FlagSet) action {
	data := flags.String("data", "", "`FILE` of episodes or prompts (default: the world's test splits, else the manifest's probes)")
	duration := flags.Float64("seconds", 6, "measure for about `S` seconds, or until the episodes run out")
	asJSON := flags.Bool("json", false, "print JSON")
	compute := addComputeFlags(flags)
	return func(ctx context.Context, args []string) error {
		if len(args) != 1 {
			return usagef("give one MODEL")
		}
		if !(*duration > 0 && *duration <= 24*60*60) {
			return usagef("--seconds must be above 0 and at most a day")
		}
		if err := compute.check(); err != nil {
			return err
		}
		folder, err := findModel(args[0])
		if err != nil {
			return err
		}
		o := measure.Options{Duration: time.Duration(*duration * float64(time.Second)), Threads: compute.threads, Runtime: compute.runtimeOptions()}
		if *data != "" {
			input, name, err := openInput(*data)
			if err != nil {
				return err
			}
			defer input.Close()
			o.Source = measure.Source{Name: name, Episodes: envs.ReadPrompts(input, name)}
		}
		report, err := measure.Run(ctx, folder, o)
		if err != nil {
			return fmt.Errorf("%s: %w", args[0], err)
		}
		if *asJSON {
			return newJSONEncoder(os.Stdout).Encode(report)
		}
		_, err = fmt.Print(describeTimings(report))
		return err
	}
}

func describeTimings(r measure.Report) string {
	var text strings.Builder
	fmt.Fprintf(&text, "%s, %s on %s, threads: %d, %s\n%d distinct episodes from %s\n\n",
		r.Architecture, r.Precision, r.Device, r.Threads, r.Processor, r.Distinct, r.Source)
	table := tabwriter.NewWriter(&text, 0, 0, 3, ' ', 0)
	fmt.Fprintln(table, "ms a call\tmedian\t90%\t99%\tworst\tcalls")
	samples := []measure.Sample{r.Batch.Sample}
	for i, l := range []*measure.Latency{&r.Predict, r.Observe} {
		if l != nil {
			fmt.Fprintf(table, "%s\t%.3f\t%.3f\t%.3f\t%.3f\t%d\n", []string{"Predict", "Observe"}[i], l.P50, l.P90, l.P99, l.Max, l.Calls)
			samples = append(samples, l.Sample)
		}
	}
	_ = table.Flush() // it writes to memory
	fmt.Fprintf(&text, "\nBatches of %d: %.1f episodes and %.0f steps a second\n", r.Batch.Size, r.Batch.EpisodesPerSecond, r.Batch.StepsPerSecond)
	fmt.Fprintf(&text, "Start: %.0f ms to open, %.1f ms for the first call\n", r.OpenMS, r.FirstCallMS)
	fmt.Fprintf(&text, "Peak memory of the process: %.0f MB once open, %.0f MB at the end\n\n", r.OpenMB, r.PeakMB)

	var all measure.Sample
	for _, s := range samples {
		all.Episodes, all.Repeated, all.Refused = all.Episodes+s.Episodes, all.Repeated+s.Repeated, all.Refused+s.Refused
	}
	fmt.Fprintf(&text, "The runtime remembers %s.\n", r.Remembers)
	if all.Repeated == 0 {
		fmt.Fprintf(&text, "None of the %d episodes timed came twice, though their parts may have.\n", all.Episodes)
	} else {
		fmt.Fprintf(&text, "%d of the %d episodes timed were repeats, so new ones may be slower; give more with --data.\n", all.Repeated, all.Episodes)
	}
	if all.Refused > 0 {
		fmt.Fprintf(&text, "%d were refused, and are left out of the figures.\n", all.Refused)
	}
	return text.String()
}
