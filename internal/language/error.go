package language

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/reseed/reseed/internal/suggest"
	"github.com/reseed/reseed/internal/text"
)

// Cause is why a step is refused.
type Cause int

// The causes of a refusal.
const (
	UnknownWords  Cause = iota + 1 // training never had these words
	WrongOrder                     // the words are known, but never stand like this
	CutOff                         // a sentence never ends with these words
	RepeatedWord                   // such a step never has this word twice
	NoOpening                      // the step is valid, but not as the first
	SecondOpening                  // the step is valid only as the first
)

// An Error says that a step is outside a closed language.
type Error struct {
	Cause Cause
	Words []string // the words at fault, normalised

	vocabulary []string
}

// These keep the message short, whatever was typed.
const (
	listedWords = 5
	quotedRunes = 100
)

func (e *Error) Error() string {
	words := quote(text.Join(e.Words))
	switch e.Cause {
	case UnknownWords:
		return e.unknownWords()
	case CutOff:
		return fmt.Sprintf("no sentence of this world ends in %s", words)
	case RepeatedWord:
		return fmt.Sprintf("%s occurs twice, which it never does in such a sentence of this world", words)
	case NoOpening:
		return fmt.Sprintf("%s cannot come first: begin with a sentence that sets the scene", words)
	case SecondOpening:
		return fmt.Sprintf("%s can only come first, and the scene is already set", words)
	}
	return fmt.Sprintf("this world has no such sentence with %s", words)
}

func (e *Error) unknownWords() string {
	if len(e.Words) == 1 {
		message := "unknown word " + quote(e.Words[0])
		if len(e.Words[0]) <= quotedRunes && !text.IsSign(e.Words[0]) {
			if closest := suggest.Closest(e.Words[0], e.vocabulary); closest != "" && !text.IsSign(closest) {
				return message + "; did you mean " + quote(closest) + "?"
			}
		}
		return message
	}
	var quoted []string
	for _, word := range e.Words[:min(len(e.Words), listedWords)] {
		quoted = append(quoted, quote(word))
	}
	message := "unknown words " + strings.Join(quoted, ", ")
	if more := len(e.Words) - len(quoted); more > 0 {
		return fmt.Sprintf("%s and %d more", message, more)
	}
	return message
}

func quote(s string) string {
	if short := fmt.Sprintf("%.*s", quotedRunes, s); short != s {
		s = short + "…"
	}
	return strconv.Quote(s)
}
