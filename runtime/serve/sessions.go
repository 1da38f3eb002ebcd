package serve

import (
	"context"
	"encoding/json/jsontext"

	"github.com/reseed/reseed/envs"
	"github.com/reseed/reseed/runtime/serve/host"
)

// call reads the path and the query of a request about a session, and its body into the given struct.
func (r *request) call(body any) (host.Call, error) {
	answer := r.URL.Query().Get("answer")
	if answer != "" && answer != "true" && answer != "false" {
		return host.Call{}, host.Errorf(host.BadInput, "?answer must be true or false, not %.40q", answer)
	}
	return host.Call{Session: r.PathValue("session"), Answer: answer != "false"}, r.decode(body, strictly)
}

// onSession serves an operation that takes no arguments.
func onSession(operation func(context.Context, host.Call) (host.View, error)) func(*request) (any, error) {
	return func(r *request) (any, error) {
		call, err := r.call(&struct{}{})
		if err != nil {
			return nil, err
		}
		return operation(r.ctx, call)
	}
}

func (s *Server) startSession(r *request) (any, error) {
	var body struct {
		Model string     `json:"model"`
		State envs.State `json:"state"`
		Saved *string    `json:"saved"`
	}
	call, err := r.call(&body)
	if err != nil {
		return nil, err
	}
	opening := host.Opening{Model: body.Model, State: body.State}
	if body.Saved != nil {
		opening.Saved = []byte(*body.Saved)
	}
	return s.host.Start(r.ctx, opening, call.Answer)
}

// saveSession wraps the saved JSON in a string, since a client's parser could respell its numbers and so break its checksum.
func (s *Server) saveSession(r *request) (any, error) {
	saved, err := s.host.Save(r.ctx, r.PathValue("session"))
	return map[string]string{"saved": string(saved)}, err
}

func (s *Server) endSession(r *request) (any, error) {
	return struct{}{}, s.host.End(r.PathValue("session"))
}

func (s *Server) observe(r *request) (any, error) {
	var body struct {
		Text  string `json:"text"`
		After *int   `json:"after_steps"`
	}
	call, err := r.call(&body)
	if err != nil {
		return nil, err
	}
	return s.host.Observe(r.ctx, call, body.Text, body.After)
}

func (s *Server) perceive(r *request) (any, error) {
	var body struct {
		State envs.State `json:"state"`
	}
	call, err := r.call(&body)
	if err != nil {
		return nil, err
	}
	return s.host.Perceive(r.ctx, call, body.State)
}

type planList []string

func (l *planList) UnmarshalJSONFrom(d *jsontext.Decoder) error {
	return decodeList(d, l, host.MaxPlanSteps)
}

func (s *Server) try(r *request) (any, error) {
	var body struct {
		Plan planList `json:"plan"`
	}
	call, err := r.call(&body)
	if err != nil {
		return nil, err
	}
	return s.host.Try(r.ctx, call, body.Plan)
}
