package serve

import (
	"cmp"
	jsonv1 "encoding/json"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"net/http"
	"strings"

	"github.com/reseed/reseed/runtime/serve/host"
)

// The codes that HTTP adds to the host's.
const (
	unauthorized = "unauthorized"
	forbidden    = "forbidden"
	notFound     = "not_found"
	wrongMethod  = "wrong_method"
	slowRequest  = "slow_request"
	tooLarge     = "too_large"
	overloaded   = "overloaded"
)

// statuses lists every code that is not about what a model made of its input.
var statuses = map[string]int{
	host.BadInput:        http.StatusBadRequest,
	unauthorized:         http.StatusUnauthorized,
	forbidden:            http.StatusForbidden,
	host.NoModel:         http.StatusNotFound,
	host.NoSession:       http.StatusNotFound,
	notFound:             http.StatusNotFound,
	wrongMethod:          http.StatusMethodNotAllowed,
	slowRequest:          http.StatusRequestTimeout,
	host.Conflict:        http.StatusConflict,
	tooLarge:             http.StatusRequestEntityTooLarge,
	host.TooManySessions: http.StatusTooManyRequests,
	"internal":           http.StatusInternalServerError,
	overloaded:           http.StatusServiceUnavailable,
	"cancelled":          http.StatusServiceUnavailable,
	"out_of_memory":      http.StatusServiceUnavailable,
	"closed":             http.StatusServiceUnavailable,
}

var (
	// These make a reply the same as what the commands print.
	replyOptions = json.JoinOptions(json.Deterministic(true), json.FormatNilMapAsNull(true),
		jsonv1.OmitEmptyWithLegacySemantics(true), jsontext.AllowInvalidUTF8(true))
	jsonType = []string{"application/json"}
)

func (s *Server) reply(w http.ResponseWriter, status int, value any) {
	body, err := json.Marshal(value, replyOptions)
	if err != nil {
		s.fail(w, err)
		return
	}
	w.Header()["Content-Type"] = jsonType
	w.WriteHeader(status)
	_, _ = w.Write(append(body, '\n')) // it fails only if the client has left
}

// fail replies with an error, and returns its code.
func (s *Server) fail(w http.ResponseWriter, err error) string {
	failure := host.Explain(err)
	status := cmp.Or(statuses[failure.Code], http.StatusUnprocessableEntity)
	switch status {
	case http.StatusUnauthorized:
		w.Header().Set("WWW-Authenticate", "Bearer")
	case http.StatusTooManyRequests, http.StatusServiceUnavailable:
		w.Header().Set("Retry-After", "1")
	case http.StatusInternalServerError:
		s.options.Log.Error("a request failed", "error", err)
	}
	if failure.Code == "cancelled" {
		failure.Message = "the request was cancelled, or took longer than " + s.options.Timeout.String()
	}
	s.reply(w, status, failure)
	return failure.Code
}

// serveUnrouted gives JSON where the standard router would give text.
func (s *Server) serveUnrouted(w http.ResponseWriter, r *http.Request) {
	var allowed []string
	for _, method := range []string{http.MethodGet, http.MethodPost, http.MethodDelete} {
		if _, pattern := s.mux.Handler(&http.Request{Method: method, URL: r.URL}); pattern != r.Pattern {
			allowed = append(allowed, method)
		}
	}
	if allowed == nil {
		s.fail(w, host.Errorf(notFound, "there is nothing at %.80q; /openapi.yaml describes the API", r.URL.Path))
		return
	}
	w.Header().Set("Allow", strings.Join(allowed, ", "))
	s.fail(w, host.Errorf(wrongMethod, "use %s here", strings.Join(allowed, " or ")))
}
