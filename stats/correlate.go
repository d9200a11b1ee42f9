package stats

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat/distuv"

	"xilab/internal/plural"
	"xilab/internal/rank"
	"xilab/internal/validate"
	"xilab/stats/formula"
	"xilab/stats/internal/apa"
	"xilab/stats/table"
)

// Correlate correlates the two variables of "y ~ x". Its result is a [*Correlation].
type Correlate struct {
	Formula string
	// Method is pearson, the default, or spearman.
	Method string
	// Versus names a second column, to test whether y correlates equally with x and with it. The result is then a [*Williams].
	Versus string
}

// Correlation is a correlation, tested by t on n - 2 degrees of freedom. Its interval
// is Fisher's, with variance 1/(n - 3).
type Correlation struct {
	Summary
	N      int        `json:"n"`
	R      float64    `json:"r"`
	T      Float      `json:"t"` // infinite if the correlation is perfect
	DF     int        `json:"df"`
	P      float64    `json:"p"`
	Log10P Float      `json:"log10_p"`
	CI     [2]float64 `json:"ci"`
	// CIBonettWright, for Spearman's r, has the variance (1 + r²/2)/(n - 3).
	CIBonettWright *[2]float64 `json:"ci_bonett_wright,omitempty"`
}

// Williams is Williams' test that y correlates equally with a and with b, in the
// form of Steiger (1980, equation 7).
type Williams struct {
	Summary
	Method string  `json:"method"`
	N      int     `json:"n"`
	RYA    float64 `json:"r_ya"`
	RYB    float64 `json:"r_yb"`
	RAB    float64 `json:"r_ab"`
	T      float64 `json:"t"`
	DF     int     `json:"df"`
	P      float64 `json:"p"`
}

func (a Correlate) parse() (request, error) {
	if err := validate.OneOf("method", cmp.Or(a.Method, "pearson"), "pearson", "spearman"); err != nil {
		return request{}, err
	}
	f, err := parseSingleTerm(a.Formula, 1, 1, `"y ~ x"`)
	return request{f, []string{a.Versus}}, err
}

// Columns implements [Analysis].
func (a Correlate) Columns() ([]string, error) { return listColumns(a.parse()) }

// Run implements [Analysis].
func (a Correlate) Run(t *table.Table) (Result, error) {
	rows, summary, err := newFrame(a.parse, t)
	if err != nil {
		return nil, err
	}
	f := rows.formula
	variables := []formula.Variable{f.Response, f.Fixed.Terms[0][0]}
	if a.Versus != "" {
		variables = append(variables, formula.Variable{Column: a.Versus})
	}
	if rows.Len() <= len(variables) {
		return nil, fmt.Errorf("the table has %s, and the test needs %d or more", plural.FormatCount(rows.Len(), "complete row"), len(variables)+1)
	}
	values := make([][]float64, len(variables))
	for i, v := range variables {
		if values[i], err = rows.getNonConstantValues(v); err != nil {
			return nil, err
		}
		if low, high := slices.Min(values[i]), slices.Max(values[i]); a.Method == "spearman" && rank.IsTie(low, high, max(-low, high)) {
			return nil, fmt.Errorf("every value of %s is %g up to rounding error, so there is nothing to rank", v, low)
		}
	}
	summary.Kind = cmp.Or(a.Method, "pearson")
	r := func(i, j int) float64 { return rank.Correlate(values[i], values[j], a.Method == "spearman") }
	if a.Versus == "" {
		return newCorrelation(summary, variables, rows.Len(), r(0, 1)), nil
	}
	w := &Williams{Summary: summary, Method: summary.Kind, N: rows.Len(), RYA: r(0, 1), RYB: r(0, 2), RAB: r(1, 2)}
	if err := w.computeTest(variables); err != nil {
		return nil, err
	}
	return w, nil
}

