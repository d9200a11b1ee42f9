package stats

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/floats"

	"xilab/internal/validate"
	"xilab/stats/table"
)

// maxPairwiseLevels is the maximum number of levels in a pairwise comparison.
const maxPairwiseLevels = 30

// sample is the input of one test: x alone, paired x and y, or two independent groups.
type sample struct {
	name    string
	x, y    []float64
	mu      float64
	summary Summary
	// xMagnitudes and yMagnitudes scale the rounding errors of x and y. Each is the mean absolute value of the rows that were averaged.
	xMagnitudes, yMagnitudes []float64
}

func (s sample) computeDifferences() []float64 {
	if s.y == nil {
		return s.x
	}
	return floats.SubTo(make([]float64, len(s.x)), s.x, s.y)
}

func (s sample) getObservationNoun() string {
	if s.y == nil {
		return "value"
	}
	return "pair"
}

func (s sample) formatLabel() string {
	if s.mu != 0 {
		return fmt.Sprintf("%s (against %g)", s.name, s.mu)
	}
	return s.name
}

func (a TTest) parse() (request, error) {
	f, err := parseSingleTerm(a.Formula, 0, math.MaxInt, `"y ~ factor", "y ~ a:b" or "y ~ 1"; for pairs, name their key with within`)
	if err != nil {
		return request{}, err
	}
	if !(math.Abs(a.Mu) <= maxMagnitude) {
		return request{}, validate.Errorf("mu", a.Mu, "; it must be a finite number")
	}
	_, err = adjustPValues(a.getAdjustMethod(), nil)
	return request{f, []string{a.Within}}, cmp.Or(err, validateWithin(f, a.Within))
}

func (a TTest) getAdjustMethod() string { return cmp.Or(a.Adjust, "holm") }

// sampleTest is a t-test or its rank-based equivalent.
type sampleTest func(sample) (Result, error)

// compareLevels extracts samples from the long table t. It passes a single sample or pairs to testDifferences, and independent groups to
// testGroups.
func (a TTest) compareLevels(t *table.Table, testDifferences, testGroups sampleTest) (Result, error) {
	rows, summary, err := newFrame(a.parse, t)
	if err != nil {
		return nil, err
	}
	y, err := rows.getValues(rows.formula.Response)
	if err != nil {
		return nil, err
	}
	cells, err := rows.crossVariables(slices.Concat(rows.formula.Fixed.Terms...))
	if err != nil {
		return nil, err
	}
	if len(cells.levels) > maxPairwiseLevels {
		return nil, fmt.Errorf("%s has %d levels, and the limit is %d; it should name each row's condition, in a table with a row for each measurement",
			cells.name, len(cells.levels), maxPairwiseLevels)
	}
	absolute := make([]float64, len(y))
	for row, value := range y {
		absolute[row] = math.Abs(value)
	}
	values, magnitudes, key := cells.splitByLevel(y), cells.splitByLevel(absolute), factor{}
	if a.Within != "" {
		if key, err = rows.buildFactor(a.Within); err != nil {
			return nil, err
		}
		if values, err = computeCellMeans(y, cells, key, &summary); err != nil {
			return nil, err
		}
		magnitudes, _ = computeCellMeans(absolute, cells, key, &Summary{}) // the same call has just succeeded for y
	}
	testPair := func(i, j int, summary Summary) (Result, error) {
		summary.Levels = []string{cells.levels[i], cells.levels[j]}
		s := sample{name: strings.Join(summary.Levels, " − "), x: values[i], y: values[j], mu: a.Mu, summary: summary}
		s.xMagnitudes, s.yMagnitudes = magnitudes[i], magnitudes[j]
		if a.Within == "" {
			return testGroups(s)
		}
		complete, completeCodes := selectCompleteKeys([][]float64{s.x, s.y, s.xMagnitudes, s.yMagnitudes}, key, &s.summary)
		if len(completeCodes) == 0 {
			return nil, fmt.Errorf("no %s has both %s and %s, so there are no pairs; omit within to compare independent groups",
				key.name, cells.levels[i], cells.levels[j])
		}
		s.x, s.y, s.xMagnitudes, s.yMagnitudes = complete[0], complete[1], complete[2], complete[3]
		return testDifferences(s)
	}
	switch len(values) {
	case 1:
		return testDifferences(sample{name: rows.formula.Response.String(), x: values[0], xMagnitudes: magnitudes[0], mu: a.Mu, summary: summary})
	case 2:
		return testPair(0, 1, summary)
	}
	return testAllPairs(summary, a.getAdjustMethod(), cells.levels, testPair)
}
