package runtime

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/reseed/reseed/envs"
	"github.com/reseed/reseed/internal/bundle"
	"github.com/reseed/reseed/internal/layout"
)

var sessionFormat = bundle.Format{Name: "reseed session", Version: 1}

// MaxSavedBytes bounds a saved session.
const MaxSavedBytes = 4 << 20

// A savedSession is a story as it is stored. Two-pass keeps only its texts, and reads them again.
type savedSession struct {
	Bundle     string    `json:"bundle"`
	Texts      []string  `json:"texts"`
	Steps      int       `json:"steps,omitempty"`
	State      []int32   `json:"state,omitempty"`
	Chances    []float32 `json:"field_confidence,omitempty"`
	Confidence float64   `json:"confidence"`
	Passing    float64   `json:"passing,omitempty"`
	Doubts     []string  `json:"doubts,omitempty"`
	Earlier    [][]int32 `json:"earlier,omitempty"`
	First      []int32   `json:"first,omitempty"`
}

// Save returns the session as JSON, for Restore. What Undo could take back is not saved.
func (s *Session) Save() ([]byte, error) {
	saved, story := savedSession{Bundle: s.model.info.ID}, &s.story
	if s.model.layout.Arch == layout.Recurrent {
		saved = savedSession{saved.Bundle, nil, story.steps, story.state, story.chances, story.confidence, story.passing, story.doubts, story.earlier, story.first}
	}
	for _, text := range story.texts {
		saved.Texts = append(saved.Texts, text.text)
	}
	return sessionFormat.Seal(saved)
}

// Restore continues a session that was saved from the same bundle.
func (m *Model) Restore(ctx context.Context, data []byte) (*Session, error) {
	session, err := m.NewSession()
	if err != nil {
		return nil, err
	}
	if len(data) > MaxSavedBytes {
		return nil, fmt.Errorf("the saved session is %w: it has more than %d bytes", ErrDamaged, MaxSavedBytes)
	}
	var saved savedSession
	if _, err := sessionFormat.Unseal(data, &saved); err != nil {
		return nil, fmt.Errorf("the saved session is %w", err)
	}
	if saved.Bundle != m.info.ID {
		return nil, refuse(ErrUnsupported, 0, "the session was saved from another bundle (%.12s, and this is %.12s)", saved.Bundle, m.info.ID)
	}
	if m.layout.Arch == layout.Recurrent {
		if session.story, err = m.restoreRecurrent(&saved); err != nil {
			return nil, fmt.Errorf("the saved session is %w: %v", ErrDamaged, err)
		}
		return session, nil
	}
	if len(saved.Texts) == 0 {
		return session, nil
	}
	j, steps := &job{story: session.story}, make([]envs.Step, len(saved.Texts))
	for i, text := range saved.Texts {
		steps[i].Text = text
	}
	if err := m.queue(j, steps); err != nil {
		return nil, fmt.Errorf("the saved session is %w: %v", ErrDamaged, err)
	}
	if err := session.work(ctx, j, (*lane).read); err != nil {
		return nil, err
	}
	session.story = j.story
	return session, nil
}

func (m *Model) restoreRecurrent(saved *savedSession) (s story, err error) {
	s = story{
		steps: saved.Steps, state: saved.State, chances: saved.Chances, confidence: saved.Confidence,
		passing: saved.Passing, doubts: saved.Doubts, earlier: saved.Earlier, first: saved.First,
	}
	recent := min(s.steps, m.layout.History)
	if len(saved.Texts) != recent || len(s.earlier) != recent || len(s.chances) != len(s.state) ||
		s.steps > 0 && !s.whole() || min(s.confidence, s.passing) < 0 || s.confidence+s.passing > 1 {
		return s, errors.New("its parts do not agree")
	}
	if slices.ContainsFunc(append([][]int32{s.state, s.first}, s.earlier...), m.outsideSchema) {
		return s, errors.New("a state is outside the schema")
	}
	for _, text := range saved.Texts {
		read, err := m.sentence(text, 0)
		if err != nil || !read.known || len(read.tokens) > m.layout.Span {
			return s, errors.New("it has a text that the model cannot read")
		}
		s.texts = append(s.texts, read)
	}
	return s, nil
}

func (m *Model) outsideSchema(state []int32) bool { return state != nil && !m.layout.InSchema(state) }
