package runtime_test

import (
	"testing"

	"github.com/reseed/reseed/internal/modeltest"
	"github.com/reseed/reseed/runtime"
)

// These are for profiling. The comparisons with peers are in bench.

func BenchmarkObserve(b *testing.B) {
	session := must(shipped(b, "cubes", runtime.WithThreads(1)).NewSession())
	steps := modeltest.Episodes(b, "cubes", 1, 20_000, 20_000)[0].Steps
	must(session.Observe(b.Context(), steps[0].Text))
	for i := 0; b.Loop(); i++ {
		must(session.Observe(b.Context(), steps[1+i%20_000].Text))
	}
}

func BenchmarkPredictBatch(b *testing.B) {
	model, episodes := shipped(b, "cubes", runtime.WithThreads(1)), modeltest.Episodes(b, "cubes", 256*40, 6, 10)
	for i := 0; b.Loop(); i++ {
		must(model.PredictBatch(b.Context(), episodes[i%40*256:][:256], runtime.BatchOptions{}))
	}
}
