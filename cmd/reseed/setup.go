package main

import (
	"context"
	"fmt"
	"os"

	"github.com/spf13/pflag"

	"github.com/reseed/reseed/internal/native"
)

func init() {
	register(command{
		name:      "setup",
		arguments: "[--cuda]",
		summary:   "Install the native libraries in the user's cache, from their makers' Python wheels",
		examples:  []string{"reseed setup", "reseed setup --cuda", "reseed setup --platform linux/arm64 --dir robot-libs"},
		bind:      bindSetup,
	})
}

func bindSetup(flags *pflag.FlagSet) action {
	setup := native.Setup{Progress: os.Stderr}
	flags.BoolVar(&setup.CUDA, "cuda", false, "install ONNX Runtime's GPU build, XLA's plugin and NVIDIA's libraries")
	flags.StringVar(&setup.Platform, "platform", native.Platform, "fetch for a machine of this `OS/ARCH`: linux/amd64, linux/arm64 or darwin/arm64")
	flags.StringVar(&setup.Dir, "dir", "", "install under `DIR` (default: reseed in the user's cache)")
	return func(ctx context.Context, args []string) error {
		if len(args) > 0 {
			return usagef("unexpected argument %q", args[0])
		}
		if err := setup.Check(); err != nil {
			return usageError{err}
		}
		installed, err := native.Install(ctx, setup)
		if err != nil {
			return err
		}
		state := "is already installed"
		if installed.Fetched {
			state = "is installed"
		}
		fmt.Printf("ONNX Runtime %s %s: %s\n", native.ORTVersion, state, installed.Library)
		if installed.XLAPlugin != "" {
			fmt.Printf("XLA's CUDA plugin %s: %s\n", state, installed.XLAPlugin)
		}
		return nil
	}
}
