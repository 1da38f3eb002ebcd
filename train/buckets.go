package train

import (
	"maps"
	"math"
	"math/rand/v2"
	"slices"
)

// Buckets hold examples of like length, each with a shape of its own.
type buckets []bucket

type bucket struct {
	examples *sampler
	rows     *filling
	// upTo is the share of all examples in this bucket and those before it.
	upTo float64
}

// newBuckets cuts examples into at most so many buckets, where that leaves the least padding.
func newBuckets(examples []*example, most int, length func(*example) int, plan func(*sampler) *filling) (all buckets) {
	byLength := map[int][]*example{}
	for _, e := range examples {
		n := length(e)
		byLength[n] = append(byLength[n], e)
	}
	lengths := slices.Sorted(maps.Keys(byLength))
	shorter := []int{0}
	for i, length := range lengths {
		shorter = append(shorter, shorter[i]+len(byLength[length]))
	}
	// best[i] is the cheapest way to cut the first i lengths, with one more bucket after each round.
	type cutting struct {
		tokens int
		ends   []int
	}
	best := append([]cutting{{}}, slices.Repeat([]cutting{{tokens: math.MaxInt / 2}}, len(lengths))...)
	for range most {
		for end := len(lengths); end > 0; end-- {
			for from := range end {
				if tokens := best[from].tokens + (shorter[end]-shorter[from])*lengths[end-1]; tokens < best[end].tokens {
					best[end] = cutting{tokens, append(slices.Clip(best[from].ends), end)}
				}
			}
		}
	}
	from := 0
	for _, end := range best[len(lengths)].ends {
		var members []*example
		for _, length := range lengths[from:end] {
			members = append(members, byLength[length]...)
		}
		s := newSampler(members, false)
		all, from = append(all, bucket{s, plan(s), float64(shorter[end]) / float64(len(examples))}), end
	}
	return all
}

// draw fills a sheet from the bucket that a number from 0 to 1 picks.
func (all buckets) draw(pick float64, random *rand.Rand) *sheet {
	b := all[slices.IndexFunc(all, func(b bucket) bool { return pick < b.upTo })]
	return b.rows.draw(b.examples, 1, random)
}
