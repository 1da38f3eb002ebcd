package grounding_test

import (
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/reseed/reseed/envs"
	"github.com/reseed/reseed/internal/grounding"
	"github.com/reseed/reseed/internal/layout"
	"github.com/reseed/reseed/internal/modeltest/marina"
	"github.com/reseed/reseed/internal/text"
	"github.com/reseed/reseed/internal/tokenizer"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// A log is some episodes, and all that grounding finds in them.
type log struct {
	*tokenizer.Tokenizer
	*layout.Layout
	*grounding.Swapper
	stories []grounding.Story
}

func (g *log) Phrase(words string) []int32 {
	if tokens := g.EncodePhrase(text.Join(text.Words(words))); !slices.Contains(tokens, g.Unknown()) {
		return tokens
	}
	return nil
}

func (g *log) Say(tokens []int32) string { return g.Decode(tokens) }

func ground(episodes []envs.Episode) *log {
	set := must(envs.LoadTraining(func(yield func(envs.Episode, error) bool) {
		for i := 0; i < len(episodes) && yield(episodes[i], nil); i++ {
		}
	}, "log", ""))
	var texts []string
	for _, episode := range episodes {
		for _, step := range episode.Steps {
			texts = append(texts, text.Normalize(step.Text))
		}
	}
	g := &log{Tokenizer: tokenizer.FromTexts(slices.Values(texts), nil)}
	for _, episode := range set.Episodes {
		story, state := grounding.Story{}, episode.Start
		for _, step := range episode.Steps {
			story = append(story, grounding.Step{Turn: layout.Turn{Words: g.EncodeStep(text.Normalize(step.Text)), State: state}, After: step.State})
			state = step.State
		}
		g.stories = append(g.stories, story)
	}
	config := layout.Config{Arch: layout.Recurrent, Width: 8, Layers: 1, Heads: 1, Positions: 8, Words: g.Size()}
	config.Links = grounding.Find(must(layout.New(config, set.Schema)), false, g.stories, g)
	config.Links.Members, config.Links.Shapes.Novel = 1, 1
	g.Layout = must(layout.New(config, set.Schema))
	g.Swapper = grounding.NewSwapper(g.Layout, g.stories)
	return g
}

// names maps each phrase to the value that it names.
func (g *log) names() map[string]any {
	values, names := map[int]any{}, map[string]any{}
	for i, group := range g.Layout.Codec.Groups() {
		for code, value := range group.Values {
			values[g.Layout.Groups[i].Columns[code]] = value
		}
	}
	for _, name := range g.Layout.Links.Names {
		for _, symbol := range name.Symbols {
			names[g.Say(name.Tokens)] = values[symbol]
		}
	}
	return names
}

// shelves makes stories of three steps about three shelves. An action changes their values, and words the step.
func shelves(values []any, act func(random *rand.Rand, held []any) string) (episodes []envs.Episode) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 600 {
		var held []any
		for _, i := range random.Perm(len(values))[:3] {
			held = append(held, values[i])
		}
		state := func() envs.State {
			return envs.State{"shelf1": {"item": held[0]}, "shelf2": {"item": held[1]}, "shelf3": {"item": held[2]}}
		}
		episode := envs.Episode{Start: state()}
		for range 3 {
			episode.Steps = append(episode.Steps, envs.Step{Text: act(random, held), State: state()})
		}
		episodes = append(episodes, episode)
	}
	return episodes
}

func TestNamesAreLearntWhereValuesAreCodes(t *testing.T) {
	g := ground(marina.Episodes(600, 8, 1))
	want := map[string]any{"crimson": "c", "amber": "a", "teal": "t", "ivory": "i", "navy": "n", "olive": "o"}
	if got := g.names(); !reflect.DeepEqual(got, want) {
		t.Errorf("the names are %v", got)
	}
	if got := fmt.Sprint(g.Classes()); got != "[[a c i n o t]]" {
		t.Errorf("the classes are %s", got)
	}
}

func TestAPlaceNumberIsNotTakenForAValue(t *testing.T) {
	g := ground(shelves([]any{1, 2, 3, 4}, func(random *rand.Rand, held []any) string {
		order := random.Perm(3)
		held[order[0]], held[order[1]] = held[order[1]], held[order[0]]
		return fmt.Sprintf("swap %d and %d", order[0]+1, order[1]+1)
	}))
	if names, classes := g.names(), fmt.Sprint(g.Classes()); len(names) > 0 || classes != "[[1 2 3 4]]" {
		t.Errorf("the names are %v, and the classes %s", names, classes)
	}
}

func TestValuesWithAnOrderAreNeverSwapped(t *testing.T) {
	compass := []any{"north", "east", "south", "west"}
	for _, share := range []float64{0.15, 0.5, 1} {
		g := ground(shelves(compass, func(random *rand.Rand, held []any) string {
			shelf := random.IntN(3)
			if random.Float64() < share {
				held[shelf] = compass[(slices.Index(compass, held[shelf])+1)%4]
				return fmt.Sprintf("turn shelf %d to the right", shelf+1)
			}
			held[shelf] = compass[random.IntN(4)]
			return fmt.Sprintf("point shelf %d to the %s", shelf+1, held[shelf])
		}))
		if classes := g.Classes(); classes != nil {
			t.Errorf("with a share of %v turning, the classes are %v", share, classes)
		}
	}
}

func TestASwappedStoryIsStillTrue(t *testing.T) {
	goods := []any{"tea", "rice", "brown rice", "oats", "salt", "flour", "jam"}
	meaning := func(words string) (shelf string, item any) {
		rest, number, _ := strings.Cut(strings.TrimSuffix(strings.TrimPrefix(words, "put "), "."), " on shelf ")
		return "shelf" + number, strings.Replace(rest, "something to drink", "tea", 1)
	}
	g := ground(shelves(goods, func(random *rand.Rand, held []any) string {
		shelf, item := random.IntN(3), goods[random.IntN(len(goods))]
		if held[shelf] = item; item == "tea" && random.IntN(5) == 0 {
			item = "something to drink"
		}
		return fmt.Sprintf("put %s on shelf %d", item, shelf+1)
	}))
	random, changed := rand.New(rand.NewPCG(3, 4)), 0
	for _, story := range g.stories {
		swapped := g.Swap(story, random)
		if !reflect.DeepEqual(swapped, story) {
			changed++
		}
		for _, step := range swapped {
			want := g.Layout.Codec.Decode(step.State).Clone()
			shelf, item := meaning(g.Say(step.Words))
			if want[shelf]["item"] = item; !reflect.DeepEqual(g.Layout.Codec.Decode(step.After), want) {
				t.Fatalf("%q leads to %v", g.Say(step.Words), g.Layout.Codec.Decode(step.After))
			}
		}
	}
	if changed < len(g.stories)*9/10 {
		t.Errorf("only %d stories changed", changed)
	}
}
