package train

import (
	"math/rand/v2"
	"slices"

	"github.com/reseed/reseed/internal/grounding"
	"github.com/reseed/reseed/internal/layout"
	"github.com/reseed/reseed/models"
)

// linkedTask trains a linked network. A row is a window of turns, and since a turn sees none after it, every one
// is scored.
type linkedTask struct {
	*curriculum
	answering
	swapper *grounding.Swapper
	buckets buckets
	rows    int
}

// rareCount is how often a word must occur to be dropped less than half the time.
const rareCount = 5

func newLinkedTask(c *curriculum, shards, buckets int) *linkedTask {
	t := &linkedTask{curriculum: c}
	all, counts := stories(c.train, func(text string) []int32 { return c.words(text, nil) }), map[int32]float64{}
	for _, story := range all {
		for _, step := range story {
			for _, token := range step.Words {
				counts[token]++
			}
		}
	}
	if t.swapper, c.rarity = grounding.NewSwapper(c.Layout, all), map[int32]float64{}; c.Layout.ReaderLayers() == 0 { // a reader knows rare words
		for token, n := range counts {
			c.rarity[token] = rareCount / (rareCount + n)
		}
	}
	turns, size := 0, max(c.batch/shards, 1)
	for _, e := range c.steps.examples {
		turns += e.step + 1 - e.from
	}
	t.rows = max((size*len(c.steps.examples)+turns/2)/turns, 1)
	t.answering.plan(c, size)
	t.buckets = newBuckets(c.steps.examples, buckets, t.length, t.plan)
	return t
}

// plan gives each of a sheet's examples a row of its own.
func (t *linkedTask) plan(examples *sampler) *filling {
	f := &filling{need: func(from *sampler, group []int) need { return t.need(from.examples[group[0]]) }, put: t.put}
	f.newSheet = func() *sheet { return newSheet(t.Layout, f.form, f.reads) }
	f.plan(examples, examples, 1, t.rows, true)
	return f
}

func (t *linkedTask) story(e *example) grounding.Story {
	return story(e.episode, e.from, e.step+1, func(text string) []int32 { return t.words(text, nil) })
}

func turnsOf(story grounding.Story) (turns []layout.Turn) {
	for _, step := range story {
		turns = append(turns, step.Turn)
	}
	return turns
}

func (t *linkedTask) length(e *example) int { return t.Layout.TurnsLength(turnsOf(t.story(e))) }

// need asks for the row's one tail, so that no other window shares the row: a reader would mix them.
func (t *linkedTask) need(e *example) need {
	return need{context: t.length(e), reads: (e.step + 1 - e.from) * t.Layout.StateRows, tail: 1}
}

func (t *linkedTask) put(s *sheet, row int, from *sampler, group []int, noise *rand.Rand) {
	l, e, at := t.Layout, from.examples[group[0]], &s.contextAt[row]
	story, scored := t.story(e), 0
	if noise == nil && e.from > 0 {
		scored = len(story) - 1
	} else if noise != nil {
		story = t.vary(story, s.context, noise)
	}
	for i := scored; i < len(story); i++ {
		back := len(story) - 1 - i
		s.labelState(placedState{group[0] - back, e.step - back, at.ReadIndex() + (i-scored)*l.StateRows, story[i].After})
	}
	first := at.Index()
	at.Turns(turnsOf(story), 0, scored)
	// A word is dropped after its links are made, so the network learns to go by those.
	t.dropWords(at.IDs[first:at.Index()], noise)
}

// swapShare is the share of training stories that have their values traded.
const swapShare = 0.8

// vary makes a training story less like the last time that it was drawn.
func (t *linkedTask) vary(story grounding.Story, room int, noise *rand.Rand) grounding.Story {
	if !t.Card.Text.NeedsStart && noise.Float64() < forgetting {
		story = story[noise.IntN(len(story)):]
	}
	if noise.Float64() < swapShare {
		for range 3 { // a new name may be longer
			if swapped := t.swapper.Swap(story, noise); t.Layout.TurnsLength(turnsOf(swapped)) <= room &&
				!slices.ContainsFunc(swapped, func(s grounding.Step) bool { return len(s.Words) > t.Layout.Span }) {
				return swapped
			}
		}
	}
	return story
}

func (t *linkedTask) batch(steps *sheet) *batch {
	b := &batch{}
	b.feedTokens("turns", &steps.contexts, true)
	feed(b, "relations", steps.contexts.Relations, steps.rows, steps.context, steps.context)
	feed(b, "read", steps.contexts.Read, steps.rows, steps.reads)
	b.feedStates(steps)
	return b
}

func (t *linkedTask) draw(pick float64, random *rand.Rand) *batch {
	return t.answering.draw(t.batch(t.buckets.draw(pick, random)), random)
}

func (t *linkedTask) validation() []*batch {
	var windows []*example
	places := map[*example]int{}
	for i, e := range t.validSteps.examples {
		if e.step >= t.Layout.History || e.step == len(e.episode.Steps)-1 { // the steps before are in its window
			windows, places[e] = append(windows, e), i
		}
	}
	var sheets []*sheet
	all := newBuckets(windows, min(len(t.buckets), 2), t.length, t.plan)
	for _, b := range all {
		var groups [][]int
		for _, e := range b.examples.examples {
			groups = append(groups, []int{places[e]})
		}
		sheets = append(sheets, b.rows.all(t.validSteps, groups)...)
	}
	return t.answering.validation(all[0].rows, sheets, t.batch)
}

func (t *linkedTask) loss(net *models.Net, in nodes) models.Losses {
	turns := in.tokens("turns")
	turns.Relations, turns.Read = in["relations"], in["read"]
	return net.RecurrentLoss(models.Inputs{}, turns, in.states(), in.tokens("ends"), in.answers())
}
