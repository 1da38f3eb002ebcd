// Command scaling checks that reseed's commands grow no faster than their jobs, and gain from a second thread.
// It times whole processes and prints Markdown. "make bench-scaling" runs it.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"github.com/reseed/reseed/bench/internal/harness"
)

type bench struct {
	reseed, scratch  string
	episodes, rounds int
	selected         *regexp.Regexp
}

func main() {
	b := &bench{}
	pflag.StringVar(&b.reseed, "reseed", "bin/reseed", "the reseed program")
	pflag.IntVar(&b.episodes, "episodes", 1_000_000, "episodes in the long stream; every other size follows from it")
	pflag.IntVar(&b.rounds, "rounds", 3, "rounds of one thread against two")
	pattern := pflag.String("rows", "", "run the rows whose name matches this regular expression")
	pflag.Parse()
	harness.Main(func(ctx context.Context, scratch string) (err error) {
		if b.selected, err = regexp.Compile(*pattern); err != nil {
			return err
		}
		if b.scratch = scratch; b.episodes < 1000 || b.rounds < 1 {
			return errors.New("--episodes must be at least 1000, and --rounds at least 1")
		}
		if b.reseed, err = filepath.Abs(b.reseed); err != nil {
			return err
		}
		return b.run(ctx)
	})
}

func (b *bench) run(ctx context.Context) error {
	growths, names := b.growths(), []string{}
	for _, g := range growths {
		names = append(names, g.name)
	}
	for _, s := range streams {
		names = append(names, "threads/"+s.name)
	}
	if !slices.ContainsFunc(names, b.selected.MatchString) {
		return fmt.Errorf("no row matches %q; the rows are %s", b.selected, strings.Join(names, ", "))
	}
	fmt.Printf("%s.\n", harness.Hardware())
	if err := b.grow(ctx, growths); err != nil {
		return err
	}
	return b.compareThreads(ctx)
}

// time runs reseed in the scratch folder. Its output goes to the named file there, or nowhere.
func (b *bench) time(ctx context.Context, output, arguments string) (harness.Cost, error) {
	command := exec.CommandContext(ctx, b.reseed, strings.Fields(arguments)...)
	if command.Dir = b.scratch; output != "" {
		file, err := os.Create(filepath.Join(b.scratch, output))
		if err != nil {
			return harness.Cost{}, err
		}
		defer file.Close()
		command.Stdout = file
	}
	return harness.Time(command)
}
