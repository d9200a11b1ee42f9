package figures

import (
	"slices"
	"testing"
)

func TestBracketsDoNotCross(t *testing.T) {
	x, _ := buildCyclicFactor("x", 4, "A", "B", "C", "D").resolveLevels(4)
	b, err := layOutBrackets([]Bracket{{A: "D", B: "A"}, {A: "A", B: "C"}, {A: "A", B: "B"}, {A: "B", B: "C"}, {A: "B", B: "D"}}, x)
	expected := []placedBracket{
		{from: 0, to: 1, tier: 0}, {from: 1, to: 2, tier: 0}, {from: 0, to: 2, tier: 1},
		{from: 1, to: 3, tier: 2}, {from: 0, to: 3, tier: 3},
	}
	if err != nil || !slices.Equal(b.placed, expected) {
		t.Errorf("got %v, %v; expected %v", b.placed, err, expected)
	}
	for p, expected := range map[float64]string{0.0009: "***", 0.001: "**", 0.01: "*", 0.049: "*", 0.05: "n.s."} {
		if got := formatSignificance(p); got != expected {
			t.Errorf("p = %v gets %q, expected %q", p, got, expected)
		}
	}
}
