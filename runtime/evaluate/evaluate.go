// Package evaluate scores a model's outcomes against the labels of their episodes.
package evaluate

import (
	"context"
	"errors"
	"iter"
	"maps"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/reseed/reseed/envs"
	"github.com/reseed/reseed/runtime"
)

// Scores are accuracies from 0 to 1, each with its standard error. They are nil where there was nothing to score.
type Scores struct {
	Count int `json:"count"`
	// Refused counts the episodes that got an error. They count as wrong.
	Refused     int      `json:"refused"`
	Answer      *float64 `json:"answer_accuracy"`
	AnswerError *float64 `json:"answer_standard_error"`
	// State is about the last state, exactly.
	State      *float64 `json:"state_accuracy"`
	StateError *float64 `json:"state_standard_error"`
	// Step is about every state. Its error allows for the steps of an episode failing together.
	Step      *float64 `json:"step_accuracy"`
	StepError *float64 `json:"step_standard_error"`
}

// A Report is the scores of a set of episodes.
type Report struct {
	Scores
	// ByLength is keyed by the number of actions: the steps after the opening, or all of them after a start.
	ByLength map[int]Scores `json:"by_length"`
	// ByField is each "entity.field"'s accuracy over every state.
	ByField map[string]float64 `json:"by_field"`
	// CalibrationError is the expected calibration error of the last state's confidence, over ten bins.
	CalibrationError *float64 `json:"calibration_error"`
	// ByConfidence shows what is gained by asking again below a confidence.
	ByConfidence []Threshold `json:"by_confidence"`
	// Refusals are the first few errors.
	Refusals  []Refusal `json:"refusals,omitempty"`
	Device    string    `json:"device"`
	Precision string    `json:"precision"`
	Seconds   float64   `json:"seconds"`
}

// A Threshold is the share of episodes with at least a confidence, and their last state's accuracy.
type Threshold struct {
	Confidence float64  `json:"confidence"`
	Kept       float64  `json:"kept"`
	Accuracy   *float64 `json:"accuracy"`
}

// A Refusal is an episode that got an error.
type Refusal struct {
	Line  int    `json:"line,omitempty"`
	Error string `json:"error"`
}

// Run evaluates a model in flat memory. A line that cannot be read is an error, since its labels are unknown.
func Run(ctx context.Context, model *runtime.Model, episodes iter.Seq2[envs.Episode, error]) (Report, error) {
	began, info := time.Now(), model.Info()
	tally := NewTally(info.Architecture != "text-only", info.Answers)
	for outcome, err := range model.Stream(ctx, episodes, runtime.BatchOptions{Trace: true}) {
		if errors.As(outcome.Err, new(*envs.LineError)) {
			err = outcome.Err
		}
		if err != nil {
			return Report{}, err
		}
		tally.Add(outcome)
	}
	report := tally.Report()
	report.Device, report.Precision, report.Seconds = info.Device, info.Precision, time.Since(began).Seconds()
	return report, nil
}

// A Tally scores outcomes one at a time.
type Tally struct {
	states, answers bool
	all             counts
	byLength        map[int]*counts
	byField         map[[2]string]*mean
	bins            [10]struct{ count, right, confidence float64 }
	refusals        []Refusal
}

// NewTally starts a tally for a predictor that gives states, answers or both.
func NewTally(states, answers bool) *Tally {
	return &Tally{states: states, answers: answers, byLength: map[int]*counts{}, byField: map[[2]string]*mean{}}
}

// Add scores one outcome. States before the last are scored only if it has a trace.
func (t *Tally) Add(o runtime.Outcome) {
	episode, result := &o.Episode, &o.Result
	one := counts{count: 1}
	if o.Err != nil {
		one.refused, result = 1, &runtime.Result{}
		if len(t.refusals) < 5 {
			t.refusals = append(t.refusals, Refusal{episode.Line, o.Err.Error()})
		}
	}
	if t.answers && episode.Answer != "" {
		one.answer.add(count(strings.TrimSpace(result.Answer) == episode.Answer), 1)
	}
	if t.states {
		t.addStates(&one, episode, result, o.Err != nil)
	}
	if judged := one.state; judged.all > 0 || !t.states && one.answer.all > 0 {
		if !t.states {
			judged = one.answer
		}
		bin := &t.bins[min(int(result.Confidence*10), 9)]
		bin.count, bin.right, bin.confidence = bin.count+1, bin.right+judged.right, bin.confidence+result.Confidence
	}

	t.all.merge(one)
	actions := max(len(episode.Steps), len(o.Result.Steps))
	if actions == 0 { // a prompt that was refused before it was cut into steps
		return
	}
	if episode.Start == nil {
		actions--
	}
	if t.byLength[actions] == nil {
		t.byLength[actions] = &counts{}
	}
	t.byLength[actions].merge(one)
}

func (t *Tally) addStates(one *counts, episode *envs.Episode, result *runtime.Result, refused bool) {
	right, labelled := 0.0, 0.0
	for i, step := range episode.Steps {
		var predicted envs.State
		if i < len(result.Steps) {
			predicted = result.Steps[i].State
		} else if i == len(episode.Steps)-1 {
			predicted = result.State
		}
		if len(step.State) == 0 || predicted == nil && !refused {
			continue
		}
		same := count(t.compare(step.State, predicted))
		right, labelled = right+same, labelled+1
		if i == len(episode.Steps)-1 {
			one.state.add(same, 1)
		}
	}
	if labelled > 0 {
		one.step.add(right, labelled)
	}
}

// maxFields keeps labels with ever new names from filling the memory.
const maxFields = 4 * envs.MaxGroups

// compare scores the fields that the label gives.
func (t *Tally) compare(label, predicted envs.State) bool {
	all := true
	for entity, fields := range label {
		got := predicted[entity]
		for field, want := range fields {
			value, found := got[field]
			same, name := found && value == want, [2]string{entity, field}
			all = all && same
			score := t.byField[name]
			if score == nil && len(t.byField) < maxFields {
				score = &mean{}
				t.byField[name] = score
			}
			if score != nil {
				score.add(count(same), 1)
			}
		}
	}
	return all
}

// Report sums up the outcomes so far.
func (t *Tally) Report() Report {
	r := Report{Scores: t.all.scores(), ByLength: map[int]Scores{}, ByField: map[string]float64{}, Refusals: t.refusals}
	for length, c := range t.byLength {
		r.ByLength[length] = c.scores()
	}
	for name, score := range t.byField {
		r.ByField[name[0]+"."+name[1]] = score.right / score.all
	}
	var kept, right, gap float64
	for i, bin := range slices.Backward(t.bins[:]) {
		kept, right, gap = kept+bin.count, right+bin.right, gap+math.Abs(bin.right-bin.confidence)
		threshold := Threshold{Confidence: float64(i) / 10, Kept: kept}
		if kept > 0 {
			threshold.Accuracy = new(right / kept)
		}
		r.ByConfidence = slices.Insert(r.ByConfidence, 0, threshold)
	}
	if kept == 0 {
		r.ByConfidence = []Threshold{}
		return r
	}
	r.CalibrationError = new(gap / kept)
	for i := range r.ByConfidence {
		r.ByConfidence[i].Kept /= kept
	}
	return r
}

// Lengths lists ByLength's keys in order.
func (r Report) Lengths() []int { return slices.Sorted(maps.Keys(r.ByLength)) }
