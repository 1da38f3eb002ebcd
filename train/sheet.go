package train

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/reseed/reseed/internal/layout"
)

// The batches of a run have one shape or a few, since each is compiled anew. Padding stays small because several
// examples share a row, each seeing only its own tokens. A row has a context (words, or an answer's slots) and a
// tail that reads it (slots, or an answer).

// A need is the room that a group of examples takes in a row, or that a row has.
type need struct{ context, reads, tail int }

// A form is the shape of a sheet.
type form struct {
	rows int
	need
	groups int // how many groups of average size it holds
}

// rowTokens is a row's usual length. Longer rows waste less room, but attention costs their square.
const rowTokens = 56

// planForm finds a shape that holds about so many groups. With exact, each has a row of its own.
func planForm(usual, rare []need, groups int, exact bool) form {
	// typical is the mean, or a quantile if that is higher: a row that just misses most groups wastes much.
	measure := func(quantile float64, size func(need) int) (typical float64, most int) {
		var sizes []int
		for _, n := range usual {
			sizes, typical = append(sizes, size(n)), typical+float64(size(n))/float64(len(usual))
		}
		for _, n := range rare {
			most = max(most, size(n))
		}
		slices.Sort(sizes)
		return max(typical, float64(sizes[int(quantile*float64(len(sizes)))])), max(most, sizes[len(sizes)-1], 1)
	}
	context, mostContext := measure(0.5, func(n need) int { return n.context })
	reads, mostReads := measure(0.9, func(n need) int { return n.reads })
	tail, mostTail := measure(0.75, func(n need) int { return n.tail })
	if exact {
		return form{groups, need{mostContext, mostReads, mostTail}, groups}
	}
	perRow := max(math.Round(rowTokens/(context+tail)), math.Ceil(float64(mostContext)/context-0.2), 1)
	perRow = min(perRow, float64(groups))
	room := func(typical float64, most int) int { return max(most, int(math.Ceil(perRow*typical-1e-6))) }
	rows := max(1, int(math.Round(float64(groups)/perRow)))
	return form{rows, need{room(context, mostContext), room(reads, mostReads), room(tail, mostTail)}, groups}
}

// A sheet is the rows of one batch, with their labels.
type sheet struct {
	form
	l                     *layout.Layout
	contexts, tails       layout.Batch
	contextAt, tailAt     []layout.Cursor
	used                  []need
	truth, allowed        []float32 // [rows, stateReads, Columns]
	answerLabels, sources []int32
	states                []placedState
	answers               []placedAnswer
}

// A placedState is a state to predict, and the first of its rows among the batch's outputs.
type placedState struct {
	example, step, at int
	state             []int32
}

const noExample = -1

// A placedAnswer is the place of an answer's tokens in the batch's tails.
type placedAnswer struct{ example, at, length int }

func newSheet(l *layout.Layout, f form, stateReads int) *sheet {
	s := &sheet{form: f, l: l, used: make([]need, f.rows)}
	s.contexts.Reset(l, f.rows, f.context, 0, f.reads)
	s.tails.Reset(l, f.rows, f.tail, f.context, f.tail)
	for row := range f.rows {
		s.contextAt, s.tailAt = append(s.contextAt, s.contexts.At(row)), append(s.tailAt, s.tails.At(row))
	}
	s.truth, s.allowed = make([]float32, f.rows*stateReads*l.Columns), make([]float32, f.rows*stateReads*l.Columns)
	s.answerLabels = slices.Repeat([]int32{-1}, f.rows*f.tail)
	return s
}

// A filling knows the room that a group of examples needs, and how to put it in a row.
type filling struct {
	form
	newSheet func() *sheet
	need     func(from *sampler, group []int) need
	put      func(s *sheet, row int, from *sampler, group []int, noise *rand.Rand)
}

// place puts a group in the first row with room for it.
func (f *filling) place(s *sheet, from *sampler, group []int, noise *rand.Rand) bool {
	n := f.need(from, group)
	for row, used := range s.used {
		used = need{used.context + n.context, used.reads + n.reads, used.tail + n.tail}
		if used.context <= s.context && used.reads <= s.reads && used.tail <= s.tail {
			s.used[row] = used
			f.put(s, row, from, group, noise)
			return true
		}
	}
	return false
}

// draw fills a sheet at random. The longest groups go in first, or they would seldom find room.
func (f *filling) draw(from *sampler, groupSize int, random *rand.Rand) *sheet {
	s, groups := f.newSheet(), make([][]int, f.groups)
	for i := range groups {
		groups[i] = from.drawGroup(random, groupSize)
	}
	slices.SortStableFunc(groups, func(a, b []int) int { return f.need(from, b).context - f.need(from, a).context })
	for _, group := range groups {
		f.place(s, from, group, random)
	}
	for misses := 0; misses < 4 && f.rows < f.groups; {
		if !f.place(s, from, from.drawGroup(random, groupSize), random) {
			misses++
		}
	}
	return s
}

// all puts the groups on as many sheets as it takes.
func (f *filling) all(from *sampler, groups [][]int) (sheets []*sheet) {
	for _, group := range groups {
		if len(sheets) == 0 || !f.place(sheets[len(sheets)-1], from, group, nil) {
			sheets = append(sheets, f.newSheet())
			f.place(sheets[len(sheets)-1], from, group, nil)
		}
	}
	return sheets
}

// plan gives the filling a form for training batches of so many groups, in which every validation group fits too.
func (f *filling) plan(train, valid *sampler, groupSize, groups int, exact bool) {
	var usual, rare []need
	random := rand.New(rand.NewPCG(0, 0))
	for range 500 {
		usual = append(usual, f.need(train, train.drawGroup(random, groupSize)))
	}
	for _, from := range []*sampler{train, valid} {
		for _, group := range from.groups(groupSize) {
			rare = append(rare, f.need(from, group))
		}
	}
	f.form = planForm(usual, rare, max(groups, 1), exact)
}

func (s *sheet) labelState(p placedState) {
	l := s.l
	l.WriteState(s.truth[p.at*l.Columns:], l.Columns, p.state)
	for g, group := range l.Groups {
		for _, column := range group.Columns {
			if p.state[g] >= 0 {
				s.allowed[(p.at+group.Row)*l.Columns+column] = 1
			}
		}
	}
	s.states = append(s.states, p)
}

// putAnswer puts the tokens that lead to each of an answer's decisions.
func (s *sheet) putAnswer(row, example int, decisions []int32, position int, context layout.Span) {
	if len(decisions) == 0 {
		return
	}
	at := &s.tailAt[row]
	s.answers = append(s.answers, placedAnswer{example, at.Index(), len(decisions)})
	for i, token := range decisions {
		logit, _ := s.l.HeadLogit(token)
		s.answerLabels[at.Index()+i] = int32(logit)
	}
	at.Causal(append([]int32{s.l.Edge()}, decisions[:len(decisions)-1]...), position, context, at.Key())
}
