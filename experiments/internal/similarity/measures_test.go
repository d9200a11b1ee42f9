package similarity

import (
	"math"
	"slices"
	"testing"

	"xilab/internal/must"
	"xilab/metrics"
)

func TestVerdicts(t *testing.T) {
	for _, c := range []struct {
		measure          string
		scores, expected []float64
	}{
		{"cka", []float64{0.2, 0.9}, []float64{0, 1}},
		{"procrustes", []float64{0.2, 0.9}, []float64{1, 0}},
		{"cka", []float64{1, 0, 1}, []float64{0.5, 0, 0.5}},
		{"cka", []float64{math.NaN(), 1}, []float64{0.5, 0.5}},
	} {
		if actual := ComputeVerdicts(must.Get(metrics.FindMeasure(c.measure)), c.scores); !slices.Equal(actual, c.expected) {
			t.Errorf("%s of %v gives %v, expected %v", c.measure, c.scores, actual, c.expected)
		}
	}
}
