package runtime

import (
	"context"
	"iter"
	"slices"

	"github.com/reseed/reseed/internal/layout"
	"github.com/reseed/reseed/internal/stepgraph"
)

// windowsAhead is about how many steps' words are encoded at once, before their turn.
const windowsAhead = 128

// readRecurrent moves all jobs on in lockstep. A job that has finished leaves the batch.
func (n *lane) readRecurrent(ctx context.Context, live []*job) error {
	for _, j := range live {
		if opened, found := n.openings.get(j.pending[0].text); found && j.opening() {
			j.story = opened
			n.finishStep(j)
		}
	}
	for live = slices.DeleteFunc(live, (*job).done); len(live) > 0; {
		ahead := max(1, windowsAhead/len(live))
		words, err := n.encodeWindows(ctx, live, ahead)
		if err != nil {
			return err
		}
		for turn := 0; turn < ahead && len(live) > 0; turn++ {
			n.caches = n.caches[:0]
			for _, j := range live {
				n.caches = append(n.caches, *words[j][turn])
			}
			if err := n.stepSlots(ctx, live, n.caches); err != nil {
				return err
			}
			live = slices.DeleteFunc(live, (*job).done)
		}
	}
	return nil
}

// opening reports whether a job's next state follows from its next text alone.
func (j *job) opening() bool { return j.state == nil && j.pending[0].observed == nil }

func (j *job) done() bool { return j.err != nil || len(j.pending) == 0 }

// perceiveNext merges in what was observed before a job's next step, which queue has checked.
func (n *lane) perceiveNext(j *job) error {
	if observed := j.pending[0].observed; observed != nil {
		return n.perceive(&j.story, observed, j.steps+1)
	}
	return nil
}

// takeState moves a job's story on to the state after its next step.
func (n *lane) takeState(j *job, r reading) {
	text, history := j.pending[0].sentence, n.layout.History
	carried, setting := (j.confidence+j.passing)*n.count(&j.story, text), n.parts.Setting(text.tokens, len(j.texts))
	j.texts, j.earlier = remember(text, j.texts, history), remember(j.state, j.earlier, history)
	if j.err = n.settle(&j.story, r, carried, setting); j.first == nil {
		j.first = j.state
	}
}

func (n *lane) finishStep(j *job) {
	n.record(j, j.pending[0])
	j.pending = j.pending[1:]
}

// remember puts an item in front of those that the next step still sees.
func remember[T any](item T, recent []T, history int) []T {
	if history == 0 {
		return nil
	}
	return append([]T{item}, recent[:min(len(recent), history-1)]...)
}

// A window is the texts that a step reads.
type window struct {
	key    string
	step   *sentence
	recent []*sentence
}

func (w window) texts() [][]int32 {
	texts := [][]int32{w.step.tokens}
	for _, s := range w.recent {
		texts = append(texts, s.tokens)
	}
	return texts
}

func (w window) length() int {
	n := len(w.step.tokens)
	for _, s := range w.recent {
		n += len(s.tokens)
	}
	return n
}

// windows yields those of a job's next few steps.
func (j *job) windows(ahead, history int) iter.Seq2[int, window] {
	return func(yield func(int, window) bool) {
		recent := j.texts
		for i, step := range j.pending[:min(ahead, len(j.pending))] {
			key := step.text
			for _, s := range recent {
				key += "\n" + s.text
			}
			if !yield(i, window{key, step.sentence, recent}) {
				return
			}
			recent = remember(step.sentence, recent, history)
		}
	}
}

// encodeWindows returns the keys and values of the words that each job's next steps read.
// Words never see a state, so those of a text that was met before are remembered.
func (n *lane) encodeWindows(ctx context.Context, jobs []*job, ahead int) (map[*job][]*cache, error) {
	var missing []window
	byJob, byKey := make(map[*job][]*cache, len(jobs)), map[string]*cache{}
	for _, j := range jobs {
		caches := make([]*cache, min(ahead, len(j.pending)))
		for i, w := range j.windows(ahead, n.layout.History) {
			if caches[i] = byKey[w.key]; caches[i] == nil {
				known, found := n.windows.get(w.key)
				if caches[i], byKey[w.key] = &known, &known; !found {
					missing = append(missing, w)
				}
			}
		}
		byJob[j] = caches
	}

	slices.SortFunc(missing, func(a, b window) int { return b.length() - a.length() })
	for part := range slices.Chunk(missing, 16) {
		n.begin(make([]cache, len(part)), part[0].length(), 1)
		for row, w := range part {
			at := n.call.At(row)
			at.Window(w.texts())
		}
		if err := n.run(ctx); err != nil {
			return nil, err
		}
		for row, w := range part {
			encoded := n.extend(cache{}, row, w.length(), 0)
			*byKey[w.key] = encoded
			n.windows.put(w.key, encoded, 4*len(encoded.layers)*len(encoded.layers[0]))
		}
	}
	return byJob, nil
}

// stepSlots runs each job's slots over its next step's words.
func (n *lane) stepSlots(ctx context.Context, jobs []*job, words []cache) error {
	l := n.layout
	n.begin(words, l.StateRows, l.StateRows)
	states := make([][]int32, 0, l.History+1)
	for row, j := range jobs {
		if err := n.perceiveNext(j); err != nil {
			return err
		}
		at := n.call.At(row)
		at.Slots(append(append(states, j.state), j.earlier...), layout.Span{To: words[row].tokens})
	}
	if err := n.run(ctx); err != nil {
		return err
	}
	for row, j := range jobs {
		step, opening := j.pending[0], j.opening()
		if n.takeState(j, n.snap(&j.story, n.output(stepgraph.Fields, row, 0))); opening && j.err == nil {
			n.openings.put(step.text, j.story, 512+8*len(j.state))
		}
		n.finishStep(j)
	}
	return nil
}
