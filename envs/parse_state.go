package envs

import (
	"encoding/json/jsontext"
	"fmt"
)

var (
	errTooManyEntities = recurringError{"entities", fmt.Errorf("too many entities: the limit is %d", MaxEntities)}
	errTooManyGroups   = recurringError{"groups", fmt.Errorf("too many fields: the limit is %d for all entities together", MaxGroups)}
)

// A stateParser turns JSON into states. Logs repeat whole states, or else most of their entities, so it can
// remember both by their text. The zero value remembers nothing and so shares no maps.
type stateParser struct {
	stateScanner, entityScanner scanner

	states   cache[State]
	entities cache[map[string]any]
	strings  cache[string]
}

func (p *stateParser) shareRepeats() {
	p.states = newCache[State](8 << 20)
	p.entities = newCache[map[string]any](2 << 20)
	p.strings = newCache[string](2 << 20)
}

func (p *stateParser) intern(text []byte) string {
	s, ok := p.strings.entries[string(text)]
	if !ok {
		s = string(text)
		p.strings.put(s, s)
	}
	return s
}

// parse gives nil for null.
func (p *stateParser) parse(raw jsontext.Value) (State, error) {
	if state, ok := p.states.entries[string(raw)]; ok || raw.Kind() == 'n' {
		return state, nil
	}
	s, state, groups := &p.stateScanner, State{}, 0
	s.reset(raw)
	err := s.object("a state", func(key []byte) error {
		entity := p.intern(key)
		if _, repeated := state[entity]; repeated {
			return repeatedKey(entity)
		}
		if len(state) == MaxEntities {
			return errTooManyEntities
		}
		value, err := s.ReadValue()
		if err != nil {
			return err
		}
		fields, err := p.fields(entity, value)
		if groups += len(fields); groups > MaxGroups {
			return errTooManyGroups
		}
		state[entity] = fields
		return err
	})
	if err != nil {
		return nil, err
	}
	p.states.put(string(raw), state)
	return state, nil
}

func (p *stateParser) fields(entity string, raw jsontext.Value) (map[string]any, error) {
	if fields, ok := p.entities.entries[string(raw)]; ok {
		return fields, nil
	}
	if raw.Kind() != '{' {
		return nil, recurringError{"entity " + entity, fmt.Errorf(
			`the entity %.60q is %s, but a state has the form {"entity": {"field": value}}`, entity, kindName(raw.Kind()))}
	}
	s, fields := &p.entityScanner, map[string]any{}
	s.reset(raw)
	err := s.object("an entity", func(key []byte) error {
		field := p.intern(key)
		if _, repeated := fields[field]; repeated {
			return repeatedKey(field)
		}
		if len(fields) == MaxGroups {
			return errTooManyGroups
		}
		value, err := s.ReadValue()
		if err != nil {
			return err
		}
		if fields[field], err = parseValue(value); err != nil {
			return fieldError(entity, field, err)
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	p.entities.put(string(raw), fields)
	return fields, nil
}

// A recurringError has a cause that many lines tend to share, such as one bad field, and is worth naming once.
type recurringError struct {
	cause string
	error
}

// fieldError puts the name of a field before what is wrong with its value.
func fieldError(entity, field string, err error) error {
	name := fieldName(entity, field)
	return recurringError{"value " + name, fmt.Errorf("%s %w", name, err)}
}
