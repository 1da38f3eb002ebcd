package runtime

import (
	"math"
	"slices"

	"github.com/reseed/reseed/envs"
	"github.com/reseed/reseed/internal/bundle"
	"github.com/reseed/reseed/internal/language"
	"github.com/reseed/reseed/internal/layout"
)

// A sentence is all that follows from one step's text alone.
type sentence struct {
	text    string // canonical
	tokens  []int32
	known   bool // every token has an embedding
	grammar *language.Sentence
}

// MaxStepBytes bounds the text of one step. A model's own limit, in tokens, is usually lower.
const MaxStepBytes = 16 << 10

func (m *Model) sentence(text string, step int) (*sentence, error) {
	if len(text) > MaxStepBytes {
		return nil, refuse(ErrTooLong, step, "the text has %d bytes, and the limit for a step is %d", len(text), MaxStepBytes)
	}
	if s, found := m.sentences.get(text); found {
		return s, nil
	}
	s := &sentence{text: m.parts.Card.Text.Canonical(text)}
	if s.text == "" {
		return nil, refuse(ErrEmpty, step, "the text is empty")
	}
	s.tokens, s.known = m.parts.Tokens(s.text)
	if !m.parts.Card.Text.Raw {
		s.grammar = m.parts.Guard.Read(s.text)
	}
	m.sentences.put(text, s, 256+4*len(text))
	return s, nil
}

// A story is what a model knows after some steps. Its slices are replaced and never changed in place (but see
// cache), so a copy of the struct is a snapshot.
type story struct {
	steps int
	// state is nil while nothing is known. Before the first step, parts of it may be envs.Absent.
	state      []int32
	chances    []float32 // each group's confidence
	confidence float64
	// passing is the chance that the state is wrong only until the next step.
	passing float64
	doubts  []string

	// For recurrent: the last few texts and the states before them, newest first, and the first whole state.
	// Otherwise texts are all of them, oldest first.
	texts   []*sentence
	earlier [][]int32
	first   []int32

	// For two-pass and text-only. Pass two is made only for an answer, so it may lag.
	// A linked network keeps its recent turns in passOne.
	prompt           []int32
	latents          []float32
	passOne, passTwo cache
}

// clipped returns a copy that can go on apart from the original.
func (s story) clipped() story {
	s.texts, s.prompt, s.latents = slices.Clip(s.texts), slices.Clip(s.prompt), slices.Clip(s.latents)
	s.passOne, s.passTwo = s.passOne.clipped(), s.passTwo.clipped()
	return s
}

func (s *story) whole() bool { return s.state != nil && !slices.Contains(s.state, envs.Absent) }

// perceive merges a part of a state, which is certain, into the story.
func (m *Model) perceive(s *story, seen envs.State, step int) error {
	if m.layout.Arch != layout.Recurrent {
		return refuse(ErrUnsupported, step, "only a recurrent model takes a state from perception, and this one is %s", m.layout.Arch)
	}
	given := slices.Repeat([]int32{envs.Absent}, len(m.layout.Groups))
	if err := m.layout.Codec.Merge(given, seen); err != nil {
		return refuse(ErrBadState, step, "%v", err)
	}
	if !slices.ContainsFunc(given, func(code int32) bool { return code != envs.Absent }) {
		return nil
	}
	if !slices.Contains(given, envs.Absent) {
		s.confidence, s.passing, s.doubts = 1, 0, nil
	}
	chances := make([]float32, len(given))
	for g, code := range given {
		if code != envs.Absent {
			chances[g] = 1
		} else if s.state != nil {
			given[g], chances[g] = s.state[g], s.chances[g]
		}
	}
	s.state, s.chances = given, chances
	return nil
}

// admit checks that a sentence may be a story's next step.
func (m *Model) admit(s *sentence, step int, first bool) error {
	if s.grammar != nil {
		if err := m.parts.Guard.Check(s.grammar, first); err != nil {
			return refuse(ErrOutsideLanguage, step, "%v", err)
		}
	}
	if !s.known {
		return refuse(ErrOutsideLanguage, step, "training never had some of these words: %q", s.text)
	}
	if l := m.layout; l.Arch == layout.Recurrent && len(s.tokens) > l.Span {
		return refuse(ErrTooLong, step, "the text has %d tokens, and the model's limit for a step is %d", len(s.tokens), l.Span)
	}
	return nil
}

