package serve

import (
	"bytes"
	"context"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"reflect"
	"strconv"
	"time"

	"github.com/reseed/reseed/runtime/serve/host"
)

// A request has been admitted, and its body read.
type request struct {
	*http.Request
	ctx  context.Context
	body []byte
}

func (s *Server) handler(r route) http.HandlerFunc {
	duration := s.metrics.duration.WithLabelValues(r.pattern)
	succeeded := s.metrics.requests.WithLabelValues(r.pattern, "ok")
	return func(w http.ResponseWriter, req *http.Request) {
		began := time.Now()
		if err := s.handle(w, req, r); err != nil {
			s.metrics.requests.WithLabelValues(r.pattern, s.fail(w, err)).Inc()
		} else {
			succeeded.Inc()
		}
		duration.Observe(time.Since(began).Seconds())
	}
}

var (
	errTooLarge = host.Errorf(tooLarge, "the request's body is larger than the limit of %d MiB", MaxBodyBytes>>20)
	errBusy     = host.Errorf(overloaded, "the server has all the requests that it can hold; try again shortly")
)

func (s *Server) handle(w http.ResponseWriter, req *http.Request, r route) error {
	if err := s.authorise(req); err != nil {
		return err
	}
	if req.ContentLength > MaxBodyBytes {
		return errTooLarge
	}
	if !s.requests.TryAcquire(1) {
		return errBusy
	}
	defer s.requests.Release(1)
	s.metrics.inFlight.Inc()
	defer s.metrics.inFlight.Dec()

	source := &meteredBody{Reader: req.Body, server: s}
	defer func() { s.bodies.Release(source.held) }()
	body, err := source.readAll(req.ContentLength)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(req.Context(), s.options.Timeout)
	defer cancel()
	value, err := r.reply(&request{req, ctx, body})
	if err == nil {
		s.reply(w, r.status, value)
	}
	return err
}

// A meteredBody takes room for its bytes as they arrive, so that a length that is only announced holds none.
type meteredBody struct {
	io.Reader
	server *Server
	held   int64
}

func (b *meteredBody) Read(p []byte) (int, error) {
	n, err := b.Reader.Read(p)
	if b.held+int64(n) > MaxBodyBytes {
		return 0, errTooLarge
	}
	if !b.server.bodies.TryAcquire(int64(n)) {
		return 0, errBusy
	}
	b.held += int64(n)
	return n, err
}

func (b *meteredBody) readAll(announced int64) ([]byte, error) {
	const trusted = 16 << 10
	body := bytes.NewBuffer(make([]byte, 0, min(max(announced, 0), trusted)+bytes.MinRead))
	switch _, err := body.ReadFrom(b); {
	case err == nil || err == errTooLarge || err == errBusy:
		return body.Bytes(), err
	case errors.Is(err, os.ErrDeadlineExceeded):
		return nil, host.Errorf(slowRequest, "the request's body did not arrive within %s", b.server.options.Timeout)
	default:
		return nil, host.Errorf(host.BadInput, "cannot read the request's body: %v", err)
	}
}

// strictly is for bodies in which an unknown key can only be a mistake. Episodes carry their owners' own keys.
var strictly = json.RejectUnknownMembers(true)

// decode reads the body, where an empty one stands for {}.
func (r *request) decode(into any, options ...json.Options) error {
	body := bytes.TrimPrefix(r.body, []byte("\uFEFF"))
	if len(bytes.TrimSpace(body)) == 0 {
		return nil
	}
	return decode(body, into, options...)
}

func decode(data []byte, into any, options ...json.Options) error {
	err := json.Unmarshal(data, into, options...)
	if err == nil {
		return nil
	}
	code := host.BadInput
	if known, ok := errors.AsType[*host.Error](err); ok {
		code = known.Code
	}
	return host.Errorf(code, "%.400s", explainJSON(err))
}

// decodeList stops at the limit, since an element of two bytes can take many more in memory.
func decodeList[List ~[]T, T any](decoder *jsontext.Decoder, list *List, limit int) error {
	if open, err := decoder.ReadToken(); err != nil || open.Kind() == 'n' {
		return err
	} else if open.Kind() != '[' {
		return errors.New("it must be an array")
	}
	for *list = (List{}); decoder.PeekKind() != ']'; {
		if len(*list) == limit {
			return host.Errorf(tooLarge, "it may have at most %d elements", limit)
		}
		*list = append(*list, *new(T))
		if err := json.UnmarshalDecode(decoder, &(*list)[len(*list)-1]); err != nil {
			return err
		}
	}
	_, err := decoder.ReadToken()
	return err
}

// explainJSON words an error for the author of a request, who knows no Go types.
func explainJSON(err error) string {
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		return fmt.Sprintf("broken JSON at byte %d: %v", syntax.ByteOffset+1, syntax.Err)
	}
	semantic, ok := errors.AsType[*json.SemanticError](err)
	if !ok {
		return err.Error()
	}
	place := "the body"
	if semantic.JSONPointer != "" {
		place = strconv.Quote(string(semantic.JSONPointer[1:]))
	}
	switch {
	case errors.Is(err, json.ErrUnknownName):
		return "unknown key " + place
	case semantic.Err != nil && !errors.Is(err, strconv.ErrSyntax):
		return fmt.Sprintf("%s: %v", place, semantic.Err)
	}
	return fmt.Sprintf("%s must be %s", place, jsonKind(semantic.GoType))
}

func jsonKind(t reflect.Type) string {
	switch t.Kind() {
	case reflect.String:
		return "a string"
	case reflect.Bool:
		return "true or false"
	case reflect.Int:
		return "an integer"
	case reflect.Slice:
		return "an array"
	}
	return "an object"
}
