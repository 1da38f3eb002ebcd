package train

import (
	"cmp"
	"maps"
	"slices"

	"github.com/reseed/reseed/internal/bundle"
	"github.com/reseed/reseed/internal/layout"
)

// A Report says how good a model is on the validation episodes, and what it misses most.
type Report struct {
	bundle.Accuracy
	Fields    []Miss `json:"missed_fields,omitempty"`
	Sentences []Miss `json:"missed_sentences,omitempty"`

	calibration bundle.Calibration
}

// A Miss counts how often a field or a sentence was wrong.
type Miss struct {
	Name  string `json:"name"`
	Wrong int    `json:"wrong"`
	Of    int    `json:"of"`
}

type ratio struct{ right, all int }

func (r *ratio) add(right bool, times int) {
	if r.all += times; right {
		r.right += times
	}
}

func (r ratio) share() *float64 {
	if r.all == 0 {
		return nil
	}
	return new(float64(r.right) / float64(r.all))
}

type verdict struct {
	wrong  []int // groups
	chance float64
}

func (r *result) judge(l *layout.Layout, placed placedState, before []int32) (v verdict) {
	state := make([]int32, len(l.Groups))
	v.chance = l.Snap(r.fields[placed.at*l.Columns:], before, state, make([]float32, len(state)))
	for g := range state {
		if state[g] != placed.state[g] {
			v.wrong = append(v.wrong, g)
		}
	}
	return v
}

func (r *result) stateLoss(l *layout.Layout, placed placedState) float32 {
	return sum(r.states[placed.at:][:l.StateRows])
}

func (r *result) answerLoss(placed placedAnswer) float32 {
	return sum(r.answers[placed.at:][:placed.length])
}

func sum(values []float32) (total float32) {
	for _, value := range values {
		total += value
	}
	return total
}

// A tally gathers the results of validation batches.
type tally struct {
	*curriculum
	states, answerScore ratio
	stateLoss, textLoss float64
	fields, sentences   map[string]*ratio
	missed              map[*example]bool
	forecasts           map[*example][]forecast
}

func (c *curriculum) report(batches []*batch, results []result) Report {
	t := tally{curriculum: c, fields: map[string]*ratio{}, sentences: map[string]*ratio{}, missed: map[*example]bool{}, forecasts: map[*example][]forecast{}}
	for i, b := range batches {
		if b.states != nil {
			t.addStates(b.states.states, &results[i])
		}
		if b.answers != nil {
			t.addAnswers(b.answers.answers, &results[i])
		}
	}
	if c.answers != nil { // those that were not put to the network: it cannot write them, or need not
		for _, e := range c.validAnswers.examples {
			if decisions := c.answer(e.episode); e.episode.Answer != "" && len(decisions) == 0 {
				t.answerScore.add(decisions != nil, e.times)
			}
		}
	}
	var stories ratio
	for _, steps := range c.validEpisodes {
		stories.add(!slices.ContainsFunc(steps, func(e *example) bool { return t.missed[e] }), 1)
	}
	report := Report{Fields: mostMissed(t.fields), Sentences: mostMissed(t.sentences), calibration: t.calibrate()}
	report.Accuracy = bundle.Accuracy{
		Episodes: len(c.validEpisodes), Steps: t.states.share(), Answers: t.answerScore.share(),
		Loss: t.stateLoss/float64(max(t.states.all, 1)) + t.textLoss/float64(max(t.answerScore.all, 1)),
	}
	if report.Steps != nil {
		report.Stories = stories.share()
	}
	return report
}

// calibrate leaves out a linked network's steps that come just after a mistake. Those are often mislabelled along
// with it, and a story's confidence asks only how a step goes when all before it went right.
func (t *tally) calibrate() bundle.Calibration {
	var forecasts []forecast
	linked := t.Layout.Links != nil
	for i, e := range t.validSteps.examples {
		if !linked || e.step == 0 || !t.missed[t.validSteps.examples[i-1]] {
			forecasts = append(forecasts, t.forecasts[e]...)
		}
	}
	return calibrate(forecasts, linked)
}

func (t *tally) addStates(states []placedState, r *result) {
	count := func(counts map[string]*ratio, name string, right bool, times int) {
		if counts[name] == nil {
			counts[name] = &ratio{}
		}
		counts[name].add(right, times)
	}
	groups := t.Layout.Codec.Groups()
	for _, placed := range states {
		e := t.validSteps.examples[placed.example]
		v := r.judge(t.Layout, placed, before(e.episode, placed.step))
		right := len(v.wrong) == 0
		t.states.add(right, e.times)
		t.stateLoss += float64(r.stateLoss(t.Layout, placed)) * float64(e.times)
		t.forecasts[e] = append(t.forecasts[e], forecast{v.chance, right, e.times, t.Setting(t.words(e.episode.Steps[placed.step].Text, nil), e.step-e.from)})
		count(t.sentences, e.episode.Steps[placed.step].Text, right, e.times)
		for _, g := range v.wrong {
			t.missed[e] = true
			count(t.fields, groups[g].Entity+"."+groups[g].Field, false, e.times)
		}
	}
	for _, field := range t.fields {
		field.right, field.all = t.states.all-(field.all-field.right), t.states.all
	}
}

func (t *tally) addAnswers(answers []placedAnswer, r *result) {
	for _, placed := range answers {
		e := t.validAnswers.examples[placed.example]
		times, chance := e.times, 1.0
		right := int(sum(r.hits[placed.at:][:placed.length])) == placed.length
		t.answerScore.add(right, times)
		t.textLoss += float64(r.answerLoss(placed)) * float64(times)
		if t.Layout.Arch == layout.TextOnly {
			for _, p := range r.chances[placed.at:][:placed.length] {
				chance *= float64(p)
			}
			t.forecasts[e] = append(t.forecasts[e], forecast{chance: chance, right: right, times: times})
		}
	}
}

func mostMissed(counts map[string]*ratio) (misses []Miss) {
	for _, name := range slices.Sorted(maps.Keys(counts)) {
		if r := counts[name]; r.right < r.all {
			misses = append(misses, Miss{name, r.all - r.right, r.all})
		}
	}
	slices.SortStableFunc(misses, func(a, b Miss) int { return cmp.Compare(b.Wrong, a.Wrong) })
	return misses[:min(len(misses), 5)]
}

// errorRate is what training tries to bring to zero.
func (r *Report) errorRate() (rate float64) {
	for _, share := range []*float64{r.Steps, r.Answers} {
		if share != nil {
			rate += 1 - *share
		}
	}
	return rate
}

// betterThan prefers fewer errors, then a lower loss.
func (r *Report) betterThan(other *Report) bool {
	return other == nil || cmp.Or(cmp.Compare(r.errorRate(), other.errorRate()), cmp.Compare(r.Loss, other.Loss)) < 0
}
