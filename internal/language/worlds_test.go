package language

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/reseed/reseed/envs"
)

// An invented world takes random actions among those that its state allows.
type invented struct {
	name    string
	begin   func(r *rand.Rand) (opening string, s envs.State) // no opening makes s the start
	actions func(s envs.State, previous string) []action      // previous is the last action's subject
	phrase  func(r *rand.Rand, text string, first bool) string
}

type action struct {
	subject, field string
	value          any
	format         string
	words          []any
}

func (a action) text() string { return fmt.Sprintf(a.format, a.words...) }

func (w invented) Name() string                { return w.name }
func (w invented) Lengths() (fewest, most int) { return 1, 1000 }

func (w invented) Episode(r *rand.Rand, actions int) (e envs.Episode, _ error) {
	opening, s := w.begin(r)
	if opening == "" {
		e.Start = s
	} else {
		e.Steps = []envs.Step{{Text: opening, State: s}}
	}
	previous := ""
	for i := range actions {
		a := pick(r, w.actions(s, previous)...)
		s = s.Clone()
		s[a.subject][a.field], previous = a.value, a.subject
		e.Steps = append(e.Steps, envs.Step{Text: w.phrase(r, a.text(), i == 0), State: s})
	}
	return e, nil
}

func pick[T any](r *rand.Rand, choices ...T) T { return choices[r.IntN(len(choices))] }

type options []action

func (o *options) offer(possible bool, subject, field string, value any, format string, words ...any) {
	if possible {
		*o = append(*o, action{subject, field, value, format, words})
	}
}

// pantry has vessels that may be absent, an opening in random order, and "its" for the last vessel.
var pantry = invented{
	name: "pantry",
	begin: func(r *rand.Rand) (string, envs.State) {
		s := envs.State{}
		var clauses []string
		for i, v := range r.Perm(len(vessels)) {
			present := i < 3 || r.IntN(3) > 0
			fields := map[string]any{"present": present, "lid": "shut", "shelf": nil, "scoops": 0}
			if present {
				fields["lid"], fields["shelf"] = pick(r, "shut", "shut", "open"), pick(r, shelves...)
				clauses = append(clauses, fmt.Sprintf("the %s %s is on the %s shelf", fields["lid"], vessels[v], fields["shelf"]))
			}
			s[vessels[v]] = fields
		}
		return strings.Join(clauses[:len(clauses)-1], ", ") + " and " + clauses[len(clauses)-1] + ".", s
	},
	actions: func(s envs.State, previous string) []action {
		var o options
		for _, v := range vessels {
			here, open, scoops := s[v]["present"] == true, s[v]["lid"] == "open", s[v]["scoops"].(int)
			o.offer(here && !open, v, "lid", "open", "opens the %s", v)
			o.offer(open, v, "lid", "shut", "closes the %s", v)
			o.offer(previous == v && !open, v, "lid", "open", "lifts its lid")
			o.offer(previous == v && open, v, "lid", "shut", "replaces its lid")
			o.offer(open && scoops < 4, v, "scoops", scoops+1, "adds a scoop to the %s", v)
			o.offer(open && scoops < 3, v, "scoops", scoops+2, "adds 2 scoops to the %s", v)
			o.offer(open && scoops == 4, v, "scoops", 0, "empties the %s", v)
			for _, shelf := range shelves {
				o.offer(here && !open && s[v]["shelf"] != shelf, v, "shelf", shelf, "moves the %s to the %s shelf", v, shelf)
			}
		}
		return o
	},
	phrase: func(_ *rand.Rand, text string, first bool) string {
		if first {
			return "The cook " + text + "."
		}
		return "Then the cook " + text + "."
	},
}

var (
	vessels = []string{"jar", "tin", "crock", "flour bin", "urn"}
	shelves = []string{"top", "middle", "bottom"}
)

