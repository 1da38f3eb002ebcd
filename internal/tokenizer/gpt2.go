package tokenizer

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"iter"
	"strings"
	"unicode"

	"github.com/pkoukk/tiktoken-go"
)

// gpt2Split is how GPT-2 cuts text before it merges byte pairs.
const gpt2Split = `'s|'t|'re|'ve|'m|'ll|'d| ?\p{L}+| ?\p{N}+| ?[^\s\p{L}\p{N}]+|\s+(?!\S)|\s+`

// longestRun bounds the bytes that are merged together, which takes quadratic time.
// Ids can differ from GPT-2's only where a longer run of letters, digits, signs or spaces is cut.
const longestRun = 1024

// GPT2 reads GPT-2's tokenizer from the vocab.json and merges.txt of a Hugging Face folder.
func GPT2(folder fs.FS) (*Tokenizer, error) {
	vocabulary, err := fs.ReadFile(folder, "vocab.json")
	if err != nil {
		return nil, err
	}
	merges, err := fs.ReadFile(folder, "merges.txt")
	if err != nil {
		return nil, err
	}
	var ids map[string]int
	if err := json.Unmarshal(vocabulary, &ids); err != nil {
		return nil, fmt.Errorf("vocab.json: %w", err)
	}
	tokens := make([]string, len(ids))
	for token, id := range ids {
		if id < 0 || id >= len(tokens) || tokens[id] != "" {
			return nil, fmt.Errorf("vocab.json: id %d of %q is used twice or lies outside 0 to %d", id, token, len(tokens)-1)
		}
		tokens[id] = token
	}
	t, err := newGPT2(tokens)
	if err != nil {
		return nil, fmt.Errorf("vocab.json: %w", err)
	}
	if err := checkMerges(string(merges), ids); err != nil {
		return nil, err
	}
	return t, nil
}

// checkMerges makes sure that ids rise in the order of the merges, as GPT-2's do.
// The ids then say all that the merges say, and a bundle need not store both.
func checkMerges(merges string, ids map[string]int) error {
	number, previous := 0, -1
	for line := range strings.Lines(merges) {
		number++
		pair := strings.Fields(line)
		if len(pair) == 0 || number == 1 && strings.HasPrefix(line, "#version") {
			continue
		}
		id, known := ids[strings.Join(pair, "")]
		if len(pair) != 2 || !known || id <= previous {
			return fmt.Errorf("merges.txt:%d: not a pair that makes the next token of vocab.json", number)
		}
		previous = id
	}
	return nil
}

func newGPT2(tokens []string) (*Tokenizer, error) {
	pieces, err := unspell(tokens)
	if err != nil {
		return nil, err
	}
	ranks, err := index(pieces)
	if err != nil {
		return nil, err
	}
	for b := range 256 {
		if _, known := ranks[string([]byte{byte(b)})]; !known {
			return nil, fmt.Errorf("byte %d has no token", b)
		}
	}
	core, err := tiktoken.NewCoreBPE(ranks, nil, gpt2Split)
	if err != nil {
		return nil, err
	}
	encoder := tiktoken.NewTiktoken(core, nil, nil)
	return &Tokenizer{kind: kindGPT2, pieces: pieces, unknown: -1, encode: func(s string) []int32 {
		encoded := make([]int32, 0, len(s)/4+2)
		for part := range cutLongRuns(s) {
			for _, id := range encoder.EncodeOrdinary(part) {
				encoded = append(encoded, int32(id))
			}
		}
		return encoded
	}}, nil
}

func cutLongRuns(s string) iter.Seq[string] {
	return func(yield func(string) bool) {
		part, run := 0, 0
		var previous [3]bool
		for i, r := range s {
			if class := [3]bool{unicode.IsLetter(r), unicode.IsNumber(r), unicode.IsSpace(r)}; class != previous {
				previous, run = class, i
			} else if i-run >= longestRun {
				if !yield(s[part:i]) {
					return
				}
				part, run = i, i
			}
		}
		yield(s[part:])
	}
}

// alphabet gives the visible character by which GPT-2's files spell each byte.
func alphabet() (letters [256]rune) {
	spare := rune(256)
	for b := range rune(256) {
		letters[b] = b
		if b <= ' ' || b >= 0x7F && b <= 0xA0 || b == 0xAD {
			letters[b] = spare
			spare++
		}
	}
	return letters
}

func spell(pieces []string) []string {
	letters := alphabet()
	tokens := make([]string, len(pieces))
	for id, piece := range pieces {
		token := make([]rune, len(piece))
		for i := range len(piece) {
			token[i] = letters[piece[i]]
		}
		tokens[id] = string(token)
	}
	return tokens
}

func unspell(tokens []string) ([]string, error) {
	letters := alphabet()
	var bytes [512]byte
	for b, letter := range letters {
		bytes[letter] = byte(b)
	}
	pieces := make([]string, len(tokens))
	var piece []byte
	for id, token := range tokens {
		piece = piece[:0]
		for _, letter := range token {
			if int(letter) >= len(bytes) || letters[bytes[letter]] != letter {
				return nil, fmt.Errorf("token %q is not spelt in GPT-2's alphabet of bytes", token)
			}
			piece = append(piece, bytes[letter])
		}
		pieces[id] = string(piece)
	}
	return pieces, nil
}
