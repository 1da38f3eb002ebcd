package language

import (
	"maps"
	"math"
	"slices"
)

// These bound the size of the rules and the time to find them.
const (
	examinedTemplates = 256 // the commonest
	pairedSlots       = 24  // the first of a template whose words vary
)

// slotRules says which words a template never has, although their class fits.
type slotRules struct {
	Classes []int32    `json:"classes"`
	Slots   []slotRule `json:"slots,omitempty"`
	Pairs   []pairRule `json:"pairs,omitempty"`
}

// A slotRule lists the words that never stand at one index of the sentence.
type slotRule struct {
	Slot int `json:"slot"`
	exclusion
}

// A pairRule lists the words that never stand at index Other when Word stands at Slot.
type pairRule struct {
	Slot    int     `json:"slot"`
	Word    int32   `json:"word"`
	Other   int     `json:"other"`
	Doubted []int32 `json:"doubted"`
}

func findSlotRules(templates []*template) []slotRules {
	rules := make([]slotRules, min(len(templates), examinedTemplates))
	type owner struct{ template, slot int }
	var owners []owner          // by row
	tables := map[int32]table{} // for each class, its words by slot
	const rareTemplates = -1    // their one row
	for index, t := range templates {
		var varying []int
		for slot, class := range t.classes[1 : len(t.classes)-1] {
			if tables[class] == nil {
				tables[class] = table{}
			}
			row := int32(rareTemplates)
			if index < len(rules) {
				row = int32(len(owners))
				owners = append(owners, owner{index, slot})
			}
			words := t.wordsAt(slot)
			for word, uses := range words {
				tables[class][[2]int32{row, word}] += uses
			}
			if len(words) > 1 && len(varying) < pairedSlots {
				varying = append(varying, slot)
			}
		}
		if index < len(rules) {
			rules[index] = slotRules{Classes: t.classes, Pairs: findPairRules(t, varying)}
		}
	}
	for _, class := range slices.Sorted(maps.Keys(tables)) {
		for row := range byRow(tables[class].holes(doubtWord)) {
			if row[0].row != rareTemplates {
				o := owners[row[0].row]
				rules[o.template].Slots = append(rules[o.template].Slots, slotRule{o.slot, exclude(row, refuseWord)})
			}
		}
	}
	return slices.DeleteFunc(rules, func(r slotRules) bool { return len(r.Slots)+len(r.Pairs) == 0 })
}

func (t *template) wordsAt(slot int) map[int32]int {
	uses := map[int32]int{}
	for _, s := range t.sentences {
		uses[s.words[slot]] += s.uses[t.position()]
	}
	return uses
}

func findPairRules(t *template, slots []int) (rules []pairRule) {
	pairs := table{}
	for i, slot := range slots {
		for _, other := range slots[i+1:] {
			clear(pairs)
			for _, s := range t.sentences {
				pairs[[2]int32{s.words[slot], s.words[other]}] += s.uses[t.position()]
			}
			for row := range byRow(pairs.holes(doubtWord)) {
				rules = append(rules, pairRule{slot, row[0].row, other, exclude(row, math.Inf(1)).Doubted})
			}
		}
	}
	return rules
}
