package main

import (
	"fmt"
	"os"
	"time"

	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"

	"github.com/reseed/reseed/train"
)

// A trainingDisplay is a progress bar at a terminal, and a line for each validation in a log.
type trainingDisplay struct {
	bar   *progressbar.ProgressBar
	drawn time.Time
}

const barSteps = 1000

func newTrainingDisplay() *trainingDisplay {
	if !term.IsTerminal(int(os.Stderr.Fd())) {
		return &trainingDisplay{}
	}
	return &trainingDisplay{bar: progressbar.NewOptions(barSteps+1, progressbar.OptionSetWriter(os.Stderr), progressbar.OptionSetWidth(16),
		progressbar.OptionSetPredictTime(false), progressbar.OptionSetElapsedTime(false), progressbar.OptionShowDescriptionAtLineEnd())}
}

func (d *trainingDisplay) note(text string) {
	d.close()
	fmt.Fprintln(os.Stderr, text)
}

func (d *trainingDisplay) watch(s train.Status) {
	if !s.Fresh && time.Since(d.drawn) < d.interval() {
		return
	}
	d.drawn = time.Now()
	line, done := fmt.Sprintf("step %d, loss %.4f", s.Step, s.Loss), 0
	if s.Left >= 0 {
		line = fmt.Sprintf("step %d, loss %.4f, %s left", s.Step, s.Loss, s.Left.Round(time.Second))
		done = int(barSteps * s.Elapsed / (s.Elapsed + s.Left))
	}
	switch {
	case s.Fresh:
		d.note(fmt.Sprintf("%s; validation: %s", line, describeAccuracy(s.Report.Accuracy)))
	case d.bar == nil:
		d.note(line)
	default:
		d.bar.Describe(line)
		_ = d.bar.Set(done) // a terminal that cannot be written to must not stop training
	}
}

func (d *trainingDisplay) interval() time.Duration {
	if d.bar == nil {
		return 30 * time.Second
	}
	return 200 * time.Millisecond
}

func (d *trainingDisplay) close() {
	if d.bar != nil {
		_ = d.bar.Clear()
	}
}
