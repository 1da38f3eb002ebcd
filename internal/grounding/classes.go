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

// A company counts the tokens before and after some names, and how often those are used.
type company struct {
	sides [2]map[int32]int
	uses  int
}

func companyOf[K comparable](all map[K]*company, key K) *company {
	if all[key] == nil {
		all[key] = &company{sides: [2]map[int32]int{{}, {}}}
	}
	return all[key]
}

// findWordings lists, for each symbol, the names that could stand in the place of another symbol's. It also says
// which symbols have names at all.
func (s *Swapper) findWordings(stories []Story) (named []bool) {
	neighbours := map[*layout.Name][][2]int32{}
	byName, bySymbol, byKind := map[*layout.Name]*company{}, map[int]*company{}, map[int]*company{}
	companies := func(name *layout.Name) [3]*company {
		return [3]*company{companyOf(byName, name), companyOf(bySymbol, name.Symbols[0]), companyOf(byKind, s.kinds[name.Symbols[0]])}
	}
	for _, story := range stories {
		for _, step := range story {
			at, padded := 0, slices.Concat([]int32{-1}, step.Words, []int32{-1})
			for piece, name := range s.Lexicon.Pieces(step.Words) {
				if name != nil && len(name.Symbols) == 1 {
					pair := [2]int32{padded[at], padded[at+len(piece)+1]}
					neighbours[name] = append(neighbours[name], pair)
					for _, c := range companies(name) {
						c.uses++
						c.sides[0][pair[0]]++
						c.sides[1][pair[1]]++
					}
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
		if pairs := neighbours[name]; pairs != nil && name.Slots == nil && fitsIn(pairs, companies(name)) {
			s.wordings[name.Symbols[0]] = append(s.wordings[name.Symbols[0]], wording{name, len(pairs)})
		}
	}
	return named
}

// fitsIn reports whether a name has the neighbours that other symbols' names have. The companies are its own, its
// symbol's and its kind's.
func fitsIn(neighbours [][2]int32, companies [3]*company) bool {
	const tellsAlone, rarer = 10, 20
	own, symbol, kind := companies[0], companies[1], companies[2]
	others, foreign := kind.uses-symbol.uses, 0.0
	for _, pair := range neighbours {
		odd := func(side int) bool { // a word that is seen once says nothing
			word := pair[side]
			return (own.sides[side][word]-1)*others > rarer*(kind.sides[side][word]-symbol.sides[side][word])*own.uses
		}
		if odd(0) || odd(1) {
			foreign++
		}
	}
	return own.uses < tellsAlone || others > 0 && foreign <= foreignShare*float64(own.uses)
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
	for symbol, columns := range s.ColumnsOf {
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
			for _, name := range s.Lexicon.Pieces(step.Words) {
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
