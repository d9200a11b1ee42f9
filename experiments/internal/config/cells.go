package config

import (
	"maps"
	"strings"

	"xilab/experiments/internal/yamlconfig"
)

// Cell is one cell of a factorial design: it maps each of its factors to a level index.
type Cell map[*Factor]int

// Cross returns every combination of levels. The first factor varies slowest.
func (fs Factors) Cross() []Cell {
	cells := []Cell{{}}
	for _, f := range fs {
		var next []Cell
		for _, c := range cells {
			for level := range f.Labels {
				next = append(next, c.Merge(Cell{f: level}))
			}
		}
		cells = next
	}
	return cells
}

// GetFirstCell returns the first level of each factor. Merging it into a cell puts every factor in scope, so that the error for a
// misspelled $name can suggest any of them.
func (fs Factors) GetFirstCell() Cell {
	c := Cell{}
	for _, f := range fs {
		c[f] = 0
	}
	return c
}

// Merge returns the union of c and other. For a factor in both, other takes precedence.
func (c Cell) Merge(other Cell) Cell {
	merged := maps.Clone(c)
	maps.Copy(merged, other)
	return merged
}

// Describe formats the levels of fs in c, as in "region = narrow, run = 2".
func (fs Factors) Describe(c Cell) string {
	var parts []string
	for _, f := range fs {
		parts = append(parts, f.Name+" = "+f.Labels[c[f]])
	}
	return strings.Join(parts, ", ")
}

// NewDecoder returns a decoder that resolves $name to its level in c, or otherwise to outer[name].
func (c Cell) NewDecoder(outer map[string]*yamlconfig.Node) *yamlconfig.Decoder {
	variables := map[string]*yamlconfig.Node{}
	maps.Copy(variables, outer)
	for f, level := range c {
		variables[f.Name] = f.values[level]
	}
	return &yamlconfig.Decoder{Variables: variables}
}
