package serve

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/getkin/kin-openapi/openapi3filter"
	"github.com/getkin/kin-openapi/routers/legacy"

	"github.com/reseed/reseed/envs"
	"github.com/reseed/reseed/envs/maze"
	"github.com/reseed/reseed/envs/worlds"
	"github.com/reseed/reseed/models/pretrained"
	"github.com/reseed/reseed/runtime/serve/host"
	"github.com/reseed/reseed/runtime/translate"
)

const (
	opening = "The robot is facing south."
	left    = "The robot turns left."
	story1  = `{"prompt": "` + opening + ` ` + left + `"}`
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func newServer(t testing.TB, options Options, limits host.Limits, names ...string) *Server {
	var models []*host.Model
	for _, name := range names {
		folder, _ := pretrained.FS(name)
		model := must(host.Open(name, folder))
		t.Cleanup(func() { model.Close() })
		models = append(models, model)
	}
	return must(New(must(host.New(models, limits)), options))
}

func abcds(t testing.TB) *Server {
	return newServer(t, Options{Translators: map[string]translate.Translator{"shortest": translate.Shortest{}}}, host.Limits{}, "abcds")
}

var document = sync.OnceValue(func() *openapi3.T {
	return must(openapi3.NewLoader().LoadFromData(must(pages.ReadFile("openapi.yaml"))))
})

// The router also validates the document.
var router = sync.OnceValue(func() *legacy.Router { return must(legacy.NewRouter(document())).(*legacy.Router) })

// An exchange has the fields of all replies.
type exchange struct {
	*httptest.ResponseRecorder `json:"-"`

	ID          any
	ErrorCode   string `json:"code"`
	Error       string
	Session     string
	Steps       json.RawMessage
	Saved       string
	Answer      *string
	State       envs.State
	Confidence  float64
	Regions     json.RawMessage
	Path, Moves []any

	Results, Trace []exchange
}

func (e exchange) facing() any { return e.State["robot"]["facing"] }

func newRequest(route, body string, headers ...string) *http.Request {
	method, path, _ := strings.Cut(route, " ")
	r := httptest.NewRequest(method, "http://127.0.0.1:8080"+path, strings.NewReader(body))
	for i := 0; i < len(headers); i += 2 {
		r.Header.Set(headers[i], headers[i+1])
	}
	return r
}

func call(t testing.TB, s *Server, route, body string, headers ...string) exchange {
	t.Helper()
	return send(t, s, newRequest(route, body, headers...))
}

// send checks every reply against the OpenAPI file.
func send(t testing.TB, s *Server, r *http.Request) exchange {
	t.Helper()
	e := exchange{ResponseRecorder: httptest.NewRecorder()}
	s.ServeHTTP(e.ResponseRecorder, r)
	if e.Header().Get("Content-Type") == "application/json" {
		if err := json.Unmarshal(e.Body.Bytes(), &e); err != nil {
			t.Errorf("%s: %v in %s", r.URL.Path, err, e.Body)
		}
	}
	if route, parameters, err := router().FindRoute(r); err == nil {
		err = openapi3filter.ValidateResponse(context.Background(), &openapi3filter.ResponseValidationInput{
			RequestValidationInput: &openapi3filter.RequestValidationInput{Request: r, Route: route, PathParams: parameters},
			Status:                 e.Code, Header: e.Header(), Body: io.NopCloser(bytes.NewReader(e.Body.Bytes())),
		})
		if err != nil {
			t.Errorf("%s: the reply departs from openapi.yaml: %v", r.URL.Path, err)
		}
	}
	return e
}

func (e exchange) want(t testing.TB, status int, code, words string) exchange {
	t.Helper()
	if e.Code != status || e.ErrorCode != code || !strings.Contains(e.Error, words) {
		t.Errorf("got %d %.300s; want %d with code %q and the words %q", e.Code, e.Body, status, code, words)
	}
	return e
}

func (e exchange) wantFacing(t testing.TB, direction string) exchange {
	t.Helper()
	if e.facing() != direction {
		t.Errorf("got %.300s; want the robot to face %s", e.Body, direction)
	}
	return e
}

func toJSON(value any) string { return string(must(json.Marshal(value))) }

func episodes(world string, count int) (all []envs.Episode) {
	for episode, err := range worlds.Generate(must(worlds.Find(world)), count, 1, 10, 9) {
		all = append(all, must(episode, err))
	}
	return all
}

// A gate is a translator that keeps requests under way until it is opened.
type gate struct{ entered, open chan struct{} }

const throughGate = `{"world": "ant-maze", "partition": "demo-1", "translator": "gate"}`

func gated(t testing.TB, options Options) (*Server, gate) {
	g := gate{make(chan struct{}, 8), make(chan struct{})}
	options.Translators = map[string]translate.Translator{"gate": g}
	return newServer(t, options, host.Limits{}, "abcds"), g
}

func (g gate) Translate(ctx context.Context, m *maze.Map, text string, run int) (translate.Route, error) {
	g.entered <- struct{}{}
	select {
	case <-g.open:
		return translate.Shortest{}.Translate(ctx, m, text, run)
	case <-ctx.Done():
		return translate.Route{}, ctx.Err()
	}
}
