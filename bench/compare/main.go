// Command compare times reseed beside its peers, and prints the ratios as Markdown. "make bench" runs it.
package main

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"regexp"
	goruntime "runtime"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"github.com/reseed/reseed/bench/internal/harness"
)

type config struct {
	reseed, python, peers  string
	runs, bundles, scratch string
	device, backbone       string
	gpu                    bool
	rounds, threads        int
	selected               *regexp.Regexp
	// versions are those of the peers that ran.
	versions map[string]bool
}

func main() {
	c := &config{versions: map[string]bool{}}
	pflag.StringVar(&c.reseed, "reseed", "bin/reseed", "the reseed program")
	pflag.StringVar(&c.python, "python", "build/peers/bin/python", "a Python with bench/peers/requirements.txt")
	pflag.StringVar(&c.peers, "peers", "bench", "the folder that holds Python's package peers")
	pflag.StringVar(&c.runs, "runs", "build/bench/runs", "the folder of the runs")
	pflag.StringVar(&c.bundles, "bundles", "build/bench/bundles", "the folder of their bundles, named RUN.fp32, RUN.int8 and RUN.plain")
	pflag.IntVar(&c.rounds, "rounds", 5, "timed rounds")
	pflag.IntVar(&c.threads, "threads", goruntime.GOMAXPROCS(0), "threads for every side, in the rows that do not say one")
	pflag.BoolVar(&c.gpu, "gpu", false, "run the rows for a GPU, in place of those for a CPU")
	pflag.StringVar(&c.device, "device", "cpu", "where every side of those rows computes: cpu or cuda")
	pflag.StringVar(&c.backbone, "backbone", "distilgpt2", "what the pretrained runs began from")
	pattern := pflag.String("rows", "", "run the rows whose name matches this regular expression")
	needs := pflag.Bool("needs", false, "only list the files and programs that the rows need")
	pflag.Parse()
	harness.Main(func(ctx context.Context, scratch string) (err error) {
		if c.selected, err = regexp.Compile(*pattern); err != nil {
			return err
		}
		if c.scratch = scratch; c.rounds < 1 || c.threads < 1 {
			return errors.New("--rounds and --threads must be at least 1")
		}
		contests, limits, err := c.choose()
		if err != nil {
			return err
		}
		if *needs {
			c.printNeeds(contests)
			return nil
		}
		return c.run(ctx, contests, limits)
	})
}

func (c *config) choose() (contests []contest, limits []limit, err error) {
	var names []string
	skips := func(name string) bool {
		names = append(names, name)
		return !c.selected.MatchString(name)
	}
	all := allContests(c.threads)
	if limits = allLimits(); c.gpu {
		all, limits = c.gpuContests(), []limit{{"gpu/eval", evaluation}}
	}
	limits = slices.DeleteFunc(limits, func(l limit) bool { return skips(l.name) })
	for _, k := range all {
		if k.rows = slices.DeleteFunc(k.rows, func(r row) bool { return skips(r.name) }); len(k.rows) > 0 {
			contests = append(contests, k)
		}
	}
	if len(contests)+len(limits) == 0 {
		err = fmt.Errorf("no row matches %q; the rows are %s", c.selected, strings.Join(names, ", "))
	}
	return contests, limits, err
}

func (c *config) printNeeds(contests []contest) {
	for _, k := range contests {
		for _, s := range k.sides() {
			if s.run != "" {
				fmt.Println(c.checkpoint(s))
			}
			if s.bundle != "" {
				fmt.Println(c.bundle(s))
			}
			if s.peer != "" {
				fmt.Println(c.python)
			}
		}
	}
}

func (c *config) run(ctx context.Context, contests []contest, limits []limit) error {
	fmt.Printf("On %s: %s. Median of %d rounds (least–most).\n", c.device, harness.Hardware(), c.rounds)
	table := &harness.Table{Columns: []string{"Row", "Work", "Measured", "Target", "Met"}}
	for _, l := range limits { // first, while this process is small
		figures, err := l.measure(ctx, c)
		if err != nil {
			return fmt.Errorf("%s: %w", l.name, err)
		}
		for _, f := range figures {
			table.Row(l.name, f.work, harness.Spread(f.rounds, f.unit), fmt.Sprint(f.target, f.unit), harness.Verdict(harness.Median(f.rounds) <= f.target))
		}
	}
	table = &harness.Table{Columns: []string{"Row", "Work", "Threads", "Against", "Ours, ms", "Theirs, ms", "Ratio", "Target", "Met", "Same answers"}}
	var faults error
	for _, k := range contests {
		laps, err := c.race(ctx, k)
		if err != nil {
			return errors.Join(faults, err)
		}
		for _, r := range k.rows {
			cells, err := r.judge(k, laps[r.ours], laps[r.theirs])
			table.Row(cells...)
			faults = errors.Join(faults, err)
		}
	}
	if len(c.versions) > 0 {
		fmt.Printf("\nPeers: %s.\n", strings.Join(slices.Sorted(maps.Keys(c.versions)), "; "))
	}
	return faults
}
