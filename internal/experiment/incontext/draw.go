package incontext

import (
	"iter"
	"math/rand/v2"

	"github.com/reseed/reseed/envs"
	"github.com/reseed/reseed/envs/worlds"
)

// PaperProblems is how many problems of each test split the paper gives an LLM.
const PaperProblems = 20

// A taskWorld trains on named tasks.
type taskWorld interface {
	LowLevelTasks() []string
	TaskEpisode(r *rand.Rand, task string) (envs.Episode, error)
}

// Examples yields training episodes as the paper draws them: for HOUSE, one of each low-level task.
func Examples(world envs.World, seed uint64) iter.Seq2[envs.Episode, error] {
	tasks, ok := world.(taskWorld)
	if !ok {
		return worlds.Training(world, worlds.Paper, ExampleCount, seed)
	}
	return func(yield func(envs.Episode, error) bool) {
		r := rand.New(rand.NewPCG(seed, 1))
		for _, task := range tasks.LowLevelTasks() {
			if !yield(tasks.TaskEpisode(r, task)) {
				return
			}
		}
	}
}

// Problems yields so many episodes of each of the world's test splits, picked by the seed.
func Problems(world envs.World, each int, seed uint64) iter.Seq2[envs.Episode, error] {
	return func(yield func(envs.Episode, error) bool) {
		ranks, index := rand.New(rand.NewPCG(seed, 2)).Perm(worlds.TestSplitSize), 0
		for episode, err := range worlds.Test(world) {
			if (err != nil || ranks[index%len(ranks)] < each) && !yield(episode, err) {
				return
			}
			index++
		}
	}
}
