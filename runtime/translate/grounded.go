package translate

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/reseed/reseed/envs"
	"github.com/reseed/reseed/envs/maze"
	"github.com/reseed/reseed/envs/maze/wording"
	"github.com/reseed/reseed/runtime"
)

// Grounded reads each clause into moves with a model, and has the map's walker carry them out.
// The model knows no map and no partition.
type Grounded struct{ model *runtime.Model }

// NewGrounded takes a model that was trained on the phrasebook, such as the shipped "maze".
// The caller still owns it.
func NewGrounded(model *runtime.Model) (*Grounded, error) {
	if !wording.Fits(model.Info().Schema) {
		return nil, errors.New("the model was not trained to read instructions into moves")
	}
	return &Grounded{model}, nil
}

// Translate returns a route that follows the adjacency. With an error from the walker, it still has the moves.
func (g *Grounded) Translate(ctx context.Context, m *maze.Map, instruction string, _ int) (Route, error) {
	route, err := g.Read(ctx, instruction)
	if err == nil {
		route.Walk, err = m.Walk(route.Moves)
	}
	return route, err
}

// Read does the part of Translate that needs no map.
func (g *Grounded) Read(ctx context.Context, instruction string) (route Route, err error) {
	if err := CheckInstruction(instruction); err != nil {
		return Route{}, err
	}
	clauses := wording.Clauses(instruction)
	if len(clauses) > maze.MaxMoves {
		return Route{}, maze.ErrTooManyMoves
	}
	steps, err := g.predict(ctx, clauses)
	if err != nil {
		return Route{}, err
	}
	// The model has learned to read round a blank wherever people vary their words, so it gets a second look.
	for i, step := range steps {
		for j, word := range clauses[i].Words {
			if slices.Contains(step.Unknown, word) {
				clauses[i].Words[j] = wording.Blank
				route.Unknown = append(route.Unknown, word)
			}
		}
	}
	if route.Unknown != nil {
		slices.Sort(route.Unknown)
		route.Unknown = slices.Compact(route.Unknown)
		if steps, err = g.predict(ctx, clauses); err != nil {
			return Route{}, err
		}
	}
	meanings := make([]wording.Meaning, len(clauses))
	for i, step := range steps {
		meanings[i] = clauses[i].Read(step.State, step.Confidence)
		if 1-step.Confidence > maze.Doubtful {
			route.Warnings = append(route.Warnings, fmt.Sprintf("unsure what %q means", clauses[i].Source))
		}
	}
	if route.Moves = wording.Sequence(meanings); len(route.Moves) == 0 {
		return route, ErrNoMove
	}
	return route, nil
}

func (g *Grounded) predict(ctx context.Context, clauses []wording.Clause) ([]runtime.Step, error) {
	episodes := make([]envs.Episode, len(clauses))
	for i, clause := range clauses {
		episodes[i].Steps = []envs.Step{{Text: clause.Text()}}
	}
	outcomes, err := g.model.PredictBatch(ctx, episodes, runtime.BatchOptions{})
	if err != nil {
		return nil, err
	}
	steps := make([]runtime.Step, len(outcomes))
	for i, outcome := range outcomes {
		if outcome.Err != nil {
			return nil, fmt.Errorf("reading %.80q: %w", clauses[i].Source, outcome.Err)
		}
		steps[i] = outcome.Result.Step
	}
	return steps, nil
}
