package grounding

import (
	"math/rand/v2"
	"slices"

	"github.com/reseed/reseed/internal/layout"
)

// A Swapper makes new stories from old ones, by trading values in the text and the states together.
// Goroutines may share it.
type Swapper struct {
	*world
	wordings [][]wording // by symbol
	classes  [][]int
}

// A wording is a name that another could replace, and how often it is used.
type wording struct {
	*layout.Name
	count int
}

// NewSwapper finds the values of a linked layout that the stories treat alike.
func NewSwapper(l *layout.Layout, stories []Story) *Swapper {
	s := &Swapper{world: newWorld(l, l.Links.Symbols), wordings: make([][]wording, l.Columns)}
	s.findClasses(stories)
	return s
}

// Classes lists the sets of values that are traded among themselves.
func (s *Swapper) Classes() (classes [][]any) {
	for _, class := range s.classes {
		var values []any
		for _, symbol := range class {
			values = append(values, s.values[symbol])
		}
		classes = append(classes, values)
	}
	return classes
}

func (s *Swapper) swappable(name *layout.Name) bool {
	return name != nil && len(name.Symbols) == 1 && slices.ContainsFunc(s.wordings[name.Symbols[0]], func(w wording) bool { return w.Name == name })
}

// Swap returns a copy of a story with its values traded at random. Those stay that the text calls up in a way that
// cannot be rewritten, as "budget" does for "cheap".
func (s *Swapper) Swap(story Story, random *rand.Rand) Story {
	var pinned set
	for a := range s.arrivals(story) {
		if !a.known {
			pinned = pinned.with(a.is)
		}
	}
	for _, step := range story {
		for _, name := range s.Lexicon.Pieces(step.Words) {
			if name != nil && !s.swappable(name) {
				for _, symbol := range name.Symbols {
					pinned = pinned.with(symbol)
				}
			}
		}
	}
	trade := map[int]int{}
	for _, class := range s.classes {
		free := slices.DeleteFunc(slices.Clone(class), func(symbol int) bool { return slices.Contains(pinned, symbol) })
		for from, to := range random.Perm(len(free)) {
			if from != to {
				trade[free[from]] = free[to]
			}
		}
	}
	swapped := make(Story, len(story))
	for i, step := range story {
		var fits [2]bool
		swapped[i].Words = s.reword(step.Words, trade, random)
		swapped[i].State, fits[0] = s.restate(step.State, trade)
		if swapped[i].After, fits[1] = s.restate(step.After, trade); !fits[0] || !fits[1] {
			return story
		}
	}
	return swapped
}

func (s *Swapper) reword(text []int32, trade map[int]int, random *rand.Rand) (words []int32) {
	for piece, name := range s.Lexicon.Pieces(text) {
		if s.swappable(name) {
			if symbol, traded := trade[name.Symbols[0]]; traded {
				piece = s.drawWording(symbol, random)
			}
		}
		words = append(words, piece...)
	}
	return words
}

func (s *Swapper) drawWording(symbol int, random *rand.Rand) (tokens []int32) {
	total := 0
	for _, w := range s.wordings[symbol] {
		if total += w.count; random.IntN(total) < w.count {
			tokens = w.Tokens
		}
	}
	return tokens
}

// restate fails if some entity's field cannot have its new value.
func (s *Swapper) restate(state []int32, trade map[int]int) (_ []int32, fits bool) {
	state = slices.Clone(state)
	for g := range state {
		if symbol, traded := trade[s.symbol(state, g)]; traded {
			code := slices.IndexFunc(s.Groups[g].Columns, func(column int) bool { return s.symbols[column] == symbol })
			if state[g] = int32(code); code < 0 {
				return nil, false
			}
		}
	}
	return state, true
}
