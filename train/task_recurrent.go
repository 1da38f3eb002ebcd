package train

import (
	"math/rand/v2"
	"slices"

	"github.com/reseed/reseed/envs"
	"github.com/reseed/reseed/models"
)

// A curriculum is a task's examples. For recurrent, steps and answers are examples of their own; otherwise one
// example is a whole episode, and the two kinds are the same.
type curriculum struct {
	*corpus
	recipe
	train                    *envs.Dataset
	steps, answers           *sampler
	validSteps, validAnswers *sampler
	// validEpisodes gives a recurrent validation episode's steps.
	validEpisodes [][]*example
	// rarity is how much more often a word is dropped for being rare, like those that training never has.
	rarity map[int32]float64
}

// words returns a step's tokens, with some dropped if there is noise.
func (c *curriculum) words(text string, noise *rand.Rand) []int32 {
	tokens := c.corpus.steps[text].tokens
	if noise != nil && c.wordDropout > 0 {
		tokens = slices.Clone(tokens)
		c.dropWords(tokens, noise)
	}
	return tokens
}

// dropWords turns some words into the unknown one, so that the model copes with those.
func (c *curriculum) dropWords(tokens []int32, noise *rand.Rand) {
	for i, token := range tokens {
		if unknown := c.Tokenizer.Unknown(); noise != nil && unknown >= 0 && int(token) < c.Layout.Words && noise.Float64() < c.wordDropout+c.rarity[token] {
			tokens[i] = unknown
		}
	}
}

// recurrentTask trains every step apart, from the true state before it.
type recurrentTask struct {
	*curriculum
	answering
	stepRows  filling
	groupSize int
}

func newRecurrentTask(c *curriculum, shards int) *recurrentTask {
	t, l := &recurrentTask{curriculum: c, groupSize: 1}, c.Layout
	const groupSize = 4
	if 3*len(c.steps.groups(groupSize)) < len(c.steps.examples) && c.wordDropout == 0 {
		t.groupSize = groupSize
	}
	size := max(min(c.batch, len(c.steps.examples))/shards, 1)

	t.stepRows = filling{need: t.stepNeed, put: t.putSteps, newSheet: func() *sheet { return newSheet(l, t.stepRows.form, t.stepRows.tail) }}
	t.stepRows.plan(c.steps, c.validSteps, t.groupSize, size/t.groupSize, false)
	t.answering.plan(c, size)
	return t
}

// forgetting is the share of training steps that see no history. They prepare the model for a story that begins
// with a state from perception.
const forgetting = 0.03

// window lists the steps that an example reads, newest first.
func window(e *example, history int) (steps []int) {
	for i := e.step; i >= max(0, e.step-history); i-- {
		steps = append(steps, i)
	}
	return steps
}

func (t *recurrentTask) stepNeed(from *sampler, group []int) need {
	n, e := need{tail: len(group) * t.Layout.StateRows}, from.examples[group[0]]
	for i := max(0, e.step-t.Layout.History); i <= e.step; i++ {
		n.context += len(t.words(e.episode.Steps[i].Text, nil))
	}
	return n
}

func (t *recurrentTask) putSteps(s *sheet, row int, from *sampler, group []int, noise *rand.Rand) {
	history := t.Layout.History
	if noise != nil && !t.Card.Text.NeedsStart && noise.Float64() < forgetting {
		history = 0
	}
	var texts [][]int32
	for _, i := range window(from.examples[group[0]], history) {
		texts = append(texts, t.words(from.examples[group[0]].episode.Steps[i].Text, noise))
	}
	words, slots := s.contextAt[row].Window(texts), &s.tailAt[row]
	for _, index := range group {
		e := from.examples[index]
		var states [][]int32
		for _, i := range window(e, history) {
			states = append(states, before(e.episode, i))
		}
		if history < t.Layout.History {
			index = noExample // its loss says nothing about the example with its history
		}
		s.labelState(placedState{index, e.step, slots.Index(), e.episode.Steps[e.step].State})
		slots.Slots(states, words)
	}
}

func (t *recurrentTask) batch(steps *sheet) *batch {
	b := &batch{}
	b.feedTokens("words", &steps.contexts, false)
	b.feedTokens("slots", &steps.tails, true)
	b.feedStates(steps)
	return b
}

func (t *recurrentTask) draw(_ float64, random *rand.Rand) *batch {
	return t.answering.draw(t.batch(t.stepRows.draw(t.steps, t.groupSize, random)), random)
}

func (t *recurrentTask) validation() []*batch {
	return t.answering.validation(&t.stepRows, t.stepRows.all(t.validSteps, t.validSteps.groups(t.groupSize)), t.batch)
}

func (t *recurrentTask) loss(net *models.Net, in nodes) models.Losses {
	return net.RecurrentLoss(in.tokens("words"), in.tokens("slots"), in.states(), in.tokens("ends"), in.answers())
}
