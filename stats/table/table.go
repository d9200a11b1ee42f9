// Package table holds tidy data: named, typed columns with missing values and
// ordered factor levels. It reads the formats that lab software exports, and writes CSV
// that is safe to open in a spreadsheet.
//
// Tables and columns are immutable, so they are safe to share.
package table

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"

	"xilab/internal/suggest"
)

// A Table is a list of columns of equal length and distinct names.
type Table struct {
	columns []*Column
	origins []origin // one for each row
	source  string   // file or pattern, or "" for a table built in memory
	notes   []string
}

// An origin is the source of a row. If file is nil, line is the 1-based row number.
// In a file whose rows are not lines, line is the negated row number.
type origin struct {
	file *string
	line int
}

func (o origin) String() string {
	if o.file == nil {
		return fmt.Sprintf("row %d", o.line)
	}
	if o.line < 0 {
		return fmt.Sprintf("%s, row %d", *o.file, -o.line)
	}
	return fmt.Sprintf("%s:%d", *o.file, o.line)
}

// New returns a table of the given columns. It is an error for two to share a
// name; New panics if their lengths differ.
func New(columns ...*Column) (*Table, error) {
	t := &Table{}
	if len(columns) > 0 {
		t.origins = make([]origin, columns[0].Len())
	}
	for i := range t.origins {
		t.origins[i].line = i + 1
	}
	return t.With(columns...)
}

// With returns t with columns appended, under the conditions of [New].
func (t *Table) With(columns ...*Column) (*Table, error) {
	out := *t
	out.columns = slices.Concat(t.columns, columns)
	seen := make(map[string]bool, len(out.columns))
	for _, c := range out.columns {
		if c.Len() != t.Len() {
			panic(fmt.Sprintf("table: column %q has %d rows, not %d", c.name, c.Len(), t.Len()))
		}
		if seen[c.name] {
			return nil, t.errorf("two columns are named %q", c.name)
		}
		seen[c.name] = true
	}
	return &out, nil
}

// Without returns t without the named columns. Names that t lacks are ignored.
func (t *Table) Without(names ...string) *Table {
	out := *t
	for _, name := range names {
		if found := t.findColumns(name); len(found) == 1 {
			out.columns = slices.DeleteFunc(out.Columns(), func(c *Column) bool { return c == found[0] })
		}
	}
	return &out
}

// Replace returns t with c replacing the column of exactly that name, or appended if there is none.
// It panics if the lengths of c and t differ.
func (t *Table) Replace(c *Column) *Table {
	if c.Len() != t.Len() {
		panic(fmt.Sprintf("table: column %q has %d rows, not %d", c.name, c.Len(), t.Len()))
	}
	out := *t
	out.columns = slices.Clone(t.columns)
	if i := slices.Index(t.Names(), c.name); i >= 0 {
		out.columns[i] = c
	} else {
		out.columns = append(out.columns, c)
	}
	return &out
}

// Len returns the number of rows.
func (t *Table) Len() int { return len(t.origins) }

// Columns returns the columns, from left to right.
func (t *Table) Columns() []*Column { return slices.Clone(t.columns) }

// Names returns the names of the columns, from left to right.
func (t *Table) Names() []string {
	names := make([]string, len(t.columns))
	for i, c := range t.columns {
		names[i] = c.name
	}
	return names
}

// Origin returns the source of row for error messages: "rt.csv:14", or "row 13" in a table built in memory.
// Filtering preserves it.
func (t *Table) Origin(row int) string { return t.origins[row].String() }

// CellOrigin is [Table.Origin] for a cell of the column c, which [Table.ConcatColumns] may have added from another file.
func (t *Table) CellOrigin(c *Column, row int) string { return t.getOrigin(c, row).String() }

func (t *Table) getOrigin(c *Column, row int) origin {
	if c.origins != nil {
		return c.origins[row]
	}
	return t.origins[row]
}

// ConcatColumns is [Table.With] for the columns of other, whose cells keep their own file and line.
func (t *Table) ConcatColumns(other *Table) (*Table, error) {
	columns := make([]*Column, len(other.columns))
	for i, c := range other.columns {
		if columns[i] = new(*c); c.origins == nil {
			columns[i].origins = other.origins
		}
	}
	return t.With(columns...)
}

// Notes describes what the reader skipped, such as a title above the header.
func (t *Table) Notes() []string { return slices.Clone(t.notes) }

// Has reports whether [Table.Column] would find the name.
func (t *Table) Has(name string) bool { return len(t.findColumns(name)) == 1 }

// Column returns the column of that name or, failing that, the only one whose
// name differs from it just in case.
func (t *Table) Column(name string) (*Column, error) {
	switch found := t.findColumns(name); len(found) {
	case 0:
		return nil, t.errorf("%w", suggest.NewUnknownError("column", name, t.Names()))
	case 1:
		return found[0], nil
	default:
		return nil, t.errorf("%q could mean column %q or %q", name, found[0].name, found[1].name)
	}
}

// findColumns returns the column with exactly that name, or else all columns whose names differ from it only in case.
func (t *Table) findColumns(name string) []*Column {
	if i := slices.IndexFunc(t.columns, func(c *Column) bool { return c.name == name }); i >= 0 {
		return t.columns[i : i+1]
	}
	folded := foldName(name)
	return slices.DeleteFunc(t.Columns(), func(c *Column) bool { return foldName(c.name) != folded })
}

// foldName normalizes the case of name and the encoding of its accents.
func foldName(name string) string { return strings.ToLower(norm.NFC.String(name)) }

// Floats returns a column's values, with NaN where missing and booleans as 0
// and 1. A cell that is text or infinite is an error that names its line.
func (t *Table) Floats(name string) ([]float64, error) {
	c, err := t.Column(name)
	if err != nil {
		return nil, err
	}
	values := make([]float64, c.Len())
	for i := range values {
		values[i] = c.Float(i)
		if math.IsInf(values[i], 0) {
			return nil, fmt.Errorf("%s: %s is %q, which is not a finite number", t.CellOrigin(c, i), c.name, c.Text(i))
		}
		if math.IsNaN(values[i]) && !c.Missing(i) && !isMissingNumber(unwrapCell(c.Label(i))) {
			return nil, fmt.Errorf("%s: %s is %q, which %s", t.CellOrigin(c, i), c.name, c.Text(i), describeNonNumber(c.Label(i)))
		}
	}
	return values, nil
}

// Predictor returns a column whose kind determines how it is modeled. Text that is mostly numbers is an error unless its
// levels were declared, because one invalid cell would otherwise turn a covariate into a factor.
func (t *Table) Predictor(name string) (*Column, error) {
	c, err := t.Column(name)
	if err != nil || !c.isMostlyNumeric() {
		return c, err
	}
	values, err := t.Floats(name)
	if err != nil {
		return nil, fmt.Errorf("%w; correct it, or declare the column's levels if it is a factor", err)
	}
	return Numbers(c.name, values), nil // the rows with text have been filtered out
}

// errorf formats an error about the whole table, prefixed by its source.
func (t *Table) errorf(format string, args ...any) error {
	err := fmt.Errorf(format, args...)
	if t.source == "" {
		return err
	}
	return fmt.Errorf("%s: %w", t.source, err)
}
