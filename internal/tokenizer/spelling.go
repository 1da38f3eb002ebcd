package tokenizer

import (
	"cmp"
	"iter"
	"slices"
	"strings"
	"unicode"
)

// Words with fewer letters are too close to each other to be corrected, and those with more are not typed ones.
const minLetters, maxLetters = 4, 30

// Forgiving makes a vocabulary for text that people type, the most frequent words first. A word that is not in it is
// read as the first one that is a slip away, or else as its longest known beginning. Words that the normalised steps
// have only once are left out, unless the kept texts have them too, so that training meets both cases.
func Forgiving(steps map[string]int, kept iter.Seq[string]) *Tokenizer {
	counts := map[string]int{}
	for step, times := range steps {
		for piece := range split(spaced(step)) {
			counts[piece] += times
		}
	}
	vocabulary := FromTexts(nil, kept).pieces[1:]
	for piece, count := range counts {
		if count > 1 {
			vocabulary = append(vocabulary, piece)
		}
	}
	slices.SortFunc(vocabulary, func(a, b string) int { return cmp.Or(counts[b]-counts[a], strings.Compare(a, b)) })
	t, _ := newForgiving(append([]string{unknownPiece}, slices.Compact(vocabulary)...)) // its pieces are distinct
	return t
}

func newForgiving(pieces []string) (*Tokenizer, error) {
	t, err := newWords(pieces)
	if err != nil {
		return nil, err
	}
	near := map[string]int32{}
	for id, piece := range slices.Backward(pieces) {
		for form := range slips(piece) {
			near[form] = int32(id)
		}
	}
	correct := func(piece string) int32 {
		best := int32(unknownID)
		for form := range slips(piece) {
			if id := near[form]; id != unknownID && (best == unknownID || id < best) {
				best = id
			}
		}
		for letters := []rune(piece); best == unknownID && correctable(string(letters)); letters = letters[:len(letters)-1] {
			best = t.encode(string(letters))[0]
		}
		return best
	}
	t.kind = kindForgiving
	t.read = func(s string) []int32 {
		ids, i := t.encode(s), 0
		for piece := range split(s) {
			if ids[i] == unknownID {
				ids[i] = correct(piece)
			}
			i++
		}
		return ids
	}
	return t, nil
}

func correctable(piece string) bool {
	word, spaced := strings.CutPrefix(piece, " ")
	letters := len([]rune(word))
	return spaced && letters >= minLetters && letters <= maxLetters && !strings.ContainsFunc(word, func(r rune) bool { return !unicode.IsLetter(r) })
}

// slips yields a word, and the word without each of its letters. Two words that are a wrong, missing, extra or
// swapped letter apart have one of these in common.
func slips(piece string) iter.Seq[string] {
	return func(yield func(string) bool) {
		if !correctable(piece) || !yield(piece) {
			return
		}
		letters := []rune(piece)
		for i := 1; i < len(letters) && yield(string(letters[:i])+string(letters[i+1:])); i++ {
		}
	}
}
