package main

import (
	"context"
	"os/exec"
	goruntime "runtime"
	"time"

	"github.com/reseed/reseed/bench/internal/harness"
	"github.com/reseed/reseed/internal/measure"
)

// A limit is a row whose targets are absolute.
type limit struct {
	name    string
	measure func(ctx context.Context, c *config) ([]figure, error)
}

// A figure must be at most its target.
type figure struct {
	work, unit string
	target     float64
	rounds     []float64
}

// allLimits begins with the row that measures a child's memory, before any model is open in this process.
func allLimits() []limit { return []limit{{"process", wholeProcess}, {"observe", observe}} }

func wholeProcess(ctx context.Context, c *config) ([]figure, error) {
	var milliseconds, megabytes []float64
	for round := range 1 + c.rounds {
		episodes, err := contest{}.deal(1, round)
		if err != nil {
			return nil, err
		}
		cost, err := harness.Time(exec.CommandContext(ctx, c.reseed, "predict", shippedModel, story(episodes[0].Steps)))
		if err != nil {
			return nil, err
		}
		milliseconds, megabytes = append(milliseconds, 1e3*cost.Seconds), append(megabytes, cost.PeakMB)
	}
	return []figure{
		{"`reseed predict cubes \"…\"`, whole process", " ms", 150, milliseconds[1:]},
		{"its peak memory", " MB", 100, megabytes[1:]},
	}, nil
}

// observe is what "reseed bench cubes --threads 1" measures.
func observe(ctx context.Context, c *config) ([]figure, error) {
	defer goruntime.GOMAXPROCS(goruntime.GOMAXPROCS(1))
	folder, err := shippedFolder()
	if err != nil {
		return nil, err
	}
	var medians, tails []float64
	for range c.rounds {
		report, err := measure.Run(ctx, folder, measure.Options{Duration: 1500 * time.Millisecond, Threads: 1})
		if err != nil {
			return nil, err
		}
		medians, tails = append(medians, report.Observe.P50), append(tails, report.Observe.P99)
	}
	return []figure{{"shipped `cubes`, `Observe` on one thread, median", " ms", 0.25, medians}, {"its 99th percentile", " ms", 1, tails}}, nil
}
