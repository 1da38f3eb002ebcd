package export

import (
	"context"
	"math"
	"slices"

	"github.com/reseed/reseed/envs"
	"github.com/reseed/reseed/internal/bundle"
	"github.com/reseed/reseed/internal/layout"
	"github.com/reseed/reseed/internal/stepgraph"
)

// A walker is the runtime's plain twin. It has no cache, no memory of texts and no drafts: each call of the graph
// holds all that it depends on, so the same call can be put to the trained model.
type walker struct {
	*bundle.Parts
	graph *stepgraph.Graph
	call  stepgraph.Call
	// inspect sees each call that decided something, and the stage that the decisions came from.
	inspect func(call *stepgraph.Call, decided stepgraph.Stage) error
	// scripted makes the walker follow its trails' states and decisions, in place of its own.
	scripted bool
	// magnitudes are those of the last call's scores.
	magnitudes map[stepgraph.Stage]float64
}

// A trail is one episode's way through the model.
type trail struct {
	Episode envs.Episode `json:"episode"`
	States  [][]int32    `json:"states"`
	// Decisions are the answer's tokens that the network chose. Before the walk they are a guess.
	Decisions []int32 `json:"decisions"`
	// Margin is the closest contest on the way, relative to its stage's largest value.
	Margin float64 `json:"margin"`

	texts   [][]int32
	before  [][]int32
	latents []float32
}

func (w *walker) walk(ctx context.Context, trails []*trail) (err error) {
	for _, t := range trails {
		t.texts, t.before = nil, nil
		for _, step := range t.Episode.Steps {
			tokens, known := w.Tokens(w.Card.Text.Canonical(step.Text))
			if !known {
				clear(tokens) // any rows will do for measuring ranges, and parity takes only texts that are known
			}
			t.texts = append(t.texts, tokens)
		}
		if !w.scripted {
			t.States, t.Margin = make([][]int32, len(t.texts)), 1
		}
	}
	switch w.Layout.Arch {
	case layout.Recurrent:
		err = w.recurrent(ctx, trails)
	case layout.TwoPass:
		err = w.passOne(ctx, trails)
	}
	if err != nil || w.Layout.AnswerLimit == 0 {
		return err
	}
	return w.answer(ctx, trails)
}

// run lays out one row for each trail, and runs the graph.
func (w *walker) run(ctx context.Context, trails []*trail, size func(*trail) (length, reads int), put func(*trail, *layout.Cursor)) error {
	length, reads := 1, 1
	for _, t := range trails {
		l, r := size(t)
		length, reads = max(length, l), max(reads, r)
	}
	w.call.Reset(w.Layout, len(trails), length, 0, reads)
	for row, t := range trails {
		at := w.call.At(row)
		put(t, &at)
	}
	err := w.graph.Run(ctx, &w.call)
	w.magnitudes = map[stepgraph.Stage]float64{}
	for _, stage := range []stepgraph.Stage{stepgraph.Fields, stepgraph.Logits} {
		w.magnitudes[stage] = magnitude(w.call.Results[stage])
	}
	return err
}

func (w *walker) output(stage stepgraph.Stage, row, read int) []float32 {
	return w.call.Results[stage][(row*w.call.Reads+read)*stage.Width(w.Layout):]
}

func (w *walker) choose(t *trail, stage stepgraph.Stage, scores []float32) int {
	best, _ := layout.Choose(scores)
	for i, score := range scores {
		if i != best && !w.scripted {
			t.Margin = min(t.Margin, float64(scores[best]-score)/w.magnitudes[stage])
		}
	}
	return best
}

func (w *walker) snap(t *trail, step int, scores []float32) {
	if w.scripted {
		return
	}
	l := w.Layout
	for g := range l.Groups {
		t.States[step] = append(t.States[step], int32(w.choose(t, stepgraph.Fields, l.Scores(nil, scores, g))))
	}
	if l.Links != nil { // the contest is between whole states, and the winner's share bounds how close it was
		share := l.Snap(scores, t.before[step], t.States[step], make([]float32, len(l.Groups)))
		t.Margin = min(t.Margin, max(bundle.LogOdds(share), 0)/w.magnitudes[stepgraph.Fields])
	}
}

func newestFirst(items [][]int32, history int) [][]int32 {
	items = slices.Clone(items[max(0, len(items)-history-1):])
	slices.Reverse(items)
	return items
}

func (w *walker) recurrent(ctx context.Context, trails []*trail) error {
	l := w.Layout
	for step := 0; ; step++ {
		if trails = slices.DeleteFunc(slices.Clone(trails), func(t *trail) bool { return step == len(t.texts) }); len(trails) == 0 {
			return nil
		}
		for _, t := range trails {
			state := l.Codec.EncodeLabel(t.Episode.Start)
			if step > 0 {
				state = slices.Clone(t.States[step-1])
			}
			if err := l.Codec.Merge(state, t.Episode.Steps[step].Observed); err != nil {
				return err
			}
			t.before = append(t.before, state)
		}
		if err := w.run(ctx, trails, w.stepSize, w.putStep); err != nil {
			return err
		}
		for row, t := range trails {
			w.snap(t, step, w.output(stepgraph.Fields, row, 0))
		}
		if err := w.inspect(&w.call, stepgraph.Fields); err != nil {
			return err
		}
	}
}

// turns are those of a trail's next step.
func (w *walker) turns(t *trail) (turns []layout.Turn) {
	for i := max(0, len(t.before)-w.Layout.History-1); i < len(t.before); i++ {
		turns = append(turns, layout.Turn{Words: t.texts[i], State: t.before[i]})
	}
	return turns
}

