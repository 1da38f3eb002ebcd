package evaluate

import (
	"context"
	"encoding/json"
	"errors"
	"math"
	"reflect"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/reseed/reseed/envs"
	"github.com/reseed/reseed/models/pretrained"
	"github.com/reseed/reseed/runtime"
)

func lamp(on any) envs.State { return envs.State{"lamp": {"on": on}} }

// outcome has a step for each of right, which says whether its state was predicted. Its answer is as right as its last state.
func outcome(right ...bool) (o runtime.Outcome) {
	for _, r := range right {
		o.Episode.Steps = append(o.Episode.Steps, envs.Step{State: lamp(true)})
		o.Result.Step = runtime.Step{State: lamp(r), Confidence: 0.75}
		o.Result.Steps = append(o.Result.Steps, o.Result.Step)
		o.Episode.Answer, o.Result.Answer = "on", map[bool]string{true: " on ", false: "off"}[r]
	}
	return o
}

func tallied(outcomes ...runtime.Outcome) *Tally {
	tally := NewTally(true, true)
	for _, o := range outcomes {
		tally.Add(o)
	}
	return tally
}

func near(t *testing.T, name string, got *float64, want float64) {
	t.Helper()
	if got == nil {
		t.Errorf("%s is null, want %v", name, want)
	} else if math.Abs(*got-want) > 1e-12 {
		t.Errorf("%s is %v, want %v", name, *got, want)
	}
}

func TestStandardErrors(t *testing.T) {
	r := tallied(outcome(true, true), outcome(true, true), outcome(true, true), outcome(false, false)).Report()
	binomial := math.Sqrt(0.75 * 0.25 / 4)
	near(t, "answer", r.Answer, 0.75)
	near(t, "answer's error", r.AnswerError, binomial)
	near(t, "state's error", r.StateError, binomial)
	near(t, "the error of steps that fail together", r.StepError, binomial)
	near(t, "calibration", r.CalibrationError, 0)

	r = tallied(outcome(true), outcome(false, true, false)).Report()
	near(t, "steps", r.Step, 0.5)
	near(t, "the error of steps in episodes of two lengths", r.StepError, math.Sqrt(0.5*0.5+0.5*0.5)/4)
	near(t, "no action", r.ByLength[0].State, 1)
	near(t, "two actions", r.ByLength[2].Step, 1.0/3)
}

func TestFailedAnswerKeepsItsStates(t *testing.T) {
	o := outcome(true, true)
	o.Err = runtime.ErrAnswerTooLong
	r := tallied(o).Report()
	near(t, "answer", r.Answer, 0)
	near(t, "state", r.State, 1)
	near(t, "steps", r.Step, 1)
	if r.Refused != 1 {
		t.Errorf("refused %d, want 1", r.Refused)
	}
}

func TestStepsWithoutAPredictionAreNotScored(t *testing.T) {
	o := outcome(false, true)
	o.Result.Steps[0].State = nil // as when [S] follows the last step only
	near(t, "steps", tallied(o).Report().Step, 1)
}

func TestNothingToScoreIsNull(t *testing.T) {
	unlabelled := runtime.Outcome{Episode: envs.Episode{Steps: []envs.Step{{Text: "Wait."}}}, Result: outcome(true).Result}
	neither := NewTally(false, false)
	neither.Add(outcome(true))
	for name, tally := range map[string]*Tally{"no episodes": tallied(), "no labels": tallied(unlabelled), "no predictions": neither} {
		data, err := json.Marshal(tally.Report())
		for _, want := range []string{`"answer_accuracy":null`, `"state_accuracy":null`, `"step_accuracy":null`, `"calibration_error":null`, `"by_field":{}`} {
			if !strings.Contains(string(data), want) {
				t.Errorf("%s: no %s in %s (%v)", name, want, data, err)
			}
		}
	}
}

