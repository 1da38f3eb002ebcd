package host

import (
	"context"
	"errors"
	"strings"

	"github.com/reseed/reseed/envs"
	"github.com/reseed/reseed/runtime"
)

// MaxPlanSteps bounds the texts of a plan, each of which comes back with a state.
const MaxPlanSteps = 4096

// A View is a session as it is after a call.
type View struct {
	Session string `json:"session"`
	Model   string `json:"model"`
	Steps   int    `json:"steps"`
	runtime.Step
	FieldConfidence map[string]map[string]float64 `json:"field_confidence"`
	Words
}

// Words are an answer, if the call asked for one and the model gives any.
type Words struct {
	Answer *string `json:"answer"`
	// AnswerError says why the answer failed, which leaves the state as good as it was.
	AnswerError string `json:"answer_error,omitempty"`
}

// A Call names a session, and says whether to describe its world in words, which takes longer than a step.
type Call struct {
	Session string
	Answer  bool
}

func (e *entry) view(ctx context.Context, step runtime.Step, answer bool) (v View, err error) {
	v = View{Session: e.id, Model: e.model.Description.Name, Steps: e.session.Steps(), Step: step, FieldConfidence: step.FieldConfidence()}
	if answer {
		v.Words, err = e.model.words(ctx, e.session, step)
	}
	return v, err
}

func (m *Model) words(ctx context.Context, session *runtime.Session, step runtime.Step) (Words, error) {
	if !m.Description.Answers || step.State == nil {
		return Words{}, nil
	}
	answer, err := session.Answer(ctx)
	if errors.As(err, new(*runtime.InputError)) {
		return Words{AnswerError: err.Error()}, nil
	}
	return Words{Answer: &answer}, err
}

// An Opening says how a session begins: from nothing, from a whole state, or from what Save returned.
type Opening struct {
	Model string
	State envs.State
	Saved []byte
}

// Start begins a session.
func (h *Host) Start(ctx context.Context, opening Opening, answer bool) (View, error) {
	model, err := h.Model(opening.Model)
	if err != nil {
		return View{}, err
	}
	session, err := model.NewSession()
	if err == nil && opening.Saved != nil {
		session, err = model.Restore(ctx, opening.Saved)
	}
	if err == nil && opening.State != nil {
		_, err = session.Perceive(opening.State)
	}
	if err != nil {
		return View{}, err
	}
	return h.admit(ctx, newEntry(model, session), answer)
}

// admit stores a session last, so that a call that fails leaves none behind.
func (h *Host) admit(ctx context.Context, e *entry, answer bool) (View, error) {
	view, err := e.view(ctx, e.session.Current(), answer)
	if err != nil {
		return View{}, err
	}
	return view, h.add(e)
}

// Read changes nothing.
func (h *Host) Read(ctx context.Context, call Call) (View, error) {
	return with(ctx, h, call.Session, func(e *entry) (View, error) { return e.view(ctx, e.session.Current(), call.Answer) })
}

// Observe reads the next step or steps. If after is given and is not the number of steps so far, it fails:
// a client that lost a reply can so repeat its call without the step counting twice.
func (h *Host) Observe(ctx context.Context, call Call, text string, after *int) (View, error) {
	return h.change(ctx, call, func(s *runtime.Session) (runtime.Step, error) {
		if after != nil && *after != s.Steps() {
			return runtime.Step{}, Errorf(Conflict, "the session has had %d steps, not %d", s.Steps(), *after)
		}
		return s.Observe(ctx, text)
	})
}

// Perceive tells a session a state, or a part of one, that is known for certain.
func (h *Host) Perceive(ctx context.Context, call Call, state envs.State) (View, error) {
	if len(state) == 0 {
		return View{}, Errorf(BadInput, `give a "state", or a part of one`)
	}
	return h.change(ctx, call, func(s *runtime.Session) (runtime.Step, error) { return s.Perceive(state) })
}

func (h *Host) change(ctx context.Context, call Call, advance func(*runtime.Session) (runtime.Step, error)) (View, error) {
	return with(ctx, h, call.Session, func(e *entry) (View, error) {
		step, err := advance(e.session)
		if err != nil {
			return View{}, err
		}
		view, err := e.view(ctx, step, call.Answer)
		if err != nil {
			e.session.Undo()
		}
		return view, err
	})
}

// Undo takes back the last Observe or Perceive.
func (h *Host) Undo(ctx context.Context, call Call) (View, error) {
	return with(ctx, h, call.Session, func(e *entry) (View, error) {
		before := e.session.Fork()
		if !e.session.Undo() {
			return View{}, Errorf(Conflict, "there is nothing to undo; a session keeps its last %d changes", runtime.MaxUndo)
		}
		view, err := e.view(ctx, e.session.Current(), call.Answer)
		if err != nil {
			e.session = before
		}
		return view, err
	})
}

// Fork starts a new session from where one is.
func (h *Host) Fork(ctx context.Context, call Call) (View, error) {
	fork, err := h.fork(ctx, call.Session)
	if err != nil {
		return View{}, err
	}
	return h.admit(ctx, fork, call.Answer)
}

func (h *Host) fork(ctx context.Context, id string) (*entry, error) {
	return with(ctx, h, id, func(e *entry) (*entry, error) { return newEntry(e.model, e.session.Fork()), nil })
}

// A Trial is where a plan would lead.
type Trial struct {
	runtime.Step
	Words
	// Trace has the world after each text of the plan.
	Trace []runtime.Step `json:"trace"`
}

// Try follows a plan on a fork, and throws the fork away.
func (h *Host) Try(ctx context.Context, call Call, plan []string) (trial Trial, err error) {
	if len(plan) == 0 || len(plan) > MaxPlanSteps {
		return trial, Errorf(BadInput, `a "plan" is a list of 1 to %d texts, and this has %d`, MaxPlanSteps, len(plan))
	}
	fork, err := h.fork(ctx, call.Session)
	if err != nil {
		return trial, err
	}
	for i, text := range plan {
		if trial.Step, err = fork.session.Observe(ctx, text); err != nil {
			return Trial{}, inPlan(i+1, text, err)
		}
		trial.Trace = append(trial.Trace, trial.Step)
	}
	if call.Answer {
		trial.Words, err = fork.model.words(ctx, fork.session, trial.Step)
	}
	return trial, err
}

// inPlan counts by the plan, since its author may not know how many steps the session has had.
func inPlan(number int, text string, err error) error {
	if refusal, ok := errors.AsType[*runtime.InputError](err); ok {
		return Errorf(runtime.Code(err), "text %d of the plan, %.80q: %s", number, strings.TrimSpace(text), refusal.Reason)
	}
	return err
}

// Save returns a session as JSON, for a later Opening with the same bundle.
func (h *Host) Save(ctx context.Context, id string) ([]byte, error) {
	return with(ctx, h, id, func(e *entry) ([]byte, error) { return e.session.Save() })
}
