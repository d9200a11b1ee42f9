// Package textfmt formats lists, fractions and durations for messages and reports.
package textfmt

import (
	"fmt"
	"strings"
	"time"

	"golang.org/x/text/language"
	"golang.org/x/text/message"
)

// JoinList joins items as in "a, b and c".
func JoinList(items []string) string {
	if len(items) < 2 {
		return strings.Join(items, "")
	}
	return strings.Join(items[:len(items)-1], ", ") + " and " + items[len(items)-1]
}

// AbbreviateList joins up to six levels with separator. For more, it gives their count, the first and the last.
func AbbreviateList(levels []string, separator string) string {
	if count := len(levels); count > 6 {
		return fmt.Sprintf("%d levels, from %s to %s", count, levels[0], levels[count-1])
	}
	return strings.Join(levels, separator)
}

// FormatPercent formats fraction as a percentage with one decimal.
func FormatPercent(fraction float64) string { return fmt.Sprintf("%.1f%%", 100*fraction) }

// FormatFraction returns text such as "1 of 4 (25.0%)", or "none" if totalCount is 0.
func FormatFraction(count, totalCount int) string {
	if totalCount == 0 {
		return "none"
	}
	return fmt.Sprintf("%d of %d (%s)", count, totalCount, FormatPercent(float64(count)/float64(totalCount)))
}

// FormatDuration rounds an estimate to seconds (at least 1), minutes or tenths of an hour.
func FormatDuration(seconds float64) string {
	switch duration := time.Duration(seconds) * time.Second; {
	case duration < 90*time.Second:
		return fmt.Sprintf("%.0f s", max(1, seconds))
	case duration < 90*time.Minute:
		return fmt.Sprintf("%.0f min", duration.Minutes())
	}
	return fmt.Sprintf("%.1f h", seconds/3600)
}

// English formats numbers with commas between the thousands.
var English = message.NewPrinter(language.English)
