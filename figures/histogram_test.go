package figures

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/floats"
	"pgregory.net/rapid"
)

// Expected values are from hist(x) in R 4.5.3.
func TestHistogramMatchesR(t *testing.T) {
	f := mustDraw(t, Histogram{X: Variable{"x", []float64{0.1, 0.2, 0.25, 0.3, 0.3, 0.31, 0.55, 0.6, 0.7, math.NaN()}}, Bins: 7})
	assertClose(t, "upper edges", getColumn(f, "to"), []float64{0.2, 0.3, 0.4, 0.5, 0.6, 0.7})
	assertClose(t, "counts", getColumn(f, "count"), []float64{2, 3, 1, 0, 2, 1})
}

func TestHistogramCountsEveryValueOnce(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		values := rapid.SliceOfN(rapid.Float64Range(-1e6, 1e6), 1, 30).Draw(t, "values")
		b := newBinning(computeRange(values).widenIfDegenerate(), float64(rapid.IntRange(1, 200).Draw(t, "bins")))
		if total := floats.Sum(b.countValues(values)); total != float64(len(values)) || b.binCount > 202 {
			t.Fatalf("%d bins hold %v values", b.binCount, total)
		}
	})
}
