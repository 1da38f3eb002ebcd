package main

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"

	"github.com/spf13/pflag"

	"github.com/reseed/reseed/internal/experiment"
	"github.com/reseed/reseed/internal/experiment/report"
)

func init() {
	register(command{
		name: "report", arguments: "DIR... | FILE...", summary: "Make a sweep's tables and plots, or merge the shards of an eval",
		examples: []string{
			"reseed report sweeps/small > results.md",
			"reseed report from-machine-1 from-machine-2 --plots figures",
			"reseed report 1.json 2.json --json",
		},
		bind: bindReport,
	})
}

func bindReport(flags *pflag.FlagSet) action {
	plots := flags.String("plots", "", "the plots' `FOLDER` (default: plots in the first DIR)")
	asJSON := flags.Bool("json", false, "print the merged shards of an eval as JSON")
	return func(_ context.Context, args []string) error {
		var folders []experiment.Folder
		for _, path := range args {
			if info, err := os.Stat(path); err != nil {
				return err
			} else if info.IsDir() {
				folders = append(folders, experiment.Folder(path))
			}
		}
		switch {
		case len(args) == 0 || len(folders) > 0 && len(folders) < len(args):
			return usagef("give either the folders of a sweep or the files that eval --shard wrote")
		case folders == nil && *plots != "":
			return usagef("--plots goes with a sweep's folder")
		case folders == nil:
			merged, err := experiment.MergeParts(args...)
			if err != nil {
				return err
			}
			return printEvaluation(merged, *asJSON)
		case *asJSON:
			return usagef("--json goes with the shards of an eval; a sweep's results are JSON already, in runs/*/result.json")
		}
		tables, err := report.Collect(folders...)
		if err != nil {
			return err
		}
		drawn, err := tables.Draw(cmp.Or(*plots, filepath.Join(args[0], "plots")))
		if err != nil {
			return fmt.Errorf("drawing the plots (--plots names another folder): %w", err)
		}
		_, err = fmt.Print(tables.Markdown(drawn))
		return err
	}
}
