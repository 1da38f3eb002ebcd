// Package evaluate scores a model's outcomes against the labels of their episodes.
package evaluate

import (
	"context"
	"errors"
	"iter"
	"maps"
	"slices"
	"time"

	"github.com/reseed/reseed/envs"
	"github.com/reseed/reseed/runtime"
)

// Scores are accuracies from 0 to 1, each with its standard error. They are nil where there was nothing to score.
type Scores struct {
	Count int `json:"count"`
	// Refused counts the episodes that got an error. They count as wrong, but if only the answer failed,
	// the states are scored.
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
	// A prompt that was refused has no steps, and is in the totals only.
	ByLength map[int]Scores `json:"by_length"`
	// ByField is each "entity.field"'s accuracy over every state.
	ByField map[string]float64 `json:"by_field"`
	// CalibrationError is the expected calibration error of the last state's confidence, over ten bins.
	CalibrationError *float64 `json:"calibration_error"`
	// ByConfidence shows what is gained by asking again below a confidence.
	ByConfidence []Threshold `json:"by_confidence"`
	// Refusals are the first few errors.
	Refusals []Refusal `json:"refusals,omitempty"`
	// LLM names the model that answered in place of a bundle. It has no device or precision.
	LLM       string  `json:"llm,omitempty"`
	Device    string  `json:"device"`
	Precision string  `json:"precision"`
	Seconds   float64 `json:"seconds"`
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
	tally, err := Score(ctx, model, episodes)
	if err != nil {
		return Report{}, err
	}
	return tally.Report(), nil
}

// Score is Run for a part of the episodes: its tally can be merged with those of the other parts.
func Score(ctx context.Context, model *runtime.Model, episodes iter.Seq2[envs.Episode, error]) (*Tally, error) {
	began, info := time.Now(), model.Info()
	tally := NewTally(info.Architecture != "text-only", info.Answers)
	for outcome, err := range model.Stream(ctx, episodes, runtime.BatchOptions{Trace: true}) {
		if errors.As(outcome.Err, new(*envs.LineError)) {
			err = outcome.Err
		}
		if err != nil {
			return nil, err
		}
		tally.Add(outcome)
	}
	tally.Device, tally.Precision, tally.Seconds = info.Device, info.Precision, time.Since(began).Seconds()
	return tally, nil
}

// Lengths lists ByLength's keys in order.
func (r Report) Lengths() []int { return slices.Sorted(maps.Keys(r.ByLength)) }
