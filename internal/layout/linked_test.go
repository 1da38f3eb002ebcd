package layout

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/reseed/reseed/envs"
)

// row has three places, each blank (0) or with a shape from 1 to 3. Token 5 names shape 2.
func row(t testing.TB, shapes Shapes) *Layout {
	var schema envs.Schema
	for place := range 3 {
		field := envs.Field{Name: "shape", Kind: "enum", Values: []any{0, 1, 2, 3}}
		schema.Entities = append(schema.Entities, envs.Entity{Name: fmt.Sprint("place", place), Fields: []envs.Field{field}})
	}
	l, err := New(Config{Arch: Recurrent, Width: 8, Layers: 1, Heads: 1, Positions: 8, Words: 8, History: 2, Links: &Links{
		Symbols: []int{Blank, 1, 2, 3}, Names: []Name{{Tokens: []int32{5}, Symbols: []int{2}}}, Shapes: shapes, Members: 1,
	}}, schema)
	if err != nil {
		t.Fatal(err)
	}
	return l
}

func TestShape(t *testing.T) {
	l := row(t, Shapes{Novel: 1})
	for want, states := range map[string][2][]int32{
		"": {{1, 2, 0}, {1, 2, 0}}, "x x": {{1, 2, 0}, {2, 1, 0}}, "- -1 x": {{1, 2, 0}, {2, 0, 0}},
		"+ 1!": {{1, 2, 0}, {1, 2, 3}}, "+ 1": {{1, 2, 0}, {1, 2, 2}}, "+ + 2!": {nil, {3, 3, 0}},
	} {
		if got := l.Shape(states[0], states[1]); got != want {
			t.Errorf("%v: got %q, want %q", states, got, want)
		}
	}
}

func TestSnapFindsTheBestWeighedState(t *testing.T) {
	l := row(t, Shapes{Known: []string{"x x", "- -1", "+ 1!"}, Novel: 0.01})
	rapid.Check(t, func(t *rapid.T) {
		before := rapid.SliceOfN(rapid.Int32Range(0, 3), 3, 3).Draw(t, "before")
		scores := rapid.SliceOfN(rapid.Float32Range(-4, 4), 12, 12).Draw(t, "scores")
		weigh := func(state []int32) float64 {
			weight := math.Exp(float64(scores[state[0]] + scores[4+state[1]] + scores[8+state[2]]))
			if !slices.Contains(l.Links.Shapes.Known, l.Shape(before, state)) {
				weight *= l.Links.Shapes.Novel
			}
			return weight
		}
		best, total := 0.0, 0.0
		for code := range int32(64) {
			weight := weigh([]int32{code % 4, code / 4 % 4, code / 16})
			best, total = max(best, weight), total+weight
		}
		state, chances := make([]int32, 3), make([]float32, 3)
		share := l.Snap(scores, before, state, chances)
		if weigh(state) < best*(1-1e-5) || math.Abs(share-best/total) > 0.002 || slices.Min(chances) < float32(share) {
			t.Fatalf("%v has weight %g of the best %g, share %g of %g, and chances %v", state, weigh(state), best, share, best/total, chances)
		}
	})
}

// docs/bundle.md promises these places.
func TestTurns(t *testing.T) {
	l := row(t, Shapes{Novel: 1})
	turns := []Turn{{[]int32{1}, []int32{1, 2, 3}}, {[]int32{1}, []int32{2, 3, 0}}, {[]int32{4, 5}, []int32{2, 0, 0}}}
	var b Batch
	b.Reset(l, 1, l.TurnsLength(turns), 0, 3)
	at := b.At(0)
	at.Turns(turns, 0, 2)
	fed := func(token int) (ones []int) {
		for i, value := range b.Refed[token*l.RefedWidth():][:l.RefedWidth()] {
			if value == 1 {
				ones = append(ones, i)
			}
		}
		return ones
	}
	// Seven blocks of 4 columns, 24 flags, 3 events for each of 2 turns, and 3 numbers.
	const name, emptied, flags, earlier, number = 9, 11, 28, 52, 58
	for token, want := range map[int][]int{
		name: {2, flags + 3, number + 2},
		emptied: {
			0, 4 + 3, 12 + 1, 16 + 3, 20 + 1, 24 + 3, flags, flags + 1, flags + 2, flags + 4, flags + 9 + 1, flags + 14 + 1, flags + 19,
			earlier, earlier + 3, earlier + 4, earlier + 5, number + 2,
		},
	} {
		if got := fed(token); !slices.Equal(got, want) || l.RefedWidth() != number+3 {
			t.Errorf("token %d is fed %v, want %v", token, got, want)
		}
	}
	for token, want := range map[int][]int32{
		name: {0, 0, 0, 0, 0, 0, 0, 0, 3, 4, 16, 15, 15},
		10:   {24, 27, 28, 26, 19, 22, 21, 21, 17, 18, 11, 12, 13},
	} {
		if got := b.Relations[token*b.Length:][:b.Length]; !slices.Equal(got, want) {
			t.Errorf("token %d has relations %v, want %v", token, got, want)
		}
		for key, relation := range want {
			if hidden := b.Mask[token*b.Length+key] == Hidden; hidden != (relation == 0) {
				t.Errorf("token %d, key %d: hidden is %v", token, key, hidden)
			}
		}
	}
}
