package train

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"
	"sort"
)

// A sampler draws examples. When mining, it favours those whose last loss was high; otherwise it follows the data.
type sampler struct {
	examples []*example // those with the same window are neighbours
	losses   []float32
	mine     bool
	// cumulative sums the weights as they were at the last refresh.
	cumulative []float64
}

const (
	// A mastered example still comes up now and then, in case it has been forgotten.
	masteredWeight = 0.01
	unseenLoss     = 1
)

func newSampler(examples []*example, mine bool) *sampler {
	s := &sampler{examples: slices.Clone(examples), mine: mine, cumulative: make([]float64, len(examples))}
	slices.SortStableFunc(s.examples, func(a, b *example) int { return cmp.Compare(a.window, b.window) })
	s.losses = slices.Repeat([]float32{unseenLoss}, len(examples))
	s.refresh()
	return s
}

func (s *sampler) refresh() {
	sum := 0.0
	for i, e := range s.examples {
		switch {
		case !s.mine:
			sum += float64(e.times)
		case e.share < 1: // its loss can never vanish
			sum += 10 * masteredWeight * float64(e.share)
		default:
			// Merging equal examples would otherwise starve the frequent ones, such as openings.
			sum += masteredWeight + math.Sqrt(float64(e.times)*float64(min(max(s.losses[i], 0), 1)))
		}
		s.cumulative[i] = sum
	}
}

func (s *sampler) draw(random *rand.Rand) int { return s.drawBetween(random, 0, len(s.examples)) }

func (s *sampler) drawBetween(random *rand.Rand, from, to int) int {
	low := 0.0
	if from > 0 {
		low = s.cumulative[from-1]
	}
	return from + sort.SearchFloat64s(s.cumulative[from:to-1], low+random.Float64()*(s.cumulative[to-1]-low))
}

// drawGroup draws up to n examples that read the same window, whose words then need encoding only once.
func (s *sampler) drawGroup(random *rand.Rand, n int) []int {
	group := []int{s.draw(random)}
	if n == 1 {
		return group
	}
	window := s.examples[group[0]].window
	from := sort.Search(len(s.examples), func(i int) bool { return s.examples[i].window >= window })
	to := sort.Search(len(s.examples), func(i int) bool { return s.examples[i].window > window })
	for range n - 1 {
		if i := s.drawBetween(random, from, to); !slices.Contains(group, i) {
			group = append(group, i)
		}
	}
	return group
}

// groups cuts all examples into groups of up to n with the same window.
func (s *sampler) groups(n int) (groups [][]int) {
	for i, e := range s.examples {
		if last := len(groups) - 1; i > 0 && s.examples[i-1].window == e.window && len(groups[last]) < n {
			groups[last] = append(groups[last], i)
		} else {
			groups = append(groups, []int{i})
		}
	}
	return groups
}
