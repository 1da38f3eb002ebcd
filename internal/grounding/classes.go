package grounding

import (
	"fmt"
	"iter"
	"maps"
	"math"
	"slices"

	"github.com/reseed/reseed/internal/layout"
)

// A class is symbols that the log treats alike. Colours are, as a rule. Compass points and levels are not:
// "turn left" and "turn it up" lead from one to another without naming it.
const (
	minClass = 3
	// unexplainedShare bounds a member's arrivals that were neither named nor in the story before.
	unexplainedShare = 0.3
	// foreignShare bounds a name's uses amid words that the other names are not found amid.
	foreignShare = 0.4
)

// A usage is where a name stands in texts.
type usage struct {
	count      int
	neighbours [][2]int32
}

// findWordings lists, for each symbol, the names that could stand in the place of another symbol's. It also says
// which symbols have names at all.
func (s *Swapper) findWordings(stories []Story) (named []bool) {
	uses := map[*layout.Name]*usage{}
	for _, story := range stories {
		for _, step := range story {
			at, padded := 0, slices.Concat([]int32{-1}, step.Words, []int32{-1})
			for piece, name := range s.lexicon.Pieces(step.Words) {
				if name != nil && len(name.Symbols) == 1 {
					if uses[name] == nil {
						uses[name] = &usage{}
					}
					uses[name].count++
					uses[name].neighbours = append(uses[name].neighbours, [2]int32{padded[at], padded[at+len(piece)+1]})
				}
				at += len(piece)
			}
		}
	}
	named = make([]bool, s.Columns)
	for i := range s.Links.Names {
		name := &s.Links.Names[i]
		for _, symbol := range name.Symbols {
			named[symbol] = true
		}
		if use := uses[name]; use != nil && name.Slots == nil && s.fitsIn(name, uses) {
			s.wordings[name.Symbols[0]] = append(s.wordings[name.Symbols[0]], wording{name, use.count})
		}
	}
	return named
}

// fitsIn reports whether a name has the neighbours that the other names of its kind have.
func (s *Swapper) fitsIn(name *layout.Name, uses map[*layout.Name]*usage) bool {
	type shares struct {
		sides [2]map[int32]float64
		total float64
	}
	gather := func(include func(*layout.Name) bool) shares {
		all := shares{sides: [2]map[int32]float64{{}, {}}}
		for other, use := range uses {
			if include(other) {
				all.total += float64(use.count)
				for _, pair := range use.neighbours {
					all.sides[0][pair[0]]++
					all.sides[1][pair[1]]++
				}
			}
		}
		return all
	}
	const tellsAlone, rarer = 10, 20
	if uses[name].count < tellsAlone {
		return true
	}
	symbol := name.Symbols[0]
	own := gather(func(other *layout.Name) bool { return other == name })
	others := gather(func(other *layout.Name) bool {
		return other.Symbols[0] != symbol && s.kinds[other.Symbols[0]] == s.kinds[symbol]
	})
	foreign := 0.0
	for _, pair := range uses[name].neighbours {
		odd := func(side int) bool { // a word that is seen once says nothing
			return (own.sides[side][pair[side]]-1)*others.total > rarer*others.sides[side][pair[side]]*own.total
		}
		if odd(0) || odd(1) {
			foreign++
		}
	}
	return others.total > 0 && foreign <= foreignShare*own.total
}

func (s *Swapper) findClasses(stories []Story) {
	named := s.findWordings(stories)
	arrivals, unexplained := make([]float64, s.Columns), make([]float64, s.Columns)
	replaced := map[[2]int]float64{}
	for _, story := range stories {
		for a := range s.arrivals(story) {
			if arrivals[a.is]++; !a.known {
				unexplained[a.is]++
			}
			if !a.said && a.was != layout.Blank {
				replaced[[2]int{a.was, a.is}]++
			}
		}
	}
	ordered := s.ordered(replaced)
	// Members have the same fields, and either all have names or none has.
	byFields := map[string][]int{}
	for symbol, columns := range s.columnsOf {
		var fields []int
		for _, column := range columns {
			fields = append(fields, s.FieldOf[column])
		}
		worded := s.wordings[symbol] != nil
		if key := fmt.Sprint(fields, worded); columns != nil && named[symbol] == worded && !ordered[symbol] &&
			unexplained[symbol] <= unexplainedShare*arrivals[symbol] {
			byFields[key] = append(byFields[key], symbol)
		}
	}
	for _, key := range slices.Sorted(maps.Keys(byFields)) {
		if class := byFields[key]; len(class) >= minClass {
			s.classes = append(s.classes, class)
		}
	}
}

// An arrival is a symbol that a step puts in the place of another. It is said if the step names it, and known if the
// story had it or named it by then.
type arrival struct {
	was, is     int
	said, known bool
}

func (s *Swapper) arrivals(story Story) iter.Seq[arrival] {
	return func(yield func(arrival) bool) {
		var known set
		for _, step := range story {
			var said set
			known = s.held(known, step.State)
			for _, name := range s.lexicon.Pieces(step.Words) {
				if s.swappable(name) {
					said, known = said.with(name.Symbols[0]), known.with(name.Symbols[0])
				}
			}
			for g := range step.After {
				was, is := s.symbol(step.State, g), s.symbol(step.After, g)
				if is != was && is != layout.Blank && !yield(arrival{was, is, slices.Contains(said, is), slices.Contains(known, is)}) {
					return
				}
			}
		}
	}
}

// ordered marks the symbols of which one replaces the other, unsaid, far more often than their frequencies explain.
func (s *Swapper) ordered(replaced map[[2]int]float64) []bool {
	const often, beyondLuck = 1.3, 8
	from, to, byKind := make([]float64, s.Columns), make([]float64, s.Columns), make([]float64, s.Fields)
	for pair, n := range replaced {
		from[pair[0]] += n
		to[pair[1]] += n
		byKind[s.kinds[pair[0]]] += n
	}
	marked := make([]bool, s.Columns)
	for pair, n := range replaced {
		was, is := pair[0], pair[1]
		expected := from[was] * to[is] / (byKind[s.kinds[was]] - to[was])
		if n > often*expected && n*math.Log(n/expected)-n+expected > beyondLuck {
			marked[was], marked[is] = true, true
		}
	}
	return marked
}
