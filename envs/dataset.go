package envs

import (
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"fmt"
)

// Missing says what it means when a state leaves a field out.
type Missing string

const (
	MissingAsk       Missing = ""          // it is an error that asks for one of the others
	MissingUnchanged Missing = "unchanged" // the field keeps its value, which is null if it had none
	MissingNull      Missing = "null"
)

// Validate reports whether m is one of the three choices.
func (m Missing) Validate() error {
	if m != MissingAsk && m != MissingUnchanged && m != MissingNull {
		return fmt.Errorf("--missing must be %s or %s, not %q", MissingUnchanged, MissingNull, m)
	}
	return nil
}

// A Dataset is training or validation data in compact form: states are the codes of its schema's Codec.
type Dataset struct {
	Name        string
	Schema      Schema
	Episodes    []Coded
	AlwaysStart bool // whether every episode has a start
}

// A Coded is an Episode in compact form.
type Coded struct {
	Line   int
	Start  []int32 // nil if there is none
	Steps  []CodedStep
	Answer string
}

// A CodedStep is a Step in compact form.
type CodedStep struct {
	Text     string
	State    []int32 // never Absent; Unknown only in validation data
	Observed []int32 // nil if there is none; Absent for the fields that it does not give
}

// Fingerprint returns a SHA-256, in hexadecimal, of the schema and the episodes in their order.
// The file's name, ids and formatting do not count.
func (d *Dataset) Fingerprint() string {
	hash := sha256.New()
	var data []byte
	number := func(n int) { data = binary.AppendVarint(data, int64(n)) }
	text := func(s string) {
		number(len(s))
		data = append(data, s...)
	}
	codes := func(codes []int32) {
		number(len(codes))
		for _, code := range codes {
			number(int(code))
		}
	}

	number(len(d.Schema.Entities))
	for _, entity := range d.Schema.Entities {
		text(entity.Name)
		number(len(entity.Fields))
		for _, field := range entity.Fields {
			text(field.Name)
			text(field.Kind)
			number(len(field.Values))
			for _, value := range field.Values {
				text(fmt.Sprintf("%#v", value))
			}
		}
	}
	for _, episode := range d.Episodes {
		hash.Write(data)
		data = data[:0]
		codes(episode.Start)
		number(len(episode.Steps))
		for _, step := range episode.Steps {
			text(step.Text)
			codes(step.State)
			codes(step.Observed)
		}
		text(episode.Answer)
	}
	hash.Write(data)
	return hex.EncodeToString(hash.Sum(nil))
}
