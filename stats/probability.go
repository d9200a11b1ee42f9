package stats

import (
	"math"

	"gonum.org/v1/gonum/stat/distuv"

	"xilab/stats/internal/tail"
)

// upperQuantile is the quantile at the upper end of a 95% interval.
const upperQuantile = 0.975

// computeTPValue returns the two-sided p of Student's t, and its base-10 logarithm.
func computeTPValue(t, df float64) (p, log10 float64) {
	return convertLogP(tail.T(math.Abs(t), df) + math.Ln2)
}

// computeZPValue returns the two-sided p of a standard normal z, and its base-10 logarithm.
func computeZPValue(z float64) (p, log10 float64) {
	return convertLogP(tail.Normal(math.Abs(z)) + math.Ln2)
}

func computeFPValue(f, df1, df2 float64) float64 { return math.Exp(tail.F(f, df1, df2)) }

func computeChiSquaredPValue(x, df float64) float64 { return math.Exp(tail.ChiSquared(x, df)) }

// convertLogP returns exp(logP) and its base-10 logarithm. A subnormal p, which has lost precision, becomes 0.
func convertLogP(logP float64) (p, log10 float64) {
	if p = math.Exp(logP); p < 0x1p-1022 {
		p = 0
	}
	return p, logP / math.Ln10
}

// computeTInterval returns the 95% interval estimate ± t(df) se.
func computeTInterval(estimate, se, df float64) [2]float64 {
	halfWidth := se * distuv.StudentsT{Sigma: 1, Nu: df}.Quantile(upperQuantile)
	return [2]float64{estimate - halfWidth, estimate + halfWidth}
}
