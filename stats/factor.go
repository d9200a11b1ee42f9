package stats

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/floats"

	"xilab/stats/formula"
	"xilab/stats/internal/apa"
	"xilab/stats/table"
)

// factor is a categorical column, or the crossing of several. Row i has the level levels[codes[i]].
type factor struct {
	name   string
	codes  []int
	levels []string
}

// buildFactor crosses the named columns. The levels are the combinations that occur; fewer than two is an error.
func (f frame) buildFactor(names ...string) (factor, error) {
	out := factor{name: strings.Join(names, ":")}
	for _, name := range names {
		var err error
		if out.codes, out.levels, err = f.Codes(name); err != nil {
			return out, err
		}
	}
	if len(names) > 1 {
		groups, _ := f.GroupBy(names...)
		out.levels = nil
		for code, g := range groups {
			out.levels = append(out.levels, strings.Join(g.Labels, ":"))
			for _, row := range g.Rows {
				out.codes[row] = code
			}
		}
	}
	if len(out.levels) < 2 {
		return out, fmt.Errorf("%s has only one level, %q, in the rows used; it needs two or more", out.name, out.levels[0])
	}
	return out, nil
}

// splitByLevel groups values, which has an element for each row, by level.
func (g factor) splitByLevel(values []float64) [][]float64 {
	parts := make([][]float64, len(g.levels))
	for row, code := range g.codes {
		parts[code] = append(parts[code], values[row])
	}
	return parts
}

// buildRowFactor returns a factor with an unnamed level for each row.
func (f frame) buildRowFactor() factor {
	g := factor{name: "row", codes: make([]int, f.Len()), levels: make([]string, f.Len())}
	for row := range g.codes {
		g.codes[row] = row
	}
	return g
}

// isFactor reports whether a regression treats v as a factor. A non-numeric cell in a numeric column is an error.
func (f frame) isFactor(v formula.Variable) (bool, error) {
	if v.Function != "" {
		return v.Function == formula.Factor, nil
	}
	column, err := f.Predictor(v.Column)
	return err == nil && column.Kind() != table.Number, err
}

// crossVariables returns the crossing of variables as one factor. With no variables, it has one level.
func (f frame) crossVariables(variables []formula.Variable) (factor, error) {
	if len(variables) == 0 {
		return factor{codes: make([]int, f.Len()), levels: []string{""}}, nil
	}
	names := make([]string, len(variables))
	for i, v := range variables {
		if v.Function != "" && v.Function != formula.Factor {
			return factor{}, fmt.Errorf("%s is numeric, and this analysis compares levels; write %s", v, v.Column)
		} else if _, err := f.isFactor(v); err != nil {
			return factor{}, err
		}
		names[i] = v.Column
	}
	return f.buildFactor(names...)
}

// buildTwoLevelFactor returns term as a factor, which must have two levels.
func (f frame) buildTwoLevelFactor(term formula.Term) (factor, error) {
	g, err := f.crossVariables(term)
	if err == nil && len(g.levels) != 2 {
		err = fmt.Errorf("%s has %d levels (%s), and this analysis compares two", g.name, len(g.levels), apa.FormatTruncatedList(g.levels))
	}
	return g, err
}

// listVaryingLevels returns the levels of g at which y has several values, in their order.
func listVaryingLevels[T comparable](g factor, y []T) (levels []string) {
	firstRows, isVarying := slices.Repeat([]int{-1}, len(g.levels)), make([]bool, len(g.levels))
	for row, code := range g.codes {
		if firstRows[code] < 0 {
			firstRows[code] = row
		} else if y[row] != y[firstRows[code]] {
			isVarying[code] = true
		}
	}
	for code, level := range g.levels {
		if isVarying[code] {
			levels = append(levels, level)
		}
	}
	return levels
}

// isConstantWithinLevels reports whether y has a single value at each level of g.
func isConstantWithinLevels[T comparable](g factor, y []T) bool {
	return len(listVaryingLevels(g, y)) == 0
}

// hasSamePartition reports whether g and other partition the rows identically, as a:b and b:a do.
func (g factor) hasSamePartition(other factor) bool {
	return len(g.levels) == len(other.levels) && isConstantWithinLevels(g, other.codes)
}

// computeCellMeans returns the mean of y, indexed by level of cells and then of key. A combination without rows is NaN.
func computeCellMeans(y []float64, cells, key factor, s *Summary) ([][]float64, error) {
	if len(cells.levels)*len(key.levels) > maxDesignElements/10 {
		return nil, fmt.Errorf("%d levels of %s by %d of %s are too many; is one of them continuous?",
			len(cells.levels), cells.name, len(key.levels), key.name)
	}
	means, maxCount := make([][]float64, len(cells.levels)), 0
	counts := make([][]float64, len(cells.levels))
	for cell := range means {
		means[cell], counts[cell] = make([]float64, len(key.levels)), make([]float64, len(key.levels))
	}
	for row, cell := range cells.codes {
		means[cell][key.codes[row]] += y[row]
		counts[cell][key.codes[row]]++
	}
	for cell := range means {
		floats.Div(means[cell], counts[cell])
		maxCount = max(maxCount, int(floats.Max(counts[cell])))
	}
	if maxCount > 1 {
		s.Notef("Averaged up to %d rows for each %s and condition.", maxCount, key.name)
	}
	return means, nil
}

// selectCompleteKeys keeps the levels of key that have a mean in all of cells, returns their codes, and counts the others in s.
func selectCompleteKeys(cells [][]float64, key factor, s *Summary) (complete [][]float64, completeCodes []int) {
	complete = make([][]float64, len(cells))
	var incompleteLevels []string
	for k, level := range key.levels {
		if slices.ContainsFunc(cells, func(cell []float64) bool { return math.IsNaN(cell[k]) }) {
			incompleteLevels = append(incompleteLevels, level)
			continue
		}
		completeCodes = append(completeCodes, k)
		for i, cell := range cells {
			complete[i] = append(complete[i], cell[k])
		}
	}
	if s.IncompleteCount = len(incompleteLevels); len(incompleteLevels) > 0 {
		s.Notef("Excluded %d of %d levels of %s for a missing condition: %s.", len(incompleteLevels), len(key.levels), key.name,
			apa.FormatTruncatedList(incompleteLevels))
	}
	return complete, completeCodes
}
