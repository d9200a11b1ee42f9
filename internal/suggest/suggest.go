// Package suggest builds the error for an unknown name, with a spelling suggestion.
package suggest

import (
	"fmt"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
)

// maxListedCount is the maximum number of valid names in a message.
const maxListedCount = 30

// NewUnknownError returns an error that quotes name, suggests the nearest valid name if name is a likely typo, and lists valid. kind describes the
// expected name, such as "column".
func NewUnknownError(kind, name string, valid []string) error {
	name = fmt.Sprintf("%.200s", name)
	if len(valid) == 0 {
		return fmt.Errorf("unknown %s %q; there are none here", kind, name)
	}
	choices := strings.Join(valid[:min(len(valid), maxListedCount)], ", ")
	if len(valid) > maxListedCount {
		choices += fmt.Sprintf(" and %d more", len(valid)-maxListedCount)
	}
	if suggestion, ok := findNearest(name, valid); ok {
		return fmt.Errorf("unknown %s %q; did you mean %q? (valid: %s)", kind, name, suggestion, choices)
	}
	return fmt.Errorf("unknown %s %q (valid: %s)", kind, name, choices)
}

// findNearest returns the element of valid with the smallest case-insensitive edit distance to name. name is a likely typo of it if the
// distance is at most 2 or half the length of name, or if either contains the other.
func findNearest(name string, valid []string) (suggestion string, likely bool) {
	name = strings.ToLower(name)
	distance := func(v string) int { return levenshtein.ComputeDistance(name, strings.ToLower(v)) }
	suggestion = slices.MinFunc(valid, func(a, b string) int { return distance(a) - distance(b) })
	lower := strings.ToLower(suggestion)
	return suggestion, distance(suggestion) <= max(2, len(name)/2) || strings.Contains(lower, name) || strings.Contains(name, lower)
}