func TestMergedPartsEqualTheWhole(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		whole, parts := tallied(), []*Tally{tallied(), tallied(), tallied()}
		for line := range rapid.IntRange(0, 30).Draw(t, "episodes") {
			o := outcome(rapid.SliceOfN(rapid.Bool(), 1, 4).Draw(t, "steps")...)
			if o.Episode.Line = line; rapid.Bool().Draw(t, "refused") {
				o.Result, o.Err = runtime.Result{}, runtime.ErrEmpty
			}
			whole.Add(o)
			rapid.SampledFrom(parts).Draw(t, "part").Add(o)
		}
		merged := tallied()
		for _, part := range parts {
			var stored Tally
			data, err := json.Marshal(part)
			if err := errors.Join(err, json.Unmarshal(data, &stored)); err != nil {
				t.Fatal(err)
			}
			merged.Merge(&stored)
		}
		if got, want := merged.Report(), whole.Report(); !reflect.DeepEqual(got, want) {
			t.Fatalf("got %+v, want %+v", got, want)
		}
	})
}

func evaluateLines(ctx context.Context, t *testing.T, lines ...string) (Report, error) {
	t.Helper()
	folder, _ := pretrained.FS("abcds")
	model, err := runtime.Open(folder)
	if err != nil {
		t.Fatal(err)
	}
	defer model.Close()
	return Run(ctx, model, envs.Read(strings.NewReader(strings.Join(lines, "\n")), "test.jsonl"))
}

const turn = `{"steps": [{"text": "The robot is facing south.", "state": {"robot": {"facing": "south"}}},` +
	`{"text": "The robot turns left.", "state": {"robot": {"facing": "east"}}}], "answer": "The robot is now facing east."}`

func TestRefusalsCountAsWrong(t *testing.T) {
	r, err := evaluateLines(t.Context(), t, turn, strings.Replace(turn, "turns left", "turns 45 degrees", 1))
	if err != nil || r.Count != 2 || r.Refused != 1 || r.Refusals[0].Line != 2 {
		t.Fatalf("got %+v, %v", r, err)
	}
	near(t, "answer", r.Answer, 0.5)
	near(t, "state", r.State, 0.5)
	near(t, "steps", r.Step, 0.5)
	near(t, "field", new(r.ByField["robot.facing"]), 0.5)
}

func TestLabelsOutsideTheSchemaAreWrong(t *testing.T) {
	for _, label := range []string{`"up"}`, `7}`, `null}`, `"east", "colour": null}`, `"east"}, "cat": {"facing": "east"}`} {
		r, err := evaluateLines(t.Context(), t, strings.Replace(turn, `"east"}`, label, 1))
		if err != nil || r.Refused != 0 {
			t.Fatalf("%s: got %+v, %v", label, r, err)
		}
		near(t, label+": answer", r.Answer, 1)
		near(t, label+": state", r.State, 0)
		near(t, label+": steps", r.Step, 0.5)
	}
}

func TestPromptsAreScoredOnTheirAnswers(t *testing.T) {
	r, err := evaluateLines(t.Context(), t,
		`{"prompt": "The robot is facing south. The robot turns left. Then the robot turns left.", "answer": "The robot is now facing north."}`,
		`{"prompt": "The robot is facing up.", "answer": "The robot is now facing up."}`,
		`{"prompt": "The robot is facing south. The robot turns left."}`)
	if err != nil || r.Count != 3 || r.Refused != 1 || r.State != nil || r.Step != nil || r.ByLength[1].Answer != nil {
		t.Fatalf("got %+v, %v", r, err)
	}
	near(t, "answer", r.Answer, 0.5)
	near(t, "two actions", r.ByLength[2].Answer, 1)
}

func TestUnfinishedEvaluationHasNoScore(t *testing.T) {
	if _, err := evaluateLines(t.Context(), t, turn, `{"steps": 3}`); err == nil || !strings.Contains(err.Error(), "test.jsonl:2") {
		t.Errorf("a bad line gave %v", err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := evaluateLines(ctx, t, turn); !errors.Is(err, context.Canceled) {
		t.Errorf("cancelling gave %v", err)
	}
}
