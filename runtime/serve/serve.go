// Package serve offers models over HTTP: a JSON API, which openapi.yaml describes, and a playground.
package serve

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"runtime"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/reseed/reseed/runtime/serve/host"
	"github.com/reseed/reseed/runtime/translate"
)

// The limits of a request, and the defaults of Options.
const (
	MaxBodyBytes   = 4 << 20
	MaxHeaderBytes = 64 << 10
	MaxEpisodes    = 1024    // in one batch
	MaxSteps       = 100_000 // listed in one episode
	MaxTraceSteps  = 4096    // in one request that asks for a trace
	MinTokenLength = 16

	DefaultInFlight   = 1024
	DefaultTimeout    = 30 * time.Second
	DefaultTranslator = "grounded"

	// bodiesInFlight bounds the bytes of all requests under way, and so the memory that they can ask for.
	bodiesInFlight = 16 * MaxBodyBytes
)

// Options configure a Server. The zero value is for loopback, and has no translation.
type Options struct {
	// Token, if set, must come with every call of the API as "Authorization: Bearer TOKEN".
	Token string
	// InFlight is the most requests under way at once. One more gets status 503.
	InFlight int
	// Timeout bounds each of reading a request, computing its reply, and writing that.
	Timeout time.Duration
	// Translators are offered by name. A request that names none gets DefaultTranslator.
	Translators map[string]translate.Translator
	// Log gets the failures that are the server's own. The default is slog's.
	Log *slog.Logger
}

// A Server is an http.Handler. It does nothing between requests, and leaves closing the models to its caller.
type Server struct {
	host     *host.Host
	options  Options
	mux      *http.ServeMux
	metrics  *metrics
	batchers map[batchKind]*batcher

	origins          http.CrossOriginProtection
	requests, bodies *semaphore.Weighted
	// maps bounds the maps in memory, since a small partition can make a large one.
	maps *semaphore.Weighted
}

// New makes a server for a host's models.
func New(h *host.Host, options Options) (*Server, error) {
	if err := checkToken(options.Token); err != nil {
		return nil, err
	}
	if options.InFlight < 0 || options.Timeout < 0 {
		return nil, errors.New("the limits of requests cannot be negative")
	}
	options.InFlight, options.Timeout = cmp.Or(options.InFlight, DefaultInFlight), cmp.Or(options.Timeout, DefaultTimeout)
	options.Log = cmp.Or(options.Log, slog.Default())
	s := &Server{
		host: h, options: options, mux: http.NewServeMux(), metrics: newMetrics(h), batchers: map[batchKind]*batcher{},
		requests: semaphore.NewWeighted(int64(options.InFlight)), bodies: semaphore.NewWeighted(bodiesInFlight),
		maps: semaphore.NewWeighted(int64(runtime.GOMAXPROCS(0))),
	}
	for _, model := range h.Models() {
		sizes := s.metrics.batchSize.WithLabelValues(model.Description.Name)
		for _, kind := range []batchKind{{model, false}, {model, true}} {
			s.batchers[kind] = &batcher{batchKind: kind, timeout: options.Timeout, sizes: sizes}
		}
	}
	for _, r := range s.routes() {
		s.mux.Handle(r.pattern, s.handler(r))
	}
	s.mux.HandleFunc("GET /metrics", s.serveMetrics)
	s.mux.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) {
		s.reply(w, http.StatusOK, map[string]string{"status": "ok"})
	})
	s.mux.HandleFunc("/", s.serveUnrouted)
	addPages(s.mux)
	return s, nil
}

// A route is one operation of the API. Its reply is written as JSON.
type route struct {
	pattern string
	status  int
	reply   func(*request) (any, error)
}

func (s *Server) routes() []route {
	return []route{
		{"GET /v1/models", http.StatusOK, func(*request) (any, error) { return s.host.Catalogue(), nil }},
		{"POST /v1/predict", http.StatusOK, s.predict},
		{"POST /v1/predict/batch", http.StatusOK, s.predictBatch},
		{"POST /v1/sessions", http.StatusCreated, s.startSession},
		{"GET /v1/sessions/{session}", http.StatusOK, onSession(s.host.Read)},
		{"DELETE /v1/sessions/{session}", http.StatusOK, s.endSession},
		{"POST /v1/sessions/{session}/observe", http.StatusOK, s.observe},
		{"POST /v1/sessions/{session}/perceive", http.StatusOK, s.perceive},
		{"POST /v1/sessions/{session}/try", http.StatusOK, s.try},
		{"POST /v1/sessions/{session}/undo", http.StatusOK, onSession(s.host.Undo)},
		{"POST /v1/sessions/{session}/fork", http.StatusCreated, onSession(s.host.Fork)},
		{"GET /v1/sessions/{session}/saved", http.StatusOK, s.saveSession},
		{"GET /v1/mazes", http.StatusOK, s.listMazes},
		{"POST /v1/map", http.StatusOK, s.onMap(drawMap)},
		{"POST /v1/translate", http.StatusOK, s.onMap(s.translate)},
	}
}

// Listen opens a TCP address. Without a token it must be one that only this machine can reach.
func (s *Server) Listen(address string) (net.Listener, error) {
	address, err := CheckAddress(address, s.options.Token)
	if err != nil {
		return nil, err
	}
	return net.Listen("tcp", address)
}

// Serve answers requests until ctx ends. It then refuses new connections, and returns when the requests under
// way have had their replies.
func (s *Server) Serve(ctx context.Context, listener net.Listener) error {
	timeout := s.options.Timeout
	server := &http.Server{
		Handler: s, MaxHeaderBytes: MaxHeaderBytes, ErrorLog: slog.NewLogLogger(s.options.Log.Handler(), slog.LevelError),
		ReadTimeout: timeout, WriteTimeout: 3 * timeout, IdleTimeout: 2 * time.Minute,
	}
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(listener) }()
	var err error
	select {
	case err = <-failed:
	case <-ctx.Done():
	}
	grace, cancel := context.WithTimeout(context.WithoutCancel(ctx), server.WriteTimeout+timeout)
	defer cancel()
	if late := server.Shutdown(grace); late != nil {
		return errors.Join(err, fmt.Errorf("some requests did not finish: %w", late), server.Close())
	}
	return err
}
