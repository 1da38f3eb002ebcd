package evaluate

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/reseed/reseed/envs"
	"github.com/reseed/reseed/runtime"
)

const (
	maxRefusals = 5
	// maxFields keeps labels with ever new names from filling the memory.
	maxFields = 4 * envs.MaxGroups
)

// A Tally scores outcomes one at a time. It holds only sums, so it can be stored as JSON and merged.
type Tally struct {
	sums
	// NoConfidence says that the predictor gives none, so that there is no calibration to report.
	NoConfidence bool `json:"no_confidence,omitempty"`
	// The rest is passed on to the report.
	LLM       string  `json:"llm,omitempty"`
	Device    string  `json:"device"`
	Precision string  `json:"precision"`
	Seconds   float64 `json:"seconds"`
}

type sums struct {
	States   bool                      `json:"states"`
	Answers  bool                      `json:"answers"`
	All      counts                    `json:"all"`
	ByLength map[int]counts            `json:"by_length"`
	ByField  map[string]map[string]hit `json:"by_field"`
	Fields   int                       `json:"fields"`
	Bins     [10]bin                   `json:"bins"`
	Refusals []Refusal                 `json:"refusals"`
}

type hit struct{ Right, All float64 }

// A bin holds the episodes of a tenth of the range of confidence.
type bin struct{ Count, Right, Confidence float64 }

func (b *bin) merge(o bin) {
	*b = bin{b.Count + o.Count, b.Right + o.Right, b.Confidence + o.Confidence}
}

// NewTally starts a tally for a predictor that gives states, answers or both.
func NewTally(states, answers bool) *Tally {
	return &Tally{sums: sums{States: states, Answers: answers, ByLength: map[int]counts{}, ByField: map[string]map[string]hit{}}}
}

// Add scores one outcome. States before the last are scored only if it has a trace.
func (t *Tally) Add(o runtime.Outcome) {
	episode, result := &o.Episode, &o.Result
	one := counts{Count: 1}
	if o.Err != nil {
		one.Refused = 1
		if len(t.Refusals) < maxRefusals {
			t.Refusals = append(t.Refusals, Refusal{episode.Line, o.Err.Error()})
		}
	}
	if t.Answers && episode.Answer != "" {
		one.Answer.add(count(o.Err == nil && strings.TrimSpace(result.Answer) == episode.Answer), 1)
	}
	judged := one.Answer
	if t.States {
		t.addStates(&one, episode, result, o.Err != nil && result.State == nil)
		judged = one.State
	}
	if judged.All > 0 && !t.NoConfidence {
		t.Bins[min(int(result.Confidence*10), 9)].merge(bin{1, judged.Right, result.Confidence})
	}

	t.All.merge(one)
	actions := max(len(episode.Steps), len(result.Steps))
	if actions == 0 { // a prompt that was not cut into steps
		return
	}
	if episode.Start == nil {
		actions--
	}
	t.addLength(actions, one)
}

func (t *Tally) addLength(actions int, more counts) {
	more.merge(t.ByLength[actions])
	t.ByLength[actions] = more
}

func (t *Tally) addStates(one *counts, episode *envs.Episode, result *runtime.Result, unread bool) {
	right, labelled := 0.0, 0.0
	for i, step := range episode.Steps {
		var predicted envs.State
		if i < len(result.Steps) {
			predicted = result.Steps[i].State
		} else if i == len(episode.Steps)-1 {
			predicted = result.State
		}
		if len(step.State) == 0 || predicted == nil && !unread {
			continue
		}
		same := count(t.compare(step.State, predicted))
		right, labelled = right+same, labelled+1
		if i == len(episode.Steps)-1 {
			one.State.add(same, 1)
		}
	}
	if labelled > 0 {
		one.Step.add(right, labelled)
	}
}

// compare scores the fields that the label gives.
func (t *Tally) compare(label, predicted envs.State) bool {
	all := true
	for entity, fields := range label {
		got := predicted[entity]
		for field, want := range fields {
			value, found := got[field]
			same := found && value == want
			all = all && same
			t.addField(entity, field, hit{count(same), 1})
		}
	}
	return all
}

func (t *Tally) addField(entity, field string, more hit) {
	score, known := t.ByField[entity][field]
	if !known {
		if t.Fields >= maxFields {
			return
		}
		if t.ByField[entity] == nil {
			t.ByField[entity] = map[string]hit{}
		}
		t.Fields++
	}
	t.ByField[entity][field] = hit{score.Right + more.Right, score.All + more.All}
}

// Merge adds the outcomes of another tally, and its time. Start from NewTally.
func (t *Tally) Merge(o *Tally) {
	t.All.merge(o.All)
	for actions, c := range o.ByLength {
		t.addLength(actions, c)
	}
	for entity, fields := range o.ByField {
		for field, score := range fields {
			t.addField(entity, field, score)
		}
	}
	for i, b := range o.Bins {
		t.Bins[i].merge(b)
	}
	t.Refusals = slices.Concat(t.Refusals, o.Refusals)
	slices.SortStableFunc(t.Refusals, func(a, b Refusal) int { return cmp.Compare(a.Line, b.Line) })
	t.Refusals = t.Refusals[:min(len(t.Refusals), maxRefusals)]
	t.Seconds += o.Seconds
}

// Report sums up the outcomes so far.
func (t *Tally) Report() Report {
	r := Report{
		Scores: t.All.scores(), ByLength: map[int]Scores{}, ByField: map[string]float64{}, ByConfidence: []Threshold{},
		Refusals: t.Refusals, LLM: t.LLM, Device: t.Device, Precision: t.Precision, Seconds: t.Seconds,
	}
	for length, c := range t.ByLength {
		r.ByLength[length] = c.scores()
	}
	for entity, fields := range t.ByField {
		for field, score := range fields {
			r.ByField[entity+"."+field] = score.Right / score.All
		}
	}
	var all, kept bin
	gap := 0.0
	for _, b := range t.Bins {
		all.merge(b)
		gap += math.Abs(b.Right - b.Confidence)
	}
	if all.Count == 0 {
		return r
	}
	r.CalibrationError, r.ByConfidence = new(gap/all.Count), make([]Threshold, len(t.Bins))
	for i, b := range slices.Backward(t.Bins[:]) {
		kept.merge(b)
		r.ByConfidence[i] = Threshold{Confidence: float64(i) / 10, Kept: kept.Count / all.Count}
		if kept.Count > 0 {
			r.ByConfidence[i].Accuracy = new(kept.Right / kept.Count)
		}
	}
	return r
}
