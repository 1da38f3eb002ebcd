package main

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/spf13/pflag"

	"github.com/reseed/reseed/internal/bundle"
	"github.com/reseed/reseed/internal/run"
	"github.com/reseed/reseed/internal/suggest"
	"github.com/reseed/reseed/models/pretrained"
	"github.com/reseed/reseed/runtime"
)

// findModel resolves a MODEL argument: a bundle's folder or a shipped model.
func findModel(name string) (fs.FS, error) {
	holds := func(file string) bool {
		_, err := os.Stat(filepath.Join(name, file))
		return err == nil
	}
	shipped, isShipped := pretrained.FS(name)
	info, err := os.Stat(name)
	switch {
	case isShipped && holds(bundle.ManifestFile):
		return nil, usagef("%q is both a shipped model and a bundle in this folder; write ./%s for the bundle, or run from another folder", name, name)
	case isShipped:
		return shipped, nil
	case err != nil:
		return nil, fmt.Errorf("there is no folder %q, and %w", name, suggest.Unknown("shipped model", name, pretrained.Names()))
	case !info.IsDir():
		return nil, fmt.Errorf("%s is a file, and a MODEL is a bundle's folder", name)
	case holds(run.SettingsFile):
		return nil, fmt.Errorf("%s is a run, not a bundle; make one with: reseed export %[1]s --out MODEL", name)
	}
	return os.DirFS(name), nil
}

// addModelFlags are the flags of the commands that run many episodes through a bundle.
func addModelFlags(flags *pflag.FlagSet) *computeFlags {
	c := addComputeFlags(flags)
	flags.IntVar(&c.batch, "batch", 0, "at most `N` episodes in one call of the graph (default: to suit the device)")
	return c
}

// openModel checks the flags and opens a MODEL argument.
func (c *computeFlags) openModel(name string) (*runtime.Model, error) {
	if err := c.check(); err != nil {
		return nil, err
	}
	folder, err := findModel(name)
	if err != nil {
		return nil, err
	}
	model, err := runtime.Open(folder, c.runtimeOptions()...)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return model, nil
}

func (c *computeFlags) runtimeOptions() []runtime.Option {
	return []runtime.Option{runtime.WithDevice(c.device), runtime.WithThreads(c.threads), runtime.WithLibrary(c.library), runtime.WithBatchSize(c.batch)}
}
