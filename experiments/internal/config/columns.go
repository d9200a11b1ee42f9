package config

import (
	"slices"

	"xilab/experiments/internal/sliceutil"
	"xilab/experiments/internal/yamlconfig"
	"xilab/internal/suggest"
	"xilab/stats/table"
)

// Column is a column name with its position in a YAML file.
type Column = yamlconfig.Located[string]

// OmitUnset removes the columns whose keys are absent from the file.
func OmitUnset(columns ...Column) []Column {
	return slices.DeleteFunc(columns, func(c Column) bool { return c == Column{} })
}

// GetColumnNames returns the name of each of columns.
func GetColumnNames(columns []Column) []string {
	return sliceutil.Map(columns, func(c Column) string { return c.Value })
}

// CheckColumns returns an error for the first of columns whose name is not in valid.
func CheckColumns(valid []string, columns []Column) error {
	for _, c := range columns {
		if !slices.Contains(valid, c.Value) {
			return c.Position.Wrap(suggest.NewUnknownError("column", c.Value, sliceutil.Distinct(slices.Clone(valid))))
		}
	}
	return nil
}

// JoinColumns concatenates columns into a table. It panics if their names are not unique or their lengths differ.
func JoinColumns(columns ...[]*table.Column) *table.Table {
	t, err := table.New(slices.Concat(columns...)...)
	if err != nil {
		panic(err)
	}
	return t
}
