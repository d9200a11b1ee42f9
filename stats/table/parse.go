package table

import (
	"math"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"
)

// Parse infers the kind of a column from cells: Number or Bool if every cell is of that kind or missing,
// and otherwise Text. It retains cells, which [Column.Text] returns unchanged.
func Parse(name string, cells []string) *Column { return parseColumn(name, cells, false) }

// parseColumn is Parse for a file that uses decimal commas if commaFile is set.
func parseColumn(name string, cells []string, commaFile bool) *Column {
	numbers, parse := make([]float64, len(cells)), selectNumberParser(cells, commaFile)
	for i, cell := range cells {
		numbers[i] = parse(unwrapCell(cell))
	}
	return inferColumn(name, cells, numbers)
}

// inferColumn returns the column whose cells have the values numbers, which are NaN where a cell is not a number. It retains both.
func inferColumn(name string, cells []string, numbers []float64) *Column {
	c := &Column{name: name, kind: Number, text: cells, numbers: numbers}
	var numberCount, wordCount int
	var falseRows, trueRows []int
	for i, cell := range cells {
		if !math.IsNaN(numbers[i]) && cell != "" && isDigit(cell[len(cell)-1]) {
			numberCount++
			continue
		}
		switch cell = unwrapCell(cell); {
		case strings.EqualFold(cell, "true"):
			numbers[i], trueRows = math.NaN(), append(trueRows, i)
		case strings.EqualFold(cell, "false"):
			numbers[i], falseRows = math.NaN(), append(falseRows, i)
		case !math.IsNaN(numbers[i]):
			numberCount++
		case wordCount > len(cells)/2 || !isMissingNumber(cell): // a majority of words already decides the kind and the meaning of None
			wordCount++
		}
	}
	isNotBinary := func(v float64) bool { return v != 0 && v != 1 && !math.IsNaN(v) }
	switch {
	case wordCount == 0 && len(falseRows)+len(trueRows) == 0:
	case wordCount == 0 && !slices.ContainsFunc(numbers, isNotBinary):
		c.kind = Bool
		for value, rows := range [][]int{falseRows, trueRows} {
			for _, i := range rows {
				numbers[i] = float64(value)
			}
		}
	default:
		c.kind, c.labels = Text, make([]string, len(cells))
		for i, cell := range cells {
			// Among words, None is a level, such as the condition without a cue.
			if cell = strings.TrimSpace(cell); !isMissingValue(cell) || cell == "None" && wordCount >= numberCount {
				c.labels[i] = norm.NFC.String(cell) // macOS stores accents decomposed
			}
		}
	}
	return c
}

// IsParsed reports whether the values of c were parsed from text, as opposed to computed.
func (c *Column) IsParsed() bool { return c.text != nil }

// WithValues returns c with the cell of each row in values replaced by that number, where NaN is missing. The kind is inferred again.
func (c *Column) WithValues(values map[int]float64) *Column {
	cells, numbers := make([]string, c.Len()), slices.Clone(c.numbers)
	for row := range cells {
		if v, ok := values[row]; !ok {
			cells[row] = c.formatPortableCell(row)
		} else if numbers[row] = v; !math.IsNaN(v) {
			cells[row] = formatNumber(v)
		}
	}
	out := inferColumn(c.name, cells, numbers)
	out.origins = c.origins
	return out
}

// formatPortableCell returns the trimmed text of row, with a point for a decimal comma.
func (c *Column) formatPortableCell(row int) string {
	cell := strings.TrimSpace(c.Text(row))
	if hasDecimalComma(cell) && !math.IsNaN(c.numbers[row]) {
		return strings.Replace(cell, ",", ".", 1)
	}
	return cell
}
