package text

import (
	"strings"
	"unicode/utf8"
)

// Sentences splits s after each . ? or ! that white space follows, never at a line break
// alone, and trims the parts. Marks in a row, as in "what? !", end one sentence together.
func Sentences(s string) []string {
	var sentences []string
	start, end := -1, 0 // The sentence so far, up to its last visible character.
	ended, spaced := false, false
	for i, r := range s {
		if separates(r) {
			spaced = true
			continue
		}
		if ended && spaced && !endsSentence(r) {
			sentences = append(sentences, s[start:end])
			start = -1
		}
		if start < 0 {
			start = i
		}
		_, size := utf8.DecodeRuneInString(s[i:])
		end, ended, spaced = i+size, endsSentence(r), false
	}
	if start >= 0 {
		sentences = append(sentences, s[start:end])
	}
	return sentences
}

// IsSentence reports whether s is exactly one sentence that ends in . ? or !
func IsSentence(s string) bool {
	sentences := Sentences(s)
	if len(sentences) != 1 {
		return false
	}
	last, _ := utf8.DecodeLastRuneInString(sentences[0])
	return endsSentence(last) && strings.ContainsFunc(s, inWord)
}

// endsSentence knows the three marks and the usual characters that NFKC turns into them.
func endsSentence(r rune) bool {
	switch r {
	case '.', '?', '!', '．', '？', '！', '…':
		return true
	}
	return false
}
