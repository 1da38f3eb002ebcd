package mcp_test

import (
	"encoding/json"
	"strings"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/reseed/reseed/models/pretrained"
	"github.com/reseed/reseed/runtime/mcp"
	"github.com/reseed/reseed/runtime/serve/host"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

type arguments = map[string]any

type agent struct {
	*testing.T
	*sdk.ClientSession
}

func connect(t *testing.T) agent {
	folder, _ := pretrained.FS("cubes")
	model := must(host.Open("cubes", folder))
	near, far := sdk.NewInMemoryTransports()
	must(mcp.NewServer(must(host.New([]*host.Model{model}, host.Limits{})), "test").Connect(t.Context(), far, nil))
	client := must(sdk.NewClient(&sdk.Implementation{Name: "agent"}, nil).Connect(t.Context(), near, nil))
	t.Cleanup(func() {
		client.Close()
		model.Close()
	})
	return agent{t, client}
}

func (a agent) text(tool string, in arguments) (text string, failed bool) {
	result := must(a.CallTool(a.Context(), &sdk.CallToolParams{Name: tool, Arguments: in}))
	return result.Content[0].(*sdk.TextContent).Text, result.IsError
}

func use[Out any](a agent, tool string, in arguments) (out Out) {
	a.Helper()
	if text, failed := a.text(tool, in); failed || json.Unmarshal([]byte(text), &out) != nil {
		a.Fatalf("%s: %s", tool, text)
	}
	return out
}

func TestAnAgentFollowsAWorld(t *testing.T) {
	a := connect(t)
	if example := use[host.Catalogue](a, "list_models", nil).Models[0].Examples[0]; !strings.Contains(example.Texts[1], "picks up") {
		t.Errorf("the example is %v", example)
	}
	session := use[host.View](a, "start", nil).Session
	on := arguments{"session": session}
	use[host.View](a, "observe", arguments{"session": session, "text": "A red, a green, a blue, a yellow, and a purple block start in columns one through five respectively."})
	const move = "The robot picks up the red block and places it in column two."

	trial := use[host.Trial](a, "try_plan", arguments{"session": session, "plan": []string{move, strings.Replace(move, "red", "blue", 1)}})
	if len(trial.Trace) != 2 || trial.State["blue"]["level"] != 3 || !strings.Contains(*trial.Answer, "three") {
		t.Errorf("the plan leads to %+v", trial)
	}
	fork := use[host.View](a, "fork", on).Session
	use[host.View](a, "observe", arguments{"session": fork, "text": move})
	if view := use[host.View](a, "read_state", on); view.Steps != 1 || view.State["red"]["column"] != 1 || view.FieldConfidence["red"]["column"] < 0.9 {
		t.Errorf("the plan or the fork changed the session to %+v", view)
	}
	if view := use[host.View](a, "perceive", arguments{"session": session, "state": arguments{"red": arguments{"column": 5, "level": 2}}}); view.State["red"]["column"] != 5 {
		t.Errorf("after perception: %+v", view)
	}
	if view := use[host.View](a, "undo", on); view.State["red"]["column"] != 1 {
		t.Errorf("after undo: %+v", view)
	}
	use[struct{}](a, "end", on)

	for _, c := range []struct {
		tool  string
		in    arguments
		words string
	}{
		{"read_state", on, "no_session"},
		{"start", arguments{"model": "cube"}, `did you mean "cubes"`},
		{"observe", arguments{"session": fork}, "text"},
		{"observe", arguments{"session": fork, "text": strings.Replace(move, "red", "orange", 1)}, "orange"},
		{"perceive", arguments{"session": fork, "state": arguments{"red": arguments{"column": 9}}}, "bad_state"},
	} {
		if text, failed := a.text(c.tool, c.in); !failed || !strings.Contains(text, c.words) {
			t.Errorf("%s %v: got %s, want an error with %q", c.tool, c.in, text, c.words)
		}
	}
}

func TestToolsSayWhatTheyChange(t *testing.T) {
	var reading []string
	for _, tool := range must(connect(t).ListTools(t.Context(), nil)).Tools {
		if tool.Annotations.ReadOnlyHint {
			reading = append(reading, tool.Name)
		}
	}
	if got := strings.Join(reading, " "); got != "list_models read_state try_plan" {
		t.Errorf("the read-only tools are %s", got)
	}
}
