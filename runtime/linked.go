package runtime

import (
	"context"
	"slices"

	"github.com/reseed/reseed/internal/layout"
	"github.com/reseed/reseed/internal/stepgraph"
)

// readLinked moves all jobs on in lockstep, a turn in each call.
func (n *lane) readLinked(ctx context.Context, live []*job) error {
	for ; len(live) > 0; live = slices.DeleteFunc(live, (*job).done) {
		if err := n.stepTurns(ctx, live); err != nil {
			return err
		}
	}
	return nil
}

// turns returns those that the next step reads, oldest first, and how many of them the story has cached.
func (j *job) turns() (turns []layout.Turn, cached int) {
	for age, text := range slices.Backward(j.texts) {
		turns = append(turns, layout.Turn{Words: text.tokens, State: j.earlier[age]})
	}
	if j.passOne.tokens > 0 {
		cached = len(turns)
	}
	return append(turns, layout.Turn{Words: j.pending[0].tokens, State: j.state}), cached
}

func (n *lane) stepTurns(ctx context.Context, jobs []*job) error {
	l, longest := n.layout, 0
	windows, cached, lengths := make([][]layout.Turn, len(jobs)), make([]int, len(jobs)), make([]int, len(jobs))
	n.caches = n.caches[:0]
	for row, j := range jobs {
		if err := n.perceiveNext(j); err != nil {
			return err
		}
		windows[row], cached[row] = j.turns()
		lengths[row] = l.TurnsLength(windows[row][cached[row]:])
		longest, n.caches = max(longest, lengths[row]), append(n.caches, j.passOne)
	}
	n.begin(n.caches, longest, l.StateRows)
	for row, turns := range windows {
		at := n.call.At(row)
		at.Turns(turns, cached[row], len(turns)-1)
	}
	if err := n.run(ctx); err != nil {
		return err
	}
	for row, j := range jobs {
		// Once the window is full it moves on, and each turn in it then has another past.
		if len(windows[row]) > l.History || j.last && len(j.pending) == 1 {
			j.passOne = cache{}
		} else {
			j.passOne = n.extend(j.passOne, row, lengths[row], 2*lengths[row])
		}
		n.takeState(j, n.snap(&j.story, n.output(stepgraph.Fields, row, 0)))
		n.finishStep(j)
	}
	return nil
}
