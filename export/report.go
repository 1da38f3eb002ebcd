package export

import (
	"fmt"
	"math"
	"slices"
)

// tolerances are the difference allowed in a stage. For fp32 that is the largest, relative to the largest value.
// Rounding to fewer bits has rare large errors, so there it is the root mean square, relative to the values' own.
var tolerances = map[string]float64{FP32: 1e-4, FP16: 0.02, Int8: 0.15}

// A Report compares a bundle with the trained model, stage by stage.
type Report struct {
	Passed bool `json:"passed"`
	// FirstDifference names the stage at which the two first part, and Reason says how.
	FirstDifference string `json:"first_difference,omitempty"`
	Reason          string `json:"reason,omitempty"`

	Reference string        `json:"reference"`
	Device    string        `json:"device"`
	Precision string        `json:"precision"`
	Tolerance float64       `json:"tolerance"`
	Episodes  int           `json:"episodes"`
	Batches   []int         `json:"batch_sizes"`
	Stages    []StageReport `json:"stages"`
	// Ties counts the tokens and values that differ only because two scores were within the tolerance.
	Ties int `json:"ties"`
}

// A StageReport is a stage's largest difference in any call, as the tolerance measures it.
// For the answers and the loop it is the share that differ.
type StageReport struct {
	Stage      string  `json:"stage"`
	Difference float64 `json:"difference"`
	Passed     bool    `json:"passed"`
}

// The stages besides the graph's own.
const (
	answersStage   = "answers"
	loopStage      = "loop"
	checksumsStage = "checksums"
	thirdPrefix    = "onnx-go "
)

var stageOrder = []string{
	"encoder", "latents", "fields", "projection", "logits", thirdPrefix + "latents", thirdPrefix + "projection", answersStage, loopStage, checksumsStage,
}

func (r *Report) stage(name string) *StageReport {
	i := slices.IndexFunc(r.Stages, func(s StageReport) bool { return s.Stage == name })
	if i < 0 {
		i, r.Stages = len(r.Stages), append(r.Stages, StageReport{Stage: name, Passed: true})
	}
	return &r.Stages[i]
}

func (r *Report) fail(stage, format string, args ...any) {
	r.stage(stage).Passed = false
	if r.FirstDifference == "" {
		r.FirstDifference, r.Reason = stage, fmt.Sprintf(format, args...)
	}
}

func (r *Report) compare(stage string, got, want []float32) {
	if len(got) != len(want) {
		r.fail(stage, "it has %d values where the trained model has %d", len(got), len(want))
		return
	}
	largest, errorSquares, squares := 0.0, 0.0, float64(len(want)+1)*1e-2
	for i := range got {
		gap := float64(got[i] - want[i])
		largest, errorSquares, squares = max(largest, math.Abs(gap)), errorSquares+gap*gap, squares+float64(want[i]*want[i])
	}
	if largest /= magnitude(want); r.Precision == Int8 || r.Precision == FP16 {
		largest = math.Sqrt(errorSquares / squares)
	}
	if math.IsNaN(largest) || math.IsInf(largest, 0) {
		r.fail(stage, "it has a value that is not a number")
		return
	}
	s := r.stage(stage)
	if s.Difference = max(s.Difference, largest); largest > r.Tolerance {
		r.fail(stage, "it differs by %.2g, and the tolerance is %.2g", largest, r.Tolerance)
	}
}

func (r *Report) finish() {
	r.Passed = r.FirstDifference == ""
	slices.SortFunc(r.Stages, func(a, b StageReport) int {
		return slices.Index(stageOrder, a.Stage) - slices.Index(stageOrder, b.Stage)
	})
}

// Err is nil if parity holds.
func (r *Report) Err() error {
	if r.Passed {
		return nil
	}
	return fmt.Errorf("parity fails at the %s stage: %s", r.FirstDifference, r.Reason)
}
