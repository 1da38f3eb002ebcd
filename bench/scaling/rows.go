package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/reseed/reseed/bench/internal/harness"
)

// The targets. Those for growth leave room for noise.
const (
	factor     = 10
	linear     = 12.0
	flat       = 1.5
	twoThreads = 1.7
)

var streams = []struct{ name, command string }{
	{"eval", "eval abcds --json --data abcds-{n}.jsonl"},
	{"predict", "predict abcds --json --input abcds-{n}.jsonl"},
}

// inputs says how to make what a command names. In both, {n} is the size.
var inputs = []struct {
	name, command string
	printed       bool
}{
	{"abcds-{n}.jsonl", "generate abcds --actions 6-10 --count {n}", true},
	{"cubes-{n}.jsonl", "generate cubes --count {n}", true},
	{"episodes-{n}.run", "train --data cubes-{n}.jsonl --steps 50 --out episodes-{n}.run", false},
	{"layers-{n}.run", "train cubes --episodes 4096 --steps 2 --layers {n} --out layers-{n}.run", false},
	{"layers-{n}.model", "export layers-{n}.run --out layers-{n}.model", false},
	{"short.run", "train cubes --episodes 4096 --steps 50 --out short.run", false},
	{"short.model", "export short.run --out short.model", false},
}

// A growth is a command at its usual size and at ten times it.
type growth struct {
	name, grows string
	usual       int
	command     string
	// memory is the most by which the peak may grow.
	memory float64
}

func (b *bench) growths() (all []growth) {
	for _, s := range streams {
		all = append(all, growth{"stream/" + s.name, "episodes", b.episodes / factor, s.command, flat})
	}
	training := 65536 * b.episodes / 1_000_000
	return append(all,
		growth{"generate/episodes", "episodes", training, "generate cubes --count {n}", flat},
		growth{"generate/actions", "actions", b.episodes / 1000, "generate cubes --count 100 --actions {n}", linear},
		growth{"train/episodes", "episodes", training, "train --data cubes-{n}.jsonl --steps 50 --out episodes-{n}.run", linear},
		growth{"train/steps", "steps", b.episodes/10_000 + 1, "train cubes --episodes 4096 --steps {n} --out steps-{n}", flat},
		growth{"export/episodes", "training episodes", training, "export episodes-{n}.run --out exported", flat},
		growth{"export/layers", "layers", 3, "export layers-{n}.run --out layers-{n}.model", linear},
		growth{"parity/layers", "layers", 3, "parity layers-{n}.run layers-{n}.model", linear},
		growth{"parity/episodes", "episodes", b.episodes/10_000 + 1, "parity short.run short.model --data cubes-{n}.jsonl", linear},
	)
}

// measure times a command at a size, after making the inputs that it names and that are not there yet.
func (b *bench) measure(ctx context.Context, output, command string, size int) (harness.Cost, error) {
	sized := strings.NewReplacer("{n}", fmt.Sprint(size)).Replace
	for _, input := range inputs {
		name, printed := sized(input.name), ""
		_, err := os.Stat(filepath.Join(b.scratch, name))
		if err == nil || !strings.Contains(command, input.name) || command == input.command {
			continue
		}
		if input.printed {
			printed = name
		}
		if _, err := b.measure(ctx, printed, input.command, size); err != nil {
			return harness.Cost{}, err
		}
	}
	return b.time(ctx, output, sized(command))
}

func (b *bench) grow(ctx context.Context, growths []growth) error {
	table := harness.Table{Columns: []string{"Row", "Size", "Seconds", "Growth", "Peak MB", "Growth", "At most", "Met"}}
	for _, g := range growths {
		if !b.selected.MatchString(g.name) {
			continue
		}
		small, err := b.measure(ctx, "", g.command, g.usual)
		if err != nil {
			return err
		}
		large, err := b.measure(ctx, "", g.command, factor*g.usual)
		if err != nil {
			return err
		}
		both := func(small, large float64) string { return harness.Number(small) + " → " + harness.Number(large) }
		time, memory := large.Seconds/small.Seconds, large.PeakMB/small.PeakMB
		table.Row(g.name, fmt.Sprintf("%d → %d %s", g.usual, factor*g.usual, g.grows),
			both(small.Seconds, large.Seconds), harness.Number(time)+"×", both(small.PeakMB, large.PeakMB), harness.Number(memory)+"×",
			fmt.Sprintf("%v× and %v×", linear, g.memory), harness.Verdict(time <= linear && memory <= g.memory))
	}
	return nil
}

func (b *bench) compareThreads(ctx context.Context) error {
	table, size := harness.Table{Columns: []string{"Row", "Episodes", "A second, one thread", "Two threads", "Ratio", "Target", "Met"}}, b.episodes/factor
	for _, s := range streams {
		if !b.selected.MatchString("threads/" + s.name) {
			continue
		}
		var rates [2][]float64
		var ratios []float64
		for round := range b.rounds {
			for turn := range rates {
				side := (round + turn) % len(rates)
				cost, err := b.measure(ctx, "", fmt.Sprint(s.command, " --threads ", side+1), size)
				if err != nil {
					return err
				}
				rates[side] = append(rates[side], float64(size)/cost.Seconds)
			}
			ratios = append(ratios, rates[1][round]/rates[0][round])
		}
		table.Row("threads/"+s.name, fmt.Sprint(size), harness.Number(harness.Median(rates[0])), harness.Number(harness.Median(rates[1])),
			harness.Spread(ratios, "×"), fmt.Sprint(twoThreads, "×"), harness.Verdict(harness.Median(ratios) >= twoThreads))
	}
	return nil
}
