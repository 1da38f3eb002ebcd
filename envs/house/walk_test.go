package house

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/reseed/reseed/envs"
)

func TestVariedEpisodesCoverTheHighLevelTasks(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	shown, namesInSlots := map[string]bool{}, map[string]bool{}
	for range 1 << 15 {
		e := World{}.VariedEpisode(r)
		actions := len(e.Steps)
		if e.Start == nil {
			actions--
			for entity, fields := range e.Steps[0].State {
				namesInSlots[fmt.Sprint(entity, fields["name"])] = true
			}
		}
		if actions < 1 || actions > 5 || e.Answer == "" {
			t.Fatalf("%d actions and the answer %q", actions, e.Answer)
		}
		for _, feature := range append(features(e), situations(e)...) {
			shown[feature] = true
		}
	}
	if len(namesInSlots) != slots*len(objects) {
		t.Errorf("openings put %d objects in slots, want all %d", len(namesInSlots), slots*len(objects))
	}

	// A situation is a whole conjunction of features, so a few rare ones may be missed.
	total, missed := 0, 0
	for _, task := range highLevelTasks {
		for range 200 {
			e := task.plan(r).episode()
			for _, feature := range features(e) {
				if !shown[feature] {
					t.Fatalf("%s needs %q, which no varied episode has", task.name, feature)
				}
			}
			for _, situation := range situations(e) {
				if total++; !shown[situation] {
					missed++
				}
			}
		}
	}
	t.Logf("%d of %d actions are in a situation that was not shown", missed, total)
	if missed*100 > total {
		t.Error("that is more than 1%")
	}
}

func TestWalksKeepTheSceneSound(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 4))
	for range 2000 {
		w := newWalk(r)
		w.scatter()
		for range 20 {
			w.advance(1)
			held := 0
			for i, it := range w.now {
				if it.held {
					held++
				}
				possible := func(condition bool, needs trait) bool { return !condition || it.is(needs) }
				if !possible(it.wet, wettable) || !possible(it.cooked, cookable) || !possible(it.clean, cleanable) ||
					!possible(it.filled, fillable) || !possible(it.open, openable) || !possible(it.sliced, food) ||
					!possible(it.on, toggleable) || !possible(it.temperature != room, heatable) ||
					!possible(it.held || it.parent != nowhere, pickupable) ||
					held > 1 || it.held && it.parent != nowhere || w.now.within(it.parent, slot(i+1)) {
					t.Fatalf("the %s cannot be so: %s", it.name, w.now.answer())
				}
			}
		}
	}
}

func TestAnOpeningSaysAllOfItsState(t *testing.T) {
	r := rand.New(rand.NewPCG(5, 6))
	for range 3000 {
		e := World{}.VariedEpisode(r)
		if e.Start != nil {
			continue
		}
		s := parseOpening(e.Steps[0].Text)
		if want := s.stateSince(&scene{}, nil); !reflect.DeepEqual(e.Steps[0].State, want) {
			t.Fatalf("%s\n got %v\nwant %v", e.Steps[0].Text, e.Steps[0].State, want)
		}
	}
}

var spaceOut = strings.NewReplacer(",", " ,", ".", " .")

// features lists the word trigrams of an episode's texts, the number of objects in its answer, and their conditions.
func features(e envs.Episode) []string {
	all := []string{fmt.Sprint("answer about ", strings.Count(e.Answer, " is now "))}
	for _, step := range e.Steps {
		words := strings.Fields(spaceOut.Replace(step.Text))
		for i := range len(words) - 2 {
			all = append(all, strings.Join(words[i:i+3], " "))
		}
	}
	for _, fields := range e.Steps[len(e.Steps)-1].State {
		all = append(all, condition(fields))
	}
	return all
}

// situations describes each action of an episode without names or slots: its verb, and the condition before and
// after of every object that it mentions or changes, or that is in or on one that it mentions.
func situations(e envs.Episode) (all []string) {
	before, steps := e.Start, e.Steps
	if before == nil {
		before, steps = steps[0].State, steps[1:]
	}
	for _, step := range steps {
		words := strings.Fields(strings.TrimPrefix(strings.TrimPrefix(step.Text, envs.FirstAction), envs.LaterAction))
		mentioned := func(entity string) bool {
			name := " the " + before[entity]["name"].(string)
			return strings.Contains(step.Text, name+".") || strings.Contains(step.Text, name+" ")
		}
		var parts []string
		for entity, fields := range before {
			parent := cmp.Or(fields["parent_in"], fields["parent_on"])
			if mentioned(entity) || parent != nil && mentioned(fmt.Sprint("object", parent)) {
				parts = append(parts, condition(fields)+" -> "+condition(step.State[entity]))
			}
		}
		slices.Sort(parts)
		all = append(all, words[0]+" "+strings.Join(parts, "; "))
		before = step.State
	}
	return all
}

func condition(fields map[string]any) string {
	var facts []string
	for field, value := range fields {
		switch {
		case field == "name" || value == nil || value == false || value == 0 || value == "room":
		case value == true || strings.HasPrefix(field, "parent"):
			facts = append(facts, field)
		default:
			facts = append(facts, fmt.Sprint(field, "=", value))
		}
	}
	slices.Sort(facts)
	return "{" + strings.Join(facts, " ") + "}"
}
