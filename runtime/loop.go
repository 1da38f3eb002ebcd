package runtime

import (
	"context"
	"slices"

	"github.com/reseed/reseed/envs"
	"github.com/reseed/reseed/internal/layout"
)

// One call of the loop graph takes at most so many steps of a story, and so many in all.
const loopSteps, loopStepsInAll = 128, 1 << 15

// loopRecurrent is readRecurrent with many steps in each call.
func (n *lane) loopRecurrent(ctx context.Context, live []*job) error {
	c, groups := &n.loopCall, len(n.layout.Groups)
	for ; len(live) > 0; live = slices.DeleteFunc(live, (*job).done) {
		c.Steps = 0
		for _, j := range live {
			c.Steps = max(c.Steps, min(len(j.pending), loopSteps, loopStepsInAll/len(live)), 1)
		}
		n.putWindows(live)
		if err := n.putStates(live); err != nil {
			return err
		}
		if err := n.explain(n.loop.Run(ctx, c), len(live)); err != nil {
			return err
		}
		for row, j := range live {
			for step := 0; step < c.Steps && !j.done(); step++ {
				if err := n.perceiveNext(j); err != nil {
					return err
				}
				at := (step*len(live) + row) * groups
				read := reading{slices.Clone(c.Chosen[at:][:groups]), make([]float32, groups), 1}
				for g := range groups {
					read.chances[g], read.whole = float32(c.Chance(at+g)), read.whole*c.Chance(at+g)
				}
				n.takeState(j, read)
				n.finishStep(j)
			}
		}
	}
	return nil
}

// putWindows lays out each distinct window once. A job that has no more steps reads the first, and is ignored.
func (n *lane) putWindows(jobs []*job) {
	c, rows, longest := &n.loopCall, map[string]int32{}, 0
	var distinct []window
	c.Windows = layout.Zeroed(c.Windows, c.Steps*len(jobs))
	for row, j := range jobs {
		for step, w := range j.windows(c.Steps, n.layout.History) {
			index, seen := rows[w.key]
			if !seen {
				index, distinct, longest = int32(len(distinct)), append(distinct, w), max(longest, w.length())
				rows[w.key] = index
			}
			c.Windows[step*len(jobs)+row] = index
		}
	}
	c.Text.Reset(n.layout, len(distinct), longest, 0, 1)
	for row, w := range distinct {
		at := c.Text.At(row)
		at.Window(w.texts())
	}
}

// putStates lays out what is known before the first step, and what is observed on the way.
func (n *lane) putStates(jobs []*job) error {
	l, c, groups := n.layout, &n.loopCall, len(n.layout.Groups)
	c.Observed = layout.Sized(c.Observed, c.Steps*len(jobs)*groups)
	for i := range c.Observed {
		c.Observed[i] = envs.Absent
	}
	c.Slots.Reset(l, len(jobs), l.StateRows, 0, l.StateRows)
	for row, j := range jobs {
		at := c.Slots.At(row)
		at.Slots(append([][]int32{nil}, j.earlier...), layout.Span{})
		copy(c.Observed[row*groups:], j.state)
		for step, pending := range j.pending[:min(len(j.pending), c.Steps)] {
			if pending.observed != nil {
				if err := l.Codec.Merge(c.Observed[(step*len(jobs)+row)*groups:][:groups], pending.observed); err != nil {
					return err // queue has checked it
				}
			}
		}
	}
	return nil
}

// loopStories reads whole two-pass or text-only stories, and writes their answers, in one call.
func (n *lane) loopStories(ctx context.Context, jobs []*job) error {
	if len(jobs) == 0 {
		return nil
	}
	l, c := n.layout, &n.loopCall
	length, reads := n.extendPrompts(jobs)
	c.Text.Reset(l, len(jobs), length+1, 0, reads)
	c.Sources, c.Edges = layout.Zeroed(c.Sources, len(c.Text.IDs)), layout.Sized(c.Edges, len(jobs))
	for row, j := range jobs {
		at := c.Text.At(row)
		from, firstRead := at.Index(), at.ReadIndex()
		at.Causal(append(slices.Clip(j.prompt), l.Edge()), 0, layout.Span{}, 0)
		at.ReadMarks(from)
		for read := firstRead; read < at.ReadIndex(); read++ {
			c.Sources[c.Text.Read[read]] = int32(read + 1)
		}
		c.Edges[row] = int32(at.Index() - 1)
	}
	if err := n.explain(n.loop.Run(ctx, c), len(jobs)); err != nil {
		return err
	}
	for row, j := range jobs {
		n.takeStates(j, func(read int) []float32 { return c.Fields[(row*reads+read)*l.Columns:] })
		if j.failedToRead = j.err != nil; j.failedToRead || l.AnswerLimit == 0 {
			continue
		}
		d := &decoding{job: j, position: len(j.prompt), chance: 1}
		for at := row * l.AnswerLimit; !n.finish(d); at++ {
			d.written, d.chance, d.position = append(d.written, c.Chosen[at]), d.chance*c.Chance(at), d.position+1
		}
	}
	return nil
}
