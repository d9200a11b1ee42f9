package stats

import (
	"fmt"
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"xilab/internal/plural"
	"xilab/stats/internal/apa"
	"xilab/stats/table"
)

// TTest compares means. For "y ~ 1" it tests one mean against Mu, and the result is a [*MeanTest]. For "y ~ factor" the result is a
// [*Welch] or, with Within, a paired [*MeanTest]. For more than two levels, or "y ~ a:b", it is a [*Pairwise].
type TTest struct {
	Formula string
	// Within names the column, such as subject, whose values identify the pairs. Rows
	// that share a value and a level are averaged first.
	Within string
	// Mu is the mean, or the difference, under the null hypothesis.
	Mu float64
	// Adjust corrects the p-values of pairwise tests: holm (the default), bonferroni, fdr or none.
	Adjust string
}

// Columns implements [Analysis].
func (a TTest) Columns() ([]string, error) { return listColumns(a.parse()) }

// Run implements [Analysis].
func (a TTest) Run(t *table.Table) (Result, error) {
	return a.compareLevels(t, runMeanTest, runWelchTest)
}

// TTestResult holds the statistics common to all t-tests. Estimate is the mean or the difference.
type TTestResult struct {
	Estimate float64    `json:"estimate"`
	SE       float64    `json:"se"`
	T        float64    `json:"t"`
	DF       float64    `json:"df"`
	P        float64    `json:"p"`
	Log10P   float64    `json:"log10_p"`
	CI       [2]float64 `json:"ci"`
}

// MeanTest is a one-sample or paired t-test.
type MeanTest struct {
	Summary
	TTestResult
	N int     `json:"n"`
	D float64 `json:"d"` // t/√n
}

// Welch is a t-test of two independent groups that may differ in variance.
type Welch struct {
	Summary
	TTestResult
	N1               int     `json:"n1"`
	N2               int     `json:"n2"`
	Mean1            float64 `json:"mean1"`
	Mean2            float64 `json:"mean2"`
	DPooled          float64 `json:"d_pooled"`           // Cohen's d, standardized by the pooled SD
	DAverageVariance float64 `json:"d_average_variance"` // standardized by the square root of the mean variance
}

func newTTestResult(estimate, mu, se, df float64) TTestResult {
	s := TTestResult{Estimate: estimate, SE: se, T: (estimate - mu) / se, DF: df, CI: computeTInterval(estimate, se, df)}
	s.P, s.Log10P = computeTPValue(s.T, df)
	return s
}

func runMeanTest(s sample) (Result, error) {
	values := s.computeDifferences()
	if len(values) < 2 {
		return nil, fmt.Errorf("%s has %s, and a t-test needs two or more", s.name, plural.FormatCount(len(values), s.getObservationNoun()))
	}
	if isConstant(values, floats.Norm(s.x, math.Inf(1))) {
		return nil, fmt.Errorf("%s is %g for every %s, so there is no variance to test against", s.name, values[0], s.getObservationNoun())
	}
	mean, sd := stat.MeanStdDev(values, nil)
	n := float64(len(values))
	r := &MeanTest{Summary: s.summary, TTestResult: newTTestResult(mean, s.mu, sd/math.Sqrt(n), n-1), N: len(values)}
	r.D, r.Kind = r.T/math.Sqrt(n), "t_paired"
	title := "Paired t-test"
	if s.y == nil {
		r.Kind, title = "t_one_sample", "One-sample t-test"
	}
	r.formatSummary(&r.Summary, title, s, r.N, r.D)
	return r, nil
}

func runWelchTest(s sample) (Result, error) {
	r := &Welch{Summary: s.summary, N1: len(s.x), N2: len(s.y)}
	if min(r.N1, r.N2) < 2 {
		return nil, fmt.Errorf("%s: the groups have %d and %d rows, and a t-test needs two or more in each", s.name, r.N1, r.N2)
	}
	if isConstant(s.x, s.x[0]) && isConstant(s.y, s.y[0]) {
		return nil, fmt.Errorf("%s: both groups are constant, so there is no variance to test against", s.name)
	}
	var v1, v2 float64
	r.Mean1, v1 = stat.MeanVariance(s.x, nil)
	r.Mean2, v2 = stat.MeanVariance(s.y, nil)
	n1, n2 := float64(r.N1), float64(r.N2)
	e1, e2 := v1/n1, v2/n2
	r.TTestResult = newTTestResult(r.Mean1-r.Mean2, s.mu, math.Sqrt(e1+e2), (e1+e2)*(e1+e2)/(e1*e1/(n1-1)+e2*e2/(n2-1)))
	r.DPooled = (r.Estimate - s.mu) / math.Sqrt(((n1-1)*v1+(n2-1)*v2)/(n1+n2-2))
	r.DAverageVariance = (r.Estimate - s.mu) / math.Sqrt((v1+v2)/2)
	r.Kind = "t_welch"
	r.formatSummary(&r.Summary, "Welch's t-test", s, r.N1+r.N2, r.DPooled)
	return r, nil
}

func (r TTestResult) formatSummary(out *Summary, title string, s sample, n int, d float64) {
	estimate, ci := apa.FormatNumber(r.Estimate), apa.FormatInterval(r.CI, apa.FormatNumber)
	out.Tables = []TextTable{{title + ": " + out.Formula, []string{"Of", "n", "M", "SE", "95% CI", "t", "df", "d", "p"},
		[][]string{{s.formatLabel(), fmt.Sprint(n), estimate, apa.FormatNumber(r.SE), ci, apa.FormatStatistic(r.T), apa.FormatDF(r.DF),
			apa.FormatStatistic(d), apa.FormatP(r.P)}}}}
	out.Sentence = fmt.Sprintf("%s: M = %s, 95%% CI %s, t(%s) = %s, %s, d = %s.",
		s.formatLabel(), estimate, ci, apa.FormatDF(r.DF), apa.FormatStatistic(r.T), apa.FormatPClause(r.P), apa.FormatStatistic(d))
	out.Statistics = map[string]float64{"mean": r.Estimate, "se": r.SE, "t": r.T, "df": r.DF, "p": r.P, "d": d, "n": float64(n)}
}
