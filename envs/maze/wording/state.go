package wording

import (
	"slices"

	"github.com/reseed/reseed/envs"
	"github.com/reseed/reseed/envs/maze"
)

// An Order says that a clause is told out of turn.
type Order string

// The orders.
const (
	Later   Order = "later"   // "before you go north, ..."
	Earlier Order = "earlier" // "..., but first go east"
)

// A Meaning is what one clause says. A move with no act is no move.
type Meaning struct {
	Moves [2]maze.Move
	Order Order
}

var entities = [2]string{"move1", "move2"}

// State writes a meaning as the model's label.
func (m Meaning) State() envs.State {
	orNull := func(value string) any {
		if value == "" {
			return nil
		}
		return value
	}
	state := envs.State{}
	for i, move := range m.Moves {
		state[entities[i]] = map[string]any{
			"act": orNull(string(move.Act)), "direction": orNull(string(move.Direction)),
			"until": orNull(string(move.Until)), "extent": orNull(string(move.Extent)),
		}
	}
	state[entities[0]]["order"] = orNull(string(m.Order))
	return state
}

// Fits reports whether a model with this schema reads clauses into moves.
func Fits(schema envs.Schema) bool {
	codec, err := envs.NewCodec(schema)
	return err == nil && slices.ContainsFunc(codec.Groups(), func(g envs.Group) bool {
		return g.Entity == entities[0] && g.Field == "act"
	})
}

// Read undoes State, and fills in the clause's numbers. Confidence is the model's, in the state.
func (c Clause) Read(state envs.State, confidence float64) (m Meaning) {
	numbers, points := c.Numbers, c.Points
	for i, entity := range slices.Backward(entities[:]) { // from the end, since "step 1" may come first
		field := func(name string) string {
			value, _ := state[entity][name].(string)
			return value
		}
		move := maze.Move{
			Act: maze.Act(field("act")), Direction: maze.Direction(field("direction")), Until: maze.Landmark(field("until")),
			Extent: maze.Extent(field("extent")), Doubt: 1 - confidence, Clause: c.Source,
		}
		if move.Act == maze.Go && move.Until == maze.Across && move.Direction != "" && c.has("gap opening") {
			move.Until = maze.ToClear // A gap may be in a wall, and only the map can tell.
		}
		counted := move.Extent == maze.Metres || move.Extent == maze.Regions || move.Extent == maze.Times
		numbered := move.Until == maze.ToRegion || move.Until == maze.ToX || move.Until == maze.ToY
		switch {
		case move.Act == "":
			continue
		case move.Until == maze.ToPoint && len(points) > 0:
			last := points[len(points)-1]
			move.Amount, move.Y, points = last[0], last[1], points[:len(points)-1]
		case len(numbers) > 0 && (counted || numbered || move.Extent == maze.Short || move.Extent == maze.Beyond):
			move.Amount, numbers = numbers[len(numbers)-1], numbers[:len(numbers)-1]
		case counted && c.has("a another next neighbouring adjacent following"):
			move.Amount = 1
		case counted:
			move.Extent = ""
		case numbered || move.Until == maze.ToPoint:
			move.Until = ""
		}
		m.Moves[i] = move
	}
	if order, _ := state[entities[0]]["order"].(string); order == string(Earlier) || c.Opens {
		m.Order = Order(order) // Within a sentence, "before going north" is told in turn.
	}
	return m
}

// Sequence lists the moves of an instruction's clauses in the order in which they are made.
func Sequence(meanings []Meaning) (moves []maze.Move) {
	var postponed []maze.Move
	previous := 0 // where the last clause's moves begin
	for _, m := range meanings {
		own := slices.DeleteFunc(slices.Clone(m.Moves[:]), func(move maze.Move) bool { return move.Act == "" })
		switch {
		case len(own) == 0:
		case m.Order == Later:
			postponed = append(postponed, own...)
		case m.Order == Earlier:
			moves = slices.Insert(moves, previous, own...)
		default:
			previous = len(moves)
			moves, postponed = append(append(moves, own...), postponed...), nil
		}
	}
	return append(moves, postponed...)
}
