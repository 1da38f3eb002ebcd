package runtime

import (
	"context"
	"encoding/binary"
	"math"
	"slices"

	"github.com/reseed/reseed/internal/layout"
	"github.com/reseed/reseed/internal/stepgraph"
)

// A decoding is one answer being written, greedily.
//
// Each call of the graph reads the last token decided and a draft of those that probably follow. The draft is kept
// only as far as the network would have chosen it, so the answer is the same as token by token.
type decoding struct {
	*job
	cache cache
	// unread counts the context's tokens that the first call has to put before the answer.
	unread   int
	position int
	// feed is the last token decided, then the draft.
	feed    []int32
	written []int32
	chance  float64
	key     string
}

// draftChance is how likely a draft must be, as a whole. A lone row has arithmetic to spare; a batch has not.
func draftChance(rows int) float32 {
	if rows <= 2 {
		return 0.06
	}
	return 0.45
}

// answer writes the answers of jobs that have no steps pending.
func (n *lane) answer(ctx context.Context, jobs []*job) error {
	var live []*decoding
	for _, j := range unfailed(jobs) {
		if d := n.newDecoding(j); d != nil {
			live = append(live, d)
		}
	}
	for {
		if live = slices.DeleteFunc(live, n.finish); len(live) == 0 {
			return nil
		}
		if err := n.decode(ctx, live); err != nil {
			return err
		}
	}
}

// newDecoding returns nil if the answer is remembered.
func (n *lane) newDecoding(j *job) *decoding {
	l := n.layout
	d := &decoding{job: j, feed: []int32{l.Edge()}, chance: 1}
	if l.Arch == layout.Recurrent {
		key, _ := binary.Append(nil, binary.LittleEndian, j.state)
		if l.FirstState {
			key, _ = binary.Append(key, binary.LittleEndian, j.first)
		}
		var found bool
		if j.answer, found = n.answers.get(string(key)); found {
			return nil
		}
		d.unread, d.key = l.StateRows, string(key)
	} else {
		n.catchUp(&j.story)
		d.cache, d.unread, d.position = j.passTwo, len(j.prompt)-j.passTwo.tokens, len(j.prompt)
	}
	d.written = n.parts.Phrases.Complete(make([]int32, 0, l.AnswerLimit+2), l.AnswerLimit)
	return d
}

// finish reports whether a decoding is over, and if so gives its job the answer or an error.
func (n *lane) finish(d *decoding) bool {
	l := n.layout
	switch {
	case math.IsNaN(d.chance):
		d.err = refuse(ErrNotANumber, 0, "%v", ErrNotANumber)
	case n.parts.Phrases.Ended(d.written):
		d.answer = n.parts.Say(d.written[:len(d.written)-1])
		if l.Arch == layout.Recurrent {
			n.answers.put(d.key, d.answer, len(d.answer))
		} else if l.Arch == layout.TextOnly {
			d.confidence = d.trust() * n.parts.Card.Calibration.Apply(d.chance)
		}
	case len(d.written) >= l.AnswerLimit:
		d.err = refuse(ErrAnswerTooLong, 0, "the answer reached its limit of %d tokens without ending", l.AnswerLimit)
	case d.position >= l.Positions:
		d.err = refuse(ErrTooLong, 0, "the story and its answer do not fit the model's %d positions", l.Positions)
	default:
		return false
	}
	return true
}

// decode makes one call of the graph, which adds at least one token to each answer.
func (n *lane) decode(ctx context.Context, live []*decoding) error {
	l, length, reads := n.layout, 0, 0
	n.caches = n.caches[:0]
	for _, d := range live {
		d.feed = n.parts.Phrases.Draft(d.feed, d.written, draftChance(len(live)), l.AnswerLimit)
		d.feed = d.feed[:min(len(d.feed), l.Positions-d.position)]
		length, reads = max(length, d.unread+len(d.feed)), max(reads, len(d.feed))
		n.caches = append(n.caches, d.cache)
	}
	n.begin(n.caches, length, reads)
	for row, d := range live {
		at := n.call.At(row)
		if d.unread > 0 && l.Arch == layout.Recurrent {
			at.Ends(d.state, d.first)
		} else if d.unread > 0 {
			n.putPassTwo(&at, &d.story)
		}
		at.Causal(d.feed, d.position, layout.Span{To: d.cache.tokens}, n.call.Past)
		at.ReadLast(len(d.feed))
	}
	if err := n.run(ctx); err != nil {
		return err
	}
	for row, d := range live {
		kept, next := n.accept(d, row)
		d.cache = n.extend(d.cache, row, d.unread+kept, l.AnswerLimit/2)
		if d.unread > 0 && l.Arch != layout.Recurrent && !d.last {
			d.passTwo = d.cache.prefix(len(d.prompt), l.Width)
		}
		d.unread, d.position, d.feed = 0, d.position+kept, append(d.feed[:0], next)
	}
	return nil
}

// accept follows a row's feed while the network agrees with it. It returns how many of the fed tokens stand,
// and the token decided after them.
func (n *lane) accept(d *decoding, row int) (kept int, next int32) {
	l, phrases := n.layout, n.parts.Phrases
	for {
		logit, chance := layout.Choose(n.output(stepgraph.Logits, row, kept)[:l.HeadSize()])
		kept, next, d.chance = kept+1, l.HeadToken(logit), d.chance*chance
		d.written = phrases.Complete(append(d.written, next), l.AnswerLimit)
		if kept == len(d.feed) || next != d.feed[kept] || phrases.Ended(d.written) || len(d.written) >= l.AnswerLimit {
			return kept, next
		}
	}
}
