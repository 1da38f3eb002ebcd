package serve

import (
	"encoding/json/jsontext"

	"github.com/reseed/reseed/envs"
	"github.com/reseed/reseed/internal/text"
	"github.com/reseed/reseed/runtime"
	"github.com/reseed/reseed/runtime/serve/host"
)

// A story is an episode without its labels, which are never read.
type story struct {
	ID     jsontext.Value `json:"id"`
	Prompt *string        `json:"prompt"`
	Start  envs.State     `json:"start"`
	Steps  stepList       `json:"steps"`
}

type stepList []struct {
	Text     string     `json:"text"`
	Observed envs.State `json:"observed"`
}

func (l *stepList) UnmarshalJSONFrom(d *jsontext.Decoder) error { return decodeList(d, l, MaxSteps) }

// An episodeList leaves each episode unread, so that a bad one spoils no other.
type episodeList []jsontext.Value

func (l *episodeList) UnmarshalJSONFrom(d *jsontext.Decoder) error {
	return decodeList(d, l, MaxEpisodes)
}

func (s *story) episode() (envs.Episode, error) {
	episode := envs.Episode{ID: s.ID, Start: s.Start}
	if s.Prompt != nil {
		episode.Prompt = *s.Prompt
	} else if s.Steps == nil {
		return episode, host.Errorf(host.BadInput, `give a "prompt" or "steps"`)
	}
	if episode.Prompt != "" && len(s.Steps) > 0 {
		return episode, host.Errorf(host.BadInput, `give a "prompt" or "steps", not both`)
	}
	for _, step := range s.Steps {
		episode.Steps = append(episode.Steps, envs.Step{Text: step.Text, Observed: step.Observed})
	}
	return episode, nil
}

type predictOptions struct {
	Model string `json:"model"`
	Trace bool   `json:"trace"`
}

// A prediction and a refusal are the two kinds of line that "reseed predict --json" writes.
type prediction struct {
	ID     jsontext.Value `json:"id"`
	Answer *string        `json:"answer"`
	runtime.Step
	Steps []runtime.Step `json:"steps,omitempty"`
}

type refusal struct {
	ID jsontext.Value `json:"id"`
	*host.Error
}

func newPrediction(model *host.Model, o *runtime.Outcome) *prediction {
	p := &prediction{ID: o.Episode.ID, Step: o.Result.Step, Steps: o.Result.Steps}
	if model.Description.Answers {
		p.Answer = &o.Result.Answer
	}
	return p
}

func (s *Server) predict(r *request) (any, error) {
	var body struct {
		predictOptions
		story
	}
	if err := r.decode(&body); err != nil {
		return nil, err
	}
	episode, err := body.episode()
	if err != nil {
		return nil, err
	}
	model, outcomes, err := s.compute(r, body.predictOptions, []envs.Episode{episode})
	if err != nil {
		return nil, err
	}
	return newPrediction(model, &outcomes[0]), outcomes[0].Err
}

func (s *Server) predictBatch(r *request) (any, error) {
	var body struct {
		predictOptions
		Episodes episodeList `json:"episodes"`
	}
	if err := r.decode(&body, strictly); err != nil {
		return nil, err
	}
	if body.Episodes == nil {
		return nil, host.Errorf(host.BadInput, `give a list of "episodes"`)
	}
	results := make([]any, len(body.Episodes))
	var episodes []envs.Episode
	for i, data := range body.Episodes {
		if episode, err := decodeEpisode(data); err != nil {
			results[i] = refusal{episode.ID, host.Explain(err)}
		} else {
			episode.Line = i
			episodes = append(episodes, episode)
		}
	}
	model, outcomes, err := s.compute(r, body.predictOptions, episodes)
	for i := range outcomes {
		if o := &outcomes[i]; o.Err != nil {
			results[o.Episode.Line] = refusal{o.Episode.ID, host.Explain(o.Err)}
		} else {
			results[o.Episode.Line] = newPrediction(model, o)
		}
	}
	return map[string]any{"results": results}, err
}

// decodeEpisode returns, with an error, an episode that has only its id.
func decodeEpisode(data []byte) (envs.Episode, error) {
	var s story
	err := decode(data, &s)
	if err == nil {
		return s.episode()
	}
	var named struct {
		ID jsontext.Value `json:"id"`
	}
	_ = decode(data, &named) // the fault is known already
	return envs.Episode{ID: named.ID}, err
}

func (s *Server) compute(r *request, options predictOptions, episodes []envs.Episode) (*host.Model, []runtime.Outcome, error) {
	model, err := s.host.Model(options.Model)
	if err != nil {
		return nil, nil, err
	}
	if options.Trace && countSteps(episodes) > MaxTraceSteps {
		return nil, nil, host.Errorf(tooLarge, "a request with a trace has at most %d steps or sentences", MaxTraceSteps)
	}
	outcomes, err := s.batchers[batchKind{model, options.Trace}].predict(r.ctx, episodes)
	return model, outcomes, err
}

func countSteps(episodes []envs.Episode) (steps int) {
	for _, episode := range episodes {
		steps += len(episode.Steps) + len(text.Sentences(episode.Prompt))
	}
	return steps
}
