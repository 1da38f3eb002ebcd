// Package greenhouse is an invented world for the guide "Your own world". It stands in for a robot's log.
package greenhouse

import (
	"fmt"
	"math/rand/v2"
	"strings"

	"github.com/reseed/reseed/envs"
)

var (
	plants  = []string{"basil", "fern", "orchid", "tomato"}
	places  = []string{"bench", "shelf", "window"}
	wetness = []string{"dry", "damp", "wet"}
	cover   = map[bool]string{true: "covered", false: "bare"}
)

type plant struct {
	place   string
	water   int // an index of wetness
	covered bool
}

type world struct {
	plants  [4]plant
	canFull bool
	// topic is the plant that the sentence before named, or -1.
	topic int
}

// Episode is an opening and so many actions.
func Episode(random *rand.Rand, actions int) envs.Episode {
	w := world{topic: -1}
	var placed []string
	for i := range w.plants {
		p := plant{places[random.IntN(len(places))], random.IntN(len(wetness)), random.IntN(2) == 0}
		w.plants[i] = p
		placed = append(placed, fmt.Sprintf("the %s %s is %s at the %s", wetness[p.water], plants[i], cover[p.covered], p.place))
	}
	opening := "At dawn " + strings.Join(placed[:3], ", ") + " and " + placed[3] + "."
	episode := envs.Episode{Steps: []envs.Step{{Text: opening, State: w.state()}}}
	for range actions {
		text := w.act(random)
		episode.Steps = append(episode.Steps, envs.Step{Text: text, State: w.state()})
	}
	episode.Answer = w.answer()
	return episode
}

func (w *world) act(random *rand.Rand) string {
	i, topic := random.IntN(len(plants)), w.topic
	p := &w.plants[i]
	w.topic = i
	switch action := random.IntN(9); {
	case action < 2: // water reaches a plant only from a full can, and not through a cover
		if w.canFull && !p.covered {
			p.water, w.canFull = 2, false
		}
		return fmt.Sprintf("The robot tries to water the %s.", plants[i])
	case action < 4:
		p.place = places[random.IntN(len(places))]
		return fmt.Sprintf("The robot carries the %s to the %s.", plants[i], p.place)
	case action < 6 && topic >= 0:
		p, w.topic = &w.plants[topic], -1
		if p.covered = !p.covered; p.covered {
			return "Its cover goes on."
		}
		return "Its cover comes off."
	case action < 8:
		w.canFull, w.topic = true, -1
		return "The robot fills the can."
	}
	w.topic = -1
	for i := range w.plants {
		if p := &w.plants[i]; p.place == "window" && !p.covered {
			p.water = max(p.water-1, 0)
		}
	}
	return "The sun shines through the window."
}

func (w *world) state() envs.State {
	state := envs.State{"can": {"full": w.canFull}}
	for i, p := range w.plants {
		state[plants[i]] = map[string]any{"place": p.place, "water": p.water, "covered": p.covered}
	}
	return state
}

func (w *world) answer() string {
	for i, p := range w.plants {
		if p.water == 0 {
			return fmt.Sprintf("The %s at the %s needs water.", plants[i], p.place)
		}
	}
	return "No plant needs water."
}
