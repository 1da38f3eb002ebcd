// Command reseed trains, exports, checks and runs models that follow a world from text.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"

	"github.com/spf13/pflag"

	"github.com/reseed/reseed/internal/suggest"
)

// A command is one verb of the program. Each file registers its own in an init function.
type command struct {
	name, arguments, summary string
	examples                 []string
	// bind declares the flags and returns the action, which gets the arguments that are not flags.
	bind func(flags *pflag.FlagSet) action
}

type action func(ctx context.Context, args []string) error

var commands = map[string]command{}

func register(c command) { commands[c.name] = c }

// A usageError is a wrong call, which exits with status 2.
type usageError struct{ error }

func usagef(format string, args ...any) error { return usageError{fmt.Errorf(format, args...)} }

func main() { os.Exit(dispatch(os.Args[1:])) }

func dispatch(args []string) int {
	if len(args) == 0 {
		printOverview(os.Stderr)
		return 2
	}
	if slices.Contains([]string{"help", "--help", "-h"}, args[0]) {
		if len(args) == 1 {
			printOverview(os.Stdout)
			return 0
		}
		args = []string{args[1], "--help"}
	}
	c, known := commands[args[0]]
	if !known {
		fmt.Fprintln(os.Stderr, "reseed:", suggest.Unknown("command", args[0], slices.Sorted(maps.Keys(commands))))
		return 2
	}

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	context.AfterFunc(ctx, stop) // a second Ctrl+C ends the process at once

	err := c.execute(ctx, args[1:])
	if err == nil {
		return 0
	}
	if err == context.Canceled { // bare, so no command has put it in its own words
		err = errors.New("interrupted")
	}
	fmt.Fprintf(os.Stderr, "reseed %s: %v\n", c.name, err)
	if errors.As(err, new(usageError)) {
		fmt.Fprintf(os.Stderr, "usage: reseed %s %s (see reseed %[1]s --help)\n", c.name, c.arguments)
		return 2
	}
	return 1
}

func (c command) execute(ctx context.Context, args []string) error {
	flags := pflag.NewFlagSet(c.name, pflag.ContinueOnError)
	flags.SortFlags = false
	flags.Usage = func() {
		fmt.Printf("%s\n\nUsage:\n  reseed %s %s\n\nFlags:\n%s\nExamples:\n  %s\n",
			c.summary, c.name, c.arguments, flags.FlagUsagesWrapped(110), strings.Join(c.examples, "\n  "))
	}
	act := c.bind(flags)
	if err := flags.Parse(args); errors.Is(err, pflag.ErrHelp) {
		return nil
	} else if err != nil {
		return usageError{err}
	}
	return act(ctx, flags.Args())
}

func printOverview(w io.Writer) {
	fmt.Fprint(w, "reseed learns to follow a world from text, and runs what it learned on ONNX Runtime.\n\nCommands:\n")
	for _, name := range slices.Sorted(maps.Keys(commands)) {
		fmt.Fprintf(w, "  %-10s %s\n", name, commands[name].summary)
	}
	fmt.Fprint(w, "\nRun reseed COMMAND --help for its flags and examples.\n")
}
