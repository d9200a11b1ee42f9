package rank

import (
	"math"
	"slices"
	"testing"
)

func TestComputeTiesOnlyRoundingErrors(t *testing.T) {
	for name, c := range map[string]struct {
		values, magnitudes, ranks []float64
		tieCorrection             float64
	}{
		"exact ties":          {[]float64{2, 0, 2, 0, 2}, nil, []float64{4, 1.5, 4, 1.5, 4}, 30},
		"rounding error":      {[]float64{0.30000000000000004, 0.3, 0.2}, nil, []float64{2.5, 2.5, 1}, 6},
		"cancellation":        {[]float64{0.0010000000000000009, 0.001000000000000112}, []float64{0.5, 1.5}, []float64{1.5, 1.5}, 6},
		"outlier":             {[]float64{1e-30, 2e-30, 1, 1e30, math.Inf(1)}, nil, []float64{1, 2, 3, 4, 5}, 0},
		"timestamps in ms":    {[]float64{1.8e12 + 1, 1.8e12}, nil, []float64{2, 1}, 0},
		"ties do not cascade": {[]float64{1, 1 + 7e-14, 1 + 14e-14}, nil, []float64{1.5, 1.5, 3}, 6},
	} {
		if ranks, tieCorrection := Compute(c.values, c.magnitudes); !slices.Equal(ranks, c.ranks) || tieCorrection != c.tieCorrection {
			t.Errorf("%s: got ranks %v and tie correction %v, expected %v and %v", name, ranks, tieCorrection, c.ranks, c.tieCorrection)
		}
	}
}
