package train

import "math/rand/v2"

// answering is the part of a recurrent task that trains answers, if the episodes have any.
type answering struct {
	c    *curriculum
	rows filling
}

// plan makes room for a quarter as many answers as the batch has steps.
func (a *answering) plan(c *curriculum, steps int) {
	if a.c = c; c.answers != nil {
		a.rows = filling{need: a.need, put: a.put, newSheet: func() *sheet { return newSheet(c.Layout, a.rows.form, 0) }}
		a.rows.plan(c.answers, c.validAnswers, 1, steps/4, false)
	}
}

func (a *answering) need(from *sampler, group []int) need {
	return need{context: a.c.Layout.StateRows, tail: len(a.c.answer(from.examples[group[0]].episode))}
}

func (a *answering) put(s *sheet, row int, from *sampler, group []int, _ *rand.Rand) {
	e := from.examples[group[0]]
	ends := s.contextAt[row].Ends(e.episode.Steps[e.step].State, firstState(e.episode))
	s.putAnswer(row, group[0], a.c.answer(e.episode), 0, ends)
}

func (b *batch) feedEnds(answers *sheet) {
	b.feedTokens("ends", &answers.contexts, true)
	b.feedAnswers(answers)
}

// draw adds answers to a batch of steps.
func (a *answering) draw(b *batch, random *rand.Rand) *batch {
	if a.c.answers != nil {
		b.feedEnds(a.rows.draw(a.c.answers, 1, random))
	}
	return b
}

// validation pairs the sheets of all validation steps with those of all answers, and empty ones where either run out.
func (a *answering) validation(stepRows *filling, steps []*sheet, batchOf func(*sheet) *batch) (batches []*batch) {
	var answers []*sheet
	if a.c.answers != nil {
		answers = a.rows.all(a.c.validAnswers, a.c.validAnswers.groups(1))
	}
	for i := range max(len(steps), len(answers)) {
		if i == len(steps) {
			steps = append(steps, stepRows.newSheet())
		}
		batches = append(batches, batchOf(steps[i]))
		if a.c.answers != nil {
			if i == len(answers) {
				answers = append(answers, a.rows.newSheet())
			}
			batches[i].feedEnds(answers[i])
		}
	}
	return batches
}
