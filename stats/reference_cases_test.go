package stats

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"xilab/internal/must"
	"xilab/stats/internal/tail"
	"xilab/stats/table"
)

// run runs the analysis of c on data. A case that names columns is converted to the formula that a user would write.
func (c referenceCase) run(data *table.Table) (any, error) {
	columns, o := c.Columns, c.Options
	byGroup := cmp.Or(c.Formula, columns.Y+" ~ "+columns.Group)
	switch c.Kind {
	case "lmm", "ols":
		return Regress{Formula: c.Formula, ML: !o.REML, Versus: o.Versus}.Run(data)
	case "t_one_sample":
		return TTest{Formula: columns.X + " ~ 1", Mu: o.Mu}.Run(data)
	case "t_paired":
		return TTest{Formula: "value ~ level", Within: table.RowColumn}.Run(pivotLonger(data, columns.X, columns.Y))
	case "wilcoxon_signed_rank":
		return Wilcoxon{Formula: "value ~ level", Within: table.RowColumn}.Run(pivotLonger(data, columns.X, columns.Y))
	case "t_welch", "pairwise":
		return TTest{Formula: byGroup, Within: o.Within, Adjust: o.Adjust}.Run(data)
	case "wilcoxon_rank_sum":
		return Wilcoxon{Formula: byGroup}.Run(data)
	case "ks_two_sample":
		return KS{Formula: byGroup}.Run(data)
	case "rm_anova", "anova":
		crossed := columns.Y + " ~ " + strings.Join(columns.Within, " * ")
		return ANOVA{Formula: cmp.Or(c.Formula, crossed), Within: cmp.Or(o.Within, columns.Subject)}.Run(data)
	case "pearson", "spearman":
		return Correlate{Formula: columns.Y + " ~ " + columns.X, Method: c.Kind}.Run(data)
	case "williams":
		return Correlate{Formula: columns.Y + " ~ " + columns.A, Versus: columns.B}.Run(data)
	case "p_adjust":
		return Adjust{Column: "p"}.Run(data)
	case "upper_tail":
		return computeUpperTails(data), nil
	case "paired_summary":
		return testPairedSummaries(data), nil
	}
	return nil, fmt.Errorf("unknown kind %q", c.Kind)
}

func pivotLonger(wide *table.Table, columns ...string) *table.Table {
	return must.Get(wide.PivotLonger(columns, "value", "level"))
}

func computeUpperTails(data *table.Table) map[string][]float64 {
	out := map[string][]float64{}
	df1, df2 := must.Get(data.Floats("df1")), must.Get(data.Floats("df2"))
	for i, x := range must.Get(data.Floats("stat")) {
		var logP float64
		switch must.Get(data.Column("dist")).Label(i) {
		case "normal":
			logP = tail.Normal(x)
		case "t":
			logP = tail.T(x, df1[i])
		case "f":
			logP = tail.F(x, df1[i], df2[i])
		case "chi2":
			logP = tail.ChiSquared(x, df1[i])
		}
		p, log10 := convertLogP(logP)
		out["p"], out["log10_p"] = append(out["p"], p), append(out["log10_p"], log10)
	}
	return out
}

// testPairedSummaries runs a paired t-test for each published t and n in data, on n differences constructed to have that t.
func testPairedSummaries(data *table.Table) map[string][]float64 {
	out := map[string][]float64{}
	published := must.Get(data.Floats("t"))
	for i, n := range must.Get(data.Floats("n")) {
		differences := slices.Repeat([]float64{published[i] / math.Sqrt(n)}, int(n))
		differences[0] += math.Sqrt((n - 1) / 2) // so that their SD is 1
		differences[1] -= math.Sqrt((n - 1) / 2)
		wide := must.Get(table.New(table.Numbers("a", differences), table.Numbers("b", make([]float64, int(n)))))
		r := must.Get(TTest{Formula: "value ~ level", Within: table.RowColumn}.Run(pivotLonger(wide, "a", "b"))).(*MeanTest)
		out["d"], out["p"] = append(out["d"], r.D), append(out["p"], r.P)
	}
	return out
}
