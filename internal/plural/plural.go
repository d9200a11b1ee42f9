// Package plural formats counts with singular or plural nouns.
package plural

import "fmt"

// FormatCount returns n followed by noun, pluralized with "s" unless n is 1: "1 row" or "2 rows".
func FormatCount(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
