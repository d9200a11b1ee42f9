package table

import (
	"fmt"
	"math"
	"slices"
)

// Stack concatenates the rows of tables, matching columns by name as [Table.Column] does. A column that a table lacks is
// missing in its rows. Each cell keeps its value, and kinds are inferred again. source names the result in error messages.
func Stack(source string, tables ...*Table) (*Table, error) {
	out := &Table{source: source}
	var columns []*columnBuilder
	indexByName := map[string]int{}
	spellings := map[string][]string{} // the names so far, by their folded spelling
	for _, t := range tables {
		for _, c := range t.columns {
			j, known := indexByName[c.name]
			others := spellings[foldName(c.name)]
			if k := slices.IndexFunc(others, func(name string) bool { return !known && slices.Equal(t.findColumns(name), []*Column{c}) }); k >= 0 {
				j = indexByName[others[k]]
			} else if !known {
				j, columns = len(columns), append(columns, &columnBuilder{name: c.name})
				indexByName[c.name], spellings[foldName(c.name)] = j, append(others, c.name)
			}
			if err := checkSize(source, len(columns), len(columns)*(out.Len()+t.Len())); err != nil {
				return nil, err
			}
			columns[j].padTo(out.Len())
			columns[j].appendColumn(c)
		}
		out.origins, out.notes = append(out.origins, t.origins...), append(out.notes, t.notes...)
	}
	for _, b := range columns {
		b.padTo(out.Len())
		out.columns = append(out.columns, inferColumn(b.name, b.cells, b.numbers))
	}
	return out, nil
}

// A columnBuilder concatenates columns. It keeps each parsed value, so that one file cannot determine the decimal mark of another.
type columnBuilder struct {
	name    string
	cells   []string
	numbers []float64
}

func (b *columnBuilder) appendColumn(c *Column) {
	for row := range c.Len() {
		b.cells = append(b.cells, c.formatPortableCell(row))
	}
	b.numbers = append(b.numbers, c.numbers...)
}

// padTo appends missing values until there are rowCount rows.
func (b *columnBuilder) padTo(rowCount int) {
	b.cells = padCells(b.cells, rowCount)
	b.numbers = append(b.numbers, slices.Repeat([]float64{math.NaN()}, rowCount-len(b.numbers))...)
}

// RowColumn is the column with the 1-based index of each input row of [Table.PivotLonger].
const RowColumn = "row"

// PivotLonger converts a table with one column per condition to a table with one row per measurement. The cells of columns
// go into a column named value, and their names, in the given order, become the levels of a factor named level.
// It adds [RowColumn] if t has none.
func (t *Table) PivotLonger(columns []string, value, level string) (*Table, error) {
	if err := checkSize(t.source, len(t.columns), len(t.columns)*len(columns)*t.Len()); err != nil {
		return nil, err
	}
	sources, err := t.getColumns(columns)
	if err != nil {
		return nil, err
	}
	var rows, rowNumbers []int
	var levels []string
	var values columnBuilder
	for i, c := range sources {
		if slices.Contains(sources[:i], c) {
			return nil, fmt.Errorf("column %q is listed twice", columns[i])
		}
		values.appendColumn(c)
		for row := range c.Len() {
			rows, rowNumbers, levels = append(rows, row), append(rowNumbers, row+1), append(levels, columns[i])
		}
	}
	long := t.Select(rows).Without(columns...)
	if !long.Has(RowColumn) {
		long = long.Replace(Ints(RowColumn, rowNumbers))
	}
	measurements := Numbers(value, values.numbers)
	if slices.ContainsFunc(sources, (*Column).IsParsed) {
		measurements = inferColumn(value, values.cells, values.numbers)
	}
	return long.With(measurements, Factor(level, levels, columns))
}
