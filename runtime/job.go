package runtime

import (
	"context"
	"slices"

	"github.com/reseed/reseed/envs"
	"github.com/reseed/reseed/internal/layout"
)

// A job takes one story through some more steps, and perhaps to an answer.
type job struct {
	story
	pending []pendingStep
	tracing bool
	// last says that the story will not go on after this job.
	last bool

	trace   []Step
	unknown []string
	answer  string
	err     error
	// failedToRead says that the error came before the answer, so that there is no state either.
	failedToRead bool
}

type pendingStep struct {
	*sentence
	observed envs.State
}

func (p pendingStep) unknown() []string {
	if p.grammar == nil {
		return nil
	}
	return p.grammar.Unknown
}

// maxUnknown bounds the unknown words that one result lists.
const maxUnknown = 100

func (m *Model) newJob(episode *envs.Episode, tracing bool) *job {
	j := &job{story: story{confidence: 1}, tracing: tracing, last: true}
	if episode.Start != nil {
		if j.err = m.start(&j.story, episode.Start); j.err != nil {
			return j
		}
	}
	if len(episode.Steps) > 0 && episode.Prompt != "" {
		j.err = refuse(ErrUnsupported, 0, "an episode has either steps or a prompt, not both")
	} else if len(episode.Steps) > 0 {
		j.err = m.queue(j, episode.Steps)
	} else {
		j.err = m.queueText(j, episode.Prompt)
	}
	return j
}

// start gives a story that has no steps its whole state.
func (m *Model) start(s *story, state envs.State) error {
	if err := m.perceive(s, state, 0); err != nil {
		return err
	}
	if _, err := m.layout.Codec.Encode(state); err != nil {
		return refuse(ErrBadState, 0, "the start must be a whole state: %v", err)
	}
	s.first = s.state
	return nil
}

func (m *Model) queueText(j *job, text string) error {
	if len(text) > envs.MaxLineBytes {
		return refuse(ErrTooLong, 0, "the text has %d bytes, and the limit is %d", len(text), envs.MaxLineBytes)
	}
	texts := m.parts.Card.Text.Steps(text)
	if len(texts) > envs.MaxSteps {
		return refuse(ErrTooLong, 0, "the text has %d steps, and the limit is %d", len(texts), envs.MaxSteps)
	}
	steps := make([]envs.Step, len(texts))
	for i, text := range texts {
		steps[i].Text = text
	}
	return m.queue(j, steps)
}

// queue checks everything about the steps that does not need the network.
func (m *Model) queue(j *job, steps []envs.Step) error {
	l, rules, tokens := m.layout, &m.parts.Card.Text, len(j.prompt)
	j.pending = make([]pendingStep, len(steps))
	for i, step := range steps {
		number := j.steps + i + 1
		s, err := m.sentence(step.Text, number)
		if err != nil {
			return err
		}
		j.pending[i] = pendingStep{s, step.Observed}
		first := false
		if number == 1 || step.Observed != nil {
			known := j.story
			if step.Observed != nil {
				if err := m.perceive(&known, step.Observed, number); err != nil {
					return err
				}
			}
			switch first = number == 1 && !known.whole(); {
			case first && rules.NeedsStart:
				return refuse(ErrBadState, 0, `this model needs the whole state before the first step: "start" in a file, Perceive in Go`)
			case first && known.state != nil && !rules.PartialStart:
				return refuse(ErrBadState, 1, "a part of a state cannot come before the first whole one")
			}
		}
		if err := m.admit(s, number, first); err != nil {
			return err
		}
		if tokens += len(s.tokens); l.Marks.After(i, len(steps)) {
			tokens++
		}
		if l.Arch != layout.Recurrent && tokens >= l.Positions {
			return refuse(ErrTooLong, number, "the story does not fit the model's %d positions", l.Positions)
		}
		for _, word := range j.pending[i].unknown() {
			if len(j.unknown) < maxUnknown && !slices.Contains(j.unknown, word) {
				j.unknown = append(j.unknown, word)
			}
		}
	}
	return nil
}

func (m *Model) record(j *job, step pendingStep) {
	if j.tracing {
		j.trace = append(j.trace, m.step(&j.story, step.unknown()))
	}
}

// unfailed returns the jobs that have no error yet.
func unfailed(jobs []*job) []*job {
	return slices.DeleteFunc(slices.Clone(jobs), func(j *job) bool { return j.err != nil })
}

// read takes the jobs through their pending steps. An error is one that stops them all.
func (n *lane) read(ctx context.Context, jobs []*job) error {
	if jobs = unfailed(jobs); len(jobs) == 0 {
		return nil
	}
	switch {
	case n.layout.Links != nil:
		return n.readLinked(ctx, jobs)
	case n.layout.Arch == layout.Recurrent && n.loop != nil:
		return n.loopRecurrent(ctx, jobs)
	case n.layout.Arch == layout.Recurrent:
		return n.readRecurrent(ctx, jobs)
	}
	return n.readPassOne(ctx, jobs)
}
