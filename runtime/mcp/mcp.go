// Package mcp offers a host's sessions as Model Context Protocol tools, so that an LLM agent can hand over
// keeping track of a world.
package mcp

import (
	"context"
	"fmt"
	"reflect"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/reseed/reseed/envs"
	"github.com/reseed/reseed/runtime/serve/host"
)

// MaxMessageBytes bounds one message from the client.
const MaxMessageBytes = 4 << 20

const instructions = `These tools keep track of a world's state for you, however long its story gets. The models are: %s.
Call list_models first: a model with a closed language understands only the wording of its examples.
Then start a session, observe each thing that happens, and read_state instead of working the state out.
Before you act, try_plan shows where the actions would lead. Do not rely on a confidence under 0.5.`

// The tools' arguments.
type (
	target struct {
		Session string `json:"session" jsonschema:"the id that start returned"`
	}
	opening struct {
		Model string     `json:"model,omitempty" jsonschema:"a name from list_models; it may be left out if there is only one"`
		State envs.State `json:"state,omitempty" jsonschema:"the whole state to begin from, as entity: {field: value}; leave it out to begin with an opening sentence"`
	}
	observation struct {
		target
		Text string `json:"text" jsonschema:"what happened, in the wording of the model's examples"`
	}
	perception struct {
		target
		State envs.State `json:"state" jsonschema:"entity: {field: value}, for all fields or some"`
	}
	plan struct {
		target
		Plan []string `json:"plan" jsonschema:"the actions in order, each worded as for observe"`
	}
)

// call always asks for the answer, since an agent reads words best.
func (t target) call() host.Call { return host.Call{Session: t.Session, Answer: true} }

// NewServer returns a server to run on any of the SDK's transports.
func NewServer(h *host.Host, version string) *sdk.Server {
	server := sdk.NewServer(&sdk.Implementation{Name: "reseed", Version: version}, &sdk.ServerOptions{
		Instructions: fmt.Sprintf(instructions, strings.Join(h.Names(), ", ")), Capabilities: &sdk.ServerCapabilities{},
	})
	add(server, "list_models", reads, "List the world models, each with its entities, fields and values, and examples of the wording that it understands.",
		func(context.Context, struct{}) (host.Catalogue, error) { return h.Catalogue(), nil })
	add(server, "start", adds, "Start following one story. The other tools take the session id that this returns.",
		func(ctx context.Context, in opening) (host.View, error) {
			return h.Start(ctx, host.Opening{Model: in.Model, State: in.State}, true)
		})
	add(server, "observe", adds, "Record what has happened, and get the state after it. A text that is refused changes nothing.",
		func(ctx context.Context, in observation) (host.View, error) {
			return h.Observe(ctx, in.call(), in.Text, nil)
		})
	add(server, "perceive", adds, "Correct the state with values that you know for certain. A whole state restores the confidence to 1.",
		func(ctx context.Context, in perception) (host.View, error) {
			return h.Perceive(ctx, in.call(), in.State)
		})
	add(server, "read_state", reads, "Get the current state, the confidence in it and in each field, and a description in words.",
		func(ctx context.Context, in target) (host.View, error) { return h.Read(ctx, in.call()) })
	add(server, "try_plan", reads, "See the state after each action of a plan, on a copy. The session does not change.",
		func(ctx context.Context, in plan) (host.Trial, error) { return h.Try(ctx, in.call(), in.Plan) })
	add(server, "fork", adds, "Copy a session into a new one that goes its own way.",
		func(ctx context.Context, in target) (host.View, error) { return h.Fork(ctx, in.call()) })
	add(server, "undo", removes, "Take back the last observe or perceive.",
		func(ctx context.Context, in target) (host.View, error) { return h.Undo(ctx, in.call()) })
	add(server, "end", removes, "Forget a session that is no longer needed.",
		func(_ context.Context, in target) (struct{}, error) { return struct{}{}, h.End(in.Session) })
	return server
}

// An effect is what a tool does to sessions, which clients use to decide whether to ask the user.
type effect int

const (
	reads effect = iota
	adds
	removes
)

func add[In, Out any](server *sdk.Server, name string, effect effect, description string, run func(context.Context, In) (Out, error)) {
	tool := &sdk.Tool{
		Name: name, Description: description, OutputSchema: outputSchema[Out](),
		Annotations: &sdk.ToolAnnotations{ReadOnlyHint: effect == reads, DestructiveHint: new(effect == removes), OpenWorldHint: new(false)},
	}
	sdk.AddTool(server, tool, func(ctx context.Context, _ *sdk.CallToolRequest, in In) (*sdk.CallToolResult, Out, error) {
		out, err := run(ctx, in)
		if err != nil {
			err = fmt.Errorf("%s: %w", host.Explain(err).Code, err)
		}
		return nil, out, err
	})
}

// outputSchema allows for a state that is null, as it is before the first step.
func outputSchema[T any]() *jsonschema.Schema {
	state := &jsonschema.Schema{Types: []string{"object", "null"}, AdditionalProperties: &jsonschema.Schema{Type: "object"}}
	schema, err := jsonschema.For[T](&jsonschema.ForOptions{TypeSchemas: map[reflect.Type]*jsonschema.Schema{reflect.TypeFor[envs.State](): state}})
	if err != nil {
		panic(err) // the types are this program's own
	}
	return schema
}
