package serve

import (
	"context"
	goruntime "runtime"
	"slices"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/reseed/reseed/envs"
	"github.com/reseed/reseed/runtime"
	"github.com/reseed/reseed/runtime/serve/host"
)

const (
	// A longer story runs alone: it would hold its batch up, and its client could not cancel it.
	longStoryBytes = 8 << 10
	// ticketsPerCore bounds how long one batch takes.
	ticketsPerCore = 128
	// worthALane is how many waiting requests start a batch beside those that run. Smaller ones would keep every
	// core busy with each call's fixed cost.
	worthALane = 28
)

// A batchKind is what the requests of one batch have in common.
type batchKind struct {
	model *host.Model
	trace bool
}

// A batcher joins the requests that arrive while a batch runs into the next one. It never waits for more,
// so a lone request loses no time.
type batcher struct {
	batchKind
	timeout time.Duration
	sizes   prometheus.Observer

	mutex   sync.Mutex
	waiting []*ticket
	running int // drains under way
}

// A ticket is one request's place in the queue. Its outcome or error is set when done is closed.
type ticket struct {
	ctx     context.Context
	episode envs.Episode
	done    chan struct{}
	outcome []runtime.Outcome
	err     error
}

func (b *batcher) predict(ctx context.Context, episodes []envs.Episode) ([]runtime.Outcome, error) {
	if len(episodes) != 1 || textBytes(&episodes[0]) > longStoryBytes {
		return b.run(ctx, episodes)
	}
	t := &ticket{ctx: ctx, episode: episodes[0], done: make(chan struct{})}
	b.mutex.Lock()
	b.waiting = append(b.waiting, t)
	if b.running == 0 || len(b.waiting) == worthALane && b.running <= goruntime.GOMAXPROCS(0) {
		b.running++
		go b.drain()
	}
	b.mutex.Unlock()
	select {
	case <-t.done:
		return t.outcome, t.err
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

func textBytes(episode *envs.Episode) int {
	size := len(episode.Prompt)
	for _, step := range episode.Steps {
		size += len(step.Text) + 1
	}
	return size
}

func (b *batcher) run(ctx context.Context, episodes []envs.Episode) ([]runtime.Outcome, error) {
	b.sizes.Observe(float64(len(episodes)))
	return b.model.PredictBatch(ctx, episodes, runtime.BatchOptions{Trace: b.trace})
}

func (b *batcher) drain() {
	for tickets := b.take(); len(tickets) > 0; tickets = b.take() {
		episodes := make([]envs.Episode, len(tickets))
		for i, t := range tickets {
			episodes[i] = t.episode
		}
		ctx, cancel := context.WithTimeout(context.Background(), b.timeout) // no one client may cancel the others
		outcomes, err := b.run(ctx, episodes)
		cancel()
		for i, t := range tickets {
			if t.err = err; err == nil {
				t.outcome = outcomes[i : i+1]
			}
			close(t.done)
		}
	}
}

// take returns the next batch. If there is none, the next request starts another drain.
func (b *batcher) take() []*ticket {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	waiting := slices.DeleteFunc(b.waiting, func(t *ticket) bool { return t.ctx.Err() != nil })
	size := min(len(waiting), ticketsPerCore*goruntime.GOMAXPROCS(0))
	if size < worthALane && b.running > 1 {
		size = 0
	}
	if b.waiting = append([]*ticket(nil), waiting[size:]...); size == 0 {
		b.running--
	}
	return waiting[:size]
}
