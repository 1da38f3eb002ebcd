package language

import (
	"encoding/json"
	"fmt"
	"slices"

	"github.com/reseed/reseed/envs"
)

// comparedGroups bounds the pairs of fields whose equality is a fact.
const comparedGroups = 1000

// A fact is something that a state has or has not.
type fact struct {
	Form  form  `json:"form,omitempty"`
	Group int32 `json:"group"`
	With  int32 `json:"with"` // a value of Group, or for equals another group
}

type form string

const (
	is       form = ""       // the group has the value
	anywhere form = "any"    // the field of that name has the value in some entity
	equals   form = "equals" // two groups have the same value, which is not null
)

// A way is a pair of values, often twice the same, that makes a fact true.
type way [2]cell

// A cell is a group and one of its values.
type cell [2]int32

func (c cell) in(state []int32) bool { return state[c[0]] == c[1] }

// allFacts lists the facts that preconditions are made of.
func allFacts(groups []envs.Group, related []bitset) (facts []fact) {
	type fieldValue struct {
		field string
		value any
	}
	holders := map[fieldValue]int{}
	for g, group := range groups {
		for v, value := range group.Values {
			facts = append(facts, fact{is, int32(g), int32(v)})
			key := fieldValue{group.Field, value}
			if holders[key]++; holders[key] == 2 {
				facts = append(facts, fact{anywhere, int32(g), int32(v)})
			}
		}
	}
	budget := comparedGroups
	for g, group := range groups {
		for h := range related[g].all() {
			// That two flags are equal seldom means anything.
			if h < g && budget > 0 && len(group.Values) > 2 && len(groups[h].Values) > 2 {
				facts = append(facts, fact{equals, int32(h), int32(g)})
				budget--
			}
		}
	}
	return facts
}

// relatedGroups returns, for each group, the groups that seem to be about the same thing:
// they have the same field name, or a string among their values in common.
func relatedGroups(groups []envs.Group) []bitset {
	type key struct {
		isField bool
		name    string
	}
	keysOf, holders := make([][]key, len(groups)), map[key]bitset{}
	for g, group := range groups {
		keysOf[g] = append(keysOf[g], key{true, group.Field})
		for _, value := range group.Values {
			if name, isString := value.(string); isString {
				keysOf[g] = append(keysOf[g], key{false, name})
			}
		}
		for _, k := range keysOf[g] {
			if holders[k] == nil {
				holders[k] = newBitset(len(groups))
			}
			holders[k].add(g)
		}
	}
	related := make([]bitset, len(groups))
	for g, keys := range keysOf {
		related[g] = newBitset(len(groups))
		for _, k := range keys {
			related[g].unite(holders[k])
		}
	}
	return related
}

// sharedValues returns the indices, in a and in b, of the values other than null that both have.
func sharedValues(a, b envs.Group) (shared [][2]int32) {
	inB := make(map[any]int32, len(b.Values))
	for v, value := range b.Values {
		inB[value] = int32(v)
	}
	for v, value := range a.Values {
		if w, both := inB[value]; both && value != nil {
			shared = append(shared, [2]int32{int32(v), w})
		}
	}
	return shared
}

func (f fact) fits(groups []envs.Group) bool {
	if !within(f.Group, len(groups)) {
		return false
	}
	if f.Form == equals {
		return within(f.With, len(groups))
	}
	return (f.Form == is || f.Form == anywhere) && within(f.With, len(groups[f.Group].Values))
}

func (f fact) ways(groups []envs.Group) (ways []way) {
	group := groups[f.Group]
	switch f.Form {
	case is:
		ways = append(ways, way{{f.Group, f.With}, {f.Group, f.With}})
	case anywhere:
		for g, other := range groups {
			if other.Field != group.Field {
				continue
			}
			if v := slices.Index(other.Values, group.Values[f.With]); v >= 0 {
				ways = append(ways, way{{int32(g), int32(v)}, {int32(g), int32(v)}})
			}
		}
	case equals:
		for _, values := range sharedValues(group, groups[f.With]) {
			ways = append(ways, way{{f.Group, values[0]}, {f.With, values[1]}})
		}
	}
	return ways
}

func holds(ways []way, state []int32) bool {
	for _, w := range ways {
		if w[0].in(state) && w[1].in(state) {
			return true
		}
	}
	return false
}

// describe says that the fact is true, or that it is false.
func (f fact) describe(groups []envs.Group, truth bool) string {
	group := groups[f.Group]
	verb, quantity := "is", "an"
	if !truth {
		verb, quantity = "is not", "no"
	}
	if f.Form == equals {
		return fmt.Sprintf("%s.%s %s the same as %s.%s", group.Entity, group.Field, verb, groups[f.With].Entity, groups[f.With].Field)
	}
	value, _ := json.Marshal(group.Values[f.With]) // A string, a boolean, an integer or nil.
	if f.Form == anywhere {
		return fmt.Sprintf("%s entity's %s is %s", quantity, group.Field, value)
	}
	return fmt.Sprintf("%s.%s %s %s", group.Entity, group.Field, verb, value)
}

func within[T int | int32](i T, size int) bool { return i >= 0 && int(i) < size }
