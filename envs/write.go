package envs

import (
	"encoding/json/jsontext"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// Write writes e as one line of JSON, in one call to w, with entities and fields sorted by name.
func Write(w io.Writer, e Episode) error {
	line := lineBuilders.Get().(*lineBuilder)
	defer lineBuilders.Put(line)
	line.data, line.err = line.data[:0], nil
	if line.episode(e); line.err != nil {
		return fmt.Errorf("writing an episode: %w", line.err)
	}
	_, err := w.Write(line.data)
	return err
}

var lineBuilders = sync.Pool{New: func() any { return new(lineBuilder) }}

// A lineBuilder appends JSON to data, and keeps an error in err.
type lineBuilder struct {
	data     []byte
	err      error
	entities []member[map[string]any]
	fields   []member[any]
}

type member[V any] struct {
	key   string
	value V
}

// sortedMembers lists m in the space of members.
func sortedMembers[V any](members []member[V], m map[string]V) []member[V] {
	members = members[:0]
	for key, value := range m {
		members = append(members, member[V]{key, value})
	}
	slices.SortFunc(members, func(a, b member[V]) int { return strings.Compare(a.key, b.key) })
	return members
}

func (b *lineBuilder) episode(e Episode) {
	b.raw("{")
	if len(e.ID) > 0 {
		b.id(e.ID)
	}
	b.state("start", e.Start)
	if len(e.Steps) > 0 || e.Prompt == "" {
		b.key("steps")
		b.raw("[")
		for _, step := range e.Steps {
			b.separate()
			b.raw(`{"text":`)
			b.quote(step.Text)
			b.state("observed", step.Observed)
			b.state("state", step.State)
			b.raw("}")
		}
		b.raw("]")
	}
	b.text("prompt", e.Prompt)
	b.text("answer", e.Answer)
	b.raw("}\n")
}

func (b *lineBuilder) id(id jsontext.Value) {
	b.key("id")
	var err error
	if b.data, err = jsontext.AppendFormat(b.data, id); err != nil {
		b.err = errors.New(`"id" is not valid JSON`)
	} else if err := checkID(id); err != nil {
		b.err = err
	}
}

func (b *lineBuilder) text(key, text string) {
	if text != "" {
		b.key(key)
		b.quote(text)
	}
}

func (b *lineBuilder) state(key string, state State) {
	if state == nil {
		return
	}
	b.key(key)
	b.raw("{")
	b.entities = sortedMembers(b.entities, state)
	for _, entity := range b.entities {
		b.key(entity.key)
		b.raw("{")
		b.fields = sortedMembers(b.fields, entity.value)
		for _, field := range b.fields {
			b.key(field.key)
			switch value := field.value.(type) {
			case nil:
				b.raw("null")
			case bool:
				b.data = strconv.AppendBool(b.data, value)
			case int:
				b.data = strconv.AppendInt(b.data, int64(value), 10)
			case string:
				b.quote(value)
			default:
				b.err = fieldError(entity.key, field.key, invalidValueError(value))
			}
		}
		b.raw("}")
	}
	b.raw("}")
}

func (b *lineBuilder) key(key string) {
	b.separate()
	b.quote(key)
	b.raw(":")
}

// separate puts a comma before every member of an object or array but the first.
func (b *lineBuilder) separate() {
	if last := b.data[len(b.data)-1]; last != '{' && last != '[' {
		b.raw(",")
	}
}

func (b *lineBuilder) quote(text string) {
	var err error
	if b.data, err = jsontext.AppendQuote(b.data, text); err != nil {
		b.err = fmt.Errorf("the text %.60q is not UTF-8", text)
	}
}

func (b *lineBuilder) raw(text string) { b.data = append(b.data, text...) }
