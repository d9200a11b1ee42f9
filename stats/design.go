package stats

import (
	"fmt"
	"slices"
	"strings"

	"gonum.org/v1/gonum/floats"

	"xilab/stats/formula"
	"xilab/stats/table"
)

// Limits on a regression.
const (
	maxCoefficients   = 1000        // fixed effects
	maxRandomEffects  = 16          // within one pair of parentheses
	maxDesignElements = 200_000_000 // rows times coefficients
)

const interceptName = "(Intercept)"

// design is a model matrix, stored by columns, with R's column names.
type design struct {
	names       []string
	columns     [][]float64
	termIndices []int // each column's index among the formula's terms; -1 for the intercept
}

// getColumnRange returns the range [lo, hi) of the columns of the term with index termIndex.
func (d design) getColumnRange(termIndex int) (lo, hi int) {
	lo, _ = slices.BinarySearch(d.termIndices, termIndex)
	hi, _ = slices.BinarySearch(d.termIndices, termIndex+1)
	return lo, hi
}

// designBuilder converts a formula's terms to design columns.
type designBuilder struct {
	frame
	divisors   map[string]float64 // by the name of a numeric column
	allFactors bool               // treat numeric columns as factors too, as an ANOVA does
	centered   bool               // each contrast sums to zero over the levels, as type III tests need
}

// A predictor is numeric if it has values, and otherwise a factor.
type predictor struct {
	factor
	values []float64
}

func (c designBuilder) loadPredictor(v formula.Variable) (p predictor, err error) {
	isFactor, err := c.isFactor(v)
	if err != nil {
		return p, err
	}
	divisor, rescaled := c.divisors[v.Column]
	switch rescaled = rescaled && v.Function == ""; {
	case !isFactor && !c.allFactors:
		if p.values, err = c.getValues(v); rescaled {
			floats.Scale(1/divisor, p.values)
		}
	case rescaled:
		return p, fmt.Errorf("per: %s is a factor, and has no slope to rescale", v.Column)
	default:
		p.factor, err = c.buildFactor(v.Column)
		if column, _ := c.Column(v.Column); column.Kind() == table.Bool {
			p.levels = []string{"FALSE", "TRUE"}
		}
	}
	p.name = v.String()
	return p, err
}

// buildDesign codes the effects e in at most maxColumnCount columns, by R's rule: a factor in a term drops its first level if the rest of
// the term is already in the model, and otherwise keeps all its levels.
func (c designBuilder) buildDesign(e formula.Effects, maxColumnCount int) (design, error) {
	var d design
	ones := slices.Repeat([]float64{1}, c.Len())
	if e.Intercept {
		d = design{[]string{interceptName}, [][]float64{ones}, []int{-1}}
	}
	maxColumnCount = min(maxColumnCount, maxDesignElements/c.Len())
	spansConstant := e.Intercept
	predictors := map[formula.Variable]predictor{}
	for t, term := range e.Terms {
		termDesign := design{names: []string{""}, columns: [][]float64{ones}}
		for i, v := range term {
			p, isCached := predictors[v]
			if !isCached {
				var err error
				if p, err = c.loadPredictor(v); err != nil {
					return d, err
				}
				predictors[v] = p
			}
			rest := slices.Delete(slices.Clone(term), i, i+1)
			firstLevel := 0
			if spansConstant && (len(rest) == 0 || slices.ContainsFunc(e.Terms[:t], rest.IsSubsetOf)) {
				firstLevel = 1
			}
			spansConstant = spansConstant || p.values == nil
			if width := len(d.names) + len(termDesign.names)*max(1, len(p.levels)-firstLevel); width > maxColumnCount {
				return d, fmt.Errorf("%s brings the number of coefficients to %d, and the limit is %d; "+
					"a factor with many levels can be a group, as in (1 | subject)", term, width, maxColumnCount)
			}
			termDesign = termDesign.crossColumns(p.buildColumns(firstLevel, c.centered))
		}
		d.names, d.columns = append(d.names, termDesign.names...), append(d.columns, termDesign.columns...)
		d.termIndices = append(d.termIndices, slices.Repeat([]int{t}, len(termDesign.names))...)
	}
	return d, nil
}

// buildColumns returns the columns of p: its values or, for a factor, an indicator for each level from firstLevel on.
func (p predictor) buildColumns(firstLevel int, centered bool) design {
	if p.values != nil {
		return design{names: []string{p.name}, columns: [][]float64{p.values}}
	}
	var d design
	for level := firstLevel; level < len(p.levels); level++ {
		column := make([]float64, len(p.codes))
		for row, code := range p.codes {
			if code == level {
				column[row] = 1
			}
		}
		if centered && firstLevel > 0 {
			floats.AddConst(-1/float64(len(p.levels)), column)
		}
		d.names, d.columns = append(d.names, p.name+p.levels[level]), append(d.columns, column)
	}
	return d
}

// crossColumns returns the element-wise product of each column of d with each column of e. Those of d vary fastest.
func (d design) crossColumns(e design) design {
	var out design
	for j, right := range e.columns {
		for i, left := range d.columns {
			out.names = append(out.names, strings.TrimPrefix(d.names[i]+":"+e.names[j], ":"))
			out.columns = append(out.columns, floats.MulTo(make([]float64, len(left)), left, right))
		}
	}
	return out
}
