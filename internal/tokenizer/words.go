package tokenizer

import (
	"errors"
	"iter"
	"maps"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/reseed/reseed/internal/text"
)

const (
	unknownID    = 0
	unknownPiece = " <unknown>" // No text has this piece, since split parts signs from words.
)

// FromTexts makes a vocabulary of the words in normalised steps and raw answers.
// Ids do not depend on the order of the texts.
func FromTexts(steps, answers iter.Seq[string]) *Tokenizer {
	ids := map[string]int{}
	for _, texts := range []iter.Seq[string]{steps, answers} {
		if texts == nil {
			continue
		}
		for s := range texts {
			for piece := range split(spaced(s)) {
				if _, seen := ids[piece]; !seen && utf8.ValidString(piece) {
					ids[strings.Clone(piece)] = 0
				}
			}
		}
	}
	pieces := append([]string{unknownPiece}, slices.Sorted(maps.Keys(ids))...)
	for id, piece := range pieces {
		ids[piece] = id
	}
	return wordTokenizer(pieces, ids, unknownID)
}

func newWords(pieces []string) (*Tokenizer, error) {
	if len(pieces) == 0 || pieces[unknownID] != unknownPiece {
		return nil, errors.New("its first token is not the one for unknown words")
	}
	ids, err := index(pieces)
	if err != nil {
		return nil, err
	}
	return wordTokenizer(pieces, ids, unknownID), nil
}

func wordTokenizer(pieces []string, ids map[string]int, unknown int32) *Tokenizer {
	return &Tokenizer{kind: kindWords, pieces: pieces, unknown: unknown, encode: func(s string) []int32 {
		encoded := make([]int32, 0, len(s)/4+2)
		for piece := range split(s) {
			id, found := ids[piece]
			if !found {
				id = int(unknown)
			}
			encoded = append(encoded, int32(id))
		}
		return encoded
	}}
}

// split cuts s into words and single characters, each with the one space before it, if any.
func split(s string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for rest := s; rest != ""; {
			length := 0
			if rest[0] == ' ' {
				length = 1
			}
			if !strings.HasPrefix(rest, "  ") {
				length += text.WordLength(rest[length:])
			}
			if !yield(rest[:length]) {
				return
			}
			rest = rest[length:]
		}
	}
}
