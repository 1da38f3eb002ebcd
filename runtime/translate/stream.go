package translate

import (
	"context"
	"errors"
	"iter"
	"strings"

	"github.com/reseed/reseed/envs"
	"github.com/reseed/reseed/envs/maze"
)

// An Outcome is one instruction's route, or why it has none.
type Outcome struct {
	Episode envs.Episode
	Route   Route
	Err     error
}

// Stream translates the prompts of episodes, so many at once, and yields the outcomes in order as they are
// ready. An *envs.LineError among the episodes becomes an outcome; any other error ends the stream.
//
// The episodes are read on another goroutine, which may still be blocked in a read when the stream ends early.
func Stream(ctx context.Context, t Translator, m *maze.Map, episodes iter.Seq2[envs.Episode, error], workers int) iter.Seq2[Outcome, error] {
	type job struct {
		Outcome
		fatal error
		done  chan struct{}
	}
	return func(yield func(Outcome, error) bool) {
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		jobs := make(chan *job, max(1, workers)-1)
		go func() {
			defer close(jobs)
			for episode, err := range episodes {
				j := &job{Outcome: Outcome{Episode: episode}, done: make(chan struct{})}
				select {
				case jobs <- j:
				case <-ctx.Done():
					return
				}
				go func() {
					defer close(j.done)
					if err == nil {
						j.Route, j.Err = t.Translate(ctx, m, instructionOf(episode), 0)
					} else if j.Err = err; !errors.As(err, new(*envs.LineError)) {
						j.fatal = err
					}
				}()
			}
		}()
		for ctx.Err() == nil {
			select {
			case <-ctx.Done():
			case j, more := <-jobs:
				if !more && ctx.Err() == nil {
					return
				} else if more {
					if <-j.done; ctx.Err() == nil && (!yield(j.Outcome, j.fatal) || j.fatal != nil) {
						return
					}
				}
			}
		}
		yield(Outcome{}, context.Cause(ctx))
	}
}

// instructionOf takes the steps of an episode for the clauses of one instruction.
func instructionOf(e envs.Episode) string {
	if e.Prompt != "" {
		return e.Prompt
	}
	clauses := make([]string, len(e.Steps))
	for i, step := range e.Steps {
		clauses[i] = step.Text
	}
	return strings.Join(clauses, "; ")
}
