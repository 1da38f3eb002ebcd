package train

import (
	"maps"
	"math/rand/v2"
	"slices"

	"github.com/reseed/reseed/internal/layout"
	"github.com/reseed/reseed/models"
)

// storyTask trains two-pass and text-only, which read an episode whole.
type storyTask struct {
	*curriculum
	align models.Alignment
	// buckets hold episodes of like length, each with a shape of its own. Validation has one shape for all.
	buckets    []bucket
	validating *filling
}

type bucket struct {
	episodes *sampler
	rows     *filling
	// upTo counts the episodes of this bucket and those before it.
	upTo int
}

// newStoryTask cuts the episodes into at most so many buckets.
func newStoryTask(c *curriculum, shards, buckets int, align models.Alignment) *storyTask {
	t := &storyTask{curriculum: c, align: align}
	plan := func(train, valid *sampler) *filling {
		f := &filling{need: t.need, put: t.put}
		f.newSheet = func() *sheet {
			s := newSheet(c.Layout, f.form, f.reads)
			s.sources = make([]int32, s.rows*s.context)
			return s
		}
		f.plan(train, valid, 1, c.batch/shards, c.exact)
		return f
	}
	t.validating = plan(c.validSteps, c.validSteps)

	byLength := map[int][]*example{}
	for i, e := range c.steps.examples {
		length := t.need(c.steps, []int{i}).context
		byLength[length] = append(byLength[length], e)
	}
	var pending []*example
	taken, all := 0, len(c.steps.examples)
	for _, length := range slices.Sorted(maps.Keys(byLength)) {
		pending, taken = append(pending, byLength[length]...), taken+len(byLength[length])
		// Equal shares rarely fall on a change of length, so one that is nearly full will do.
		if taken == all || len(t.buckets) < buckets-1 && 20*taken*buckets >= 19*all*(len(t.buckets)+1) {
			episodes := newSampler(pending, false)
			t.buckets, pending = append(t.buckets, bucket{episodes, plan(episodes, episodes), taken}), nil
		}
	}
	return t
}

func (t *storyTask) need(from *sampler, group []int) need {
	episode := from.examples[group[0]].episode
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

func (t *storyTask) draw(random *rand.Rand) *batch {
	episode := random.IntN(len(t.steps.examples))
	b := t.buckets[slices.IndexFunc(t.buckets, func(b bucket) bool { return episode < b.upTo })]
	return t.batch(b.rows.draw(b.episodes, 1, random))
}

func (t *storyTask) validation() (batches []*batch) {
	for _, s := range t.validating.all(t.validSteps, 1) {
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
