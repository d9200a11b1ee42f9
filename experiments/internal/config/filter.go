package config

import (
	"fmt"
	"slices"

	"xilab/experiments/internal/sliceutil"
	"xilab/experiments/internal/yamlconfig"
	"xilab/stats/table"
)

// A Filter is the value of "where": for each column a value, a list of values, or {min, max}.
type Filter []filterCondition

type filterCondition = yamlconfig.Located[table.Condition]

// DecodeNode reads a map from column names to conditions.
func (f *Filter) DecodeNode(d *yamlconfig.Decoder, n *yamlconfig.Node) error {
	if n.Kind != yamlconfig.Map {
		return fmt.Errorf("where must be a map, such as {correct: true}, not %s", n.Describe())
	}
	for _, e := range n.Entries {
		c := table.Condition{Column: e.Key.Text}
		var limits struct {
			Min *float64 `json:"min"`
			Max *float64 `json:"max"`
		}
		var target any = &c.Values
		if e.Value.Kind == yamlconfig.Map {
			target = &limits
		}
		if err := d.Decode(c.Column, e.Value, target); err != nil {
			return err
		}
		if c.Min, c.Max = limits.Min, limits.Max; len(c.Values) == 0 && c.Min == nil && c.Max == nil {
			return e.Value.Errorf("%s needs a value, a list of values, a min or a max", c.Column)
		}
		*f = append(*f, filterCondition{Value: c, Position: e.Key.Position})
	}
	return nil
}

// ListColumns returns the column of each condition.
func (f Filter) ListColumns() []Column {
	return sliceutil.Map(f, func(c filterCondition) Column { return Column{Value: c.Value.Column, Position: c.Position} })
}

// Describe formats each condition, as in "same = true".
func (f Filter) Describe() []string {
	return sliceutil.Map(f, func(c filterCondition) string { return c.Value.String() })
}

// Apply returns the rows of t that meet every condition, or an error if none does.
func (f Filter) Apply(t *table.Table) (*table.Table, error) {
	for _, c := range f {
		var err error
		if t, err = t.Where(c.Value); err != nil {
			return nil, c.Position.Wrap(err)
		}
		if t.Len() == 0 {
			return nil, c.Position.Errorf("no row is left by %s", c.Value)
		}
	}
	return t, nil
}

// Check applies the conditions on the columns that t already has, to report an error before inference starts.
func (f Filter) Check(t *table.Table) error {
	_, err := f.RestrictTo(t).Apply(t)
	return err
}

// RestrictTo returns the conditions on the columns that t has.
func (f Filter) RestrictTo(t *table.Table) Filter {
	return slices.DeleteFunc(slices.Clone(f), func(c filterCondition) bool { return !t.Has(c.Value.Column) })
}

// FindRows returns the indices of the rows that Apply returns.
func (f Filter) FindRows(t *table.Table) ([]int, error) {
	const indexColumn = "\x00" // a name that no column has
	kept, err := f.Apply(t.Replace(table.Ints(indexColumn, sliceutil.Indices(t.Len()))))
	if err != nil {
		return nil, err
	}
	indices, err := kept.Floats(indexColumn)
	return sliceutil.Map(indices, func(i float64) int { return int(i) }), err
}
