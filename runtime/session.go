package runtime

import (
	"context"
	"slices"

	"github.com/reseed/reseed/envs"
)

// MaxUndo is how many calls a session can take back.
const MaxUndo = 128

// A Session follows one story as it is told. It belongs to one goroutine, and needs no closing.
// A call that fails or is cancelled leaves it as it was.
type Session struct {
	model *Model
	story story
	undo  []story
}

// NewSession begins a story.
func (m *Model) NewSession() (*Session, error) {
	if err := m.enter(context.Background()); err != nil {
		return nil, err
	}
	defer m.leave()
	if !m.info.Sessions {
		return nil, refuse(ErrUnsupported, 0, "this %s model has no state after each step, so it has no sessions; use Predict", m.info.Architecture)
	}
	return &Session{model: m, story: story{confidence: 1}}, nil
}

// Observe reads the next step, or in a world of sentences the next few, and returns the world after them.
func (s *Session) Observe(ctx context.Context, text string) (Step, error) {
	j := &job{story: s.story}
	if err := s.model.queueText(j, text); err != nil {
		return Step{}, err
	}
	if err := s.work(ctx, j, (*lane).read); err != nil {
		return Step{}, err
	}
	s.advance(j.story)
	return s.model.step(&s.story, j.unknown), nil
}

func (s *Session) work(ctx context.Context, j *job, do func(*lane, context.Context, []*job) error) error {
	m := s.model
	if err := m.enter(ctx); err != nil {
		return err
	}
	defer m.leave()
	if err := m.onLane(ctx, func(n *lane) error { return do(n, ctx, []*job{j}) }); err != nil {
		return err
	}
	return j.err
}

func (s *Session) advance(next story) {
	if len(s.undo) == MaxUndo {
		s.undo[0] = story{}
		s.undo = s.undo[1:]
	}
	s.undo, s.story = append(s.undo, s.story), next
}

// Perceive tells a recurrent model a state, or a part of one, that is known for certain. A whole state restores
// the confidence to 1, and before the first step it is the story's start.
func (s *Session) Perceive(state envs.State) (Step, error) {
	m, next := s.model, s.story
	if err := m.perceive(&next, state, 0); err != nil {
		return Step{}, err
	}
	if next.steps == 0 && next.whole() {
		next.first = next.state
	} else if next.steps == 0 && next.state != nil && !m.parts.Card.Text.PartialStart {
		_, err := m.layout.Codec.Encode(state)
		return Step{}, refuse(ErrBadState, 0, "before the first step the state must be whole: %v", err)
	}
	s.advance(next)
	return s.Current(), nil
}

// Current returns the world as it is now. Its State is nil until something has been observed.
func (s *Session) Current() Step { return s.model.step(&s.story, nil) }

// Steps counts the steps read so far.
func (s *Session) Steps() int { return s.story.steps }

// Answer describes the world in words. It changes nothing that the session would say later.
func (s *Session) Answer(ctx context.Context) (string, error) {
	if !s.model.info.Answers {
		return "", refuse(ErrUnsupported, 0, "this model was trained without answers")
	}
	if !s.story.whole() {
		return "", refuse(ErrEmpty, 0, "nothing has been observed yet")
	}
	j := &job{story: s.story}
	if err := s.work(ctx, j, (*lane).answer); err != nil {
		return "", err
	}
	s.story.passTwo = j.passTwo
	return j.answer, nil
}

// Fork returns a copy that goes its own way, on any goroutine. Use it to try a plan.
func (s *Session) Fork() *Session {
	return &Session{model: s.model, story: s.story.clipped(), undo: slices.Clone(s.undo)}
}

// Undo takes back the last Observe or Perceive. It reports false if there is none to take back.
func (s *Session) Undo() bool {
	last := len(s.undo) - 1
	if last < 0 {
		return false
	}
	s.story, s.undo[last] = s.undo[last].clipped(), story{} // a fork may still read what came after
	s.undo = s.undo[:last]
	return true
}
