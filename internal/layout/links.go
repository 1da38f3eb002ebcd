package layout

import (
	"errors"
	"fmt"
	"slices"
)

// Links make a recurrent network fit for a small log of text that people wrote. They tell it what it would
// otherwise need far more examples to find: which words name which values, and how the entities are ordered.
type Links struct {
	// Split gives each field a slot, in place of each entity.
	Split bool `json:"split,omitempty"`
	// Symbols numbers the columns that stand for the same thing, such as a red shirt and a red hat.
	Symbols []int  `json:"symbols"`
	Names   []Name `json:"names,omitempty"`
	Shapes  Shapes `json:"shapes"`
	// Members counts the networks, each trained from its own start, whose scores are averaged.
	Members int     `json:"members"`
	Reader  *Reader `json:"reader,omitempty"`
}

// A Reader is the shape of a pretrained encoder that reads the words first.
type Reader struct {
	Width  int `json:"width"`
	Layers int `json:"layers"`
	Heads  int `json:"heads"`
}

// MaxMembers bounds an ensemble.
const MaxMembers = 16

// Blank is the symbol of a value that means "nothing here".
const Blank = -1

// A Name is a phrase that stands for some symbols, or calls some slots.
type Name struct {
	Tokens  []int32 `json:"tokens"`
	Symbols []int   `json:"symbols,omitempty"`
	Slots   []int   `json:"slots,omitempty"`
}

// A Lexicon finds names in a text.
type Lexicon map[int32][]*Name

// NewLexicon indexes names by their first token.
func NewLexicon(names []Name) Lexicon {
	lexicon := Lexicon{}
	for i := range names {
		lexicon[names[i].Tokens[0]] = append(lexicon[names[i].Tokens[0]], &names[i])
	}
	return lexicon
}

// Match returns the longest name that a text begins with, or nil.
func (x Lexicon) Match(text []int32) (longest *Name) {
	for _, name := range x[text[0]] {
		n := len(name.Tokens)
		if n <= len(text) && slices.Equal(name.Tokens, text[:n]) && (longest == nil || n > len(longest.Tokens)) {
			longest = name
		}
	}
	return longest
}

// Pieces cuts a text into names and, with a nil name, single other tokens.
func (x Lexicon) Pieces(text []int32) func(yield func([]int32, *Name) bool) {
	return func(yield func([]int32, *Name) bool) {
		for rest := text; len(rest) > 0; {
			name, n := x.Match(rest), 1
			if name != nil {
				n = len(name.Tokens)
			}
			if !yield(rest[:n], name) {
				return
			}
			rest = rest[n:]
		}
	}
}

// link checks the links against the columns, and indexes them.
func (l *Layout) link() error {
	outside := func(from, to int) func(int) bool { return func(n int) bool { return n < from || n >= to } }
	misfit := func(name Name) bool {
		return len(name.Tokens) == 0 || slices.ContainsFunc(name.Symbols, outside(0, l.Columns)) || slices.ContainsFunc(name.Slots, outside(0, l.StateRows))
	}
	if l.Arch != Recurrent || len(l.Links.Symbols) != l.Columns || slices.ContainsFunc(l.Links.Symbols, outside(Blank, l.Columns)) ||
		slices.ContainsFunc(l.Links.Names, misfit) || !(l.Links.Shapes.Novel > 0 && l.Links.Shapes.Novel <= 1) {
		return errors.New("the links do not match the schema")
	}
	if l.Links.Members < 1 || l.Links.Members > MaxMembers {
		return fmt.Errorf("members is %d, outside 1 to %d", l.Links.Members, MaxMembers)
	}
	if r := l.Links.Reader; r != nil && (min(r.Width, r.Layers, r.Heads) < 1 || r.Width > 4096 || r.Layers > 64 || r.Width%r.Heads != 0) {
		return fmt.Errorf("a reader cannot have width %d, %d layers and %d heads", r.Width, r.Layers, r.Heads)
	}
	l.Lexicon, l.ColumnsOf = NewLexicon(l.Links.Names), make([][]int, l.Columns)
	l.shapes = map[string]bool{}
	for _, shape := range l.Links.Shapes.Known {
		l.shapes[shape] = true
	}
	for column, symbol := range l.Links.Symbols {
		if symbol != Blank {
			l.ColumnsOf[symbol] = append(l.ColumnsOf[symbol], column)
		}
	}
	return nil
}
