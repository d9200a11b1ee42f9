package protocol

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"xilab/stats/table"
)

// FormatConditionTables returns, by path, a CSV file for each group, with a row for each trial in the order of presentation.
func (s *Study) FormatConditionTables() (map[string][]byte, error) {
	var labels []*table.Column
	for _, c := range s.Labels.Columns() {
		labels = append(labels, escapePythonCells(c))
	}
	labelTable, err := table.New(labels...)
	if err != nil {
		return nil, err
	}
	files := map[string][]byte{}
	for g, group := range s.Groups {
		var rows []int
		var blocks []string
		for b, block := range group.Blocks {
			for _, i := range block {
				rows, blocks = append(rows, i), append(blocks, strconv.Itoa(b+1))
			}
		}
		column := func(name string, getValue func(Trial) any) *table.Column {
			cells := make([]string, len(rows))
			for row, i := range rows {
				cells[row] = fmt.Sprint(getValue(s.Trials[i]))
			}
			return table.Strings(name, cells)
		}
		t, err := labelTable.Select(rows).With(
			column("foil", func(t Trial) any { return t.IsFoil }),
			column("group", func(Trial) any { return g + 1 }),
			table.Strings("block", blocks),
			column("picture", func(t Trial) any { return t.ImagePath }),
			column("picture_width", func(t Trial) any { return t.Width }),
			column("picture_height", func(t Trial) any { return t.Height }),
			column("fixation_x", func(t Trial) any { return t.Fixation[0] }),
			column("fixation_y", func(t Trial) any { return t.Fixation[1] }),
			column("correct_key", func(t Trial) any { return append([]string{""}, group.Keys...)[t.Answer+1] }),
			column("key_prompt", func(Trial) any { return "Press " + s.formatPrompt(group) }))
		if err != nil {
			return nil, fmt.Errorf("a factor has the name of a column of the condition tables; rename it (%w)", err)
		}
		files[fmt.Sprintf("conditions/group-%02d.csv", g+1)] = t.CSV()
	}
	return files, nil
}

// formatPrompt lists the keys of g with their answers, as in "F: same object, J: not the same object".
func (s *Study) formatPrompt(g Group) string {
	parts := listResponseKeys(len(g.Keys))
	for i, key := range parts {
		parts[i] = strings.ToUpper(key) + ": " + s.Answers[slices.Index(g.Keys, key)]
	}
	return strings.Join(parts, ", ")
}

// escapePythonCells prefixes an apostrophe to the cells that PsychoPy would evaluate as Python: those that start with [, ( or $. The
// table writer escapes spreadsheet formulas.
func escapePythonCells(c *table.Column) *table.Column {
	cells := make([]string, c.Len())
	for row := range cells {
		if cells[row] = c.Text(row); strings.IndexAny(strings.TrimSpace(cells[row]), "[($") == 0 {
			cells[row] = "'" + cells[row]
		}
	}
	return table.Strings(c.Name(), cells)
}
