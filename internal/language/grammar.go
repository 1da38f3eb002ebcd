package language

import (
	"maps"
	"slices"
)

const (
	// longestContext bounds the classes between the two ends of a gap.
	longestContext = 62
	// While so few pairs of neighbouring classes occur only once, training has had nearly all
	// pairs (Good-Turing), and any other is doubted even where chance cannot speak against it.
	lonePairs = 8
)

// A gap says which classes never come next after a run of classes.
type gap struct {
	After []int32 `json:"after"`
	exclusion
}

// findGaps finds the shortest runs of classes that training never had, although it had the run
// without its first class and the run without its last. Runs may be long, so they also
// catch a list with an item too many, and may hold marks, so they catch a step out of position.
func findGaps(templates []*template) []gap {
	var all []place
	for _, t := range templates {
		for i := range len(t.classes) - 1 {
			all = append(all, place{t, i})
		}
	}
	return appendGaps(nil, nil, all)
}

// A place is where a context occurs, given by the class before it.
type place struct {
	*template
	before int
}

func appendGaps(gaps []gap, context []int32, places []place) []gap {
	neighbours, byNext, uses := table{}, map[int32][]place{}, map[int32]int{}
	varied := false
	for _, p := range places {
		previous, next := p.classes[p.before], p.classes[p.before+1+len(context)]
		neighbours[[2]int32{previous, next}] += p.uses
		byNext[next] = append(byNext[next], p)
		uses[next] += p.uses
		varied = varied || previous != places[0].classes[places[0].before]
	}
	if !varied {
		return gaps // With one class before it, neither this context nor a longer one has a hole.
	}
	least := float64(refuseOrder)
	if len(context) == 0 && neighbours.singletons() <= lonePairs {
		least = 0
	}
	for row := range byRow(neighbours.holes(least)) {
		gaps = append(gaps, gap{append([]int32{row[0].row}, context...), exclude(row, refuseOrder)})
	}
	for _, next := range slices.Sorted(maps.Keys(byNext)) {
		if next != endMark && uses[next] >= refuseOrder && len(context) < longestContext {
			gaps = appendGaps(gaps, append(context, next), byNext[next])
		}
	}
	return gaps
}

// findUnrepeated finds, for each position, the classes of which no step has a word twice,
// although many steps have several of their words.
func findUnrepeated(templates []*template, classes []int32) (unrepeated [positions][]int32) {
	for position := range unrepeated {
		wordUses, classUses := make([]float64, len(classes)), map[int32]float64{}
		pairs, repeated := map[int32]float64{}, map[int32]bool{}
		last := make([]*sentence, len(classes))
		for _, t := range templates {
			if int(t.position()) != position {
				continue
			}
			earlier := map[int32]int{}
			for _, class := range t.classes {
				pairs[class] += float64(earlier[class] * t.uses)
				classUses[class] += float64(t.uses)
				earlier[class]++
			}
			for _, s := range t.sentences {
				for _, word := range s.words {
					wordUses[word] += float64(s.uses[position])
					if last[word] == s {
						repeated[classes[word]] = true
					}
					last[word] = s
				}
			}
		}
		repeatsByChance := map[int32]float64{}
		for word, class := range classes {
			if wordUses[word] > 0 {
				share := wordUses[word] / classUses[class]
				repeatsByChance[class] += pairs[class] * share * share
			}
		}
		for _, class := range slices.Sorted(maps.Keys(repeatsByChance)) {
			if !repeated[class] && repeatsByChance[class] >= refuseOrder {
				unrepeated[position] = append(unrepeated[position], class)
			}
		}
	}
	return unrepeated
}
