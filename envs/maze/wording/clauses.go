// Package wording is the contract between the maze's model and its users: how an instruction is cut into
// clauses, and how a clause's moves are written as a state.
package wording

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"golang.org/x/text/unicode/norm"

	"github.com/reseed/reseed/envs/maze"
)

// The model sees one sign for any number and one for any point, so it is not bound to the sizes of the maps
// that it knows. It learns to pass over Blank, which stands for a word that it does not know.
const (
	Number = "#"
	Point  = "@"
	Blank  = "_"
)

// MaxWords is the length of the longest clause. A longer one is cut.
const MaxWords = 22

// A Clause is a part of an instruction that holds at most two moves.
type Clause struct {
	Words   []string
	Numbers []float64    // what each Number stands for
	Points  []maze.Point // and each Point
	Source  string       // as it was written
	Opens   bool         // its sentence
}

// Text is what the model reads.
func (c Clause) Text() string { return strings.Join(c.Words, " ") }

func (c Clause) has(words string) bool {
	return slices.ContainsFunc(c.Words, func(word string) bool { return among(word, words) })
}

// A token is a word, or with no word a pause.
type token struct {
	word       string
	value      maze.Point
	start, end int
	fullStop   bool
}

var scanner = sync.OnceValue(func() *regexp.Regexp {
	const number = `-?\d+(?:\.\d+)?`
	return regexp.MustCompile(`[(\[]\s*(` + number + `)\s*,\s*(` + number + `)\s*[)\]]` +
		`|(\d+)[/⁄](\d+)|((?:\B-)?\d+(?:\.\d+)?)|(\pL+(?:['’]\pL+)?|[→←↑↓°%=])|([.!?]|\n\s*(?:[-*•\n]|\d+[.)]))|[,;:()\[\]–—>&]|\s-+\s|--`)
})

// Clauses cuts an instruction at its punctuation and its conjunctions. Letter case and spacing do not matter.
func Clauses(instruction string) []Clause {
	instruction = norm.NFKC.String(instruction)
	tokens := foldNumbers(scan(instruction))
	var clauses []Clause
	begin, opens := 0, true
	flush := func(end int) {
		if part := tokens[begin:end]; slices.ContainsFunc(part, token.meaningful) {
			for _, piece := range shorten(part) {
				clauses, opens = append(clauses, newClause(instruction, piece, opens)), false
			}
		}
		begin = end
	}
	for i, t := range tokens {
		if t.word == "" {
			flush(i)
			begin, opens = i+1, opens || t.fullStop
		} else if i > begin && beginsClause(tokens[i-1].word, t.word) {
			flush(i)
		}
	}
	flush(len(tokens))
	return clauses
}

// meaningful is false for a list's numbering and for a bare conjunction.
func (t token) meaningful() bool { return t.word != Number && t.word != "and" && t.word != "then" }

func newClause(instruction string, tokens []token, opens bool) Clause {
	c := Clause{Source: strings.Join(strings.Fields(instruction[tokens[0].start:tokens[len(tokens)-1].end]), " "), Opens: opens}
	for _, t := range tokens {
		switch c.Words = append(c.Words, t.word); t.word {
		case Number:
			c.Numbers = append(c.Numbers, t.value[0])
		case Point:
			c.Points = append(c.Points, t.value)
		}
	}
	if c.Text() == "right" { // By itself, as in "right, up, left", it is no interjection.
		c.Words[0] = "rightward"
	}
	return c
}

func among(word, words string) bool {
	for candidate := range strings.FieldsSeq(words) {
		if candidate == word {
			return true
		}
	}
	return false
}

func beginsClause(previous, word string) bool {
	switch word {
	case "and":
		return !among(previous, "nice try")
	case "so":
		return !among(previous, "or do doing be")
	case "while":
		return !among(previous, "a short little")
	case "then", "but", "whilst", "without", "because", "which", "followed", "though", "although", "since",
		"keeping", "avoiding", "leaving", "ignoring", "making", "taking", "staying", "being", "lastly", "finally":
		return !among(previous, "and but while whilst by without before after until you")
	case "north", "east", "south", "west":
		return among(previous, "end top bottom")
	case "go", "walk", "head", "move", "turn", "push": // typed with no punctuation
		return among(previous, "north east south west up down end wall pit goal top bottom metres meters") ||
			among(previous, "left right") && word != "turn"
	}
	return false
}

// shorten cuts a long clause before the last word that can begin a phrase.
func shorten(tokens []token) (pieces [][]token) {
	for len(tokens) > MaxWords {
		cut := MaxWords
		for _, words := range []string{"to at with by for", "until till before after when once where"} {
			for i := MaxWords / 3; i <= MaxWords; i++ {
				if among(tokens[i].word, words) {
					cut = i
				}
			}
		}
		pieces, tokens = append(pieces, tokens[:cut]), tokens[cut:]
	}
	return append(pieces, tokens)
}

func scan(text string) (tokens []token) {
	for _, match := range scanner().FindAllStringSubmatchIndex(text, -1) {
		has := func(group int) bool { return match[2*group] >= 0 }
		number := func(group int) float64 {
			value, _ := strconv.ParseFloat(text[match[2*group]:match[2*group+1]], 64) // too large gives an infinity
			return value
		}
		t := token{start: match[0], end: match[1], fullStop: has(7)}
		words := ""
		switch {
		case has(1):
			words, t.value = Point, maze.Point{number(1), number(2)}
		case has(3):
			words = share(number(3) / number(4))
		case has(5):
			words, t.value[0] = Number, number(5)
		case has(6):
			words = spellOut(strings.ToLower(strings.ReplaceAll(text[t.start:t.end], "’", "'")))
		default:
			tokens = append(tokens, t)
		}
		for t.word = range strings.FieldsSeq(words) {
			tokens = append(tokens, t)
		}
	}
	return tokens
}

// spellOut writes contractions and signs as words.
func spellOut(word string) string {
	switch word {
	case "can't", "cant", "cannot":
		return "can not"
	case "won't":
		return "will not"
	case "dont":
		return "do not"
	case "let's":
		return "let us"
	case "→", "←", "↑", "↓", "°", "%", "=":
		return map[string]string{"→": "rightward", "←": "leftward", "↑": "upward", "↓": "downward", "°": "degrees", "%": "percent", "=": "equals"}[word]
	}
	stem, ending, _ := strings.Cut(word, "'")
	if ending == "t" {
		return strings.TrimSuffix(stem, "n") + " not"
	}
	return stem + " " + map[string]string{"re": "are", "ve": "have", "ll": "will", "d": "would", "m": "am", "s": "s"}[ending]
}
