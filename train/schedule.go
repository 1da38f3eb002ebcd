package train

import (
	"math"
	"time"

	"github.com/reseed/reseed/internal/layout"
)

// An Ending says why training stopped.
type Ending string

// The endings.
const (
	Converged   Ending = "converged"
	Completed   Ending = "completed"
	Stalled     Ending = "no longer improving"
	OutOfTime   Ending = "out of time"
	OutOfSteps  Ending = "out of steps"
	Interrupted Ending = ""
)

// progress is what a checkpoint keeps of the loop's state.
type progress struct {
	Step    int     `json:"step"`
	Seconds float64 `json:"seconds"`
	// Minutes is the limit that the run last trained under.
	Minutes float64 `json:"minutes"`
	// The rate falls to zero between these steps, and then the run ends for the given reason.
	DescentFrom int    `json:"descent_from"`
	DescentTo   int    `json:"descent_to"`
	Reason      Ending `json:"reason"`
	Ended       Ending `json:"ended"`
	// ErrorsLeft is the error rate at the end of the descent before this one.
	ErrorsLeft float64 `json:"errors_left"`

	NextValidation int `json:"next_validation"`
	// Best is the report of the weights that export takes, from BestStep.
	Best     *Report `json:"best"`
	BestStep int     `json:"best_step"`
	// Improved is the last step at which the errors or the loss reached a new low.
	Improved   int      `json:"improved"`
	LowestLoss float64  `json:"lowest_loss"`
	Metrics    []metric `json:"metrics"`
}

// A metric is one line of the metrics file.
type metric struct {
	Step       int     `json:"step"`
	Seconds    float64 `json:"seconds"`
	Rate       float64 `json:"rate"`
	Loss       float64 `json:"loss"`
	Validation any     `json:"validation"`
}

// The rate warms up, holds, and then falls in a line to zero: over the last part of the time, or of a fixed
// number of steps, or from when validation finds nothing more to learn.
const (
	descentShare = 0.6
	// afterConverged is the descent's length as a share of the steps before it. It clears up the errors
	// that are too rare for validation to show.
	afterConverged = 1.0
	// These error rates start that descent. At the full rate, noise keeps errors above zero, and more so where
	// an example is a whole story.
	nearlyConvergedOnStories = 0.04
	nearlyConverged          = 0.004
	// It waits until every example has had a few turns, since validation has few of the rare ones.
	minEpochs, longestWait = 4, 2000
	afterStalled           = 0.3
	minDescent             = 400
	// patienceEpochs is the paper's; small data has epochs of a few steps, hence the floor.
	patienceEpochs = 5
	minPatience    = 1500
)

// plan fixes the descent of a new run whose length is known.
func (t *trainer) plan() {
	if t.DescentTo, t.Reason = t.Steps, OutOfSteps; t.Steps == 0 {
		t.DescentTo, t.Reason = t.recipe.updates, Completed
	}
	t.DescentFrom = int(float64(t.DescentTo) * (1 - descentShare))
}

func (t *trainer) rateAt(now time.Time) float64 {
	r, step := &t.recipe, float64(t.Step+1)
	factor := 1.0
	if r.stepDecay > 0 {
		factor = math.Pow(r.stepDecay, step)
	} else {
		if t.DescentTo > 0 {
			factor = min(factor, float64(t.DescentTo-t.Step)/float64(t.DescentTo-t.DescentFrom))
		}
		if t.Minutes > 0 {
			factor = min(factor, t.timeLeft(now).Minutes()/(descentShare*t.progress.Minutes))
		}
	}
	return r.rate * min(1, step/float64(r.warmup)) * max(factor, 0.005)
}

// timeLeft is the time for more steps, after what the last validation and checkpoint will need.
func (t *trainer) timeLeft(now time.Time) time.Duration {
	validation := t.validationTime
	if validation == 0 { // a forward pass costs about a third of a step, and its graph has yet to be compiled
		validation = t.stepTime*time.Duration(t.validationSteps())/2 + t.firstStepTime/2
	}
	return t.deadline.Sub(now) - (validation+t.saveTime+t.stepTime)*5/4 - 100*time.Millisecond
}

