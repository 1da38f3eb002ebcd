package layout

import (
	"math"

	"github.com/reseed/reseed/envs"
)

// A Layout joins a network's shape to a world's schema.
//
// A state is written as rows of one-hot columns. Two-pass has one row, with columns for every entity's field.
// Recurrent has a row for each entity, and fields of the same name share their columns.
type Layout struct {
	Config
	Codec  *envs.Codec
	Groups []Group
	// StateRows and Columns are the shape of a written state.
	StateRows, Columns int
	// FieldOf gives each column's field, which is the set of columns that one softmax spans.
	FieldOf []int
	Fields  int

	// A linked network's names, and each symbol's columns.
	Lexicon   Lexicon
	ColumnsOf [][]int

	entities int
	shapes   map[string]bool
}

// A Group says where one entity's field is written: value i is Columns[i] of Row.
type Group struct {
	Row, Field int
	Columns    []int
}

// New checks the configuration and places the schema's values.
func New(config Config, schema envs.Schema) (*Layout, error) {
	if err := config.check(); err != nil {
		return nil, err
	}
	codec, err := envs.NewCodec(schema)
	if err != nil {
		return nil, err
	}
	l := &Layout{Config: config, Codec: codec, StateRows: 1, entities: len(schema.Entities)}
	if config.Arch == Recurrent {
		l.StateRows = len(schema.Entities)
	}
	split := config.Links != nil && config.Links.Split
	if split {
		l.StateRows = len(codec.Groups())
	}
	type fieldKey struct{ entity, name string }
	type columnKey struct {
		field int
		value any
	}
	fields, columns := map[fieldKey]int{}, map[columnKey]int{}
	for _, g := range codec.Groups() {
		group, key := Group{}, fieldKey{g.Entity, g.Field}
		if config.Arch == Recurrent {
			group.Row, key.entity = g.EntityIndex, ""
		}
		if split {
			group.Row = len(l.Groups)
		}
		group.Field = number(fields, key)
		for _, value := range g.Values {
			column := number(columns, columnKey{group.Field, value})
			if column == len(l.FieldOf) {
				l.FieldOf = append(l.FieldOf, group.Field)
			}
			group.Columns = append(group.Columns, column)
		}
		l.Groups = append(l.Groups, group)
	}
	l.Fields, l.Columns = len(fields), len(columns)
	if config.Links != nil {
		err = l.link()
	}
	return l, err
}

// number gives keys consecutive numbers in the order they are first seen.
func number[K comparable](numbers map[K]int, key K) int {
	n, seen := numbers[key]
	if !seen {
		n = len(numbers)
		numbers[key] = n
	}
	return n
}

// Tokens counts the embedding's rows.
func (l *Layout) Tokens() int { return int(l.Slot(l.StateRows)) }

// RefedWidth is the size of what the projection reads. A recurrent slot has one block of columns for the state
// before the step and one for each earlier state, then two for an answer's last and first state.
func (l *Layout) RefedWidth() int {
	switch {
	case l.Links != nil:
		return l.numberOffset() + l.History + 1
	case l.Arch == Recurrent:
		return (l.History + 3) * l.Columns
	case l.Arch == TwoPass:
		return l.Latent
	}
	return 0
}

// LatentWidth is the size of the state head's output. A recurrent one scores each value, then says for each
// field how much to favour the value that it had and, if it is linked, each that it could copy.
func (l *Layout) LatentWidth() int {
	switch {
	case l.Links != nil:
		return l.Columns + (l.OwnBlocks()+l.Heads*SourceBlocks)*l.Fields
	case l.Arch == Recurrent:
		return l.Columns + l.Fields
	}
	return l.Latent
}

// CacheParts counts what is kept of a token: each member's key and value in each layer, then what can be copied from it.
func (l *Layout) CacheParts() int {
	if l.Links != nil {
		return 2*l.Layers*l.Members() + 1
	}
	return 2 * l.Layers
}

// CacheWidth is the size of one of those parts.
func (l *Layout) CacheWidth(part int) int {
	if part == 2*l.Layers*l.Members() {
		return SourceBlocks * l.Columns
	}
	return l.Width
}

// WriteState sets a state's one-hot columns in rows that lie stride apart. Unknown values set none.
func (l *Layout) WriteState(rows []float32, stride int, state []int32) {
	for g, value := range state {
		if value >= 0 {
			group := &l.Groups[g]
			rows[group.Row*stride+group.Columns[value]] = 1
		}
	}
}

// Snap reads a state from its scores: each group's most likely value, and that value's probability.
// It returns the probability of the whole, which is NaN if any score is. A linked network also weighs how the
// state differs from the one before.
func (l *Layout) Snap(scores []float32, before, state []int32, chances []float32) float64 {
	whole := 1.0
	var buffer [32]float32
	for g := range l.Groups {
		best, chance := Choose(l.Scores(buffer[:0], scores, g))
		state[g], chances[g] = int32(best), float32(chance)
		whole *= chance
	}
	if l.Links != nil && whole > 0 {
		return l.reshape(scores, before, state, chances, whole)
	}
	return whole
}

// Scores appends the scores of one group's values.
func (l *Layout) Scores(to, scores []float32, g int) []float32 {
	group := &l.Groups[g]
	for _, column := range group.Columns {
		to = append(to, scores[group.Row*l.Columns+column])
	}
	return to
}

// Choose returns the highest logit's index and its softmax probability, which is NaN unless all are finite.
func Choose(logits []float32) (best int, chance float64) {
	for i, logit := range logits {
		if logit > logits[best] {
			best = i
		}
	}
	sum := 0.0
	for _, logit := range logits {
		gap := float64(logit - logits[best])
		if gap < -30 { // too small to count
			continue
		}
		sum += math.Exp(gap)
	}
	return best, 1 / sum
}

// InSchema reports whether a state that came from a file has a value, or envs.Absent, for each group.
func (l *Layout) InSchema(state []int32) bool {
	if len(state) != len(l.Groups) {
		return false
	}
	for g, code := range state {
		if code != envs.Absent && (code < 0 || int(code) >= len(l.Groups[g].Columns)) {
			return false
		}
	}
	return true
}
