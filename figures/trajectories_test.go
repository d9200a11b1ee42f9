package figures

import (
	"math"
	"strings"
	"testing"
)

// The states are 5 + a·u + b·v for orthonormal u and v and uncorrelated a and b. So the components
// are a and b, with Σa² = 36 and Σb² = 4.
func TestTrajectoriesRecoverPrincipalComponents(t *testing.T) {
	state := func(a, b float64) []float64 { return []float64{5 + (a+2*b)/3, 5 + (2*a+b)/3, 5 + (2*a-2*b)/3} }
	f := mustDraw(t, Trajectories{
		States:      [][][]float64{{state(-3, 0), state(0, -1), state(3, 1)}, {state(-3, 0), state(0, 1), state(3, -1)}, {{math.NaN()}}},
		Uncertainty: [][]float64{{0.5, 0.3, 0.1}, {0.2, 0.4, 0.6}, {0}}, Color: buildCyclicFactor("side", 3, "up", "down"), FirstStep: 4, T: 5,
	})
	assertClose(t, "step", getColumn(f, "step"), []float64{4, 5, 6, 4, 5, 6})
	assertClose(t, "pc1", getColumn(f, "pc1"), []float64{-3, 0, 3, -3, 0, 3})
	assertClose(t, "pc2", getColumn(f, "pc2"), []float64{0, -1, 1, 0, 1, -1})
	assertClose(t, "ε", getColumn(f, "uncertainty"), []float64{0.5, 0.3, 0.1, 0.2, 0.4, 0.6})
	svg := string(f.SVG())
	if !strings.Contains(svg, "PC 1 (90%)") || !strings.Contains(svg, "PC 2 (10%)") || !strings.Contains(f.Caption, "1 of 3 rows") {
		t.Errorf("the variance fractions or the missing row are not shown: %s", f.Caption)
	}
}
