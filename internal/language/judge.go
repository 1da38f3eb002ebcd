package language

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/reseed/reseed/internal/text"
)

// judge applies the rules about text to known words in one position.
func (g *Guard) judge(words []int32, position int32) verdict {
	classes := appendTemplate(make([]int32, 0, len(words)+2), position, words, g.rules.Classes)
	if i := slices.Index(classes, noClass); i > 0 {
		return g.refuse(WrongOrder, around(words, i-1)...)
	}
	order := g.judgeOrder(words, classes)
	if order.refusal != nil {
		return order
	}
	if unrepeated := g.rules.Unrepeated[position]; len(unrepeated) > 0 {
		seen := newBitset(len(g.rules.Words))
		for _, word := range words {
			if seen.has(int(word)) && slices.Contains(unrepeated, g.rules.Classes[word]) {
				return g.refuse(RepeatedWord, word)
			}
			seen.add(int(word))
		}
	}
	slots := g.judgeSlots(words, classes)
	return verdict{slots.refusal, cmp.Or(order.doubt, slots.doubt)}
}

func (g *Guard) judgeOrder(words, classes []int32) (v verdict) {
	for from := range classes {
		var node int32
		for to := from + 1; to < len(classes); to++ {
			if node = g.gaps.child[[2]int32{node, classes[to-1]}]; node == 0 {
				break
			}
			// The mark of the position shifts words by one, and marks have no words.
			run := words[max(from-1, 0):min(to, len(words))]
			switch next := g.gaps.next[node]; {
			case !slices.Contains(next.Refused, classes[to]):
				if v.doubt == "" && slices.Contains(next.Doubted, classes[to]) {
					v.doubt = "training never had such a sentence with " + quote(text.Join(g.vocabulary.spell(run...)))
				}
			case to >= len(words):
				return g.refuse(CutOff, words[max(0, len(words)-max(len(run), 3)):]...)
			default:
				return g.refuse(WrongOrder, run...)
			}
		}
	}
	return v
}

func (g *Guard) judgeSlots(words, classes []int32) (v verdict) {
	rules := g.templates[string(appendKey(make([]byte, 0, 64), classes))]
	if rules == nil {
		return v
	}
	for _, rule := range rules.Slots {
		word := words[rule.Slot]
		if slices.Contains(rule.Refused, word) {
			return g.refuse(WrongOrder, around(words, rule.Slot)...)
		}
		if v.doubt == "" && slices.Contains(rule.Doubted, word) {
			v.doubt = fmt.Sprintf("training never had %s at this place in such a sentence", quote(g.rules.Words[word]))
		}
	}
	for _, rule := range rules.Pairs {
		if v.doubt == "" && words[rule.Slot] == rule.Word && slices.Contains(rule.Doubted, words[rule.Other]) {
			v.doubt = fmt.Sprintf("training never had %s together with %s in such a sentence",
				quote(g.rules.Words[rule.Word]), quote(g.rules.Words[words[rule.Other]]))
		}
	}
	return v
}

func around(words []int32, i int) []int32 { return words[max(i-2, 0):min(i+2, len(words))] }

func (g *Guard) refuse(cause Cause, words ...int32) verdict {
	return verdict{refusal: &Error{Cause: cause, Words: g.vocabulary.spell(words...)}}
}

// A trie holds gaps by their runs of classes. Node 0 is the root.
type trie struct {
	child map[[2]int32]int32 // by node and class
	next  []exclusion        // by node
}

func newTrie(gaps []gap) trie {
	t := trie{child: make(map[[2]int32]int32, len(gaps)), next: make([]exclusion, 1)}
	for _, g := range gaps {
		var node int32
		for _, class := range g.After {
			edge := [2]int32{node, class}
			if t.child[edge] == 0 {
				t.child[edge] = int32(len(t.next))
				t.next = append(t.next, exclusion{})
			}
			node = t.child[edge]
		}
		t.next[node] = g.exclusion
	}
	return t
}
