package train_test

import (
	"path/filepath"
	"testing"

	"github.com/reseed/reseed/internal/layout"
	"github.com/reseed/reseed/train"
)

func BenchmarkStep(b *testing.B) {
	for _, arch := range layout.Archs {
		b.Run(arch, func(b *testing.B) {
			settings := train.Settings{World: "cubes", Arch: arch, Episodes: 4096, Steps: b.N + 2}
			outcome, err := train.Train(b.Context(), train.Options{Settings: settings, Out: filepath.Join(b.TempDir(), "run")})
			if err != nil {
				b.Fatal(err)
			}
			b.ReportMetric(float64(outcome.StepTime), "ns/op")
		})
	}
}
