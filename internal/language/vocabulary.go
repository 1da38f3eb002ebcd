package language

import (
	"encoding/binary"
	"slices"
	"strings"

	"github.com/reseed/reseed/internal/text"
)

const (
	unknownWord = -1
	longestName = 8 // in words
)

// A vocabulary numbers words, and reads a name of several words as one.
type vocabulary struct {
	words []string
	ids   map[string]int32
	names map[string][]name // by their first word, longest first
}

type name struct {
	parts []string
	id    int32
}

func newVocabulary(words []string) vocabulary {
	v := vocabulary{words: words, ids: make(map[string]int32, len(words)), names: map[string][]name{}}
	for id, word := range words {
		v.ids[word] = int32(id)
		if strings.Contains(word, " ") {
			parts := strings.Split(word, " ")
			v.names[parts[0]] = append(v.names[parts[0]], name{parts, int32(id)})
		}
	}
	for _, names := range v.names {
		slices.SortStableFunc(names, func(a, b name) int { return len(b.parts) - len(a.parts) })
	}
	return v
}

// next returns the id of the longest entry that words begin with, and how many words it takes.
func (v vocabulary) next(words []string) (id int32, length int) {
	for _, n := range v.names[words[0]] {
		if len(n.parts) <= len(words) && slices.Equal(n.parts, words[:len(n.parts)]) {
			return n.id, len(n.parts)
		}
	}
	if id, known := v.ids[words[0]]; known {
		return id, 1
	}
	return unknownWord, 1
}

// read returns the ids of the known words, and each unknown word once.
func (v vocabulary) read(words []string) (ids []int32, unknown []string) {
	ids = make([]int32, 0, len(words))
	listed := map[string]bool{}
	for len(words) > 0 {
		id, length := v.next(words)
		if id != unknownWord {
			ids = append(ids, id)
		} else if !listed[words[0]] {
			listed[words[0]] = true
			unknown = append(unknown, words[0])
		}
		words = words[length:]
	}
	return ids, unknown
}

func (v vocabulary) spell(ids ...int32) []string {
	words := make([]string, len(ids))
	for i, id := range ids {
		words[i] = v.words[id]
	}
	return words
}

// spokenName returns how a schema's name of several words is read, as "desk lamp" for
// "desk_lamp", or "" for any other name.
func spokenName(s string) string {
	parts := text.Words(strings.ReplaceAll(s, "_", " "))
	if len(parts) < 2 || len(parts) > longestName || slices.ContainsFunc(parts, text.IsSign) {
		return ""
	}
	return strings.Join(parts, " ")
}

// appendKey appends ids in a form that can be the key of a map.
func appendKey(key []byte, ids []int32) []byte {
	for _, id := range ids {
		key = binary.AppendUvarint(key, uint64(id))
	}
	return key
}
