package envs

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// The codes that stand for no value of the schema.
const (
	Unknown = -1 // a value outside the schema
	Absent  = -2 // a field that is left out
)

// A Group is one entity's field. Groups are numbered in the order of the schema.
type Group struct {
	Entity, Field string
	EntityIndex   int
	Values        []any
}

// A Codec turns states into codes, one for each group: the index of its value. It is safe for concurrent use.
type Codec struct {
	groups  []Group
	indexes map[string]map[string]int // of groups, by entity and field
	codes   []valueCodes              // by group
}

// valueCodes numbers the values of a field.
type valueCodes map[any]int32

func (v valueCodes) code(value any) int32 {
	if typeOf(value) == invalidType { // which may not even be hashable
		return Unknown
	}
	if code, ok := v[value]; ok {
		return code
	}
	return Unknown
}

// NewCodec checks a schema and returns its codec.
func NewCodec(schema Schema) (*Codec, error) {
	c := &Codec{indexes: map[string]map[string]int{}}
	if len(schema.Entities) == 0 {
		return nil, errors.New("the schema has no entities")
	}
	for _, entity := range schema.Entities {
		if err := c.addEntity(entity); err != nil {
			return nil, fmt.Errorf("bad schema: %w", err)
		}
	}
	return c, nil
}

func (c *Codec) addEntity(entity Entity) error {
	switch {
	case len(c.indexes) == MaxEntities:
		return errTooManyEntities
	case len(c.groups)+len(entity.Fields) > MaxGroups:
		return errTooManyGroups
	case c.indexes[entity.Name] != nil:
		return fmt.Errorf("the entity %.60q appears twice", entity.Name)
	case len(entity.Fields) == 0:
		return fmt.Errorf("the entity %.60q has no fields", entity.Name)
	}
	indexes := map[string]int{}
	for _, field := range entity.Fields {
		codes, err := numberValues(field)
		if _, repeated := indexes[field.Name]; repeated {
			err = errors.New("appears twice")
		}
		if err != nil {
			return fieldError(entity.Name, field.Name, err)
		}
		indexes[field.Name] = len(c.groups)
		c.groups = append(c.groups, Group{entity.Name, field.Name, len(c.indexes), slices.Clone(field.Values)})
		c.codes = append(c.codes, codes)
	}
	c.indexes[entity.Name] = indexes
	return nil
}

func numberValues(field Field) (valueCodes, error) {
	if field.Kind != Enum {
		return nil, fmt.Errorf("has the kind %.40q, and this version knows only %q", field.Kind, Enum)
	}
	if n := len(field.Values); n == 0 || n > MaxValues {
		return nil, fmt.Errorf("has %d values, but needs from 1 to %d", n, MaxValues)
	}
	codes := make(valueCodes, len(field.Values))
	for i, value := range field.Values {
		if typeOf(value) == invalidType {
			return nil, invalidValueError(value)
		}
		if _, repeated := codes[value]; repeated {
			return nil, fmt.Errorf("lists %s twice", showValue(value))
		}
		codes[value] = int32(i)
	}
	return codes, nil
}

// Groups returns the groups in order. The caller must not change them.
func (c *Codec) Groups() []Group { return c.groups }

// Encode returns the codes of a whole state, or an error that names what is missing or outside the schema.
func (c *Codec) Encode(state State) ([]int32, error) {
	codes, err := c.encodePart(state)
	if err != nil {
		return nil, err
	}
	var missing []string
	for i, code := range codes {
		if code == Absent {
			missing = append(missing, fieldName(c.groups[i].Entity, c.groups[i].Field))
		}
	}
	if missing != nil {
		return nil, fmt.Errorf("the state is not whole: it leaves out %s", listSome(missing))
	}
	return codes, nil
}

// Merge overwrites codes with the fields that partial gives. After an error codes are as they were.
func (c *Codec) Merge(codes []int32, partial State) error {
	if len(codes) != len(c.groups) {
		return fmt.Errorf("got %d codes for a schema of %d fields", len(codes), len(c.groups))
	}
	given, err := c.encodePart(partial)
	if err == nil {
		overlay(codes, given)
	}
	return err
}

// Decode returns the state that codes stand for, in maps of its own. It leaves out fields that are Unknown or Absent.
func (c *Codec) Decode(codes []int32) State {
	state := make(State, len(c.indexes))
	var fields map[string]any
	for i, group := range c.groups {
		if i == 0 || group.EntityIndex != c.groups[i-1].EntityIndex {
			fields = make(map[string]any, len(c.indexes[group.Entity]))
			state[group.Entity] = fields
		}
		if codes[i] >= 0 {
			fields[group.Field] = group.Values[codes[i]]
		}
	}
	return state
}

// EncodeLabel returns the codes of a state that is only scored against: Unknown for a value outside the schema,
// and Absent for a field that is left out. It ignores fields that the schema does not have.
func (c *Codec) EncodeLabel(state State) []int32 {
	codes := absentCodes(len(c.groups))
	var fields map[string]any
	for i := range c.groups {
		group := &c.groups[i]
		if i == 0 || group.EntityIndex != c.groups[i-1].EntityIndex {
			fields = state[group.Entity]
		}
		if value, given := fields[group.Field]; given {
			codes[i] = c.codes[i].code(value)
		}
	}
	return codes
}

// encodePart is EncodeLabel for input, where whatever is outside the schema is an error.
func (c *Codec) encodePart(state State) ([]int32, error) {
	codes, outside := c.EncodeLabel(state), 0
	for _, fields := range state {
		outside += len(fields)
	}
	for _, code := range codes {
		if code >= 0 {
			outside--
		}
	}
	if outside > 0 {
		return nil, c.firstOutside(state)
	}
	return codes, nil
}

// firstOutside names the first entity, field or value of state that the schema does not have.
func (c *Codec) firstOutside(state State) error {
	for _, entity := range sortedMembers(nil, state) {
		indexes := c.indexes[entity.key]
		for _, field := range sortedMembers(nil, entity.value) {
			i, known := indexes[field.key]
			switch {
			case indexes == nil:
				return fmt.Errorf("there is no entity %.60q; the entities are %s", entity.key, listKeys(c.indexes))
			case !known:
				return fmt.Errorf("there is no field %s; the entity has %s", fieldName(entity.key, field.key), listKeys(indexes))
			case typeOf(field.value) == invalidType:
				return fieldError(entity.key, field.key, invalidValueError(field.value))
			case c.codes[i].code(field.value) == Unknown:
				return fieldError(entity.key, field.key,
					fmt.Errorf("cannot be %s; its values are %s", showValue(field.value), ListValues(c.groups[i].Values)))
			}
		}
	}
	return nil
}

func absentCodes(n int) []int32 { return slices.Repeat([]int32{Absent}, n) }

// overlay copies the codes of part that are not Absent into codes.
func overlay(codes, part []int32) {
	for i, code := range part {
		if code != Absent {
			codes[i] = code
		}
	}
}

func listKeys[V any](m map[string]V) string {
	return ListValues(slices.SortedFunc(maps.Keys(m), compareNames))
}

// ListValues words the first few of some values, for a message.
func ListValues[V any](values []V) string {
	shown := make([]string, len(values))
	for i, value := range values {
		shown[i] = showValue(value)
	}
	return listSome(shown)
}

func listSome(items []string) string {
	const most = 12
	if len(items) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(items[:most], ", "), len(items)-most)
	}
	return strings.Join(items, ", ")
}
