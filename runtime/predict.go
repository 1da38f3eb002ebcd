package runtime

import (
	"cmp"
	"context"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/reseed/reseed/envs"
	"github.com/reseed/reseed/internal/layout"
)

// A Result is the world after a whole story.
type Result struct {
	// Answer is empty for a model that was trained without answers.
	Answer string `json:"answer"`
	Step
	// Steps has every step, if the call asked for a trace.
	Steps []Step `json:"steps,omitempty"`
}

// An Outcome is one episode's result, or why it has none.
type Outcome struct {
	Episode envs.Episode
	// If only the answer failed, Result still has the state.
	Result Result
	Err    error
}

// BatchOptions apply to every episode of a call.
type BatchOptions struct {
	// Trace fills in Result.Steps.
	Trace bool
}

// Predict reads a whole story.
func (m *Model) Predict(ctx context.Context, text string) (Result, error) {
	outcomes, err := m.PredictBatch(ctx, []envs.Episode{{Prompt: text}}, BatchOptions{})
	if err != nil {
		return Result{}, err
	}
	return outcomes[0].Result, outcomes[0].Err
}

// PredictBatch reads many episodes at once, which is several times faster than one by one, and gives each the
// result that it would get alone. It never reads their labels. The error is one that stopped the whole call.
func (m *Model) PredictBatch(ctx context.Context, episodes []envs.Episode, options BatchOptions) ([]Outcome, error) {
	outcomes := make([]Outcome, len(episodes))
	for i, episode := range episodes {
		outcomes[i].Episode = episode
	}
	if err := m.fill(ctx, outcomes, options, cap(m.lanes)); err != nil {
		return nil, err
	}
	return outcomes, nil
}

// fill gives a result to each outcome that has no error yet, on up to so many lanes.
func (m *Model) fill(ctx context.Context, outcomes []Outcome, options BatchOptions, lanes int) error {
	if err := m.enter(ctx); err != nil {
		return err
	}
	defer m.leave()
	batches := m.batches(outcomes, min(lanes, max(len(m.lanes), 1))) // parts for busy lanes would only be less efficient
	work := func(ctx context.Context, batch []*Outcome) error {
		return m.onLane(ctx, func(n *lane) error { return n.predict(ctx, batch, options) })
	}
	if len(batches) == 1 {
		return work(ctx, batches[0])
	}
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(lanes)
	for _, batch := range batches {
		group.Go(func() error { return work(ctx, batch) })
	}
	return group.Wait()
}

// A batch's activations should stay in a core's cache on a CPU, and fill a GPU.
const (
	narrowTokens = 512
	wideTokens   = 2048
	gpuTokens    = 32768
	bytesInToken = 5
)

// batches sorts episodes by length, so that little of a batch is padding, and cuts them to size.
func (m *Model) batches(outcomes []Outcome, lanes int) (batches [][]*Outcome) {
	type sized struct {
		*Outcome
		bytes int
	}
	var waiting []sized
	total := 0
	for i := range outcomes {
		if o := &outcomes[i]; o.Err == nil {
			bytes := len(o.Episode.Prompt)
			for _, step := range o.Episode.Steps {
				bytes += len(step.Text) + 1
			}
			waiting, total = append(waiting, sized{o, bytes}), total+bytes
		}
	}
	slices.SortStableFunc(waiting, func(a, b sized) int { return cmp.Compare(b.bytes, a.bytes) })
	budget := narrowTokens
	if m.info.Device != "cpu" {
		budget = gpuTokens
	} else if m.layout.Width >= wideNetwork {
		budget = wideTokens
	}
	for len(waiting) > 0 {
		tokens := waiting[0].bytes/bytesInToken + 1
		if m.layout.Links != nil {
			tokens = m.layout.Members() * (m.layout.StateRows + tokens/max(len(waiting[0].Episode.Steps), 1))
		} else if m.layout.Arch == layout.Recurrent {
			tokens = m.layout.StateRows + 3
		}
		// A lane's share is of the text, not of the episodes, or the lane with the long ones would finish last.
		var batch []*Outcome
		for bytes, most := 0, min(max(budget/tokens, 1), m.batch, len(waiting)); len(batch) < most; {
			next := waiting[len(batch)]
			if bytes += next.bytes; len(batch) > 0 && len(batches) < lanes-1 && bytes > total/lanes {
				break
			}
			batch = append(batch, next.Outcome)
		}
		batches, waiting = append(batches, batch), waiting[len(batch):]
	}
	return batches
}

func (n *lane) predict(ctx context.Context, batch []*Outcome, options BatchOptions) error {
	jobs := make([]*job, len(batch))
	for i, o := range batch {
		jobs[i] = n.newJob(&o.Episode, options.Trace)
		jobs[i].failedToRead = jobs[i].err != nil
	}
	if err := n.readAndAnswer(ctx, jobs); err != nil {
		return err
	}
	for i, j := range jobs {
		if batch[i].Err = j.err; !j.failedToRead {
			batch[i].Result = Result{j.answer, n.step(&j.story, j.unknown), j.trace}
		}
	}
	return nil
}

func (n *lane) readAndAnswer(ctx context.Context, jobs []*job) error {
	if n.loop != nil && n.layout.Arch != layout.Recurrent {
		return n.loopStories(ctx, unfailed(jobs))
	}
	if err := n.read(ctx, jobs); err != nil {
		return err
	}
	for _, j := range jobs {
		j.failedToRead = j.err != nil
	}
	if !n.info.Answers {
		return nil
	}
	return n.answer(ctx, jobs)
}
