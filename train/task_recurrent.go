package train

import (
	"math/rand/v2"
	"slices"

	"github.com/reseed/reseed/models"
)

// A curriculum is a task's examples. For recurrent, steps and answers are examples of their own; otherwise one
// example is a whole episode, and the two kinds are the same.
type curriculum struct {
	*corpus
	recipe
	steps, answers           *sampler
	validSteps, validAnswers *sampler
	// validEpisodes gives a recurrent validation episode's steps.
	validEpisodes [][]*example
}

// words returns a step's tokens. In training, some become the unknown word, so that the model copes with those.
func (c *curriculum) words(text string, noise *rand.Rand) []int32 {
	tokens, unknown := c.corpus.steps[text].tokens, c.Tokenizer.Unknown()
	if noise == nil || c.wordDropout == 0 || unknown < 0 {
		return tokens
	}
	tokens = slices.Clone(tokens)
	for i := range tokens {
		if noise.Float64() < c.wordDropout {
			tokens[i] = unknown
		}
	}
	return tokens
}

// recurrentTask trains every step apart, from the true state before it.
type recurrentTask struct {
	*curriculum
	stepRows, answerRows filling
	groupSize            int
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
	if c.answers != nil {
		t.answerRows = filling{need: t.answerNeed, put: t.putAnswer, newSheet: func() *sheet { return newSheet(l, t.answerRows.form, 0) }}
		t.answerRows.plan(c.answers, c.validAnswers, 1, size/4, false)
	}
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

func (t *recurrentTask) answerNeed(from *sampler, group []int) need {
	return need{context: t.Layout.StateRows, tail: len(t.answer(from.examples[group[0]].episode))}
}

func (t *recurrentTask) putAnswer(s *sheet, row int, from *sampler, group []int, _ *rand.Rand) {
	e := from.examples[group[0]]
	ends := s.contextAt[row].Ends(e.episode.Steps[e.step].State, firstState(e.episode))
	s.putAnswer(row, group[0], t.answer(e.episode), 0, ends)
}

func (t *recurrentTask) batch(steps, answers *sheet) *batch {
	b := &batch{}
	b.feedTokens("words", &steps.contexts, false)
	b.feedTokens("slots", &steps.tails, true)
	b.feedStates(steps)
	if answers != nil {
		b.feedTokens("ends", &answers.contexts, true)
		b.feedAnswers(answers)
	}
	return b
}

func (t *recurrentTask) draw(random *rand.Rand) *batch {
	var answers *sheet
	if t.answers != nil {
		answers = t.answerRows.draw(t.answers, 1, random)
	}
	return t.batch(t.stepRows.draw(t.steps, t.groupSize, random), answers)
}

func (t *recurrentTask) validation() (batches []*batch) {
	steps := t.stepRows.all(t.validSteps, t.groupSize)
	var answers []*sheet
	if t.answers != nil {
		answers = t.answerRows.all(t.validAnswers, 1)
	}
	for i := range max(len(steps), len(answers)) {
		if i == len(steps) {
			steps = append(steps, t.stepRows.newSheet())
		}
		if i == len(answers) && t.answers != nil {
			answers = append(answers, t.answerRows.newSheet())
		} else if i == len(answers) {
			answers = append(answers, nil)
		}
		batches = append(batches, t.batch(steps[i], answers[i]))
	}
	return batches
}

func (t *recurrentTask) loss(net *models.Net, in nodes) models.Losses {
	return net.RecurrentLoss(in.tokens("words"), in.tokens("slots"), in.states(), in.tokens("ends"), in.answers())
}
