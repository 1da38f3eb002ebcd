// Package abcds simulates ABCDs, the ReSEED paper's world of a robot that turns on the spot.
package abcds

import (
	"math/rand/v2"

	"github.com/reseed/reseed/envs"
)

// directions are in clockwise order.
var directions = [4]string{"east", "south", "west", "north"}

type action struct {
	phrase   string
	quarters int // clockwise
}

var actions = [...]action{
	{"does nothing", 0},
	{"goes straight", 0},
	{"turns 360 degrees clockwise", 0},
	{"turns 360 degrees counterclockwise", 0},
	{"turns right", 1},
	{"turns 90 degrees clockwise", 1},
	{"turns 270 degrees counterclockwise", 1},
	{"turns around", 2},
	{"turns 180 degrees clockwise", 2},
	{"turns 180 degrees counterclockwise", 2},
	{"turns left", 3},
	{"turns 270 degrees clockwise", 3},
	{"turns 90 degrees counterclockwise", 3},
}

// World is ABCDs. Its state is {"robot": {"facing": DIRECTION}}.
type World struct{}

func (World) Name() string { return "abcds" }

func (World) Lengths() (fewest, most int) { return 0, envs.MaxActions }

// Episode draws the first direction and each action uniformly.
func (w World) Episode(r *rand.Rand, length int) (envs.Episode, error) {
	if err := envs.CheckLengths(w, length, length); err != nil {
		return envs.Episode{}, err
	}
	script := make([]action, length)
	for i := range script {
		script[i] = actions[r.IntN(len(actions))]
	}
	return play(r.IntN(len(directions)), script), nil
}

// Sequences returns the number of sequences of one to five actions, which the paper deals out to its splits.
func (World) Sequences() int {
	const n = len(actions)
	return n + n*n + n*n*n + n*n*n*n + n*n*n*n*n
}

// Sequence plays the sequence with an index below Sequences, from a uniform direction.
func (World) Sequence(r *rand.Rand, index int) envs.Episode {
	var script []action
	for ; index >= 0; index = index/len(actions) - 1 { // its digits in bijective base 13
		script = append(script, actions[index%len(actions)])
	}
	return play(r.IntN(len(directions)), script)
}

func play(facing int, script []action) envs.Episode {
	var states [len(directions)]envs.State
	state := func() envs.State {
		if states[facing] == nil {
			states[facing] = envs.State{"robot": {"facing": directions[facing]}}
		}
		return states[facing]
	}
	steps := make([]envs.Step, 0, 1+len(script))
	steps = append(steps, envs.Step{Text: "The robot is facing " + directions[facing] + ".", State: state()})
	for i, action := range script {
		facing = (facing + action.quarters) % len(directions)
		steps = append(steps, envs.Step{Text: envs.ActionText(action.phrase, i == 0), State: state()})
	}
	return envs.Episode{Steps: steps, Answer: "The robot is now facing " + directions[facing] + "."}
}
