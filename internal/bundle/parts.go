package bundle

import (
	"encoding/json"
	"fmt"
	"strings"

	"github.com/reseed/reseed/internal/language"
	"github.com/reseed/reseed/internal/layout"
	"github.com/reseed/reseed/internal/text"
	"github.com/reseed/reseed/internal/tokenizer"
)

// The files that a run and a bundle share.
const (
	TokenizerFile = "tokenizer.json"
	LanguageFile  = "language.json"
)

// Parts are everything but the weights, ready for use.
type Parts struct {
	Card      Card
	Layout    *layout.Layout
	Phrases   *layout.Phrases
	Tokenizer *tokenizer.Tokenizer
	Guard     *language.Guard
}

// Assemble checks a card and its files, and that they fit each other.
func Assemble(card Card, files map[string][]byte) (p *Parts, err error) {
	p = &Parts{Card: card}
	if p.Layout, err = layout.New(card.Network, card.Schema); err != nil {
		return nil, err
	}
	if p.Phrases, err = layout.NewPhrases(&card.Network, card.Phrases); err != nil {
		return nil, err
	}
	if p.Tokenizer, err = tokenizer.Parse(files[TokenizerFile]); err != nil {
		return nil, fmt.Errorf("%s: %w", TokenizerFile, err)
	}
	last := []int32{int32(card.Network.Words - 1)}
	if card.Network.IDs(last); int(last[0]) >= p.Tokenizer.Size() ||
		card.Network.Vocabulary == nil && card.Network.Words != p.Tokenizer.Size() {
		return nil, fmt.Errorf("%s does not match the network's vocabulary", TokenizerFile)
	}
	var rules language.Rules
	if err = json.Unmarshal(files[LanguageFile], &rules); err == nil {
		p.Guard, err = language.NewGuard(&rules, card.Schema)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", LanguageFile, err)
	}
	return p, nil
}

// Canonical is the form of a step's text that the model reads.
func (t Text) Canonical(step string) string {
	if t.Raw {
		return strings.TrimSpace(step)
	}
	return text.Normalize(step)
}

// Steps cuts a prompt into steps.
func (t Text) Steps(prompt string) []string {
	if t.Sentences {
		if sentences := text.Sentences(prompt); len(sentences) > 0 {
			return sentences
		}
	}
	return []string{prompt}
}

// Tokens gives the embedding rows for a step's canonical text. It fails if a token has no row.
func (p *Parts) Tokens(canonical string) ([]int32, bool) {
	tokens := p.Tokenizer.EncodeStep(canonical)
	return tokens, p.Layout.Rows(tokens)
}

// Say turns an answer's embedding rows, without the closing token, into text.
func (p *Parts) Say(answer []int32) string {
	ids := append([]int32{}, answer...)
	p.Layout.IDs(ids)
	return p.Tokenizer.Decode(ids)
}
