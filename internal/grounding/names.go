package grounding

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/reseed/reseed/envs"
	"github.com/reseed/reseed/internal/layout"
)

// A Speller goes between text and a network's tokens.
type Speller interface {
	// Phrase returns nil if the vocabulary lacks a word.
	Phrase(text string) []int32
	Say(tokens []int32) string
}

// Find returns the symbols and names for a layout that has no links yet.
func Find(l *layout.Layout, split bool, stories []Story, speller Speller) *layout.Links {
	f := &finder{world: newWorld(l, findSymbols(l, stories)), Speller: speller, names: map[string]*layout.Name{}}
	literal := f.literalNames()
	f.weigh(stories, literal)
	f.keepLiteral(literal)
	f.learn()
	f.callSlots(split)
	links := &layout.Links{Split: split, Symbols: f.symbols}
	for _, key := range slices.Sorted(maps.Keys(f.names)) {
		links.Names = append(links.Names, *f.names[key])
	}
	return links
}

type finder struct {
	*world
	Speller
	names map[string]*layout.Name
	// overall and byPhrase are the evidence: of all steps, and of those that say each phrase.
	overall  *evidence
	byPhrase map[string]*evidence
}

func phraseKey(tokens []int32) string { return fmt.Sprint(tokens) }

// Evidence counts steps, and for each symbol those in which it was there and those in which it moved.
type evidence struct {
	tokens       []int32
	steps        int
	there, moved map[int]int
}

func newEvidence(tokens []int32) *evidence {
	return &evidence{tokens: tokens, there: map[int]int{}, moved: map[int]int{}}
}

func (e *evidence) add(there, moved set) {
	e.steps++
	for _, symbol := range there {
		e.there[symbol]++
	}
	for _, symbol := range moved {
		e.moved[symbol]++
	}
}

// Misses are the steps that say a phrase without its symbol, and how many chance would give.
type misses struct{ steps, seen, expected float64 }

// under reports whether there are at most the given share of chance's misses.
func (m misses) under(share float64) bool { return m.seen <= share*m.expected && m.expected > 0 }

// certain reports whether luck is ruled out, even among all pairs of a word and a value (Chernoff's bound).
func (m misses) certain() bool {
	term := func(seen, expected float64) float64 { return seen * math.Log(max(seen, 1e-9)/max(expected, 1e-9)) }
	return term(m.seen, m.expected)+term(m.steps-m.seen, m.steps-m.expected) > 16
}

func (m *misses) add(other misses) {
	m.steps, m.seen, m.expected = m.steps+other.steps, m.seen+other.seen, m.expected+other.expected
}

// misses are those of the symbol being there, and of its moving.
func (f *finder) misses(e *evidence, symbol int) (there, moved misses) {
	if e == nil {
		return there, moved
	}
	of := func(own, all map[int]int) misses {
		steps := float64(e.steps)
		return misses{steps, steps - float64(own[symbol]), steps * (1 - float64(all[symbol])/float64(f.overall.steps))}
	}
	return of(e.there, f.overall.there), of(e.moved, f.overall.moved)
}

// literalNames spells each value out.
func (f *finder) literalNames() (names []layout.Name) {
	for symbol, value := range f.values {
		if tokens := f.Phrase(spoken(value)); value != nil && len(tokens) > 0 {
			names = append(names, layout.Name{Tokens: tokens, Symbols: []int{symbol}})
		}
	}
	return names
}

func spoken(value any) string { return strings.ReplaceAll(fmt.Sprint(value), "_", " ") }

// Titles lists the texts of a schema that may turn out to be names.
func Titles(schema envs.Schema) (titles []string) {
	for _, entity := range schema.Entities {
		titles = append(titles, spoken(entity.Name))
		for _, field := range entity.Fields {
			titles = append(titles, spoken(field.Name))
			for _, value := range field.Values {
				if value != nil {
					titles = append(titles, spoken(value))
				}
			}
		}
	}
	slices.Sort(titles)
	return slices.Compact(titles)
}

