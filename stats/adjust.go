package stats

import (
	"fmt"
	"slices"
	"strings"

	"gonum.org/v1/gonum/floats"

	"xilab/internal/plural"
	"xilab/internal/suggest"
	"xilab/stats/formula"
	"xilab/stats/internal/apa"
	"xilab/stats/table"
)

// Adjust corrects the p-values in Column by the Bonferroni, Holm and FDR methods. Its result is an [*AdjustResult].
type Adjust struct{ Column string }

// AdjustResult holds p-values and, in the same order, their corrections.
type AdjustResult struct {
	Summary
	P          []float64 `json:"p"`
	Bonferroni []float64 `json:"bonferroni"`
	Holm       []float64 `json:"holm"`
	FDR        []float64 `json:"bh"`
}

func (a Adjust) parse() (request, error) {
	return request{formula: &formula.Formula{Response: formula.Variable{Column: a.Column}}}, nil
}

// Columns implements [Analysis].
func (a Adjust) Columns() ([]string, error) { return listColumns(a.parse()) }

// Run implements [Analysis].
func (a Adjust) Run(t *table.Table) (Result, error) {
	rows, summary, err := newFrame(a.parse, t)
	if err != nil {
		return nil, err
	}
	r := &AdjustResult{Summary: summary}
	if r.P, err = rows.Floats(a.Column); err != nil {
		return nil, err
	}
	if i := slices.IndexFunc(r.P, func(p float64) bool { return !(0 <= p && p <= 1) }); i >= 0 {
		return nil, fmt.Errorf("%s: %s is %g, but a p-value must be from 0 to 1", rows.Origin(i), a.Column, r.P[i])
	}
	methods, columns := []string{"none", "bonferroni", "holm", "fdr"}, []*[]float64{&r.P, &r.Bonferroni, &r.Holm, &r.FDR}
	textTable := TextTable{Title: "Adjusted p-values: " + a.Column, Header: append([]string{"Row"}, methods...)}
	for i := range r.P {
		textTable.Rows = append(textTable.Rows, []string{rows.Origin(i)})
	}
	var counts []string
	for j, method := range methods {
		*columns[j], _ = adjustPValues(method, r.P)
		significantCount := 0
		for i, p := range *columns[j] {
			if textTable.Rows[i] = append(textTable.Rows[i], apa.FormatP(p)); p < 0.05 {
				significantCount++
			}
		}
		counts = append(counts, fmt.Sprintf("%d (%s)", significantCount, method))
	}
	r.Kind, r.Formula, r.Tables, r.Statistics = "p_adjust", a.Column, []TextTable{textTable}, map[string]float64{"n": float64(len(r.P))}
	r.Sentence = fmt.Sprintf("Of %s, those below .05 by each adjustment were %s.", plural.FormatCount(len(r.P), "p-value"), strings.Join(counts, ", "))
	return r, nil
}

// adjustPValues corrects p for multiple comparisons, as R's p.adjust does. method is bonferroni, holm, fdr (Benjamini-Hochberg; also bh) or
// none.
func adjustPValues(method string, p []float64) ([]float64, error) {
	sorted, order, n := slices.Clone(p), make([]int, len(p)), float64(len(p))
	floats.Argsort(sorted, order)
	switch strings.ToLower(method) {
	case "none":
	case "bonferroni":
		floats.Scale(n, sorted)
	case "holm":
		for i := range sorted {
			sorted[i] = max(sorted[i]*(n-float64(i)), sorted[max(i-1, 0)])
		}
	case "fdr", "bh":
		for i := len(sorted) - 2; i >= 0; i-- {
			sorted[i] = min(sorted[i]*n/float64(i+1), sorted[i+1])
		}
	default:
		return nil, suggest.NewUnknownError("adjustment", method, []string{"bonferroni", "holm", "fdr", "none"})
	}
	adjusted := make([]float64, len(p))
	for i, index := range order {
		adjusted[index] = min(1, sorted[i])
	}
	return adjusted, nil
}