const (
	// doubted scales the confidence of a step that training never showed to be possible.
	doubted   = 0.25
	maxDoubts = 5
)

func (s *story) doubt(step int, reason string) {
	if len(s.doubts) < maxDoubts {
		s.doubts = append(slices.Clip(s.doubts), (&InputError{Step: step, Reason: reason}).Error())
	}
}

// count notes that a sentence has been read, from the state that the story now has. It returns the factor by
// which that lowers the confidence.
func (m *Model) count(s *story, text *sentence) float64 {
	s.steps++
	factor := 1.0
	if text.grammar != nil && s.whole() {
		if reason := m.parts.Guard.Doubt(text.grammar, s.state); reason != "" {
			s.doubt(s.steps, reason)
			factor = doubted
		}
	}
	if m.layout.Arch != layout.Recurrent && s.steps == m.parts.Card.Text.LongestStory+1 {
		s.doubt(s.steps, "the story is longer than any in training")
	}
	return factor
}

// A reading is a state that the network chose, with its own probability for each value and for the whole.
type reading struct {
	state   []int32
	chances []float32
	whole   float64
}

// snap reads a story's next state from its scores.
func (m *Model) snap(s *story, scores []float32) reading {
	r := reading{state: make([]int32, len(m.layout.Groups)), chances: make([]float32, len(m.layout.Groups))}
	r.whole = m.layout.Snap(scores, s.state, r.state, r.chances)
	return r
}

// settle gives the story its new state. Carried is the chance that all it rests on is right.
func (m *Model) settle(s *story, r reading, carried float64, setting bundle.Setting) error {
	if s.state, s.chances = r.state, r.chances; math.IsNaN(r.whole) {
		return refuse(ErrNotANumber, s.steps, "%v", ErrNotANumber)
	}
	calibration := m.parts.Card.Calibration.In(setting)
	s.confidence = carried * calibration.Apply(r.whole)
	s.passing = calibration.Healing * (carried - s.confidence)
	for g, own := range s.chances {
		s.chances[g] = float32(carried * calibration.Apply(float64(own)))
	}
	return nil
}

// trust is what remains of confidence in two-pass and text-only, which read every state afresh from the text.
func (s *story) trust() float64 {
	if s.doubts != nil {
		return doubted
	}
	return 1
}

// A Step is what the model makes of the world after a step.
type Step struct {
	// State belongs to the caller. It is nil for a text-only model.
	State envs.State `json:"state"`
	// Confidence estimates the chance that the state is exactly right, earlier steps included.
	// For a text-only model it is about the answer.
	Confidence float64 `json:"confidence"`
	// Unknown lists the words just read that training never had. Only an open language accepts any.
	Unknown []string `json:"unknown_words,omitempty"`
	// Doubts say what in the story so far was never possible in training. With any, Confidence is under 0.5.
	Doubts []string `json:"doubts,omitempty"`

	groups  []envs.Group
	chances []float32
}

// FieldConfidence gives the confidence of each entity's fields.
func (s Step) FieldConfidence() map[string]map[string]float64 {
	confidence := map[string]map[string]float64{}
	for g, chance := range s.chances {
		group := s.groups[g]
		if confidence[group.Entity] == nil {
			confidence[group.Entity] = map[string]float64{}
		}
		confidence[group.Entity][group.Field] = rounded(float64(chance))
	}
	return confidence
}

// rounded drops the digits that depend on the order of a batch's sums.
func rounded(confidence float64) float64 { return math.Round(confidence*1e6) / 1e6 }

func (m *Model) step(s *story, unknown []string) Step {
	step := Step{Confidence: rounded(s.confidence), Unknown: slices.Clone(unknown), Doubts: slices.Clone(s.doubts)}
	if s.whole() {
		step.State, step.groups, step.chances = m.layout.Codec.Decode(s.state), m.layout.Codec.Groups(), s.chances
	}
	return step
}
