package train

import (
	"math/rand/v2"

	"github.com/reseed/reseed/envs"
	"github.com/reseed/reseed/internal/layout"
	"github.com/reseed/reseed/models"
)

// storyTask trains two-pass and text-only, which read an episode whole.
type storyTask struct {
	*curriculum
	align   models.Alignment
	buckets buckets
	// Validation has one shape for all.
	validating *filling
}

// newStoryTask cuts the episodes into at most so many buckets.
func newStoryTask(c *curriculum, shards, buckets int, align models.Alignment) *storyTask {
	t := &storyTask{curriculum: c, align: align}
	plan := func(episodes *sampler) *filling {
		f := &filling{need: func(from *sampler, group []int) need { return t.need(from.examples[group[0]].episode) }, put: t.put}
		f.newSheet = func() *sheet {
			s := newSheet(c.Layout, f.form, f.reads)
			s.sources = make([]int32, s.rows*s.context)
			return s
		}
		f.plan(episodes, episodes, 1, c.batch/shards, c.exact)
		return f
	}
	t.validating = plan(c.validSteps)
	t.buckets = newBuckets(c.steps.examples, buckets, func(e *example) int { return t.need(e.episode).context }, plan)
	return t
}

func (t *storyTask) need(episode *envs.Coded) need {
	n := need{tail: len(t.answer(episode))}
	for i, step := range episode.Steps {
		n.context += len(t.words(step.Text, nil))
		if t.Layout.Marks.After(i, len(episode.Steps)) {
			n.context++
			n.reads++
		}
	}
	return n
}

func (t *storyTask) put(s *sheet, row int, from *sampler, group []int, noise *rand.Rand) {
	l, episode, at := t.Layout, from.examples[group[0]].episode, &s.contextAt[row]
	own := layout.Span{From: at.Key()}
	for i, step := range episode.Steps {
		at.Causal(t.words(step.Text, noise), at.Key()-own.From, layout.Span{}, own.From)
		if l.Marks.After(i, len(episode.Steps)) {
			s.sources[at.Index()] = int32(at.ReadIndex() + 1)
			s.labelState(placedState{group[0], i, at.ReadIndex(), step.State})
			at.Causal([]int32{l.Mark()}, at.Key()-own.From, layout.Span{}, own.From)
			at.ReadLast(1)
		}
	}
	own.To = at.Key()
	s.putAnswer(row, group[0], t.answer(episode), own.To-own.From, own)
}

func (t *storyTask) batch(s *sheet) *batch {
	b := &batch{}
	b.feedTokens("prompts", &s.contexts, false)
	if t.Layout.Arch == layout.TwoPass {
		feed(b, "read", s.contexts.Read, s.rows, s.reads)
		feed(b, "sources", s.sources, s.rows, s.context)
		b.feedStates(s)
	}
	if t.answers != nil {
		b.feedAnswers(s)
	}
	return b
}

func (t *storyTask) draw(pick float64, random *rand.Rand) *batch {
	return t.batch(t.buckets.draw(pick, random))
}

func (t *storyTask) validation() (batches []*batch) {
	for _, s := range t.validating.all(t.validSteps, t.validSteps.groups(1)) {
		batches = append(batches, t.batch(s))
	}
	return batches
}

func (t *storyTask) loss(net *models.Net, in nodes) models.Losses {
	prompts := in.tokens("prompts")
	if t.Layout.Arch == layout.TextOnly {
		return net.TextOnlyLoss(prompts, in.answers())
	}
	prompts.Read = in["read"]
	return net.TwoPassLoss(prompts, in["sources"], in.states(), in.answers(), t.align)
}
