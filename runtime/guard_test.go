package runtime_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/reseed/reseed/internal/modeltest"
	"github.com/reseed/reseed/runtime"
)

const (
	south  = "The robot is facing south. "
	blocks = "A red, a green, a blue, a purple, and a yellow block start in columns one through five respectively. "
)

func TestCaseSpacingAndTheLastStopChangeNothing(t *testing.T) {
	for _, model := range []*runtime.Model{shipped(t, "abcds"), open(t, small(t, "two-pass"))} {
		want := must(model.Predict(t.Context(), south+"The robot turns left."))
		for _, text := range []string{
			"the robot is facing SOUTH. the robot turns left", "  The robot\tis facing\r\nsouth .\n\nThe   robot turns left . ",
			"The robot is facing south.\u00a0The robot turns left.",
		} {
			if got, err := model.Predict(t.Context(), text); err != nil || !sameResult(got, want) {
				t.Errorf("%q: %+v, %v", text, got, err)
			}
		}
	}
}

func TestNonsenseIsRefusedByStepAndWord(t *testing.T) {
	abcds, cubes := shipped(t, "abcds"), shipped(t, "cubes")
	for _, c := range []struct {
		model      *runtime.Model
		text, says string
		step       int
	}{
		{abcds, south + "The robot turns 45 degrees clockwise.", "45", 2},
		{abcds, "The robot turns left.", "", 1},
		{abcds, south + south, "", 2},
		{abcds, south + "The robot turns left. Then the robot turns.", "turns", 3},
		{cubes, blocks + "The robot picks up the orange block and places it in column two.", "orange", 2},
		{cubes, "A red, and a green block start in columns one through five respectively.", "", 1},
		{cubes, strings.NewReplacer("green", "red", "blue", "red", "purple", "red", "yellow", "red").Replace(blocks), "red", 1},
	} {
		_, err := c.model.Predict(t.Context(), c.text)
		var refusal *runtime.InputError
		if !errors.As(err, &refusal) || runtime.Code(err) != "outside_language" || refusal.Step != c.step || !strings.Contains(refusal.Reason, c.says) {
			t.Errorf("%q: %v", c.text, err)
		}
	}
}

func TestWhatWasNeverPossibleIsDoubtedFromThenOn(t *testing.T) {
	result := must(shipped(t, "cubes").Predict(t.Context(), blocks+"The robot picks up the red block and places it in column one. "+
		"Then the robot picks up the blue block and places it in column two."))
	if result.Confidence >= 0.5 || len(result.Doubts) == 0 || !strings.HasPrefix(result.Doubts[0], "step 2") {
		t.Errorf("%+v", result)
	}
	longer := must(open(t, small(t, "two-pass")).Predict(t.Context(), prompt(modeltest.Episodes(t, "abcds", 1, 6, 6)[0].Steps)))
	if longer.Confidence >= 0.5 || len(longer.Doubts) == 0 {
		t.Errorf("two-pass past its training length: %+v", longer)
	}
}

func TestNothingIsCut(t *testing.T) {
	twoPass := open(t, small(t, "two-pass"))
	for text, want := range map[string]error{
		"": runtime.ErrEmpty, " \n\t": runtime.ErrEmpty,
		south + strings.Repeat("Then the robot turns left. ", 200): runtime.ErrTooLong,
		strings.Repeat("robot ", 10_000):                           runtime.ErrTooLong,
	} {
		if _, err := twoPass.Predict(t.Context(), text); !errors.Is(err, want) {
			t.Errorf("%.40q: got %v, want %v", text, err, want)
		}
	}
	// The story fits the 1,024 positions, but not with its answer.
	if _, err := twoPass.Predict(t.Context(), south+strings.Repeat("Then the robot turns left. ", 145)); !errors.Is(err, runtime.ErrTooLong) {
		t.Errorf("got %v", err)
	}
}

func FuzzPredict(f *testing.F) {
	model := shipped(f, "abcds")
	f.Add(south + "The robot turns left")
	f.Add("\xff. ?! The robot")
	f.Fuzz(func(t *testing.T, text string) {
		result, err := model.Predict(t.Context(), text)
		if err != nil && !errors.As(err, new(*runtime.InputError)) || err == nil && !strings.HasPrefix(result.Answer, "The robot is now facing") {
			t.Errorf("%+v, %v", result, err)
		}
	})
}
