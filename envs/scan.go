package envs

import (
	"bytes"
	"encoding/json/jsontext"
	"errors"
	"fmt"
	"io"
	"strings"
)

// A scanner walks one JSON text that is in memory. It leaves repeated keys to its callers, who find them for less.
type scanner struct {
	jsontext.Decoder
	input bytes.Buffer // which the decoder reads in place
}

var allowRepeatedKeys = jsontext.AllowDuplicateNames(true)

func (s *scanner) reset(data []byte) {
	s.input = *bytes.NewBuffer(data)
	s.Reset(&s.input, allowRepeatedKeys)
}

// each calls visit for every member of the next value, which must begin with open: '{' or '['.
// If it does not, the error says that the value, called what, is of the wrong kind.
func (s *scanner) each(open jsontext.Kind, what string, visit func() error) error {
	token, err := s.ReadToken()
	if err != nil {
		return err
	}
	if token.Kind() != open {
		return wrongKind(what, token.Kind(), open)
	}
	for next := s.PeekKind(); next != '}' && next != ']'; next = s.PeekKind() {
		if err := visit(); err != nil {
			return err
		}
	}
	_, err = s.ReadToken()
	return err
}

// object calls visit with each key of the next value. Visit must read the key's value, which spoils key.
func (s *scanner) object(what string, visit func(key []byte) error) error {
	return s.each('{', what, func() error {
		key, err := s.ReadValue()
		if err != nil {
			return err
		}
		return visit(unquote(key))
	})
}

func (s *scanner) skip() error {
	_, err := s.ReadValue() // faster than SkipValue, which goes token by token
	return err
}

// unquote returns the text of a valid JSON string, in place unless it has escapes.
func unquote(raw jsontext.Value) []byte {
	if bytes.IndexByte(raw, '\\') < 0 {
		return raw[1 : len(raw)-1]
	}
	text, _ := jsontext.AppendUnquote(nil, raw)
	return text
}

func kindName(kind jsontext.Kind) string {
	switch kind {
	case '{':
		return "an object"
	case '[':
		return "an array"
	case '"':
		return "a string"
	case '0':
		return "a number"
	case 'n':
		return "null"
	}
	return "a boolean"
}

func wrongKind(what string, got, want jsontext.Kind) error {
	return fmt.Errorf("%s must be %s, not %s", what, kindName(want), kindName(got))
}

func repeatedKey(key string) error {
	return fmt.Errorf("the key %.60q appears twice, which is ambiguous", key)
}

// explainSyntax rewords the decoder's errors for the author of the file, and returns others as they are.
func explainSyntax(err error) error {
	syntax, ok := errors.AsType[*jsontext.SyntacticError](err)
	switch {
	case !ok:
		return err
	case errors.Is(err, io.ErrUnexpectedEOF):
		return errors.New("broken JSON: it ends too early")
	case strings.Count(string(syntax.JSONPointer), "/") >= MaxDepth:
		return fmt.Errorf("the JSON is nested more than %d deep", MaxDepth)
	}
	return fmt.Errorf("broken JSON at byte %d: %v", syntax.ByteOffset+1, syntax.Err)
}

// A cache remembers what a piece of JSON was parsed into, and starts afresh when it is full.
// The zero value remembers nothing.
type cache[V any] struct {
	entries      map[string]V
	size, budget int
}

func newCache[V any](budget int) cache[V] {
	return cache[V]{entries: map[string]V{}, budget: budget}
}

func (c *cache[V]) put(key string, value V) {
	const overhead = 256 // about what a small map takes
	cost := len(key) + overhead
	if cost > c.budget {
		return
	}
	if c.size += cost; c.size > c.budget {
		clear(c.entries)
		c.size = cost
	}
	c.entries[key] = value
}
