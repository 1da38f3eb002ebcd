package main

import (
	"runtime"

	"github.com/spf13/pflag"

	"github.com/reseed/reseed/internal/backend"
	"github.com/reseed/reseed/internal/native"
)

// computeFlags are shared by the commands that compute.
type computeFlags struct {
	device, library, xlaPlugin string
	threads, batch             int
}

func addComputeFlags(flags *pflag.FlagSet) *computeFlags {
	c := new(computeFlags)
	flags.StringVar(&c.device, "device", "cpu", "compute on this `DEVICE`: cpu or cuda")
	flags.IntVar(&c.threads, "threads", 0, "compute on at most `N` cores (default: all)")
	flags.StringVar(&c.library, "ort-library", "", "ONNX Runtime's library `FILE` (default: $"+native.LibraryVariable+", else what setup installed)")
	flags.StringVar(&c.xlaPlugin, "xla-plugin", "", "train with this XLA plugin `FILE` (default: $"+native.PluginVariable+", else for CUDA what setup installed)")
	return c
}

// check validates the flags, sets threads to the number of cores to use, and holds Go's own work to it.
func (c *computeFlags) check() error {
	if c.device != "cpu" && c.device != "cuda" {
		return usagef("--device must be cpu or cuda, not %q", c.device)
	}
	if c.threads < 0 {
		return usagef("--threads must be a number of cores, or 0 for all, not %d", c.threads)
	}
	// GOMAXPROCS starts as the cores that affinity and a container's quota allow. More threads only slow the work.
	if usable := runtime.GOMAXPROCS(0); c.threads == 0 || c.threads > usable {
		c.threads = usable
	}
	runtime.GOMAXPROCS(c.threads)
	return nil
}

func (c *computeFlags) backendOptions() backend.Options {
	return backend.Options{Device: c.device, Library: c.library, XLAPlugin: c.xlaPlugin, Threads: c.threads}
}
