package stats

import (
	"fmt"
	"slices"

	"xilab/stats/formula"
)

// request holds what a validated analysis reads from a table.
type request struct {
	formula       *formula.Formula
	optionColumns []string // "" for an option that is not set
}

// listColumns returns the distinct columns that r uses. Its arguments are the results of an analysis's parse method.
func listColumns(r request, err error) ([]string, error) {
	if err != nil {
		return nil, err
	}
	names := r.formula.Columns()
	for _, name := range r.optionColumns {
		if name != "" && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names, nil
}

// parseSingleTerm parses a formula with an intercept and at most one term, of minVariableCount to maxVariableCount variables. validForms
// describes the accepted formulas in the error.
func parseSingleTerm(text string, minVariableCount, maxVariableCount int, validForms string) (*formula.Formula, error) {
	f, err := formula.Parse(text)
	if err != nil {
		return nil, err
	}
	n := len(slices.Concat(f.Fixed.Terms...))
	if len(f.Random) > 0 || !f.Fixed.Intercept || len(f.Fixed.Terms) > 1 || n < minVariableCount || n > maxVariableCount {
		return nil, fmt.Errorf("formula %q: this analysis takes %s", f, validForms)
	}
	return f, nil
}

func validateWithin(f *formula.Formula, key string) error {
	if slices.Contains(f.Columns(), key) {
		return fmt.Errorf("within: %s is in the formula; name the column that identifies each row's subject or item", key)
	}
	return nil
}
