package stats

import (
	"fmt"
	"slices"
	"strings"

	"xilab/stats/internal/apa"
)

// Pairwise holds a test of every pair of levels. Each test uses only the data of its two levels, and its interval is not adjusted.
type Pairwise struct {
	Summary
	Adjust    string     `json:"adjust"`
	Contrasts []Contrast `json:"contrasts"`
}

// A Contrast is one of the tests in a [Pairwise].
type Contrast struct {
	Level1    string  `json:"level1"`
	Level2    string  `json:"level2"`
	Test      Result  `json:"test"`
	PAdjusted float64 `json:"p_adjusted"`
}

func testAllPairs(summary Summary, method string, levels []string, test func(i, j int, s Summary) (Result, error)) (Result, error) {
	r := &Pairwise{Summary: summary, Adjust: method}
	var p []float64
	for i := range levels {
		for j := i + 1; j < len(levels); j++ {
			result, err := test(i, j, Summary{Formula: summary.Formula})
			if err != nil {
				return nil, err
			}
			r.Contrasts, p = append(r.Contrasts, Contrast{Level1: levels[i], Level2: levels[j], Test: result}), append(p, result.Headline()["p"])
		}
	}
	adjusted, err := adjustPValues(method, p)
	if err != nil {
		return nil, err
	}
	first := r.Contrasts[0].Test
	textTable := TextTable{Title: first.TextTables()[0].Title, Header: slices.Concat(first.TextTables()[0].Header, []string{"p (" + method + ")"})}
	var clauses []string
	for i, c := range r.Contrasts {
		r.Contrasts[i].PAdjusted = adjusted[i]
		textTable.Rows = append(textTable.Rows, slices.Concat(c.Test.TextTables()[0].Rows[0], []string{apa.FormatP(adjusted[i])}))
		clauses = append(clauses, strings.Replace(strings.TrimSuffix(c.Test.APA(), "."), apa.FormatPClause(p[i]), apa.FormatPClause(adjusted[i]), 1))
		for _, note := range c.Test.Notes() {
			r.Notef("%s − %s: %s", c.Level1, c.Level2, note)
		}
	}
	r.Kind, r.Tables, r.Statistics = "pairwise", []TextTable{textTable}, first.Headline()
	r.Statistics["p"] = adjusted[0]
	r.Sentence = fmt.Sprintf("%s (adjustment of p for %d tests: %s).", strings.Join(clauses, "; "), len(p), method)
	return r, nil
}
