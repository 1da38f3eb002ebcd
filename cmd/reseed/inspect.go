package main

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/pflag"

	"github.com/reseed/reseed/internal/bundle"
	"github.com/reseed/reseed/internal/layout"
)

func init() {
	register(command{
		name: "inspect", arguments: "MODEL", summary: "Describe a model: architecture, schema, size, training and accuracy",
		examples: []string{"reseed inspect cubes", "reseed inspect my-model --json"},
		bind:     bindInspect,
	})
}

func bindInspect(flags *pflag.FlagSet) action {
	asJSON := flags.Bool("json", false, "print JSON")
	return func(_ context.Context, args []string) error {
		if len(args) != 1 {
			return usagef("give one MODEL")
		}
		folder, err := findModel(args[0])
		if err != nil {
			return err
		}
		m, err := bundle.ReadManifest(folder)
		if err != nil {
			return fmt.Errorf("%s: %w", args[0], err)
		}
		var size int64
		for _, file := range m.Files {
			size += file.Size
		}
		if !*asJSON {
			_, err = fmt.Print(describeManifest(m, size))
			return err
		}
		m.Network.Vocabulary, m.Network.Head = nil, nil
		return newJSONEncoder(os.Stdout).Encode(map[string]any{
			"id": m.ID, "architecture": m.Network.Arch, "precision": m.Precision, "bytes": size, "parameters": m.Training.Parameters,
			"network": m.Network, "schema": m.Schema, "text": m.Text, "training": m.Training, "validation": m.Validation,
		})
	}
}

func describeManifest(m *bundle.Manifest, size int64) string {
	var text strings.Builder
	network, training := &m.Network, &m.Training
	fmt.Fprintf(&text, "architecture  %s, backbone %s, width %d, %d layers", network.Arch, training.Backbone, network.Width, network.Layers)
	if network.Arch == layout.Recurrent {
		fmt.Fprintf(&text, ", history %d", network.History)
	}
	if network.Members() > 1 {
		fmt.Fprintf(&text, ", an ensemble of %d", network.Members())
	}
	fmt.Fprintf(&text, "\nsize          %d parameters, %s, %.2f MB\n", training.Parameters, m.Precision, float64(size)/1e6)
	fmt.Fprintf(&text, "language      %s\n", m.Text.Language)
	fmt.Fprintf(&text, "training      %d episodes of %q with up to %d steps; %d updates in %s on %s, seed %d\n", training.Episodes,
		cmp.Or(training.World, training.Data), m.Text.LongestStory, training.Steps, seconds(training.Seconds), training.Device, training.Seed)
	fmt.Fprintf(&text, "validation    %d episodes: %s\nschema\n", m.Validation.Episodes, cmp.Or(describeAccuracy(m.Validation), "not measured"))
	for _, entity := range m.Schema.Entities {
		for _, field := range entity.Fields {
			const shown = 12
			values, _ := json.Marshal(field.Values[:min(len(field.Values), shown)]) // they came from JSON
			if len(field.Values) > shown {
				values = fmt.Appendf(values, " and %d more", len(field.Values)-shown)
			}
			fmt.Fprintf(&text, "  %s.%s  %s\n", printable(entity.Name), printable(field.Name), values)
		}
	}
	return text.String()
}
