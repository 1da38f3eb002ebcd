// Package text gives typed text one canonical form, so that letter case, spacing and
// a missing final full stop never change a result.
package text

import (
	"iter"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// Words returns the words of s in NFKC and lower case. A run of letters, digits and marks
// is a word, and so is every other visible character. Curly quotes become straight ones.
func Words(s string) []string {
	return slices.AppendSeq(make([]string, 0, min(len(s)/4+2, 64)), words(fold(s)))
}

// StepWords returns the Words of one step, with a final full stop if s ends in none of . ? and !
func StepWords(s string) []string {
	all := Words(s)
	if len(all) > 0 {
		if last, _ := utf8.DecodeRuneInString(all[len(all)-1]); !endsSentence(last) {
			all = append(all, ".")
		}
	}
	return all
}

// Normalize returns the canonical form of one step: its StepWords, put together by Join.
func Normalize(s string) string { return Join(StepWords(s)) }

// Join puts one space between words, but none before , . ; : ? or ! and none around
// an apostrophe that stands between two runs of letters or digits.
func Join(words []string) string {
	size := 0
	for _, word := range words {
		size += len(word) + 1
	}
	var joined strings.Builder
	joined.Grow(size)
	for i, word := range words {
		closing := len(word) == 1 && strings.IndexByte(",.;:?!", word[0]) >= 0
		if i > 0 && !closing && !innerApostrophe(words, i) && !innerApostrophe(words, i-1) {
			joined.WriteByte(' ')
		}
		joined.WriteString(word)
	}
	return joined.String()
}

func innerApostrophe(words []string, i int) bool {
	return words[i] == "'" && i > 0 && i+1 < len(words) && !IsSign(words[i-1]) && !IsSign(words[i+1])
}

// IsSign reports whether word is punctuation or a symbol, not a run of letters, digits and marks.
func IsSign(word string) bool {
	first, _ := utf8.DecodeRuneInString(word)
	return !inWord(first)
}

// WordLength returns the length in bytes of the run of letters, digits and marks that s
// starts with, or else of its first character.
func WordLength(s string) int {
	first, size := utf8.DecodeRuneInString(s)
	if !inWord(first) {
		return size
	}
	for i, r := range s {
		if !inWord(r) {
			return i
		}
	}
	return len(s)
}

func words(folded string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for rest := folded; rest != ""; {
			length := WordLength(rest)
			if first, _ := utf8.DecodeRuneInString(rest); !separates(first) && !yield(rest[:length]) {
				return
			}
			rest = rest[length:]
		}
	}
}

func fold(s string) string {
	for i := range len(s) {
		if s[i] >= utf8.RuneSelf {
			// Twice, since a small letter can compose with a mark where its capital cannot.
			return norm.NFKC.String(strings.Map(foldRune, norm.NFKC.String(strings.ToValidUTF8(s, "\uFFFD"))))
		}
	}
	return strings.ToLower(s)
}

func foldRune(r rune) rune {
	switch r {
	case '‘', '’', '‚', '‛', 'ʼ':
		return '\''
	case '“', '”', '„', '‟':
		return '"'
	}
	return unicode.ToLower(unicode.ToUpper(r)) // By way of the capital, so that ς equals σ.
}

func inWord(r rune) bool {
	if r < utf8.RuneSelf {
		return 'a' <= r|0x20 && r|0x20 <= 'z' || '0' <= r && r <= '9'
	}
	return unicode.In(r, unicode.L, unicode.N, unicode.M) && !separates(r)
}

// separates reports whether r is a space, a control or a character of no width.
func separates(r rune) bool {
	if r < utf8.RuneSelf {
		return r <= ' ' || r == unicode.MaxASCII
	}
	return unicode.In(r, unicode.Z, unicode.Cc, unicode.Cf,
		unicode.Variation_Selector, unicode.Other_Default_Ignorable_Code_Point)
}
