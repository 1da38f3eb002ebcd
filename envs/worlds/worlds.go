// Package worlds is the table of built-in worlds, and deals out their episodes for training, validation and testing.
//
// Every sequence here is repeatable: ranging over it again gives the same episodes.
package worlds

import (
	"crypto/sha256"
	"fmt"
	"iter"
	"math/rand/v2"

	"github.com/reseed/reseed/envs"
	"github.com/reseed/reseed/envs/abcds"
	"github.com/reseed/reseed/envs/cubes"
	"github.com/reseed/reseed/envs/house"
	"github.com/reseed/reseed/internal/suggest"
)

var table = []envs.World{abcds.World{}, cubes.World{}, house.World{}}

// Names returns the names of the built-in worlds.
func Names() []string {
	names := make([]string, len(table))
	for i, w := range table {
		names[i] = w.Name()
	}
	return names
}

// Find returns the built-in world of that name.
func Find(name string) (envs.World, error) {
	for _, w := range table {
		if w.Name() == name {
			return w, nil
		}
	}
	return nil, suggest.Unknown("world", name, Names())
}

// The test splits: one for each length.
const (
	TestMinActions = 6
	TestMaxActions = 10
	TestSplitSize  = 2000
)

// Generate yields count episodes with the ids "e1", "e2" and so on. Their lengths are drawn evenly from those
// that the world has from minActions to maxActions; it is an error if it has none.
func Generate(w envs.World, count, minActions, maxActions int, seed uint64) iter.Seq2[envs.Episode, error] {
	return stream(w, "generate", seed, count, func(r *rand.Rand, _ int) (envs.Episode, error) {
		return evenLength(w, r, minActions, maxActions)
	})
}

// A taskWorld's episodes are named tasks, which have equal shares of a test split.
type taskWorld interface {
	Tasks(actions int) []string
	TaskEpisode(r *rand.Rand, task string) (envs.Episode, error)
}

// Test yields the world's five test splits, shortest first. They never change.
func Test(w envs.World) iter.Seq2[envs.Episode, error] {
	const count = (TestMaxActions - TestMinActions + 1) * TestSplitSize
	return stream(w, "test", 0, count, func(r *rand.Rand, i int) (envs.Episode, error) {
		actions := TestMinActions + i/TestSplitSize
		if w, ok := w.(taskWorld); ok {
			tasks := w.Tasks(actions)
			return w.TaskEpisode(r, tasks[i%len(tasks)])
		}
		return w.Episode(r, actions)
	})
}

// A drawFunc makes the episode at an index of a stream.
type drawFunc func(r *rand.Rand, index int) (envs.Episode, error)

// stream yields count numbered episodes, and ends at the first error.
func stream(w envs.World, purpose string, seed uint64, count int, draw drawFunc) iter.Seq2[envs.Episode, error] {
	return func(yield func(envs.Episode, error) bool) {
		r := newRand(w, purpose, seed)
		for i := range count {
			episode, err := draw(r, i)
			episode.ID, episode.Line = fmt.Appendf(nil, `"e%d"`, i+1), i+1
			if !yield(episode, err) || err != nil {
				return
			}
		}
	}
}

// newRand keys the generator by purpose, so that no choice of seeds makes two purposes share their episodes.
func newRand(w envs.World, purpose string, seed uint64) *rand.Rand {
	return rand.New(rand.NewChaCha8(sha256.Sum256(fmt.Appendf(nil, "%s/%s/%d", w.Name(), purpose, seed))))
}

func evenLength(w envs.World, r *rand.Rand, fewest, most int) (envs.Episode, error) {
	if err := envs.CheckLengths(w, fewest, most); err != nil {
		return envs.Episode{}, err
	}
	low, high := w.Lengths()
	fewest, most = max(fewest, low), min(most, high)
	return w.Episode(r, fewest+r.IntN(most-fewest+1))
}
