package serve

import (
	"net/http"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/reseed/reseed/runtime/serve/host"
)

// No label of metrics comes from a request, so their number is fixed.
type metrics struct {
	requests            *prometheus.CounterVec
	duration, batchSize *prometheus.HistogramVec
	inFlight            prometheus.Gauge
	handler             http.Handler
}

func newMetrics(h *host.Host) *metrics {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	factory := promauto.With(registry)
	factory.NewGaugeFunc(prometheus.GaugeOpts{Name: "reseed_sessions", Help: "Live sessions."}, func() float64 { return float64(h.Live()) })
	return &metrics{
		requests: factory.NewCounterVec(prometheus.CounterOpts{
			Name: "reseed_requests_total", Help: `Requests to the API, by route and by error code or "ok".`,
		}, []string{"route", "code"}),
		duration: factory.NewHistogramVec(prometheus.HistogramOpts{
			Name: "reseed_request_duration_seconds", Help: "Time from a request's headers to its reply.",
			Buckets: prometheus.ExponentialBuckets(100e-6, 3, 13),
		}, []string{"route"}),
		batchSize: factory.NewHistogramVec(prometheus.HistogramOpts{
			Name: "reseed_batch_size", Help: "Episodes in one call of a model.", Buckets: prometheus.ExponentialBuckets(1, 2, 11),
		}, []string{"model"}),
		inFlight: factory.NewGauge(prometheus.GaugeOpts{Name: "reseed_requests_in_flight", Help: "Requests under way."}),
		handler:  promhttp.HandlerFor(registry, promhttp.HandlerOpts{MaxRequestsInFlight: 8}),
	}
}

// serveMetrics needs no room among the requests, since overload is when it is wanted most.
func (s *Server) serveMetrics(w http.ResponseWriter, r *http.Request) {
	if err := s.authorise(r); err != nil {
		s.fail(w, err)
		return
	}
	s.metrics.handler.ServeHTTP(w, r)
}
