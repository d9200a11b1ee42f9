package table

import (
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
)

// A statistic is a summary of a column that a spreadsheet's row may contain.
type statistic struct {
	compute func(values []float64) []float64 // the values that its names can mean
	// isCommonLevel is set if its names are also common as levels or initials, so that a name alone is no evidence.
	isCommonLevel bool
}

func computeCenters(x []float64) []float64 { return []float64{stat.Mean(x, nil), floats.Sum(x)} }

func computeSpreads(x []float64) []float64 {
	sd := stat.StdDev(x, nil)
	return []float64{sd, stat.PopStdDev(x, nil), sd * sd, stat.StdErr(sd, float64(len(x)))}
}

func computeMedian(x []float64) []float64 {
	x = slices.Sorted(slices.Values(x))
	return []float64{(x[(len(x)-1)/2] + x[len(x)/2]) / 2}
}

// statistics maps the lowercase names of statistics to their definitions. The key "" is for a row without such a name.
var statistics = func() map[string]statistic {
	byName := map[string]statistic{"": {func(x []float64) []float64 {
		return slices.Concat(computeCenters(x), computeSpreads(x), computeMedian(x))
	}, true}}
	for names, s := range map[string]statistic{
		"mean means average avg total totals subtotal sum mittelwert summe gesamt moyenne promedio": {computeCenters, false},
		"sd s.d std stdev stddev deviation variance se sem stderr error":                            {computeSpreads, true},
		"median mdn":    {computeMedian, false},
		"m all overall": {computeCenters, true},
		"min minimum":   {func(x []float64) []float64 { return []float64{floats.Min(x)} }, true},
		"max maximum":   {func(x []float64) []float64 { return []float64{floats.Max(x)} }, true},
		"% ci range iqr q1 q3 quartile percentile var skewness kurtosis": {func([]float64) []float64 { return nil }, true}, // only beside others
		"n count": {func(x []float64) []float64 { return []float64{float64(len(x))} }, true},
	} {
		for name := range strings.FieldsSeq(names) {
			byName[name] = s
		}
	}
	return byName
}()

// A summaryLabel is the name of a statistic in a row, and the index of its cell.
type summaryLabel struct {
	name, word string // word is the spelling in the cell
	index      int
}

// findSummaryLabel looks in the first cells of r for a short phrase with the name of a statistic, such as "Grand Total" or "Mean RT:".
func (r rawRow) findSummaryLabel() (summaryLabel, bool) {
	const maxCells, maxLength, maxWords = 4, 30, 3
	for j, cell := range r.cells[:min(len(r.cells), maxCells)] {
		if _, isNumber := parseShortDecimal(cell); isNumber || len(cell) > maxLength || strings.Count(cell, " ") >= maxWords {
			continue
		}
		for word := range strings.FieldsSeq(cell) {
			name := strings.ToLower(strings.Trim(word, ":.()"))
			if strings.HasSuffix(name, "%") { // a quantile, or the level of a confidence interval
				name = "%"
			}
			if _, ok := statistics[name]; ok && name != "" {
				return summaryLabel{name, word, j}, true
			}
		}
	}
	return summaryLabel{}, false
}

// splitSummaryRows separates the rows of body that summarize other rows. A label such as "Mean" marks summary rows if:
//   - every row with that label contains that statistic of the rows above it (for the first row, below it); or
//   - its column is otherwise numeric; or
//   - it occurs once, in a block of such labels that ends the table.
func splitSummaryRows(body []rawRow) (data, summaries []rawRow) {
	labels, counts := map[int]summaryLabel{}, map[summaryLabel]int{}
	for i, row := range body {
		if label, ok := row.findSummaryLabel(); ok {
			labels[i] = label
			counts[label]++
		}
	}
	unlabeled, _ := partitionRows(body, func(i int) bool { return labels[i].name != "" })
	isSummary := findVerifiedRows(body, labels)
	if label, ok := labels[0]; ok && counts[label] == 1 && !statistics[label.name].isCommonLevel { // it may summarize the rows below it
		isSummary[0] = body[0].summarizes(unlabeled, label)
	}
	isNumericByIndex := map[int]bool{}
	for label := range counts {
		if !statistics[label.name].isCommonLevel {
			isNumericByIndex[label.index] = len(unlabeled) > 1 && isNumericColumn(unlabeled, label.index)
		}
	}
	for i, label := range labels {
		isSummary[i] = isSummary[i] || isNumericByIndex[label.index] && (counts[label] == 1 || !statistics[label.name].isCommonLevel)
	}
	for i := findSummaryBlock(body, labels, counts, isSummary); i < len(body); i++ {
		isSummary[i] = true
	}
	return partitionRows(body, func(i int) bool { return isSummary[i] })
}

// partitionRows separates the rows whose index matches from the others. If none matches, others is rows itself.
func partitionRows(rows []rawRow, matches func(i int) bool) (others, matching []rawRow) {
	others = rows
	for i, row := range rows {
		if matches(i) {
			if matching == nil {
				others = append(make([]rawRow, 0, len(rows)), rows[:i]...)
			}
			matching = append(matching, row)
		} else if matching != nil {
			others = append(others, row)
		}
	}
	return others, matching
}