func (w *walker) stepSize(t *trail) (length, reads int) {
	l, turns := w.Layout, w.turns(t)
	if length = l.TurnsLength(turns); l.Links == nil { // only the last turn has slots
		length -= (len(turns) - 1) * l.StateRows
	}
	return length, l.StateRows
}

func (w *walker) putStep(t *trail, at *layout.Cursor) {
	if l, turns := w.Layout, w.turns(t); l.Links != nil {
		at.Turns(turns, 0, len(turns)-1)
	} else {
		at.Slots(newestFirst(t.before, l.History), at.Window(newestFirst(t.texts[:len(t.before)], l.History)))
	}
}

func (w *walker) passOne(ctx context.Context, trails []*trail) error {
	l := w.Layout
	err := w.run(ctx, trails,
		func(t *trail) (int, int) { return len(l.AppendPrompt(nil, t.texts)), len(t.texts) },
		func(t *trail, at *layout.Cursor) {
			from := at.Index()
			at.Causal(l.AppendPrompt(nil, t.texts), 0, layout.Span{}, 0)
			at.ReadMarks(from)
		})
	if err != nil {
		return err
	}
	for row, t := range trails {
		read := 0
		for step := range t.texts {
			if l.Marks.After(step, len(t.texts)) {
				w.snap(t, step, w.output(stepgraph.Fields, row, read))
				read++
			}
		}
		t.latents = slices.Clone(w.output(stepgraph.Latents, row, 0)[:read*l.Latent])
	}
	return w.inspect(&w.call, stepgraph.Fields)
}

// answer decodes greedily, reading everything again each time. It starts from a guess and keeps it up to the first
// token that the network would not have chosen, so a right guess takes one call.
func (w *walker) answer(ctx context.Context, trails []*trail) error {
	l := w.Layout
	contextLength := func(t *trail) int {
		if l.Arch == layout.Recurrent {
			return l.StateRows
		}
		return len(l.AppendPrompt(nil, t.texts))
	}
	feed := func(t *trail) []int32 {
		tokens := append([]int32{l.Edge()}, t.Decisions...)
		if _, ended := w.expand(t.Decisions); ended || len(t.Decisions) == l.AnswerLimit {
			tokens = tokens[:max(1, len(tokens)-1)]
		}
		if l.Arch != layout.Recurrent {
			tokens = tokens[:min(len(tokens), l.Positions-contextLength(t))]
		}
		return tokens
	}
	for settled := false; !settled; {
		err := w.run(ctx, trails,
			func(t *trail) (int, int) { return contextLength(t) + len(feed(t)), len(feed(t)) },
			func(t *trail, at *layout.Cursor) {
				at.Causal(feed(t), w.putContext(t, at), layout.Span{}, 0)
				at.ReadLast(len(feed(t)))
			})
		if err != nil {
			return err
		}
		settled = true
		for row, t := range trails {
			settled = (w.scripted || w.correct(t, row, len(feed(t)))) && settled
		}
	}
	return w.inspect(&w.call, stepgraph.Logits)
}

// putContext puts what an answer follows, and returns the answer's first position.
func (w *walker) putContext(t *trail, at *layout.Cursor) int {
	l := w.Layout
	if l.Arch == layout.Recurrent {
		first := t.States[0]
		if t.Episode.Start != nil {
			first = l.Codec.EncodeLabel(t.Episode.Start)
		}
		at.Ends(t.States[len(t.States)-1], first)
		return 0
	}
	prompt, from := l.AppendPrompt(nil, t.texts), at.Index()
	at.Causal(prompt, 0, layout.Span{}, 0)
	at.Refeed(from, t.latents)
	return len(prompt)
}

// correct replaces a trail's first wrong or missing decision, and reports whether there was none.
func (w *walker) correct(t *trail, row, fed int) bool {
	for i := range fed {
		if written, ended := w.expand(t.Decisions[:i]); ended || len(written) >= w.Layout.AnswerLimit {
			t.Decisions = t.Decisions[:i]
			return true
		}
		token := w.Layout.HeadToken(w.choose(t, stepgraph.Logits, w.output(stepgraph.Logits, row, i)[:w.Layout.HeadSize()]))
		if i == len(t.Decisions) || t.Decisions[i] != token {
			t.Decisions = append(t.Decisions[:i], token)
			return false
		}
	}
	return true
}

// guess turns an answer back into decisions, which saves finding them one by one.
func (w *walker) guess(answer string) []int32 {
	tokens := w.Tokenizer.EncodeAnswer(answer)
	if answer == "" || !w.Layout.Rows(tokens) || len(tokens) >= w.Layout.AnswerLimit {
		return nil
	}
	decisions, _ := w.Phrases.Decisions(tokens)
	return decisions
}

// expand adds the fixed wording to some decisions.
func (w *walker) expand(decisions []int32) (written []int32, ended bool) {
	written = w.Phrases.Complete(nil, w.Layout.AnswerLimit)
	for _, token := range decisions {
		written = w.Phrases.Complete(append(written, token), w.Layout.AnswerLimit)
	}
	return written, w.Phrases.Ended(written)
}

// magnitude is what differences are measured against: the largest value, or 1 if that is smaller.
func magnitude(values []float32) float64 {
	largest := 1.0
	for _, value := range values {
		largest = max(largest, math.Abs(float64(value)))
	}
	return largest
}
