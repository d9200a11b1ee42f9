package report

import "testing"

func TestMaxStandardizedDifference(t *testing.T) {
	// The first and last give 10 / √((1 + 49) / 2) = 2, and the first two 3 / 1.
	if got := computeMaxStandardizedDifference([]moments{{0, 1}, {3, 1}, {10, 7}}); got != 3 {
		t.Errorf("got %v, expected 3", got)
	}
	if got := computeMaxStandardizedDifference([]moments{{4, 0}, {4, 0}}); got != 0 {
		t.Errorf("equal constants differ by %v", got)
	}
}
