// Package house simulates HOUSE, the ReSEED paper's world of household tasks.
//
// It is a reconstruction. The paper names the actions, the tasks and the features of the state, and shows one
// example; the effects of the actions and the steps of the tasks are ours.
package house

import (
	"fmt"
	"math/rand/v2"
	"slices"

	"github.com/reseed/reseed/envs"
)

// World is HOUSE. Its entities are object1 to object4, in the order of the opening sentence.
type World struct{}

func (World) Name() string { return "house" }

func (World) Lengths() (fewest, most int) { return 2, 10 }

// Episode draws a low-level task of two to five actions, or a high-level one of six to ten.
func (w World) Episode(r *rand.Rand, actions int) (envs.Episode, error) {
	if err := envs.CheckLengths(w, actions, actions); err != nil {
		return envs.Episode{}, err
	}
	return episodeOfLength(r, actions), nil
}

func episodeOfLength(r *rand.Rand, actions int) envs.Episode {
	tasks := tasksOfLength(actions)
	for { // a task's length can depend on its variant and its objects
		if p := oneOf(r, tasks).plan(r); len(p.actions) == actions {
			return p.episode()
		}
	}
}

// PaperEpisode draws one of the ten low-level tasks uniformly, whatever its length.
func (World) PaperEpisode(r *rand.Rand) envs.Episode {
	return oneOf(r, lowLevelTasks).plan(r).episode()
}

// Tasks returns the names of the tasks that can have that many actions.
func (World) Tasks(actions int) []string { return taskNames(tasksOfLength(actions)) }

// LowLevelTasks returns the names of the ten tasks of training.
func (World) LowLevelTasks() []string { return taskNames(lowLevelTasks) }

// TaskEpisode draws an episode of the named task.
func (World) TaskEpisode(r *rand.Rand, name string) (envs.Episode, error) {
	for _, t := range allTasks {
		if t.name == name {
			return t.plan(r).episode(), nil
		}
	}
	return envs.Episode{}, fmt.Errorf("house has no task %q", name)
}

var allTasks = slices.Concat(lowLevelTasks, highLevelTasks)

func tasksOfLength(actions int) (tasks []task) {
	for _, t := range allTasks {
		if slices.Contains(t.lengths, actions) {
			tasks = append(tasks, t)
		}
	}
	return tasks
}

func taskNames(tasks []task) (names []string) {
	for _, t := range tasks {
		names = append(names, t.name)
	}
	return names
}

func (p *plan) episode() envs.Episode {
	p.settle()
	return p.start.play(p.actions, true)
}