func (f *finder) weigh(stories []Story, literal []layout.Name) {
	lexicon := layout.NewLexicon(literal)
	f.overall, f.byPhrase = newEvidence(nil), map[string]*evidence{}
	for _, story := range stories {
		for _, step := range story {
			there, moved, said := f.held(f.held(nil, step.State), step.After), f.moved(step), map[string]bool{}
			f.overall.add(there, moved)
			for piece := range lexicon.Pieces(step.Words) {
				key := phraseKey(piece)
				if f.byPhrase[key] == nil {
					f.byPhrase[key] = newEvidence(piece)
				}
				if !said[key] {
					f.byPhrase[key].add(there, moved)
				}
				said[key] = true
			}
		}
	}
}

func (f *finder) name(tokens []int32) *layout.Name {
	key := phraseKey(tokens)
	if f.names[key] == nil {
		f.names[key] = &layout.Name{Tokens: tokens}
	}
	return f.names[key]
}

// keepLiteral keeps the spellings that the log bears out. They are judged by kind, so a value that is said only once
// is still found, while the "2" of "swap 1 and 2" is not taken for a shape with that number.
func (f *finder) keepLiteral(literal []layout.Name) {
	const share, tellsAlone = 0.6, 10
	there, moved := make([]misses, f.Fields), make([]misses, f.Fields)
	for _, name := range literal {
		symbol := name.Symbols[0]
		a, b := f.misses(f.byPhrase[phraseKey(name.Tokens)], symbol)
		there[f.kinds[symbol]].add(a)
		moved[f.kinds[symbol]].add(b)
	}
	for _, name := range literal {
		symbol := name.Symbols[0]
		a, b := f.misses(f.byPhrase[phraseKey(name.Tokens)], symbol)
		belied := a.steps >= tellsAlone && !a.under(0.9) && !b.under(0.9)
		if kind := f.kinds[symbol]; !belied && (there[kind].under(share) || moved[kind].under(share)) {
			kept := f.name(name.Tokens)
			kept.Symbols = append(kept.Symbols, symbol)
		}
	}
}

// learn adds the words that are hardly ever said without some symbol. Where a value is spelt out, merely being there
// is not enough, or each fact about it would be a name; then a word must move it, or share its stem.
func (f *finder) learn() {
	const share, weakShare, stem = 0.25, 0.5, 4
	spelt := map[int]string{}
	for _, name := range f.names {
		for _, symbol := range name.Symbols {
			spelt[symbol] = f.Say(name.Tokens)
		}
	}
	for key, e := range f.byPhrase {
		if f.names[key] != nil {
			continue
		}
		word, seen := f.Say(e.tokens), slices.Sorted(maps.Keys(e.there))
		calls := func(symbol int, share float64) bool {
			there, moved := f.misses(e, symbol)
			return moved.under(share) && moved.certain() || spelt[symbol] == "" && there.under(share) && there.certain()
		}
		for _, symbol := range seen {
			// "The fifth" shows that all five things are there, and names none of them.
			rival := func(other int) bool {
				return other != symbol && f.kinds[other] == f.kinds[symbol] && calls(other, weakShare)
			}
			there, _ := f.misses(e, symbol)
			if spelling := spelt[symbol]; calls(symbol, share) && !slices.ContainsFunc(seen, rival) ||
				len(spelling) >= stem && strings.HasPrefix(word, spelling[:stem]) && there.under(weakShare) {
				name := f.name(e.tokens)
				name.Symbols = append(name.Symbols, symbol)
			}
		}
	}
}

// callSlots makes names of the words in entities' names, and in fields' if those have slots.
func (f *finder) callSlots(split bool) {
	callers, slots := map[string]set{}, f.StateRows
	for g, group := range f.Codec.Groups() {
		title, slot := group.Entity, group.EntityIndex
		if split {
			title, slot, slots = title+" "+group.Field, g, len(f.Groups)
		}
		for word := range strings.FieldsSeq(spoken(title)) {
			callers[word] = callers[word].with(slot)
		}
	}
	for _, word := range slices.Sorted(maps.Keys(callers)) {
		if tokens := f.Phrase(word); len(tokens) > 0 && len(callers[word]) < slots {
			f.name(tokens).Slots = callers[word]
		}
	}
}
