// Package envs holds episodes, their schemas and their files. Each built-in world is a package below it.
package envs

import (
	"encoding/json"
	"fmt"
	"maps"
)

// The limits of an episode file.
const (
	MaxLineBytes = 64 << 20  // one line, or one element of an array
	MaxDepth     = 10_000    // nesting of JSON values, which encoding/json/jsontext enforces
	MaxSteps     = 1_000_000 // in one episode
	MaxEntities  = 64
	MaxGroups    = 512  // the fields of all entities together
	MaxValues    = 1024 // of one field
	MaxPairs     = 4096 // distinct pairs of a field's name and a value
)

// A State maps entity to field to value. A value is a string, a bool, an int or nil.
//
// The states that a reader or a world yields share maps with each other and are read-only: edit a Clone.
type State map[string]map[string]any

// A Step is one text and the state after it.
type Step struct {
	Text     string `json:"text"`
	State    State  `json:"state,omitzero"`    // the label; nil if there is none
	Observed State  `json:"observed,omitzero"` // perception, merged in before Text is read
}

// An Episode is one story, given as Steps or as one Prompt.
type Episode struct {
	ID     json.RawMessage `json:"id,omitempty"`   // a string or a number, as it was written; nil if absent
	Start  State           `json:"start,omitzero"` // the whole state before the first step; nil if not given
	Steps  []Step          `json:"steps,omitempty"`
	Prompt string          `json:"prompt,omitempty"`
	Answer string          `json:"answer,omitempty"`
	Line   int             `json:"-"` // where the episode begins in its file, from 1
}

// A LineError is a fault in one episode, which leaves the rest of its file readable.
type LineError struct {
	File string
	Line int
	Err  error
}

func (e *LineError) Error() string { return fmt.Sprintf("%s:%d: %v", e.File, e.Line, e.Err) }

func (e *LineError) Unwrap() error { return e.Err }

// Clone returns a copy that shares no map with s.
func (s State) Clone() State {
	if s == nil {
		return nil
	}
	clone := make(State, len(s))
	for entity, fields := range s {
		clone[entity] = maps.Clone(fields)
	}
	return clone
}

// UnmarshalJSON reads integers as int, and refuses real numbers, arrays and objects as values.
func (s *State) UnmarshalJSON(data []byte) error {
	state, err := new(stateParser).parse(data)
	if err == nil && state != nil {
		*s = state
	}
	return err
}
