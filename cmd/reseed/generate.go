package main

import (
	"bufio"
	"context"
	"fmt"
	"os"
	"os/signal"
	"strconv"
	"strings"
	"syscall"

	"github.com/spf13/pflag"

	"github.com/reseed/reseed/envs"
	"github.com/reseed/reseed/envs/worlds"
)

func init() {
	register(command{
		name:      "generate",
		arguments: "WORLD [flags]",
		summary:   "Write episodes of a built-in world (" + strings.Join(worlds.Names(), ", ") + ") as JSON Lines.",
		examples: []string{
			"reseed generate abcds --count 3",
			"reseed generate cubes --count 2000 --actions 6-10 --seed 7 > test.jsonl",
			"reseed generate cubes --count 1 --actions 10000 > long.jsonl",
		},
		bind: bindGenerate,
	})
}

func bindGenerate(flags *pflag.FlagSet) action {
	count := flags.Int("count", 1000, "number of episodes")
	actions := actionRange{1, worlds.TrainingMaxActions}
	flags.Var(&actions, "actions", "actions in an episode: a number, or a range to draw from evenly")
	seed := flags.Uint64("seed", 1, "random seed; the same one gives the same episodes")

	return func(ctx context.Context, args []string) error {
		if len(args) != 1 {
			return usagef("name one world: %s", strings.Join(worlds.Names(), ", "))
		}
		world, err := worlds.Find(args[0])
		if err != nil {
			return usageError{err}
		}
		if *count < 1 {
			return usagef("--count must be at least 1, not %d", *count)
		}
		if err := envs.CheckLengths(world, actions.fewest, actions.most); err != nil {
			return usageError{err}
		}
		if low, high := world.Lengths(); flags.Changed("actions") && (actions.fewest < low || actions.most > high) {
			fmt.Fprintf(os.Stderr, "The episodes of %s have %d to %d actions, so other lengths are left out.\n", world.Name(), low, high)
		}

		signal.Ignore(syscall.SIGPIPE) // a closed pipe is then an error like any other
		out := bufio.NewWriterSize(os.Stdout, 64<<10)
		for episode, err := range worlds.Generate(world, *count, actions.fewest, actions.most, *seed) {
			if err == nil {
				err = envs.Write(out, episode)
			}
			if err != nil {
				return err
			}
			if ctx.Err() != nil {
				break // and flush, so that the last line is whole
			}
		}
		if err := out.Flush(); err != nil {
			return err
		}
		return context.Cause(ctx)
	}
}

// An actionRange is the value of --actions: "7" or "6-10".
type actionRange struct{ fewest, most int }

func (a *actionRange) Set(text string) error {
	low, high, isRange := strings.Cut(text, "-")
	if !isRange {
		high = low
	}
	fewest, lowErr := strconv.Atoi(strings.TrimSpace(low))
	most, highErr := strconv.Atoi(strings.TrimSpace(high))
	if lowErr != nil || highErr != nil || fewest > most || most > envs.MaxActions {
		return fmt.Errorf("give a number such as 7 or a rising range such as 6-10, up to %d", envs.MaxActions)
	}
	*a = actionRange{fewest, most}
	return nil
}

func (a *actionRange) String() string { return fmt.Sprintf("%d-%d", a.fewest, a.most) }

func (a *actionRange) Type() string { return "range" }
