package runtime

import (
	"cmp"
	"context"
	"slices"

	"github.com/reseed/reseed/internal/bundle"
	"github.com/reseed/reseed/internal/layout"
	"github.com/reseed/reseed/internal/stepgraph"
)

// readPassOne adds the pending steps to each job's prompt. Two-pass then reads a latent and a state at each new [S];
// text-only has nothing to do until it is asked for the answer.
func (n *lane) readPassOne(ctx context.Context, jobs []*job) error {
	l := n.layout
	length, reads := n.extendPrompts(jobs)
	if l.Arch == layout.TwoPass {
		n.caches = n.caches[:0]
		for _, j := range jobs {
			n.caches = append(n.caches, j.passOne)
		}
		n.begin(n.caches, length, reads)
		for row, j := range jobs {
			at, done := n.call.At(row), j.passOne.tokens
			from := at.Index()
			at.Causal(j.prompt[done:], done, layout.Span{To: done}, at.Key())
			at.ReadMarks(from)
		}
		if err := n.run(ctx); err != nil {
			return err
		}
	}
	for row, j := range jobs {
		read := n.takeStates(j, func(read int) []float32 { return n.output(stepgraph.Fields, row, read) })
		if l.Arch == layout.TwoPass {
			j.latents = append(j.latents, n.output(stepgraph.Latents, row, 0)[:read*l.Latent]...)
			keep := len(j.prompt) - j.passOne.tokens
			if j.last && !l.Implicit { // only the part that pass two shares
				keep = slices.Index(j.prompt, l.Mark())
			}
			j.passOne = n.extend(j.passOne, row, keep, 0)
		}
	}
	return nil
}

// extendPrompts adds each job's pending steps to its prompt, and returns the most new tokens and steps of any.
func (n *lane) extendPrompts(jobs []*job) (length, reads int) {
	for _, j := range jobs {
		steps := make([][]int32, len(j.pending))
		for i, step := range j.pending {
			steps[i], j.texts = step.tokens, append(j.texts, step.sentence)
		}
		j.prompt = n.layout.AppendPrompt(j.prompt, steps)
		length, reads = max(length, len(j.prompt)-j.passOne.tokens), max(reads, len(steps))
	}
	return length, reads
}

// takeStates takes a job through its pending steps, given the scores at each new [S]. It returns how many it read.
func (n *lane) takeStates(j *job, scores func(read int) []float32) (read int) {
	for i, step := range j.pending {
		n.count(&j.story, step.sentence)
		j.state, j.confidence = nil, 0
		if l := n.layout; l.Arch == layout.TwoPass && l.Marks.After(i, len(j.pending)) {
			j.err = cmp.Or(j.err, n.settle(&j.story, n.snap(&j.story, scores(read)), j.trust(), bundle.Setting{}))
			read++
		}
		n.record(j, step)
	}
	j.pending = nil
	return read
}

// catchUp starts pass two from pass one as far as they are the same: up to the first latent that is fed back.
func (n *lane) catchUp(s *story) {
	l := n.layout
	switch {
	case l.Arch != layout.TwoPass:
	case l.Implicit:
		s.passTwo = s.passOne.clipped()
	case s.passTwo.tokens == 0:
		s.passTwo = s.passOne.prefix(slices.Index(s.prompt, l.Mark()), l.Width).clipped()
	}
}

// putPassTwo puts the part of the prompt that pass two has yet to read.
func (n *lane) putPassTwo(at *layout.Cursor, s *story) {
	l, done, from := n.layout, s.passTwo.tokens, at.Index()
	at.Causal(s.prompt[done:], done, layout.Span{To: done}, at.Key())
	fed := 0
	for _, token := range s.prompt[:done] {
		if token == l.Mark() {
			fed++
		}
	}
	at.Refeed(from, s.latents[fed*l.Latent:])
}
