package table

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"xilab/internal/parallel"
	"xilab/internal/plural"
	"xilab/stats/internal/apa"
)

// A rawRows holds the rows of a file before the header is identified.
type rawRows struct {
	name       string
	rows       []rawRow // excludes blank rows
	cellCount  int
	semicolons bool             // the separator, which suggests decimal commas
	ragged     bool             // the format omits trailing empty cells
	skipped    map[string][]int // line numbers, by what the lines contain
}

type rawRow struct {
	line  int
	cells []string
}

func (s *rawRows) addRow(line int, cells []string) error {
	s.cellCount += len(cells)
	if err := checkSize(s.name, len(cells), s.cellCount); err != nil {
		return err
	}
	if !isBlank(cells) {
		s.rows = append(s.rows, rawRow{line, cells})
	}
	return nil
}

// skipRows records that rows are not data. content says what they are, for the table's notes.
func (s *rawRows) skipRows(content string, rows ...rawRow) {
	if s.skipped == nil {
		s.skipped = map[string][]int{}
	}
	for _, row := range rows {
		s.skipped[content] = append(s.skipped[content], row.line)
	}
}

func isFilled(cell string) bool { return strings.TrimSpace(cell) != "" }

func isBlank(cells []string) bool { return !slices.ContainsFunc(cells, isFilled) }

func countCells(cells []string, matches func(string) bool) (count int) {
	for _, cell := range cells {
		if matches(cell) {
			count++
		}
	}
	return count
}

func (r rawRow) countFilledCells() int { return countCells(r.cells, isFilled) }

func (r rawRow) countDistinctCells() int {
	return countCells(slices.Compact(slices.Sorted(slices.Values(r.cells))), isFilled)
}

// hasValues reports whether any cell is a data value that cannot be a column name: a number, or a missing-value marker.
func (r rawRow) hasValues() bool {
	return slices.ContainsFunc(r.cells, func(cell string) bool {
		return isFilled(cell) && (isNumeric(cell) || isMissingValue(strings.TrimSpace(cell)))
	})
}

func (r rawRow) isAllNumeric() bool { return countCells(r.cells, isNumeric) == r.countFilledCells() }

// isAfterGap reports whether a blank line may separate r from the previous row.
func (r rawRow) isAfterGap(previous rawRow) bool { return r.line > previous.line+1 }

// getCell returns the cell at index j, or "" past the end of the row.
func (r rawRow) getCell(j int) string {
	if j < len(r.cells) {
		return r.cells[j]
	}
	return ""
}

// trimCells returns the cells up to the last filled one.
func (r rawRow) trimCells() []string {
	cells := r.cells
	for !isFilled(cells[len(cells)-1]) {
		cells = cells[:len(cells)-1]
	}
	return cells
}

// buildTable identifies the header, removes the rows that are not data, and parses the rest.
func (s *rawRows) buildTable() (*Table, error) {
	if len(s.rows) == 0 {
		return nil, fmt.Errorf("%s: %w", s.name, ErrEmpty)
	}
	headerIndex := s.findHeader()
	header := s.rows[headerIndex]
	if !header.isPandasArrayHeader() && header.isAllNumeric() {
		return nil, fmt.Errorf("%s:%d: the first row holds numbers, where the names of the columns should be", s.name, header.line)
	}
	var tables []*Table
	for _, part := range s.splitSections(headerIndex) {
		t, err := s.parseRows(part.header, s.selectDataRows(part))
		if err != nil {
			return nil, err
		}
		tables = append(tables, t)
	}
	t := tables[0]
	if len(tables) > 1 {
		var err error
		if t, err = Stack(s.name, tables...); err != nil {
			return nil, err
		}
	}
	if headerIndex > 0 {
		t.notes = []string{fmt.Sprintf("%s: took line %d as the header, and skipped %d above it", s.name, header.line, headerIndex)}
	}
	for _, content := range slices.Sorted(maps.Keys(s.skipped)) {
		var lines []string
		for _, line := range slices.Sorted(slices.Values(s.skipped[content])) {
			lines = append(lines, strconv.Itoa(line))
		}
		t.notes = append(t.notes, fmt.Sprintf("%s: skipped %s with %s: %s", s.name, plural.FormatCount(len(lines), "line"), content, apa.FormatTruncatedList(lines)))
	}
	return t, nil
}

// parseRows converts body to columns, which header names.
func (s *rawRows) parseRows(header rawRow, body []rawRow) (*Table, error) {
	width, err := s.countColumns(header, body)
	if err != nil {
		return nil, err
	}
	file := s.name
	t := &Table{source: s.name, origins: make([]origin, 0, len(body))}
	for _, row := range body {
		t.origins = append(t.origins, origin{&file, row.line})
	}
	commaFile := s.semicolons && slices.ContainsFunc(body, func(r rawRow) bool { return slices.ContainsFunc(r.cells, hasDecimalComma) })
	parsed := make([]*Column, width)
	if err := parallel.ForEach(context.Background(), width, parallel.Options{}, func(_ context.Context, _, j int) error {
		cells := make([]string, len(body))
		for i, row := range body {
			cells[i] = row.getCell(j)
		}
		parsed[j] = parseColumn(strings.TrimSpace(header.getCell(j)), cells, commaFile)
		return nil
	}); err != nil {
		return nil, err
	}
	var columns []*Column
	byName := map[string][]string{}
	for j, c := range parsed {
		if c.name == "" && isBlank(c.text) {
			continue // a trailing separator
		}
		if c.name == "" {
			c.name = fmt.Sprintf("column%d", j+1)
		}
		if previous, duplicate := byName[c.name]; duplicate && slices.Equal(previous, c.text) {
			continue // PsychoPy repeats some columns
		}
		byName[c.name], columns = c.text, append(columns, c)
	}
	return t.With(columns...)
}

// countColumns returns the number of columns. It is an error if a row of body does not fit header.
func (s *rawRows) countColumns(header rawRow, body []rawRow) (int, error) {
	width, namedCount := len(header.cells), len(header.trimCells())
	for _, row := range body {
		switch n := len(row.cells); {
		case s.ragged:
			width = max(width, n)
		case n < namedCount:
			return 0, fmt.Errorf("%s:%d: %d fields, but the header (line %d) has %d; is the row truncated, or not part of the table?",
				s.name, row.line, n, header.line, namedCount)
		case !s.fitsHeader(row, header):
			return 0, fmt.Errorf("%s:%d: %d fields, but the header (line %d) has %d; does an unquoted value contain the separator, such as a decimal comma?",
				s.name, row.line, n, header.line, width)
		}
	}
	return width, checkSize(s.name, width, width*len(body))
}

// fitsHeader reports whether row has a field for each name in header, and no value beyond its fields.
func (s *rawRows) fitsHeader(row, header rawRow) bool {
	return s.ragged || len(row.cells) >= len(header.trimCells()) && len(row.trimCells()) <= len(header.cells)
}
