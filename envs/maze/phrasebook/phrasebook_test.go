package phrasebook

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/reseed/reseed/envs/maze/wording"
)

func TestEveryRuleIsDefinedAndUsed(t *testing.T) {
	g, err := load()
	if err != nil {
		t.Fatal(err)
	}
	used := map[string]bool{"clause": true, "idle": true}
	var visit func(choice)
	visit = func(c choice) {
		for _, next := range slices.Concat(c.options...) {
			if _, defined := g[next.rule]; next.rule != "" && !defined {
				t.Errorf("there is no rule %s", next.rule)
			}
			used[next.rule] = true
			visit(next.choice)
		}
	}
	for _, rule := range g {
		visit(rule)
	}
	for name := range g {
		if !used[name] {
			t.Errorf("nothing uses %s", name)
		}
	}
}

func TestNotation(t *testing.T) {
	g := grammar{}
	if err := g.parse("g", "top:\n  2* {walk+ing} =2 {walk+s+mute} (on | on) =push\n// a comment\nwalk:\n  move =go east =east\n"); err != nil {
		t.Fatal(err)
	}
	words, meaning, err := interpret(g.expand(rand.New(rand.NewPCG(1, 1)), sequence{{rule: "top"}}, nil))
	if got := strings.Join(words, " "); err != nil || got != "moving east moves east on" || meaning.Moves[0].String() != "go east" || meaning.Moves[1].String() != "push" {
		t.Errorf("got %q, %v, %v", got, meaning, err)
	}
	for _, broken := range []string{"a:\n  (b | c", "a:\n  b)", "a:\n  x* b", "a:\n  b\na:\n  c"} {
		if err := (grammar{}).parse("g", broken); err == nil {
			t.Errorf("accepted %q", broken)
		}
	}
}

func TestEpisodesRepeatAndVary(t *testing.T) {
	const count = 2000
	draw := func() (texts []string) {
		for episode, err := range Episodes(count, 1) {
			if err != nil {
				t.Fatal(err)
			}
			step := episode.Steps[0]
			if step.State["move1"]["act"] == nil && step.State["move2"]["act"] != nil {
				t.Errorf("%q has only a second move", step.Text)
			}
			texts = append(texts, step.Text)
		}
		return texts
	}
	texts := draw()
	if len(texts) != count || !slices.Equal(texts, draw()) {
		t.Error("the same seed gave other clauses")
	}
	// The model must be trained on the pieces that it will be given.
	whole := 0
	for _, text := range texts {
		if len(wording.Clauses(strings.NewReplacer(wording.Number, "7", wording.Blank, "zork").Replace(text))) == 1 {
			whole++
		}
	}
	slices.Sort(texts)
	if distinct := len(slices.Compact(texts)); distinct < count*9/10 || whole < count*9/10 {
		t.Errorf("of %d clauses, %d are distinct and %d would be left whole", count, distinct, whole)
	}
}
