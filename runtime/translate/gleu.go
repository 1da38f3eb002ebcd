package translate

import "slices"

const longestGram = 4

// GLEU is Google's BLEU as NLTK's sentence_gleu computes it, with a token for each region: the n-grams, for n
// up to 4, that the answer shares with a reference, over the n-grams of the longer of the two. The best
// reference counts.
func GLEU(answer []int, references [][]int) (best float64) {
	grams, total := countGrams(answer)
	for _, reference := range references {
		theirs, theirTotal := countGrams(reference)
		shared := 0
		for g, count := range theirs {
			shared += min(count, grams[g])
		}
		best = max(best, float64(shared)/float64(max(total, theirTotal, 1)))
	}
	return best
}

type gram struct {
	length int
	tokens [longestGram]int
}

func countGrams(route []int) (counts map[gram]int, total int) {
	counts = map[gram]int{}
	for start := range route {
		var g gram
		for _, region := range route[start:min(start+longestGram, len(route))] {
			g.tokens[g.length] = region
			g.length++
			counts[g]++
			total++
		}
	}
	return counts, total
}

// SplitGLEU scores the parts before and after the block by themselves. Every route is cut where it first has
// the block's region, which belongs to both parts; a route without it is all before.
func SplitGLEU(answer []int, references [][]int, blockRegion int) (before, after float64) {
	cut := func(route []int) (before, after []int) {
		if i := slices.Index(route, blockRegion); i >= 0 {
			return route[:i+1], route[i:]
		}
		return route, nil
	}
	befores, afters := make([][]int, len(references)), make([][]int, len(references))
	for i, reference := range references {
		befores[i], afters[i] = cut(reference)
	}
	first, second := cut(answer)
	return GLEU(first, befores), GLEU(second, afters)
}
