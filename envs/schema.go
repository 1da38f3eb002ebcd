package envs

import (
	"encoding/json"
	"fmt"
)

// Enum is the kind of a field that takes one of a list of values, and the only kind so far.
const Enum = "enum"

// A Schema lists what the states of a world hold. An inferred one is in natural order: object2 before object10,
// and among values nil, then booleans, integers and strings.
type Schema struct {
	Entities []Entity `json:"entities"`
}

// An Entity is one thing in a world.
type Entity struct {
	Name   string  `json:"name"`
	Fields []Field `json:"fields"`
}

// A Field is one property of an entity.
type Field struct {
	Name   string `json:"name"`
	Kind   string `json:"kind"`
	Values []any  `json:"values"`
}

// UnmarshalJSON reads the values as State does, so that integers stay int.
func (f *Field) UnmarshalJSON(data []byte) error {
	var raw struct {
		Name, Kind string
		Values     []json.RawMessage
	}
	if err := json.Unmarshal(data, &raw); err != nil {
		return err
	}
	*f = Field{Name: raw.Name, Kind: raw.Kind}
	for _, text := range raw.Values {
		value, err := parseValue(text)
		if err != nil {
			return fmt.Errorf("a value of the field %.60q %w", f.Name, err)
		}
		f.Values = append(f.Values, value)
	}
	return nil
}
