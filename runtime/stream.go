package runtime

import (
	"context"
	"errors"
	"iter"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/reseed/reseed/envs"
)

const (
	// A chunk is the episodes that are sorted by length together.
	cpuChunk, gpuChunk = 256, 2048
	// patience is how long a chunk waits for its next episode. A program at the other end of a pipe may be
	// waiting for the answers so far.
	patience = 2 * time.Millisecond
	// busyPatience holds while other chunks are under way, when the reader may only be waiting for a core.
	busyPatience = 25 * time.Millisecond
	// stepsInFlight bounds the memory of a stream of long episodes.
	stepsInFlight = 1 << 19
)

// A chunk is some neighbours of a stream. It is filled in when done is closed.
type chunk struct {
	outcomes []Outcome
	err      error
	done     chan struct{}
}

// Stream is PredictBatch for any number of episodes, in flat memory. Outcomes come in the episodes' order.
// An *envs.LineError among the episodes becomes an outcome with that error; any other error ends the stream.
//
// The episodes are read on another goroutine, which may still be blocked in a read when the stream ends early.
func (m *Model) Stream(ctx context.Context, episodes iter.Seq2[envs.Episode, error], options BatchOptions) iter.Seq2[Outcome, error] {
	return func(yield func(Outcome, error) bool) {
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		room, read := semaphore.NewWeighted(stepsInFlight), make(chan Outcome, 4*m.chunkSize())
		var readErr error
		go func() {
			defer close(read)
			readErr = readAhead(ctx, episodes, room, read)
		}()
		chunks := make(chan *chunk, 3*cap(m.lanes))
		go m.dispatch(ctx, read, chunks, options)

		for c := range chunks {
			if <-c.done; c.err != nil {
				yield(Outcome{}, c.err)
				return
			}
			for _, outcome := range c.outcomes {
				if !yield(outcome, nil) {
					return
				}
				room.Release(weight(&outcome.Episode))
			}
		}
		if err := ctx.Err(); err != nil {
			yield(Outcome{}, err)
		} else if readErr != nil {
			yield(Outcome{}, readErr)
		}
	}
}

func (m *Model) chunkSize() int {
	if m.info.Device == "cpu" {
		return cpuChunk
	}
	return gpuChunk
}

func weight(episode *envs.Episode) int64 {
	return int64(min(1+len(episode.Steps)+len(episode.Prompt)/32, stepsInFlight))
}

func readAhead(ctx context.Context, episodes iter.Seq2[envs.Episode, error], room *semaphore.Weighted, read chan<- Outcome) error {
	for episode, err := range episodes {
		if err != nil && !errors.As(err, new(*envs.LineError)) {
			return err
		}
		if err := room.Acquire(ctx, weight(&episode)); err != nil {
			return err
		}
		select {
		case read <- Outcome{Episode: episode, Err: err}:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	return nil
}

// dispatch starts each chunk as it is gathered. The channel's size bounds how many are under way.
func (m *Model) dispatch(ctx context.Context, read <-chan Outcome, chunks chan<- *chunk, options BatchOptions) {
	defer close(chunks)
	for {
		wait := patience
		if len(chunks) > 0 {
			wait = busyPatience
		}
		c := &chunk{outcomes: gather(ctx, read, m.chunkSize(), wait), done: make(chan struct{})}
		if c.outcomes == nil {
			return
		}
		lanes := 1
		if len(c.outcomes) < m.chunkSize() { // no other chunk is waiting for the other lanes
			lanes = cap(m.lanes)
		}
		select {
		case chunks <- c:
		case <-ctx.Done():
			return
		}
		go func() {
			defer close(c.done)
			c.err = m.fill(ctx, c.outcomes, options, lanes)
		}()
	}
}

// gather returns the next chunk's episodes, or nil at the end.
func gather(ctx context.Context, read <-chan Outcome, size int, wait time.Duration) (outcomes []Outcome) {
	var late <-chan time.Time
	for len(outcomes) < size {
		if len(outcomes) > 0 && len(read) == 0 {
			late = time.After(wait)
		} else {
			late = nil
		}
		select {
		case outcome, open := <-read:
			if !open {
				return outcomes
			}
			outcomes = append(outcomes, outcome)
		case <-late:
			return outcomes
		case <-ctx.Done():
			return nil
		}
	}
	return outcomes
}
