// Package bundle defines what describes a trained model, and reads and writes the folder that holds an exported one.
package bundle

import (
	"github.com/reseed/reseed/envs"
	"github.com/reseed/reseed/internal/layout"
)

// A Card is all that training knows about a model besides its weights, tokenizer and language.
// A checkpoint and a manifest both hold one.
type Card struct {
	Network     layout.Config   `json:"network"`
	Schema      envs.Schema     `json:"schema"`
	Text        Text            `json:"text"`
	Phrases     []layout.Phrase `json:"phrases,omitempty"`
	Calibration Calibration     `json:"calibration"`
	Training    Provenance      `json:"training"`
	Validation  Accuracy        `json:"validation"`
}

// Text says how input is read.
type Text struct {
	Language string `json:"language"` // closed or open
	// Sentences says that a prompt is split into steps at the ends of sentences.
	Sentences bool `json:"sentences"`
	// Raw text is neither normalised nor guarded, as in the paper.
	Raw bool `json:"raw"`
	// NeedsStart says that every training episode had a start state.
	NeedsStart bool `json:"needs_start"`
	// PartialStart says that training had parts of a state observed before any whole one was known.
	PartialStart bool `json:"partial_start,omitempty"`
	// LongestStory is the most steps in a training episode.
	LongestStory int `json:"longest_story"`
}

// Provenance says where a model came from.
type Provenance struct {
	World       string  `json:"world,omitempty"`
	Data        string  `json:"data,omitempty"`
	Fingerprint string  `json:"data_sha256"`
	Episodes    int     `json:"episodes"`
	Backbone    string  `json:"backbone"`
	Preset      string  `json:"preset,omitempty"`
	Parameters  int     `json:"parameters"`
	Seed        uint64  `json:"seed"`
	Steps       int     `json:"steps"`
	Seconds     float64 `json:"seconds"`
	Device      string  `json:"device"`
}

// Accuracy is measured on validation episodes. A recurrent model is given the true state before each step.
// A share is nil where there was nothing to score.
type Accuracy struct {
	Episodes int      `json:"episodes"`
	Loss     float64  `json:"loss"`
	Steps    *float64 `json:"step_accuracy"`
	Stories  *float64 `json:"every_step_accuracy"`
	Answers  *float64 `json:"answer_accuracy"`
}