// validationSteps is the validation set's size in training steps.
func (t *trainer) validationSteps() int { return len(t.validation)/t.learner.shards + 1 }

// review takes note of a validation, and starts the descent if there is nothing more to learn.
func (t *trainer) review(report *Report) (best bool) {
	if t.Best != nil && t.Best.Episodes != report.Episodes { // more time brought more validation episodes
		t.Best = nil
	}
	// The rate's fall makes the last weights the most settled, so they win a tie. On text that people wrote they
	// always win: a small validation set would only pick a lucky moment.
	if best = report.betterThan(t.Best) || t.Best.errorRate() == report.errorRate() || t.recipe.updates > 0; best {
		if t.Best == nil || report.errorRate() < t.Best.errorRate() {
			t.Improved = t.Step
		}
		t.Best, t.BestStep = report, t.Step
	}
	if t.LowestLoss == 0 || report.Loss < 0.98*t.LowestLoss {
		t.LowestLoss, t.Improved = report.Loss, t.Step
	}

	epoch := len(t.curriculum.steps.examples)/t.recipe.batch + 1
	t.NextValidation = t.Step + max(t.Step/8, 4*t.validationSteps(), 50)
	patience := max(patienceEpochs*epoch, minPatience, t.Step/2)
	if t.Preset == paperPreset {
		t.NextValidation, patience = t.Step+epoch, patienceEpochs*epoch
	}
	threshold := nearlyConverged
	if t.Layout.Arch != layout.Recurrent {
		threshold = nearlyConvergedOnStories
	}
	descend := func(reason Ending, share float64) {
		t.Reason, t.DescentFrom, t.DescentTo = reason, t.Step, t.Step+max(int(share*float64(t.Step)), minDescent)
		if t.recipe.stepDecay > 0 {
			t.DescentTo = t.Step
		}
	}
	switch {
	case t.Reason == Converged && t.Step >= t.DescentTo && t.worthAnotherDescent(report):
		t.ErrorsLeft = report.errorRate()
		descend(Converged, afterConverged)
	case t.DescentTo > 0 && (t.Reason != Completed || t.Step >= t.DescentFrom):
	case report.errorRate() <= threshold && t.Preset == "" && t.Step >= min(minEpochs*epoch, longestWait):
		descend(Converged, afterConverged)
	case t.DescentTo > 0:
	case t.Step-t.Improved >= patience && t.Step > t.recipe.warmup:
		descend(Stalled, afterStalled)
	}
	return best
}

// worthAnotherDescent holds while descents leave errors, each halves them, and there is time for one more.
func (t *trainer) worthAnotherDescent(report *Report) bool {
	left := report.errorRate()
	return left > 0 && (t.ErrorsLeft == 0 || left <= t.ErrorsLeft/2) &&
		(t.Minutes == 0 || t.timeLeft(time.Now()).Minutes() > t.Minutes/3)
}

// ending says whether the step just made was the last.
func (t *trainer) ending(now time.Time) Ending {
	switch {
	case t.DescentTo > 0 && t.Step >= t.DescentTo:
		return t.Reason
	case t.Minutes > 0 && t.timeLeft(now) <= 0:
		return OutOfTime
	}
	return Interrupted
}

// A Status is the state of training, for a progress bar.
type Status struct {
	Step    int
	Loss    float64
	Elapsed time.Duration
	// Left is at most how much longer training takes, or negative if that is not yet known.
	Left time.Duration
	// Report is the latest validation, and Fresh says that it was made at this step.
	Report *Report
	Fresh  bool
}

func (t *trainer) status(now time.Time, fresh bool) Status {
	s := Status{Step: t.Step, Loss: t.loss, Elapsed: t.elapsed(now), Left: -1, Report: t.latest, Fresh: fresh}
	if t.DescentTo > 0 && t.stepTime > 0 {
		s.Left = time.Duration(t.DescentTo-t.Step) * t.stepTime
	}
	if left := max(t.deadline.Sub(now), 0); t.Minutes > 0 && (s.Left < 0 || left < s.Left) {
		s.Left = left
	}
	return s
}
