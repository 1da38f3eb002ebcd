// Package suggest words the error for a mistyped name.
package suggest

import (
	"fmt"
	"strings"

	"github.com/agnivade/levenshtein"
)

// Closest returns the choice that name was probably meant to be, or "" if none is near.
func Closest(name string, choices []string) string {
	best, limit := "", 1+max(1, (len(name)+1)/3)
	for _, choice := range choices {
		if distance := levenshtein.ComputeDistance(strings.ToLower(name), strings.ToLower(choice)); distance < limit {
			best, limit = choice, distance
		}
	}
	return best
}

// Unknown reports that name is not one of the choices of its kind, such as "world".
func Unknown(kind, name string, choices []string) error {
	if closest := Closest(name, choices); closest != "" {
		return fmt.Errorf("unknown %s %q; did you mean %q?", kind, name, closest)
	}
	return fmt.Errorf("unknown %s %q; choose from %s", kind, name, strings.Join(choices, ", "))
}