// manor has people who walk a row of rooms. Its preconditions relate entities to each other,
// and the far end is seldom reached in a short episode.
var manor = invented{
	name: "manor",
	begin: func(r *rand.Rand) (string, envs.State) {
		s := envs.State{"safe": {"locked": true}}
		for _, who := range people {
			s[who] = map[string]any{"room": pick(r, rooms[:3]...)}
		}
		s["key"] = map[string]any{"place": pick(r, rooms[:4]...)}
		s["lamp"] = map[string]any{"place": pick(r, rooms...), "lit": false}
		return fmt.Sprintf("Ada is in the %s and Ben is in the %s, while the key lies in the %s and the lamp in the %s.",
			s["Ada"]["room"], s["Ben"]["room"], s["key"]["place"], s["lamp"]["place"]), s
	},
	actions: func(s envs.State, previous string) []action {
		var o options
		for i, who := range people {
			room, other := s[who]["room"].(string), people[1-i]
			for j, next := range rooms {
				distance := j - slices.Index(rooms, room)
				o.offer(distance*distance == 1, who, "room", next, "%s walks to the %s", who, next)
				o.offer(distance*distance == 1, who, "room", next, "%s enters the %s", who, next)
			}
			for _, thing := range []string{"key", "lamp"} {
				held := s[thing]["place"] == who
				o.offer(s[thing]["place"] == room, thing, "place", who, "%s takes the %s", who, thing)
				o.offer(held, thing, "place", room, "%s puts down the %s", who, thing)
				o.offer(held && previous == thing, thing, "place", room, "%s drops it", who)
				o.offer(held && s[other]["room"] == room, thing, "place", other, "%s hands the %s to %s", who, thing, other)
			}
			lit, locked := s["lamp"]["lit"] == true, s["safe"]["locked"] == true
			o.offer(s["lamp"]["place"] == who && !lit, "lamp", "lit", true, "%s lights the lamp", who)
			o.offer(s["lamp"]["place"] == who && lit, "lamp", "lit", false, "%s blows out the lamp", who)
			atSafe := s["key"]["place"] == who && room == "dining room"
			o.offer(atSafe && locked, "safe", "locked", false, "%s unlocks the safe", who)
			o.offer(atSafe && !locked, "safe", "locked", true, "%s locks the safe", who)
		}
		return o
	},
	phrase: func(r *rand.Rand, text string, _ bool) string {
		return pick(r, "", "", "Next, ", "After that, ") + text + "."
	},
}

var (
	people = []string{"Ada", "Ben"}
	rooms  = []string{"porch", "hall", "study", "dining room", "cellar", "vault"}
)

// depot has start states, numbers, rare runs of adverbs, and 100 goods of very uneven frequency
// whose names are not in the schema as they are spoken.
var depot = invented{
	name: "depot",
	begin: func(r *rand.Rand) (string, envs.State) {
		s := envs.State{}
		for taken := map[int]bool{}; len(s) < 3; {
			if good := min(r.IntN(100), r.IntN(200)); !taken[good] {
				taken[good] = true
				s[fmt.Sprint("crate", len(s)+1)] = map[string]any{"good": good, "bay": 1 + r.IntN(30), "sealed": r.IntN(2) == 0}
			}
		}
		return "", s
	},
	actions: func(s envs.State, _ string) []action {
		var o options
		for _, crate := range []string{"crate1", "crate2", "crate3"} {
			good, bay, sealed := goodName(s[crate]["good"].(int)), s[crate]["bay"].(int), s[crate]["sealed"] == true
			o.offer(!sealed, crate, "sealed", true, "seal the %s", good)
			o.offer(sealed, crate, "sealed", false, "unseal the %s", good)
			for _, distance := range []int{1, 7, 18} {
				next := 1 + (bay+distance)%30
				o.offer(sealed, crate, "bay", next, "carry the %s from bay %d to bay %d", good, bay, next)
			}
		}
		return o
	},
	phrase: func(r *rand.Rand, text string, _ bool) string {
		for _, adverb := range []string{"slowly", "gently", "now", "please"} {
			if r.IntN(12) == 0 {
				text = adverb + " " + text
			}
		}
		return text + "!"
	},
}

func goodName(good int) string {
	materials := []string{"", "steel ", "brass ", "oak ", "heavy glass "}
	things := strings.Fields("bolts nuts pegs rods rings plates hooks pins tubes caps knobs rails clips wheels discs beads tiles bars cones lids")
	return materials[good%5] + things[good/5]
}
