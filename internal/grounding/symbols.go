// Package grounding finds, from a log alone, how its words and its values belong together: which values are the
// same thing, which words name them, and which of them can trade places in a story without making it false.
package grounding

import (
	"slices"

	"github.com/reseed/reseed/internal/layout"
)

// A Story is an episode's steps.
type Story []Step

// A Step is a turn and the state that it led to.
type Step struct {
	layout.Turn
	After []int32
}

// A world reads states as symbols.
type world struct {
	*layout.Layout
	symbols []int // by column
	// values and kinds are by symbol. A kind is a set of fields with much the same values.
	values []any
	kinds  []int
}

func newWorld(l *layout.Layout, symbols []int) *world {
	w := &world{Layout: l, symbols: symbols, values: make([]any, l.Columns), kinds: make([]int, l.Columns)}
	kinds, values := fieldKinds(l), columnValues(l)
	for column, symbol := range symbols {
		if symbol != layout.Blank {
			w.values[symbol], w.kinds[symbol] = values[column], kinds[l.FieldOf[column]]
		}
	}
	return w
}

func columnValues(l *layout.Layout) []any {
	values := make([]any, l.Columns)
	for g, group := range l.Codec.Groups() {
		for code, value := range group.Values {
			values[l.Groups[g].Columns[code]] = value
		}
	}
	return values
}

// fieldKinds gives each field the first that shares most of its values. Two are too few to tell: "true" means
// something else in each field.
func fieldKinds(l *layout.Layout) []int {
	sets := make([]map[any]bool, l.Fields)
	for column, value := range columnValues(l) {
		if sets[l.FieldOf[column]] == nil {
			sets[l.FieldOf[column]] = map[any]bool{}
		}
		sets[l.FieldOf[column]][value] = true
	}
	kinds := make([]int, l.Fields)
	for field, own := range sets {
		kinds[field] = field
		for other := range field {
			shared := 0
			for value := range own {
				if value != nil && sets[other][value] {
					shared++
				}
			}
			if shared > 2 && 3*shared >= len(own)+len(sets[other]) {
				kinds[field] = kinds[other]
				break
			}
		}
	}
	return kinds
}

// findSymbols gives each column the first of its kind and value. Null is blank, and so is a value that several
// entities hold at once far more often than any other of its kind.
func findSymbols(l *layout.Layout, stories []Story) []int {
	symbols, kinds, first := make([]int, l.Columns), fieldKinds(l), map[[2]any]int{}
	for column, value := range columnValues(l) {
		key := [2]any{kinds[l.FieldOf[column]], value}
		if _, seen := first[key]; !seen {
			first[key] = column
		}
		if symbols[column] = first[key]; value == nil {
			symbols[column] = layout.Blank
		}
	}
	pairs, holders := make([]int, l.Columns), make([]int, l.Columns)
	for _, story := range stories {
		for _, step := range story {
			clear(holders)
			for g, code := range step.After {
				if column := l.Groups[g].Columns[code]; symbols[column] != layout.Blank {
					pairs[symbols[column]] += holders[column]
					holders[column]++
				}
			}
		}
	}
	blank := func(symbol int) bool {
		for other, n := range pairs {
			if other != symbol && kinds[l.FieldOf[other]] == kinds[l.FieldOf[symbol]] && 3*n >= pairs[symbol] {
				return false
			}
		}
		return pairs[symbol] > 0
	}
	for column, symbol := range slices.Clone(symbols) {
		if symbol != layout.Blank && blank(symbol) {
			symbols[column] = layout.Blank
		}
	}
	return symbols
}

func (w *world) symbol(state []int32, g int) int {
	if state == nil || state[g] < 0 {
		return layout.Blank
	}
	return w.symbols[w.Groups[g].Columns[state[g]]]
}

// A set is a few numbers, each once.
type set []int

func (s set) with(n int) set {
	if n == layout.Blank || slices.Contains(s, n) {
		return s
	}
	return append(s, n)
}

// held adds a state's symbols to a set.
func (w *world) held(to set, state []int32) set {
	for g := range state {
		to = to.with(w.symbol(state, g))
	}
	return to
}

// moved lists the symbols that a step put into a field or took out of one.
func (w *world) moved(step Step) (moved set) {
	for g := range step.After {
		if was, is := w.symbol(step.State, g), w.symbol(step.After, g); was != is {
			moved = moved.with(was).with(is)
		}
	}
	return moved
}
