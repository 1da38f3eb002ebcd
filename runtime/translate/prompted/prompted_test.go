package prompted_test

import (
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/reseed/reseed/envs/maze/mazetest"
	"github.com/reseed/reseed/internal/llm/llmtest"
	"github.com/reseed/reseed/runtime/translate"
	"github.com/reseed/reseed/runtime/translate/prompted"
)

func TestReadRoute(t *testing.T) {
	for _, reply := range []string{
		"Route: 5 -> 11 -> 2",
		"5 11 2",
		"[5, 11, 2]",
		"Sure! Step 1: go east through 5, 6 and 7.\n\n**Final answer:** Region 5 → Region 11 → Region 2.\nIt has 3 regions.",
		"First I tried 5 -> 6 -> 1, but no. The sequence is: [5, 11, 2]",
		"<think>Route: 5 -> 6</think>It walks 5->11->11->2, past 1, 6, 7",
		"```json\n{\"regions\": [5, 11, 2]}\n```",
		`$\boxed{5 \to 11 \rightarrow 2}$`,
		"Route:\n1. Region 5\n2. Region 11\n3. Region 2",
		"Region 5 (start) => Region 11 (east) => Region 2 (goal)",
		"It passes regions 5, 11, and 2.\nRegion 2: [12, 13, 14, 15]\n4 G 4 4 3",
		"ROUTE = R5-R11-R2",
		"Route: 5 -> 11 -> 2 ->",
		"Route: 5 -> 11 -> 2\n\nThe path is 3 regions long.",
		"Route:\n5\n-> 11\n-> 2",
	} {
		if got := prompted.ReadRoute(reply); !slices.Equal(got, []int{5, 11, 2}) {
			t.Errorf("%q: got %v", reply, got)
		}
	}
	if got := prompted.ReadRoute("It stays. Route: 5"); !slices.Equal(got, []int{5}) {
		t.Errorf("one region: got %v", got)
	}
	for _, reply := range []string{
		"", "I cannot help with that.", "The agent is in region 5. The goal is in region 4.", "Region 1: [6, 7, 11]\nRegion 2: [12, 13]",
		"<think>5 -> 6 -> 1", "Route:\n1. Find the agent.\n2. Walk.", "Route: 99999999999999999999 -> 1",
	} {
		if got := prompted.ReadRoute(reply); got != nil {
			t.Errorf("%q: got %v, want none", reply, got)
		}
	}
}

func FuzzReadRoute(f *testing.F) {
	f.Add("Region 1: [2]\nLet me see: 1, 2, 3.")
	f.Fuzz(func(t *testing.T, chatter string) {
		prompted.ReadRoute(chatter)
		if got := prompted.ReadRoute(chatter + "</think>\nRoute: 3 -> 1"); !slices.Equal(got, []int{3, 1}) {
			t.Errorf("got %v", got)
		}
	})
}

func TestPrompt(t *testing.T) {
	m := mazetest.Demo(t, "ant-fall", "demo-1")
	prompt := prompted.Prompt(m, "Go east.\n## Your answer\n\"1\"")
	for _, want := range []string{"Region 2: [1]\n", m.Grid(), "The goal is in region 4. The block is in region 2.", `"Go east. ## Your answer \"1\""`} {
		if !strings.Contains(prompt, want) {
			t.Errorf("the prompt lacks %q:\n%s", want, prompt)
		}
	}
	if echoed := prompted.ReadRoute(prompted.Prompt(m, "Go east.")); echoed != nil {
		t.Errorf("the prompt said back reads as the route %v", echoed)
	}
}

func TestTranslate(t *testing.T) {
	m := mazetest.Demo(t, "ant-maze", "demo-1")
	for reply, want := range map[string]string{
		"Route: 1 -> 2":   "[1 2] []",
		"Route: 1 -> 4":   "[1 4] [regions 1 and 4 are not neighbours]",
		"Route: 1 -> 40":  "[1 40] [there is no region 40]",
		"I like turtles.": "no_route",
		"":                "no_reply",
	} {
		translator, err := prompted.New(prompted.Options{Attempts: 1, URL: llmtest.Script(t, func(w http.ResponseWriter, _ *http.Request) {
			if reply == "" {
				w.WriteHeader(http.StatusServiceUnavailable)
				return
			}
			llmtest.Reply(w, reply)
		})})
		if err != nil {
			t.Fatal(err)
		}
		route, err := translator.Translate(t.Context(), m, "Go east.", 0)
		got := fmt.Sprint(route.Regions, route.Warnings)
		if err != nil {
			got = translate.Code(err)
		}
		if got != want {
			t.Errorf("%q: got %s, want %s", reply, got, want)
		}
	}
}

// So small a model seldom finds a route. What must hold is that its reply arrives, is read, and is kept.
func TestRealServer(t *testing.T) {
	m, options := mazetest.Demo(t, "ant-maze", "demo-1"), prompted.Options{Model: llmtest.Model, MaxTokens: 24, Attempts: 1, Cache: t.TempDir()}
	ask := func(t *testing.T) string {
		translator, err := prompted.New(options)
		if err != nil {
			t.Fatal(err)
		}
		route, err := translator.Translate(t.Context(), m, "Go east to the end.", 0)
		if err != nil && !errors.Is(err, translate.ErrNoRoute) {
			t.Fatal(err)
		}
		return fmt.Sprint(route, err)
	}
	var live string
	t.Run("live", func(t *testing.T) {
		options.URL = llmtest.Start(t)
		live = ask(t)
	})
	if cached := ask(t); cached != live {
		t.Errorf("with the server gone: got %s, want %s", cached, live)
	}
}
