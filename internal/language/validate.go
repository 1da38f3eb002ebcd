package language

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/reseed/reseed/envs"
)

// validate checks all that a Guard uses as an index, or that bounds its time.
func (r *Rules) validate(groups []envs.Group) error {
	if r == nil {
		return errors.New("there are none")
	}
	if r.Kind != Closed && r.Kind != Open {
		return fmt.Errorf("the kind is %q, not %q or %q", r.Kind, Closed, Open)
	}
	if i := slices.IndexFunc(r.Words, func(word string) bool { return word == "" || strings.Count(word, " ") >= longestName }); i >= 0 {
		return fmt.Errorf("word %d is empty or too long a name", i)
	}
	if r.Kind == Closed && len(r.Classes) != len(r.Words) {
		return fmt.Errorf("there are %d words, but classes for %d", len(r.Words), len(r.Classes))
	}
	if i := slices.IndexFunc(r.Classes, func(class int32) bool { return class < noClass }); i >= 0 {
		return fmt.Errorf("word %d has no class", i)
	}
	if i := slices.IndexFunc(r.Gaps, func(g gap) bool { return !within(len(g.After)-1, longestContext+1) }); i >= 0 {
		return fmt.Errorf("gap %d is empty or too long", i)
	}
	if i := slices.IndexFunc(r.Templates, func(t slotRules) bool { return !t.fits() }); i >= 0 {
		return fmt.Errorf("template %d has a rule for a slot that it lacks", i)
	}
	for i, p := range r.Preconditions {
		if len(p.Words) == 0 || slices.ContainsFunc(p.Words, func(word int32) bool { return !within(word, len(r.Words)) }) {
			return fmt.Errorf("precondition %d has no words, or words outside the vocabulary", i)
		}
		if !p.fits(groups) || slices.ContainsFunc(p.Unless, func(c cell) bool { return !within(c[0], len(groups)) }) {
			return fmt.Errorf("precondition %d does not fit the schema", i)
		}
	}
	return nil
}

func (r slotRules) fits() bool {
	slots := len(r.Classes) - 2
	return !slices.ContainsFunc(r.Slots, func(rule slotRule) bool { return !within(rule.Slot, slots) }) &&
		!slices.ContainsFunc(r.Pairs, func(rule pairRule) bool { return !within(rule.Slot, slots) || !within(rule.Other, slots) })
}
