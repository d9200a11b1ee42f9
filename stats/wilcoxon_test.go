package stats

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"strings"
	"testing"

	"xilab/internal/must"
	"xilab/stats/table"
)

// The expected values are those of the same data in percent, whose differences are exact.
func TestSignedRankTiesEqualDifferencesOfProportions(t *testing.T) {
	near := table.Numbers("near", []float64{0.95, 0.85, 0.75, 0.9, 0.65, 0.8, 0.7, 0.6, 0.55, 1})
	far := table.Numbers("far", []float64{0.9, 0.9, 0.7, 0.8, 0.7, 0.7, 0.55, 0.65, 0.4, 0.85})
	data := pivotLonger(must.Get(table.New(near, far)), "near", "far")
	r := must.Get(Wilcoxon{Formula: "value ~ level", Within: table.RowColumn}.Run(data)).(*SignedRank)
	must.Near(t, "V", r.V, 46, 0)
	must.Near(t, "p", r.P, 0.062145, 5e-7)
}

func TestRankTestsAreIndependentOfUnit(t *testing.T) {
	for seed := range uint64(30) {
		// runTests generates the same integers for every divisor. Each subject has four trials in each condition, so their means are exact.
		runTests := func(divisor float64) (statistics []map[string]float64) {
			rng, offset := rand.New(rand.NewPCG(seed, 0)), []int{-3, 500, 100_000}[seed%3]
			var text strings.Builder
			for row := range 96 {
				a, b := float64(offset+rng.IntN(7))/divisor, float64(rng.IntN(4))/divisor
				fmt.Fprintf(&text, " %d,%d,%.15g,%v", row/8, row%2, a, a+b) // as a spreadsheet saves it, and with the rounding error of a sum
			}
			data := parseRows("s,c,y,sum" + text.String())
			for _, analysis := range []Analysis{
				Wilcoxon{Formula: "y ~ c", Within: "s"}, Wilcoxon{Formula: "y ~ c", Within: "s", Mu: 1 / divisor},
				Wilcoxon{Formula: "y ~ 1", Within: "s", Mu: float64(offset+3) / divisor}, Wilcoxon{Formula: "y ~ c", Mu: 2 / divisor},
				Wilcoxon{Formula: "sum ~ c"}, KS{Formula: "sum ~ c"}, Correlate{Formula: "y ~ sum", Method: "spearman"},
			} {
				statistics = append(statistics, must.Get(analysis.Run(data)).Headline())
			}
			return statistics
		}
		expected := runTests(1)
		for _, divisor := range []float64{1000, 100, 60, 1e-3, 1e20} {
			for i, actual := range runTests(divisor) {
				if !maps.Equal(actual, expected[i]) {
					t.Errorf("seed %d, divisor %g, analysis %d: got %v, expected %v", seed, divisor, i, actual, expected[i])
				}
			}
		}
	}
}
