package table

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"xilab/internal/suggest"
)

// Select returns the given rows, in that order. An index may repeat.
func (t *Table) Select(rows []int) *Table {
	out := *t
	out.origins = gather(t.origins, rows, origin{})
	out.columns = make([]*Column, len(t.columns))
	for i, c := range t.columns {
		out.columns[i] = c.selectRows(rows)
	}
	return &out
}

// Filter returns the rows for which keep is true.
func (t *Table) Filter(keep func(row int) bool) *Table {
	rows := make([]int, 0, t.Len())
	for i := range t.Len() {
		if keep(i) {
			rows = append(rows, i)
		}
	}
	if len(rows) == t.Len() {
		return t
	}
	return t.Select(rows)
}

// SelectComplete returns the rows that have a value in each of the named columns.
func (t *Table) SelectComplete(names ...string) (*Table, error) {
	columns, err := t.getColumns(names)
	if err != nil {
		return nil, err
	}
	return t.Filter(func(row int) bool {
		return !slices.ContainsFunc(columns, func(c *Column) bool { return c.Missing(row) })
	}), nil
}

func (t *Table) getColumns(names []string) ([]*Column, error) {
	columns := make([]*Column, len(names))
	for i, name := range names {
		var err error
		if columns[i], err = t.Column(name); err != nil {
			return nil, err
		}
	}
	return columns, nil
}

// A Condition holds for a row whose value in Column is one of Values (if any are
// given) and lies between Min and Max, inclusive (where those are set). A missing
// value meets no condition. "0.5" matches 0.50 and "true" matches 1, unless
// the column distinguishes two spellings of one number, as identifiers such as 1.1 and 1.10 do.
type Condition struct {
	Column   string
	Values   []string
	Min, Max *float64
}

// Equal returns the condition that a column has one of the given values.
func Equal(column string, values ...string) Condition {
	return Condition{Column: column, Values: values}
}

// String formats the condition, as in "same = true" or "200 ≤ rt ≤ 3000".
func (c Condition) String() string {
	s := c.Column
	if c.Min != nil && c.Max != nil {
		s = fmt.Sprintf("%g ≤ %s", *c.Min, s)
	} else if c.Min != nil {
		s += fmt.Sprintf(" ≥ %g", *c.Min)
	}
	if c.Max != nil {
		s += fmt.Sprintf(" ≤ %g", *c.Max)
	}
	if len(c.Values) > 0 {
		s += " = " + strings.Join(c.Values, " or ")
	}
	return s
}

// Where returns the rows that meet every condition. A value that cannot occur in
// its column, such as a misspelled level, is an error.
func (t *Table) Where(conditions ...Condition) (*Table, error) {
	fails := make([]bool, t.Len())
	for _, condition := range conditions {
		matches, err := t.compileCondition(condition)
		if err != nil {
			return nil, err
		}
		for i := range fails {
			fails[i] = fails[i] || !matches(i)
		}
	}
	return t.Filter(func(row int) bool { return !fails[row] }), nil
}

func (t *Table) compileCondition(condition Condition) (func(row int) bool, error) {
	c, err := t.Column(condition.Column)
	if err != nil {
		return nil, err
	}
	allowed, err := t.resolveValues(c, condition.Values)
	if err != nil {
		return nil, err
	}
	bounded := condition.Min != nil || condition.Max != nil
	if bounded && c.kind == Text {
		if _, err := t.Floats(c.name); err != nil {
			return nil, err
		}
	}
	low, high := math.Inf(-1), math.Inf(1)
	if condition.Min != nil {
		low = *condition.Min
	}
	if condition.Max != nil {
		high = *condition.Max
	}
	if !(low <= high) {
		return nil, fmt.Errorf("%s has min %g above max %g", c.name, low, high)
	}
	return func(row int) bool {
		return !c.Missing(row) && (len(condition.Values) == 0 || allowed[c.Label(row)]) &&
			(!bounded || low <= c.Float(row) && c.Float(row) <= high)
	}, nil
}

// resolveValues returns the set of labels of c that the user-supplied values select.
func (t *Table) resolveValues(c *Column, values []string) (map[string]bool, error) {
	if len(values) == 0 || t.Len() == 0 {
		return nil, nil
	}
	allowed, levels := map[string]bool{}, c.Levels()
	for _, value := range values {
		label := c.normalizeValue(value)
		isPossible := slices.Contains(levels, label) || slices.Contains(c.declaredLevels, label)
		if c.kind != Text {
			cell := Parse(c.name, []string{label})
			isPossible = cell.kind == c.kind && !cell.Missing(0)
		}
		if !isPossible {
			return nil, t.errorf("%w", suggest.NewUnknownError("value of "+c.name, value, levels))
		}
		allowed[label] = true
	}
	if c.kind != Number || t.hasIdentifiers(c) {
		return allowed, nil
	}
	for _, label := range slices.Sorted(maps.Keys(allowed)) {
		value := normalizeNumber(label)
		spellings := slices.DeleteFunc(slices.Clone(levels), func(level string) bool { return normalizeNumber(level) != value })
		if len(spellings) > 1 && slices.ContainsFunc(spellings, func(level string) bool { return !allowed[level] }) {
			return nil, t.errorf("%s has the spellings %q in different files; list all of them, or select files by source_file", c.name, spellings)
		}
		for _, level := range spellings {
			allowed[level] = true
		}
	}
	return allowed, nil
}

// A Group is the rows that share their labels in some columns.
type Group struct {
	Labels []string // one for each grouping column
	Rows   []int    // ascending; indices for [Table.Select]
}

// GroupBy splits the rows by the named columns. Groups come in level order, the
// first column varying slowest. A row missing any of the columns is in no group.
// With no names, all the rows are one group.
func (t *Table) GroupBy(names ...string) ([]Group, error) {
	columns, err := t.getColumns(names)
	if err != nil || t.Len() == 0 {
		return nil, err
	}
	all := make([]int, t.Len())
	for i := range all {
		all[i] = i
	}
	groups := []Group{{Rows: all}}
	for _, c := range columns {
		codes, levels := c.Codes()
		var split []Group
		for _, g := range groups {
			for _, rows := range splitByCode(g.Rows, codes, len(levels)) {
				split = append(split, Group{slices.Concat(g.Labels, []string{levels[codes[rows[0]]]}), rows})
			}
		}
		groups = split
	}
	return groups, nil
}

// splitByCode returns the rows of each code that occurs, in order of code.
func splitByCode(rows, codes []int, levels int) [][]int {
	byCode := make(map[int][]int, min(levels, len(rows)))
	var found []int
	for _, row := range rows {
		if code := codes[row]; code >= 0 {
			if byCode[code] == nil {
				found = append(found, code)
			}
			byCode[code] = append(byCode[code], row)
		}
	}
	slices.Sort(found)
	parts := make([][]int, len(found))
	for i, code := range found {
		parts[i] = byCode[code]
	}
	return parts
}
