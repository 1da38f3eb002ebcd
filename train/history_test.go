package train

import (
	"maps"
	"math/rand/v2"
	"testing"

	"github.com/reseed/reseed/envs"
	"github.com/reseed/reseed/envs/worlds"
	"github.com/reseed/reseed/examples/greenhouse"
)

func dataset(count int, episode func(*rand.Rand) envs.Episode) *envs.Dataset {
	random := rand.New(rand.NewPCG(5, 5))
	return must(envs.LoadTraining(func(yield func(envs.Episode, error) bool) {
		for range count {
			if !yield(episode(random), nil) {
				return
			}
		}
	}, "test", ""))
}

// echo is a dial that "Again." sets to what was said so many steps before.
func echo(lag int, noise float64) func(*rand.Rand) envs.Episode {
	return func(random *rand.Rand) (e envs.Episode) {
		var said []int
		for i := range 8 {
			value, text := random.IntN(3), ""
			if text = []string{"Zero.", "One.", "Two."}[value]; lag > 0 && i >= lag && random.IntN(3) == 0 {
				value, text = said[i-lag], "Again."
			}
			if said = append(said, value); random.Float64() < noise {
				value = random.IntN(3)
			}
			e.Steps = append(e.Steps, envs.Step{Text: text, State: envs.State{"dial": {"at": value}}})
		}
		return e
	}
}

func TestHistoryFollowsTheData(t *testing.T) {
	cubes := must(worlds.Find("cubes"))
	for name, c := range map[string]struct {
		episode func(*rand.Rand) envs.Episode
		want    int
	}{
		"cubes": {func(r *rand.Rand) envs.Episode { return must(cubes.Episode(r, 5)) }, 0},
		"its":   {func(r *rand.Rand) envs.Episode { return greenhouse.Episode(r, 7) }, 1},
		"states that never repeat": {func(r *rand.Rand) envs.Episode {
			e, serial := greenhouse.Episode(r, 7), envs.State{"a": {"n": r.IntN(900)}, "b": {"n": r.IntN(900)}}
			for _, step := range e.Steps {
				maps.Copy(step.State, serial)
			}
			return e
		}, 1},
		"wrong labels": {echo(0, 0.02), 0},
		"three back":   {echo(3, 0), 2}, // the state before each earlier step is seen too
	} {
		if got := chooseHistory(dataset(16000, c.episode), textKey, true); got != c.want {
			t.Errorf("%s: history %d, want %d", name, got, c.want)
		}
	}
}

func TestFirstStateOnlyWhereAnswersNeedIt(t *testing.T) {
	for _, compares := range []bool{false, true} {
		set := dataset(2000, func(random *rand.Rand) envs.Episode {
			e := echo(0, 0)(random)
			if e.Answer = e.Steps[7].Text; compares && e.Steps[0].Text == e.Steps[7].Text {
				e.Answer = "Unchanged."
			}
			return e
		})
		if got := needsFirstState(set); got != compares {
			t.Errorf("answers compare with the first state: %v, but needsFirstState is %v", compares, got)
		}
	}
}
