package layout

import (
	"cmp"
	"container/heap"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
)

// A step's shape is its change with the entities and values left out: a pour moves units and makes none, and a swap
// touches two places. The network scores each field apart, so in doubt it may do half of one thing and half of
// another. Reading the likeliest state of a known shape mends that.

// Shapes are those that training had more than once.
type Shapes struct {
	Known []string `json:"known"`
	// Novel weighs a state of any other shape, from 0 to 1.
	Novel float64 `json:"novel"`
}

const maxShapes = 4096

// NewShapes keeps the shapes that were counted twice. The rest tell how often a new one is to be expected.
func NewShapes(counts map[string]int) Shapes {
	all := slices.SortedStableFunc(slices.Values(slices.Sorted(maps.Keys(counts))), func(a, b string) int { return counts[b] - counts[a] })
	var shapes Shapes
	steps, novel := 1, 1
	for _, shape := range all {
		if steps += counts[shape]; counts[shape] > 1 && len(shapes.Known) < maxShapes {
			shapes.Known = append(shapes.Known, shape)
		} else {
			novel += counts[shape]
		}
	}
	// The network itself gives new shapes about a tenth of its belief.
	shapes.Novel = min(1, 10*float64(novel)/float64(steps))
	return shapes
}

// Shape describes a step. For each row that changes it has a letter for each field: = if the value stays, _ if a
// blank does, + if a blank is filled, - if a value becomes blank, and x otherwise. For each symbol whose count changes
// it has the difference, and ! if the symbol was not there before. The parts are sorted, with spaces between.
func (l *Layout) Shape(before, after []int32) string {
	var parts []string
	var row []byte
	gains, changed := map[int]int{}, false
	for g, group := range l.Groups {
		was, is, letter := l.symbol(before, g), l.symbol(after, g), byte('x')
		switch {
		case was == is && is == Blank:
			letter = '_'
		case was == is:
			letter = '='
		case was == Blank:
			letter = '+'
		case is == Blank:
			letter = '-'
		}
		if row = append(row, letter); was != is {
			gains[was]--
			gains[is]++
			changed = true
		}
		if g == len(l.Groups)-1 || l.Groups[g+1].Row != group.Row {
			if changed {
				parts = append(parts, string(row))
			}
			row, changed = row[:0], false
		}
	}
	for gained, n := range gains {
		if gained == Blank || n == 0 {
			continue
		}
		novel := "!"
		for g := range before {
			if l.symbol(before, g) == gained {
				novel = ""
			}
		}
		parts = append(parts, strconv.Itoa(n)+novel)
	}
	slices.Sort(parts)
	return strings.Join(parts, " ")
}

// A departure is a state that differs from the likeliest in its last option, and in those of the one that it extends.
type departure struct {
	odds    float64
	option  int
	extends *departure
}

type departures []*departure

func (d departures) Len() int           { return len(d) }
func (d departures) Less(i, j int) bool { return d[i].odds > d[j].odds }
func (d departures) Swap(i, j int)      { d[i], d[j] = d[j], d[i] }
func (d *departures) Push(x any)        { *d = append(*d, x.(*departure)) }
func (d *departures) Pop() any {
	last := (*d)[len(*d)-1]
	*d = (*d)[:len(*d)-1]
	return last
}

// An option is a value other than its group's likeliest, with its odds against that.
type option struct {
	group, value int
	odds         float64
}

const (
	// maxStates bounds the states that are weighed for one step.
	maxStates = 256
	// A state is not worth weighing under this share of the best.
	negligible = 1e-5
)

// reshape takes the state that Snap read, and its probability. It goes through the states in the order of their
// probability, and leaves the best once new shapes are weighed down. It returns that one's share of the weights.
func (l *Layout) reshape(scores []float32, before, state []int32, chances []float32, whole float64) float64 {
	weigh := func(state []int32, odds float64) float64 {
		if !l.shapes[l.Shape(before, state)] {
			odds *= l.Links.Shapes.Novel
		}
		return odds
	}
	best := weigh(state, 1)
	total, unseen := best, 1/whole-1
	var options []option
	for g, group := range l.Groups {
		row := scores[group.Row*l.Columns:]
		for value, column := range group.Columns {
			gap := float64(row[column] - row[group.Columns[state[g]]])
			if value != int(state[g]) && gap > math.Log(negligible*best) {
				options = append(options, option{g, value, math.Exp(gap)})
			}
		}
	}
	slices.SortStableFunc(options, func(a, b option) int { return cmp.Compare(b.odds, a.odds) })

	likeliest, other, none := slices.Clone(state), slices.Clone(state), &departure{odds: 1, option: -1}
	var queue departures
	extend := func(d *departure, after int) {
		if after+1 < len(options) {
			heap.Push(&queue, &departure{d.odds * options[after+1].odds, after + 1, d})
		}
	}
	extend(none, -1)
	for tried := 0; tried < maxStates && len(queue) > 0 && queue[0].odds > negligible*best; tried++ {
		d := heap.Pop(&queue).(*departure)
		extend(d.extends, d.option)
		copy(other, likeliest)
		for e := d.extends; e != none; e = e.extends {
			other[options[e.option].group] = int32(options[e.option].value)
		}
		if o := options[d.option]; other[o.group] == likeliest[o.group] { // or the group would have two values
			extend(d, d.option)
			other[o.group] = int32(o.value)
			weight := weigh(other, d.odds)
			if total, unseen = total+weight, unseen-d.odds; weight > best {
				best = weight
				copy(state, other)
			}
		}
	}
	share := best / (total + max(unseen, 0)) // the states that were not weighed count in full
	for g := range chances {
		if state[g] != likeliest[g] {
			chances[g] = 0
		}
		chances[g] = max(chances[g], float32(share))
	}
	return share
}
