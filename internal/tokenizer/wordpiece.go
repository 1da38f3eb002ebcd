package tokenizer

import (
	"fmt"
	"io/fs"
	"iter"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

// BERT's special tokens, spelt as pieces. No text has them, since split parts signs from words.
const unknownWordPiece, openingPiece, closingPiece = " [UNK]", " [CLS]", " [SEP]"

// longestWord is BERT's limit in bytes, and bounds the quadratic search for pieces.
const longestWord = 100

// WordPiece reads the vocab.txt of an uncased BERT. The pieces of the answers follow BERT's own, so that an answer
// keeps its capitals and spacing.
func WordPiece(folder fs.FS, answers iter.Seq[string]) (*Tokenizer, error) {
	vocabulary, err := fs.ReadFile(folder, "vocab.txt")
	if err != nil {
		return nil, err
	}
	var pieces []string
	known := map[string]bool{}
	for token := range strings.Lines(string(vocabulary)) {
		piece, continues := strings.CutPrefix(strings.TrimRight(token, "\r\n"), "##")
		if !continues {
			piece = " " + piece
		}
		pieces, known[piece] = append(pieces, piece), true
	}
	if known[" The"] {
		return nil, fmt.Errorf("vocab.txt: it has capitals, and only an uncased vocabulary is supported")
	}
	extra := slices.DeleteFunc(FromTexts(nil, answers).pieces[1:], func(piece string) bool { return known[piece] })
	t, err := newWordPiece(append(pieces, extra...))
	if err != nil {
		return nil, fmt.Errorf("vocab.txt: %w", err)
	}
	return t, nil
}

func newWordPiece(pieces []string) (*Tokenizer, error) {
	ids, err := index(pieces)
	if err != nil {
		return nil, err
	}
	for _, piece := range []string{unknownWordPiece, openingPiece, closingPiece} {
		if _, found := ids[piece]; !found {
			return nil, fmt.Errorf("there is no token%s", piece)
		}
	}
	t := wordTokenizer(pieces, ids, int32(ids[unknownWordPiece]))
	t.kind, t.around = kindWordPiece, []int32{int32(ids[openingPiece]), int32(ids[closingPiece])}
	t.read = func(s string) (encoded []int32) {
		for piece := range split(strings.Map(dropAccent, norm.NFD.String(s))) {
			encoded = appendPieces(encoded, " "+strings.TrimPrefix(piece, " "), ids, t.unknown)
		}
		return encoded
	}
	return t, nil
}

func dropAccent(r rune) rune {
	if unicode.Is(unicode.Mn, r) {
		return -1
	}
	return r
}

// appendPieces spells a word with the longest piece first, or else as unknown.
func appendPieces(to []int32, word string, ids map[string]int, unknown int32) []int32 {
	before := len(to)
	for end := len(word); word != ""; end-- {
		if end == 0 || end > longestWord+1 {
			return append(to[:before], unknown)
		}
		if id, found := ids[word[:end]]; found {
			to, word = append(to, int32(id)), word[end:]
			end = len(word) + 1
		}
	}
	return to
}
