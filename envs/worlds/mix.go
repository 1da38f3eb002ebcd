package worlds

import (
	"fmt"
	"iter"
	"math/rand/v2"
	"strings"
	"sync"

	"github.com/reseed/reseed/envs"
	"github.com/reseed/reseed/internal/suggest"
)

// TrainingMaxActions is the length of the longest training episode, in every mix.
const TrainingMaxActions = 5

// A Mix is a way to draw training episodes.
type Mix string

const (
	// Even draws lengths from 1 to 5 evenly. HOUSE gives its low-level tasks, which have 2 to 5 actions.
	Even Mix = "even"
	// Paper draws as the ReSEED paper does.
	Paper Mix = "paper"
	// Varied is Even, but any action may come with or without "Then". HOUSE adds short random walks,
	// some of which have a start in place of an opening: only the recurrent architecture can read those.
	Varied Mix = "varied"
)

// Validate reports whether m is a known mix.
func (m Mix) Validate() error {
	if m != Even && m != Paper && m != Varied {
		return suggest.Unknown("mix", string(m), []string{string(Even), string(Paper), string(Varied)})
	}
	return nil
}

// What a world can offer the mixes. Without it, they draw as Even does.
type (
	// A paperWorld draws the paper's training episodes independently of each other.
	paperWorld interface {
		PaperEpisode(r *rand.Rand) envs.Episode
	}
	// A deckWorld has few enough action sequences for the paper to shuffle them all and deal them out.
	deckWorld interface {
		Sequences() int
		Sequence(r *rand.Rand, index int) envs.Episode
	}
	// A variedWorld has short episodes that show more than its usual ones.
	variedWorld interface {
		VariedEpisode(r *rand.Rand) envs.Episode
	}
)

const (
	training   = "training"
	validation = "validation"
)

// Training yields count episodes to train on. A smaller count gives the beginning of a larger one.
func Training(w envs.World, mix Mix, count int, seed uint64) iter.Seq2[envs.Episode, error] {
	return stream(w, training, seed, count, mix.draw(w, training, count, seed))
}

// Validation yields count episodes like those of Training, from a random stream of their own.
func Validation(w envs.World, mix Mix, count int, seed uint64) iter.Seq2[envs.Episode, error] {
	return stream(w, validation, seed, count, mix.draw(w, validation, count, seed))
}

func (m Mix) draw(w envs.World, purpose string, count int, seed uint64) drawFunc {
	if deck, ok := w.(deckWorld); ok && m == Paper {
		return deal(w, deck, purpose, count, seed)
	}
	return func(r *rand.Rand, _ int) (episode envs.Episode, err error) {
		if err := m.Validate(); err != nil {
			return episode, err
		}
		if paper, ok := w.(paperWorld); ok && m == Paper {
			episode = paper.PaperEpisode(r)
		} else if varied, ok := w.(variedWorld); ok && m == Varied {
			episode = varied.VariedEpisode(r)
		} else {
			episode, err = evenLength(w, r, 1, TrainingMaxActions)
		}
		if m == Varied {
			varyThen(r, episode)
		}
		return episode, err
	}
}

// deal cuts one shuffled deck in two, so that no sequence is used twice or for both purposes.
func deal(w envs.World, deck deckWorld, purpose string, count int, seed uint64) drawFunc {
	const trainingShare = 1 << 18 // the paper's largest training set
	from, to := 0, trainingShare
	if purpose == validation {
		from, to = trainingShare, deck.Sequences()
	}
	shuffled := sync.OnceValue(func() []int { return newRand(w, "deck", seed).Perm(deck.Sequences()) })
	return func(r *rand.Rand, index int) (envs.Episode, error) {
		if count > to-from {
			return envs.Episode{}, fmt.Errorf("the paper's mix of %s has at most %d %s episodes, not %d", w.Name(), to-from, purpose, count)
		}
		return deck.Sequence(r, shuffled()[from+index]), nil
	}
}

// varyThen begins each action with or without "Then" at random, since people leave it out.
func varyThen(r *rand.Rand, episode envs.Episode) {
	actions := episode.Steps
	if episode.Start == nil && len(actions) > 0 {
		actions = actions[1:] // an opening may begin with "The robot" too
	}
	for i, step := range actions {
		rest, ok := strings.CutPrefix(step.Text, envs.FirstAction)
		if !ok {
			rest, ok = strings.CutPrefix(step.Text, envs.LaterAction)
		}
		if ok {
			actions[i].Text = [...]string{envs.FirstAction, envs.LaterAction}[r.IntN(2)] + rest
		}
	}
}