// findSummaryBlock returns the index at which the trailing block of summary rows starts, or len(body) if there is none.
func findSummaryBlock(body []rawRow, labels map[int]summaryLabel, counts map[summaryLabel]int, isSummary []bool) int {
	const minDataRows = 5             // fewer rows may be a list of conditions, such as low, high and average
	isOnlyLabel := func(i int) bool { // a stimulus called "average" also has a file name
		return counts[labels[i]] == 1 && body[i].countFilledCells() == 1+countCells(body[i].cells, isNumeric)
	}
	start, hasEvidence := len(body), false
	for ; start > 0 && (isSummary[start-1] || isOnlyLabel(start-1)); start-- {
		hasEvidence = hasEvidence || !statistics[labels[start-1].name].isCommonLevel
	}
	if verified := slices.Index(isSummary[start:], true); verified >= 0 {
		return start + verified // earlier rows are among those that it summarizes
	}
	if hasEvidence && start >= minDataRows {
		return start
	}
	return len(body)
}

// findVerifiedRows marks the rows of body whose label is confirmed by the numbers of every row that has it. One of the last rows
// needs no label if it is unlike the rows above it, or too precise to equal a statistic by chance.
func findVerifiedRows(body []rawRow, labels map[int]summaryLabel) []bool {
	const maxUnlabeledRows = 5
	verified, refuted := make([]bool, len(body)), map[summaryLabel]bool{}
	data := make([]rawRow, 0, len(body))
	groupStart := 0 // the index in data after the previous block of summary rows
	for i, row := range body {
		label, isLabeled := labels[i]
		if isLabeled && !refuted[label] ||
			!isLabeled && i >= len(body)-maxUnlabeledRows && (row.differsFrom(data) || row.isPrecise() && !containsCell(data, 0, row.cells[0])) {
			verified[i] = row.summarizes(data[groupStart:], label) || groupStart > 0 && row.summarizes(data, label)
			refuted[label] = !verified[i]
		}
		if !verified[i] {
			if i > 0 && verified[i-1] {
				groupStart = len(data)
			}
			data = append(data, row)
		}
	}
	for i, label := range labels {
		verified[i] = verified[i] && !refuted[label]
	}
	return verified
}

// differsFrom reports whether r has an empty first cell below filled ones, text there below numbers or numbered ids, or a fraction below integers.
func (r rawRow) differsFrom(above []rawRow) bool {
	switch {
	case len(above) <= 2:
		return false
	case !isFilled(r.cells[0]):
		return !containsCell(above, 0, "")
	case isNumeric(r.cells[0]):
		return false
	}
	for j, cell := range r.cells {
		if hasFraction(cell) && !slices.ContainsFunc(above, func(other rawRow) bool { return hasFraction(other.getCell(j)) }) {
			return !containsCell(above, 0, r.cells[0])
		}
	}
	hasDigit := func(cell string) bool { return strings.ContainsAny(cell, "0123456789") }
	return !hasDigit(r.cells[0]) && !slices.ContainsFunc(above, func(other rawRow) bool { return !hasDigit(other.getCell(0)) }) || isNumericColumn(above, 0)
}

// isPrecise reports whether r is a text label and two or more numbers, each with at least 4 significant digits.
func (r rawRow) isPrecise() bool {
	preciseCount := countCells(r.cells, func(cell string) bool {
		return isNumeric(cell) && len(strings.TrimLeft(strings.Map(keepDigit, cell), "0")) >= 4
	})
	return !isNumeric(r.cells[0]) && preciseCount >= 2 && preciseCount == r.countFilledCells()-1
}

func keepDigit(r rune) rune {
	if '0' <= r && r <= '9' {
		return r
	}
	return -1
}

func hasFraction(cell string) bool {
	v := parseEitherMark(cell)
	return v-math.Floor(v) > 0
}

// summarizes reports whether most numbers in r equal the statistic of label, computed over rows and rounded as in r.
// Text cells, and cells before the label, select among rows: "Mean, valid" summarizes the rows that have "valid".
func (r rawRow) summarizes(rows []rawRow, label summaryLabel) bool {
	for j, cell := range r.cells {
		if j != label.index && isFilled(cell) && (j < label.index || !isNumeric(cell)) && containsCell(rows, j, cell) {
			rows = slices.DeleteFunc(slices.Clone(rows), func(other rawRow) bool { return other.getCell(j) != cell })
		}
	}
	majority, hasNewFraction := 0, false
	for j, cell := range r.cells {
		if !isNumeric(cell) {
			continue
		}
		var values []float64
		for _, row := range rows {
			if v := parseEitherMark(row.getCell(j)); !math.IsNaN(v) {
				values = append(values, v)
			}
		}
		if len(values) < 2 || floats.Min(values) == floats.Max(values) {
			continue
		}
		if slices.ContainsFunc(statistics[label.name].compute(values), func(v float64) bool { return isRounded(cell, v) }) {
			majority++
			hasNewFraction = hasNewFraction || hasFraction(cell) && !slices.Contains(values, parseEitherMark(cell))
		} else {
			majority--
		}
	}
	// Without a label, one integer may equal the mean by chance.
	return majority > 1 || majority == 1 && (label.name != "" || hasNewFraction)
}

// isRounded reports whether cell is value, rounded to the decimals of cell with an error of at most 2%.
func isRounded(cell string, value float64) bool {
	_, decimals, _ := strings.Cut(strings.Replace(strings.TrimSpace(cell), ",", ".", 1), ".")
	tolerance := min(0.5*math.Pow10(-len(decimals)), 0.02*math.Abs(value)) + 1e-9*math.Abs(value)
	return !math.IsInf(value, 0) && math.Abs(parseEitherMark(cell)-value) <= tolerance
}
