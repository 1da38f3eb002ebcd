// Package marina is a world for testing open languages. Boats, each with a sail and perhaps a flag, come and go along
// a row of berths, and its log is worded loosely, with pronouns, landmarks and slips of the finger.
package marina

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/reseed/reseed/envs"
)

// States have codes for the colours, so that their names must be learnt.
var colours = []string{"-", "crimson", "amber", "teal", "ivory", "navy", "olive"}

var ordinals = strings.Fields("first second third fourth fifth sixth seventh eighth ninth tenth")

type boat struct{ sail, flag int }

type harbour struct {
	*rand.Rand
	berths []boat
	// last is the berth of the boat that the step before was about, or -1. Then was is that boat, and from where it lay.
	last, from int
	was        boat
}

// Episodes makes so many episodes of five steps, with 4 to 10 berths.
func Episodes(count, berths int, seed uint64) (episodes []envs.Episode) {
	random := rand.New(rand.NewPCG(seed, 0))
	for range count {
		h := &harbour{Rand: random, berths: make([]boat, berths), last: -1, from: -1}
		for range 2 {
			h.berths[h.IntN(berths)] = h.newBoat()
		}
		episode := envs.Episode{Start: h.state()}
		for len(episode.Steps) < 5 {
			actions := []func() string{h.arrive, h.arrive, h.move, h.move, h.leave, h.tradeFlags, h.goBack}
			if text := actions[h.IntN(len(actions))](); text != "" {
				episode.Steps = append(episode.Steps, envs.Step{Text: h.mistype(h.any("||||then |next, |after that ") + text), State: h.state()})
			}
		}
		episodes = append(episodes, episode)
	}
	return episodes
}

func (h *harbour) state() envs.State {
	state := envs.State{}
	for i, b := range h.berths {
		state[fmt.Sprint("berth", i+1)] = map[string]any{"sail": colours[b.sail][:1], "flag": colours[b.flag][:1]}
	}
	return state
}

func (h *harbour) any(choices string) string {
	all := strings.Split(choices, "|")
	return all[h.IntN(len(all))]
}

func (h *harbour) mistype(text string) string {
	if i := h.IntN(10 * len(text)); i < len(text)-1 && !strings.Contains(text[i:i+2], " ") {
		return text[:i] + text[i+1:i+2] + text[i:i+1] + text[i+2:]
	}
	return text
}

func (h *harbour) newBoat() boat { return boat{1 + h.IntN(len(colours)-1), h.IntN(len(colours))} }

func (h *harbour) taken() (berths []int) {
	for i, b := range h.berths {
		if b != (boat{}) {
			berths = append(berths, i)
		}
	}
	return berths
}

// someBoat favours the one that was last spoken of. It returns -1 if there is none.
func (h *harbour) someBoat() int {
	taken := h.taken()
	if len(taken) == 0 {
		return -1
	} else if h.last >= 0 && h.IntN(3) == 0 {
		return h.last
	}
	return taken[h.IntN(len(taken))]
}

func (h *harbour) looks(b boat) string {
	if b.flag == 0 {
		return fmt.Sprintf(h.any("%s boat|boat with a %s sail and no flag|yacht with %s sails"), colours[b.sail])
	}
	return fmt.Sprintf(h.any("%s boat with a %s flag|boat with a %s sail and a %s flag|yacht that flies %[2]s above its %[1]s sail"), colours[b.sail], colours[b.flag])
}

// call describes the boat in a berth so that it can be no other.
func (h *harbour) call(berth int) string {
	b, taken := h.berths[berth], h.taken()
	only := func(alike func(boat) bool) bool {
		return !slices.ContainsFunc(taken, func(i int) bool { return i != berth && alike(h.berths[i]) })
	}
	switch choice := h.IntN(8); {
	case berth == h.last && choice > 1:
		return h.any("it|she|that boat")
	case choice < 5 && only(func(other boat) bool { return other.sail == b.sail }):
		return fmt.Sprintf(h.any("the %s boat|the %s one|the boat with the %s sail"), colours[b.sail])
	case choice < 7 && b.flag > 0 && only(func(other boat) bool { return other.flag == b.flag }):
		return fmt.Sprintf(h.any("the boat with the %s flag|the one flying %s"), colours[b.flag])
	case berth == taken[len(taken)-1]:
		return h.any("the rightmost boat|the last boat")
	}
	return fmt.Sprintf("the %s boat", ordinals[slices.Index(taken, berth)])
}

// place picks a free berth and describes it, by a landmark other than the boat that moves. It may find none.
func (h *harbour) place(moving int) (berth int, text string) {
	landmark, side := h.someBoat(), h.IntN(2)
	switch choice := h.IntN(5); {
	case choice < 3 && landmark >= 0 && landmark != moving:
		berth, text = landmark+2*side-1, fmt.Sprintf(h.any("to the %s of %s|just %s of %s|on the %s side of %s"), []string{"left", "right"}[side], h.call(landmark))
	case choice == 3:
		berth, text = side*(len(h.berths)-1), fmt.Sprintf(h.any("at the %s end|on the far %s"), []string{"left", "right"}[side])
	default:
		berth = h.IntN(len(h.berths))
		text = fmt.Sprintf(h.any("in berth %[1]d|at number %[1]d|in the %[2]s berth"), berth+1, ordinals[berth])
	}
	if berth < 0 || berth >= len(h.berths) || h.berths[berth] != (boat{}) {
		return -1, ""
	}
	return berth, text
}

// shift takes a boat from one berth to another. Either may be -1, the open sea.
func (h *harbour) shift(b boat, from, to int) {
	if from >= 0 {
		h.berths[from] = boat{}
	}
	if to >= 0 {
		h.berths[to] = b
	}
	h.was, h.from, h.last = b, from, to
}

func (h *harbour) arrive() string {
	b := h.newBoat()
	to, where := h.place(-1)
	if to < 0 {
		return ""
	}
	h.shift(b, -1, to)
	return fmt.Sprintf(h.any("a %s arrives %s|a %s ties up %s|%[2]s there is a new %[1]s"), h.looks(b), where)
}

func (h *harbour) move() string {
	from := h.someBoat()
	to, where := h.place(from)
	if from < 0 || to < 0 {
		return ""
	}
	defer h.shift(h.berths[from], from, to)
	return fmt.Sprintf(h.any("%s moves %s|%s is towed over and moored %s|put %s %s"), h.call(from), where)
}

func (h *harbour) leave() string {
	from := h.someBoat()
	if from < 0 {
		return ""
	}
	defer h.shift(h.berths[from], from, -1)
	return fmt.Sprintf(h.any("%s leaves|%s puts out to sea|off goes %s"), h.call(from))
}

func (h *harbour) tradeFlags() string {
	a, b := h.someBoat(), h.someBoat()
	if a == b || h.berths[a].flag == h.berths[b].flag {
		return ""
	}
	text := fmt.Sprintf(h.any("%s and %s trade flags|%s swaps flags with %s"), h.call(a), h.call(b))
	h.berths[a].flag, h.berths[b].flag, h.last, h.from = h.berths[b].flag, h.berths[a].flag, -1, -1
	return text
}

func (h *harbour) goBack() string {
	if h.from < 0 {
		return ""
	}
	h.shift(h.was, h.last, h.from)
	return h.any("it goes back|she returns to where she was|undo that")
}
