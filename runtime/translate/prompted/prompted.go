// Package prompted is the paper's translator: an LLM that is shown the partition and asked for a route.
package prompted

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/reseed/reseed/envs/maze"
	"github.com/reseed/reseed/internal/llm"
	"github.com/reseed/reseed/runtime/translate"
)

// Options say which LLM to ask, and how.
type Options = llm.Options

// A Translator asks an LLM. Its routes are as the LLM gave them, even where they break the adjacency.
type Translator struct{ client *llm.Client }

// New makes no request.
func New(options Options) (*Translator, error) {
	client, err := llm.New(options)
	if err != nil {
		return nil, err
	}
	return &Translator{client}, nil
}

// Translate fails with translate.ErrNoReply if the request does, and with translate.ErrNoRoute if the reply
// holds no route.
func (t *Translator) Translate(ctx context.Context, m *maze.Map, instruction string, run int) (translate.Route, error) {
	if err := translate.CheckInstruction(instruction); err != nil {
		return translate.Route{}, err
	}
	reply, err := t.client.Complete(ctx, llm.Request{Prompt: Prompt(m, instruction), Sample: run})
	if errors.As(err, new(*llm.Error)) {
		err = fmt.Errorf("%w: %w", translate.ErrNoReply, err)
	}
	if err != nil {
		return translate.Route{}, err
	}
	route := translate.Route{Walk: maze.Walk{Regions: ReadRoute(reply.Text)}}
	if route.Regions == nil {
		return route, fmt.Errorf("%w: %.120q", translate.ErrNoRoute, reply.Text)
	}
	if reply.Cut {
		route.Warnings = append(route.Warnings, "the reply was cut off at its limit on tokens")
	}
	if fault := firstFault(m, route.Regions); fault != "" {
		route.Warnings = append(route.Warnings, fault)
	}
	return route, nil
}

func firstFault(m *maze.Map, route []int) string {
	neighbours := m.Adjacency(true)
	for i, region := range route {
		switch {
		case region < 1 || region > len(m.Regions):
			return fmt.Sprintf("there is no region %d", region)
		case i == 0 && region != m.StartRegion():
			return fmt.Sprintf("the start is in region %d, not %d", m.StartRegion(), region)
		case i > 0 && !slices.Contains(neighbours[region], route[i-1]):
			return fmt.Sprintf("regions %d and %d are not neighbours", route[i-1], region)
		}
	}
	return ""
}

// Prompt has the paper's four parts: the graph of regions, the state and the goal on it, the way from an
// instruction to that graph, and the form of the answer.
func Prompt(m *maze.Map, instruction string) string {
	var p strings.Builder
	p.WriteString("An agent knows its world as numbered regions. Turn an instruction into the regions that it walks through.\n\n")
	p.WriteString("## The regions\n\nEach region, with those that the agent can step into from it:\n")
	for region, neighbours := range m.Adjacency(false)[1:] {
		fmt.Fprintf(&p, "Region %d: %s\n", region+1, strings.ReplaceAll(fmt.Sprint(neighbours), " ", ", "))
	}
	p.WriteString("\nThe world from above, with north (up) at the top and east (right) on the right. " +
		"A number is floor in that region, A is the agent and G is the goal.")
	if len(m.World.Walls) > 0 {
		p.WriteString(" W is a wall.")
	}
	if len(m.World.Pits) > 0 {
		p.WriteString(" P is a pit, which the agent cannot enter.")
	}
	if _, gap := m.Gap(); gap {
		p.WriteString(" A dot is floor in no region.")
	}
	if m.World.Block != nil {
		p.WriteString(" B is a block. It slides ahead of an agent that walks into it, and once it has dropped into the pit " +
			"it is a bridge, which joins the regions at its two ends. There is no other way over the pit.")
	}
	fmt.Fprintf(&p, "\n\n%s\n## The state and the goal\n\nThe agent is in region %d. The goal is in region %d.", m.Grid(), m.StartRegion(), m.GoalRegion())
	if m.World.Block != nil {
		fmt.Fprintf(&p, " The block is in region %d.", m.BlockRegion())
	}
	// Quoted, so that no line of it can pass for a part of the prompt.
	fmt.Fprintf(&p, "\n\n## The instruction\n\n%q\n\n", strings.Join(strings.Fields(instruction), " "))
	p.WriteString(`Work it out in this order:
1. Find the agent and the goal on the map.
2. Take the instruction's moves one at a time, and follow each on the map. It need not end at the goal.
3. Note every region that the agent enters, again if it comes back to it.
4. Check that the agent can step from each region to the next, and mend the route where it cannot.

## Your answer

End with one line that holds "Route:" and then the numbers of the regions in order, the agent's own first, with "->" between them.`)
	return p.String()
}
