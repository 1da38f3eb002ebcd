package serve

import (
	"net/http"
	"net/http/httptest"
	goruntime "runtime"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/reseed/reseed/runtime"
	"github.com/reseed/reseed/runtime/serve/host"
)

// BenchmarkPredict has 64 callers and no network, for profiles. "make soak" measures the whole server.
func BenchmarkPredict(b *testing.B) {
	s := newServer(b, Options{}, host.Limits{}, "cubes")
	var bodies []string
	stories := episodes("cubes", 512)
	must(s.host.Models()[0].PredictBatch(b.Context(), stories, runtime.BatchOptions{})) // fills the model's memory of texts
	for _, episode := range stories {
		var texts []string
		for _, step := range episode.Steps {
			texts = append(texts, step.Text)
		}
		bodies = append(bodies, toJSON(map[string]string{"prompt": strings.Join(texts, " ")}))
	}
	var next atomic.Int64
	b.SetParallelism(max(1, 64/goruntime.GOMAXPROCS(0)))
	b.ReportAllocs()
	b.ResetTimer()
	b.RunParallel(func(pb *testing.PB) {
		for pb.Next() {
			r, w := must(http.NewRequest("POST", "http://localhost/v1/predict", strings.NewReader(bodies[int(next.Add(1))%len(bodies)]))), httptest.NewRecorder()
			if s.ServeHTTP(w, r); w.Code != http.StatusOK {
				b.Error(w.Body)
			}
		}
	})
	for line := range strings.Lines(call(b, s, "GET /metrics", "").Body.String()) {
		if count, found := strings.CutPrefix(line, `reseed_batch_size_count{model="cubes"} `); found {
			b.ReportMetric(float64(b.N)/must(strconv.ParseFloat(strings.TrimSpace(count), 64)), "stories/batch")
		}
	}
}