// computeFisherInterval returns the confidence interval of r, given the variance of atanh r.
func computeFisherInterval(r, variance float64) [2]float64 {
	if math.IsInf(variance, 1) {
		return [2]float64{-1, 1}
	}
	halfWidth := distuv.UnitNormal.Quantile(upperQuantile) * math.Sqrt(variance)
	return [2]float64{math.Tanh(math.Atanh(r) - halfWidth), math.Tanh(math.Atanh(r) + halfWidth)}
}

func newCorrelation(summary Summary, v []formula.Variable, n int, r float64) *Correlation {
	df := float64(n - 2)
	t := r * math.Sqrt(df/((1-r)*(1+r)))
	p, log10 := computeTPValue(t, df)
	c := &Correlation{Summary: summary, N: n, R: r, T: Float(t), DF: n - 2, P: p, Log10P: Float(log10), CI: computeFisherInterval(r, 1/(df-1))}
	if c.Kind == "spearman" {
		c.CIBonettWright = new(computeFisherInterval(r, (1+r*r/2)/(df-1)))
	}
	name, symbol, ci := fmt.Sprintf("%s and %s", v[0], v[1]), apa.GetCorrelationSymbol(c.Kind), apa.FormatInterval(c.CI, apa.FormatFraction)
	c.Tables = []TextTable{{fmt.Sprintf("Correlation (%s): %s", c.Kind, c.Formula), []string{"Of", "n", symbol, "95% CI", "t", "df", "p"},
		[][]string{{name, fmt.Sprint(n), apa.FormatFraction(r), ci, apa.FormatStatistic(t), fmt.Sprint(c.DF), apa.FormatP(p)}}}}
	c.Sentence = fmt.Sprintf("%s: %s(%d) = %s, 95%% CI %s, %s.", name, symbol, c.DF, apa.FormatFraction(r), ci, apa.FormatPClause(p))
	c.Statistics = map[string]float64{"r": r, "t": t, "df": df, "p": p, "n": float64(n)}
	return c
}

func (w *Williams) computeTest(v []formula.Variable) error {
	n, mean, complement := float64(w.N), (w.RYA+w.RYB)/2, 1-w.RAB
	determinant := max(0, 1-w.RYA*w.RYA-w.RYB*w.RYB-w.RAB*w.RAB+2*w.RYA*w.RYB*w.RAB)
	w.T = (w.RYA - w.RYB) * math.Sqrt((n-1)*(1+w.RAB)/(2*(n-1)/(n-3)*determinant+mean*mean*complement*complement*complement))
	if 1-math.Abs(w.RAB) < 1e-12 || !Float(w.T).isFinite() {
		return fmt.Errorf("%s and %s are perfectly correlated, or together determine %s exactly, so their correlations cannot be compared", v[1], v[2], v[0])
	}
	w.Kind, w.DF = "williams", w.N-3
	w.P, _ = computeTPValue(w.T, n-3)
	symbol := apa.GetCorrelationSymbol(w.Method)
	title := fmt.Sprintf("Williams' test (%s, n = %d): %s versus %s", w.Method, w.N, w.Formula, v[2])
	w.Tables = []TextTable{{title, []string{"Of", symbol, "t", "df", "p"}, [][]string{
		{fmt.Sprintf("%s and %s", v[0], v[1]), apa.FormatFraction(w.RYA), apa.FormatStatistic(w.T), fmt.Sprint(w.DF), apa.FormatP(w.P)},
		{fmt.Sprintf("%s and %s", v[0], v[2]), apa.FormatFraction(w.RYB), "", "", ""},
		{fmt.Sprintf("%s and %s", v[1], v[2]), apa.FormatFraction(w.RAB), "", "", ""},
	}}}
	w.Sentence = fmt.Sprintf("%s correlated with %s at %s = %s and with %s at %[3]s = %[6]s; Williams' t(%d) = %s, %s.",
		v[0], v[1], symbol, apa.FormatFraction(w.RYA), v[2], apa.FormatFraction(w.RYB), w.DF, apa.FormatStatistic(w.T), apa.FormatPClause(w.P))
	w.Statistics = map[string]float64{"r": w.RYA, "r_versus": w.RYB, "t": w.T, "df": n - 3, "p": w.P, "n": n}
	return nil
}
