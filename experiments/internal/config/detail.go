package config

import (
	"fmt"
	"slices"

	"xilab/experiments/internal/sliceutil"
	"xilab/stats/table"
)

// DetailTable describes a table with finer rows than the main table, such as one for each epoch of each student. An analysis or a figure selects
// it by naming one of OwnColumns.
type DetailTable struct {
	FileName      string
	SharedColumns []string // the columns that it repeats from the main table
	OwnColumns    []string
}

func (d *DetailTable) listColumns() []string { return slices.Concat(d.SharedColumns, d.OwnColumns) }

// DetailTables are the detail tables of an experiment.
type DetailTables []*DetailTable

// ListOwnColumns returns the columns of all the detail tables that are not in the main table.
func (details DetailTables) ListOwnColumns() []string {
	return slices.Concat(sliceutil.Map(details, func(d *DetailTable) []string { return d.OwnColumns })...)
}

// Find returns the detail table that has the most columns of used, including at least one of its OwnColumns. It returns nil if used belongs
// to the main table.
func (details DetailTables) Find(used []Column) (best *DetailTable) {
	countUsed := func(names []string) int {
		return len(slices.DeleteFunc(GetColumnNames(used), func(name string) bool { return !slices.Contains(names, name) }))
	}
	for _, d := range details {
		if countUsed(d.OwnColumns) > 0 && (best == nil || countUsed(d.listColumns()) > countUsed(best.listColumns())) {
			best = d
		}
	}
	return best
}

// CheckColumns returns an error unless all of used are in one table: a detail table, or the main table, whose columns are mainNames.
func (details DetailTables) CheckColumns(mainNames []string, used []Column) error {
	d := details.Find(used)
	if d == nil {
		return CheckColumns(mainNames, used)
	}
	if err := CheckColumns(d.listColumns(), used); err != nil {
		return fmt.Errorf("%w; those are the columns of %s, the table that has the other referenced columns", err, d.FileName)
	}
	return nil
}

// DetailBuilder accumulates the rows of a detail table. Its leading OwnColumns are labels, and the others are numbers.
type DetailBuilder struct {
	parentIndices []int // rows of the table that has the shared columns
	labels        [][]string
	numbers       [][]float64
}

// AddRow appends a row that takes its shared columns from row parentIndex of the main table.
func (b *DetailBuilder) AddRow(parentIndex int, labels []string, numbers ...float64) {
	b.parentIndices, b.labels, b.numbers = append(b.parentIndices, parentIndex), append(b.labels, labels), append(b.numbers, numbers)
}

// Build returns the table that d describes, with shared columns from parent. There must be at least one row. Levels are in order of first
// occurrence.
func (b *DetailBuilder) Build(d *DetailTable, parent *table.Table) *table.Table {
	columns := slices.DeleteFunc(parent.Select(b.parentIndices).Columns(), func(c *table.Column) bool { return !slices.Contains(d.SharedColumns, c.Name()) })
	for j, name := range d.OwnColumns {
		if j >= len(b.labels[0]) {
			columns = append(columns, table.Numbers(name, sliceutil.Map(b.numbers, func(row []float64) float64 { return row[j-len(b.labels[0])] })))
			continue
		}
		var levels []string
		values := sliceutil.Map(b.labels, func(row []string) string {
			if !slices.Contains(levels, row[j]) {
				levels = append(levels, row[j])
			}
			return row[j]
		})
		columns = append(columns, table.Factor(name, values, levels))
	}
	return JoinColumns(columns)
}
