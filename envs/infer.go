package envs

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// An inference is a schema that grows with the states it encodes. It numbers groups and values as they come;
// finish sorts them and renumbers the dataset.
type inference struct {
	groups  []Group // without values, which their pools hold
	columns []column
	indexes map[string]map[string]int // of groups, by entity and field
	pools   map[poolKey]*pool
	pairs   map[pair]bool
}

// A column is what is known of one group.
type column struct {
	pool    *pool
	example any // its first value other than null, which sets its type
	line    int // of the example
}

// A pool holds the values of one field, for one entity or for all numbered entities with one stem:
// what object1 was seen to be, object2 can be too.
type pool struct {
	values []any
	codes  valueCodes
}

type poolKey struct {
	stem, field string
	numbered    bool
}

type pair struct {
	field string
	value any
}

var errTooManyPairs = recurringError{"pairs", fmt.Errorf(
	"too many values: the limit is %d for all fields together; bin the fields that have the most", MaxPairs)}

func newInference() *inference {
	return &inference{indexes: map[string]map[string]int{}, pools: map[poolKey]*pool{}, pairs: map[pair]bool{}}
}

func (n *inference) Groups() []Group { return n.groups }

func (n *inference) needsStart() bool { return false }

func (n *inference) encode(state State, _ bool, line int) ([]int32, error) {
	if codes, known := n.encodeKnown(state); known {
		return codes, nil
	}
	// Sorted, so that the same file always gives the same error.
	for _, entity := range sortedMembers(nil, state) {
		for _, field := range sortedMembers(nil, entity.value) {
			group, err := n.group(entity.key, field.key)
			if err == nil {
				_, err = n.admit(group, field.value, line)
			}
			if err != nil {
				return nil, err
			}
		}
	}
	codes, _ := n.encodeKnown(state)
	return codes, nil
}

// encodeKnown is the fast path, for a state that brings nothing new.
func (n *inference) encodeKnown(state State) (codes []int32, known bool) {
	codes = absentCodes(len(n.groups))
	for entity, fields := range state {
		indexes := n.indexes[entity]
		for field, value := range fields {
			i, known := indexes[field]
			if !known {
				return nil, false
			}
			column := &n.columns[i]
			if codes[i] = column.pool.codes.code(value); codes[i] == Unknown || value != nil && typeOf(value) != typeOf(column.example) {
				return nil, false
			}
		}
	}
	return codes, true
}

// group returns the index of a group, which it adds if it is new.
func (n *inference) group(entity, field string) (int, error) {
	indexes := n.indexes[entity]
	if i, known := indexes[field]; known {
		return i, nil
	}
	switch {
	case indexes == nil && len(n.indexes) == MaxEntities:
		return 0, fmt.Errorf(`with %.60q there are %w; reuse numbered entities that have a "name" field`, entity, errTooManyEntities)
	case len(n.groups) == MaxGroups:
		return 0, fmt.Errorf("with %s there are %w", fieldName(entity, field), errTooManyGroups)
	case indexes == nil:
		indexes = map[string]int{}
		n.indexes[entity] = indexes
	}
	stem := strings.TrimRight(entity, digits)
	key := poolKey{stem, field, stem != entity}
	if n.pools[key] == nil {
		n.pools[key] = &pool{codes: valueCodes{}}
	}
	indexes[field] = len(n.groups)
	n.groups = append(n.groups, Group{Entity: entity, Field: field})
	n.columns = append(n.columns, column{pool: n.pools[key]})
	return indexes[field], nil
}

// admit returns the code of a value in a group, which it adds if it is new.
func (n *inference) admit(i int, value any, line int) (int32, error) {
	group, column := &n.groups[i], &n.columns[i]
	switch kind := typeOf(value); {
	case kind == invalidType:
		return 0, fieldError(group.Entity, group.Field, invalidValueError(value))
	case column.example == nil:
		column.example, column.line = value, line
	case kind != nullType && kind != typeOf(column.example):
		name := fieldName(group.Entity, group.Field)
		return 0, recurringError{"type " + name, fmt.Errorf("%s changes type: here it is %v, %s, but on line %d it is %v, %s",
			name, kind, showValue(value), column.line, typeOf(column.example), showValue(column.example))}
	}

	pool := column.pool
	if code := pool.codes.code(value); code != Unknown {
		return code, nil
	}
	if len(pool.values) == MaxValues {
		return 0, recurringError{"values " + group.Field, fmt.Errorf(
			"%s has too many values: the limit is %d; bin it or drop it", fieldName(group.Entity, group.Field), MaxValues)}
	}
	if p := (pair{group.Field, value}); !n.pairs[p] {
		if len(n.pairs) == MaxPairs {
			return 0, fmt.Errorf("with %s there are %w", fieldName(group.Entity, group.Field), errTooManyPairs)
		}
		n.pairs[p] = true
	}
	pool.codes[value] = int32(len(pool.values))
	pool.values = append(pool.values, value)
	return pool.codes[value], nil
}

func (n *inference) null(group int) (int32, error) { return n.admit(group, nil, 0) }

// finish gives d its schema, and turns its codes from the order of arrival into the schema's.
func (n *inference) finish(d *Dataset) {
	order := make([]int, len(n.groups)) // for each group of the schema, its index in n.groups
	for i := range order {
		order[i] = i
	}
	slices.SortFunc(order, func(i, j int) int {
		a, b := n.groups[i], n.groups[j]
		return cmp.Or(compareNames(a.Entity, b.Entity), compareNames(a.Field, b.Field))
	})

	renumbered := make([][]int32, len(order)) // for each group of the schema, the new code of each old one
	for to, from := range order {
		group, pool := n.groups[from], n.columns[from].pool
		values := slices.SortedFunc(slices.Values(pool.values), compareValues)
		renumbered[to] = make([]int32, len(values))
		for code, value := range values {
			renumbered[to][pool.codes[value]] = int32(code)
		}
		if to == 0 || group.Entity != n.groups[order[to-1]].Entity {
			d.Schema.Entities = append(d.Schema.Entities, Entity{Name: group.Entity})
		}
		entity := &d.Schema.Entities[len(d.Schema.Entities)-1]
		entity.Fields = append(entity.Fields, Field{Name: group.Field, Kind: Enum, Values: values})
	}

	old := make([]int32, len(order))
	renumber := func(codes []int32) {
		copy(old, codes)
		for to := range codes {
			if codes[to] = old[order[to]]; codes[to] != Absent {
				codes[to] = renumbered[to][codes[to]]
			}
		}
	}
	for _, episode := range d.Episodes {
		renumber(episode.Start)
		for _, step := range episode.Steps {
			renumber(step.State)
			renumber(step.Observed)
		}
	}
}
