package train

import (
	"github.com/reseed/reseed/envs"
	"github.com/reseed/reseed/internal/grounding"
	"github.com/reseed/reseed/internal/layout"
)

// story gives the steps of an episode from one up to another.
func story(episode *envs.Coded, from, to int, words func(text string) []int32) (steps grounding.Story) {
	for i, step := range episode.Steps[from:to] {
		steps = append(steps, grounding.Step{Turn: layout.Turn{Words: words(step.Text), State: before(episode, from+i)}, After: step.State})
	}
	return steps
}

// stories returns the first episodes, as many as it is worth finding names and classes from.
func stories(set *envs.Dataset, words func(text string) []int32) (all []grounding.Story) {
	const mostSteps, mostFields = 200_000, 4_000_000
	for e, left := 0, min(mostSteps, mostFields/len(set.Episodes[0].Steps[0].State)); e < len(set.Episodes) && left > 0; e++ {
		all = append(all, story(&set.Episodes[e], 0, min(len(set.Episodes[e].Steps), left), words))
		left -= len(all[e])
	}
	return all
}

// windows cuts the episodes for training. Those of a long one overlap, so that each step is in as many as any other.
func windows(set *envs.Dataset, history int) (all []*example) {
	for e := range set.Episodes {
		episode, steps := &set.Episodes[e], len(set.Episodes[e].Steps)
		add := func(from, to int) {
			all = append(all, &example{episode: episode, from: max(from, 0), step: min(to, steps-1), times: 1, share: 1})
		}
		if steps <= history+1 {
			for range history + 1 {
				add(0, steps)
			}
			continue
		}
		for from := -history; from < steps; from++ {
			add(from, from+history)
		}
	}
	return all
}

// everyStep makes each step an example, with the window that the runtime would read it in.
func everyStep(set *envs.Dataset, history int) (all []*example, byEpisode [][]*example) {
	for e := range set.Episodes {
		for i := range set.Episodes[e].Steps {
			all = append(all, &example{episode: &set.Episodes[e], from: max(i-history, 0), step: i, times: 1, share: 1})
		}
		byEpisode = append(byEpisode, all[len(all)-len(set.Episodes[e].Steps):])
	}
	return all, byEpisode
}
