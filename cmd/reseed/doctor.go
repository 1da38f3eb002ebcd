package main

import (
	"context"
	"fmt"

	"github.com/spf13/pflag"

	"github.com/reseed/reseed/internal/backend"
)

func init() {
	register(command{
		name:      "doctor",
		arguments: "[--device cuda]",
		summary:   "Try the native libraries, and say what is found and what is missing",
		examples:  []string{"reseed doctor", "reseed doctor --device cuda", "reseed doctor --ort-library /usr/local/lib/libonnxruntime.so"},
		bind:      bindDoctor,
	})
}

func bindDoctor(flags *pflag.FlagSet) action {
	c := addComputeFlags(flags)
	return func(ctx context.Context, args []string) error {
		if len(args) > 0 {
			return usagef("unexpected argument %q", args[0])
		}
		if err := c.check(); err != nil {
			return err
		}
		return backend.Diagnose(ctx, c.backendOptions(), printFinding)
	}
}

func printFinding(f backend.Finding) {
	mark, text := "ok", f.Detail
	if f.Fault != nil {
		mark, text = "-", f.Fault.Error()
		if f.Needed {
			mark = "FAIL"
		}
	}
	fmt.Printf("%-4s  %-20s  %s\n", mark, f.Check, text)
}
