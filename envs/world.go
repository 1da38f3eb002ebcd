package envs

import (
	"fmt"
	"math/rand/v2"
)

// MaxActions is the length of the longest episode that a world makes. It keeps the episode within MaxLineBytes.
const MaxActions = 200_000

// A World simulates episodes. It holds no state: all chance comes from r.
type World interface {
	Name() string
	// Lengths returns the fewest and the most actions that an episode can have.
	Lengths() (fewest, most int)
	// Episode returns an opening, exactly that many actions and an answer, or an error if the world has no
	// episode of that length.
	Episode(r *rand.Rand, actions int) (Episode, error)
}

// CheckLengths returns an error unless w has episodes of some length from fewest to most actions.
func CheckLengths(w World, fewest, most int) error {
	low, high := w.Lengths()
	if max(low, fewest) <= min(high, most) {
		return nil
	}
	asked := fmt.Sprint(fewest)
	if most != fewest {
		asked = fmt.Sprintf("%d to %d", fewest, most)
	}
	return fmt.Errorf("the episodes of %s have %d to %d actions, not %s", w.Name(), low, high, asked)
}

// How the built-in worlds begin the sentence of their first action, and of each later one.
const (
	FirstAction = "The robot "
	LaterAction = "Then the robot "
)

// ActionText makes a sentence of a phrase such as "turns left".
func ActionText(phrase string, first bool) string {
	if first {
		return FirstAction + phrase + "."
	}
	return LaterAction + phrase + "."
}
