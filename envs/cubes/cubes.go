// Package cubes simulates CUBES, the ReSEED paper's world of five blocks that a robot stacks in five columns.
package cubes

import (
	"fmt"
	"math/rand/v2"

	"github.com/reseed/reseed/envs"
)

// World is CUBES.
type World struct{}

func (World) Name() string { return "cubes" }

func (World) Lengths() (fewest, most int) { return 0, envs.MaxActions }

// Episode draws the first order and each move uniformly.
func (w World) Episode(r *rand.Rand, length int) (envs.Episode, error) {
	if err := envs.CheckLengths(w, length, length); err != nil {
		return envs.Episode{}, err
	}
	return draw(r, length), nil
}

// PaperEpisode draws a training episode as the paper does, with more weight on the longer ones.
func (World) PaperEpisode(r *rand.Rand) envs.Episode {
	weights, length := [...]int{1: 5, 20, 60, 120, 120}, 1
	for ticket := r.IntN(325); ticket >= weights[length]; length++ {
		ticket -= weights[length]
	}
	return draw(r, length)
}

func draw(r *rand.Rand, length int) envs.Episode {
	var order [Size]Block
	for i, block := range r.Perm(Size) {
		order[i] = Block(block)
	}
	a, moves := Row(order), make([]Move, length)
	for i := range moves {
		legal := a.Moves()
		moves[i] = legal[r.IntN(len(legal))]
		a = a.After(moves[i])
	}
	return Play(order, moves)
}

// Play returns the episode in which blocks start in a row and legal moves are made.
func Play(order [Size]Block, moves []Move) envs.Episode {
	a := Row(order)
	steps := make([]envs.Step, 1, 1+len(moves))
	steps[0] = envs.Step{State: a.State(), Text: fmt.Sprintf(
		"A %v, a %v, a %v, a %v, and a %v block start in columns one through five respectively.",
		order[0], order[1], order[2], order[3], order[4])}
	for i, move := range moves {
		next := a.After(move)
		steps = append(steps, envs.Step{Text: move.Text(i == 0), State: next.stateSince(a, steps[i].State)})
		a = next
	}
	return envs.Episode{Steps: steps, Answer: a.Answer()}
}
