package table

import (
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
)

// separatorLinePattern matches the first line with which a file declares its separator to Excel.
var separatorLinePattern = regexp.MustCompile(`^"?sep=([,;\t|])"?\r?\n`)

// readDelimited reads text whose fields are separated by commas, semicolons, tabs or spaces.
func readDelimited(data []byte, name string) (*Table, error) {
	if !bytes.Contains(data, []byte("\n")) {
		data = bytes.ReplaceAll(data, []byte("\r"), []byte("\n"))
	}
	if mark := []byte("\n\ufeff"); bytes.Contains(data, mark) { // each of several concatenated files may start with a byte-order mark
		data = bytes.ReplaceAll(data, mark, mark[:1])
	}
	var separator rune
	if m := separatorLinePattern.FindSubmatch(data); m != nil {
		separator, data = rune(m[1][0]), data[len(m[0])-1:] // keep the newline, so that line numbers stay correct
	} else {
		separator = detectSeparator(data[:min(len(data), separatorSearchBytes)])
	}
	rowCount, err := countDelimitedRows(data, separator, name)
	if err != nil {
		return nil, err
	}
	s := rawRows{name: name, semicolons: separator == ';', rows: make([]rawRow, 0, rowCount)}
	for r := newCSVReader(data, separator); ; {
		cells, err := r.Read()
		switch parseErr, isParseErr := errors.AsType[*csv.ParseError](err); {
		case isParseErr:
			return nil, fmt.Errorf(`%s:%d: %w; a field that contains a quote must be quoted, with its quotes doubled`,
				name, parseErr.StartLine, parseErr.Err)
		case err == io.EOF:
			if separator != ',' { // with commas, an extra field may be the decimals of a number
				s.addRowNameHeading()
			}
			return s.buildTable()
		case err != nil:
			return nil, fmt.Errorf("%s: %w", name, err)
		}
		for i := range cells {
			cells[i] = unescapeFormula(cells[i])
		}
		line, _ := r.FieldPos(0)
		if err := s.addRow(line, cells); err != nil {
			return nil, err
		}
	}
}

// addRowNameHeading gives the first column an empty name if it holds row names, for which R's write.table writes no heading.
func (s *rawRows) addRowNameHeading() {
	if len(s.rows) < 3 || !s.rows[0].isNameRow() || s.rows[1].isNameRow() {
		return
	}
	names := map[string]bool{}
	for _, row := range s.rows[1:] {
		if names[row.cells[0]] || len(row.trimCells()) != len(s.rows[0].cells)+1 {
			return
		}
		names[row.cells[0]] = true
	}
	s.rows[0].cells = slices.Insert(s.rows[0].cells, 0, "")
}

// separatorSearchBytes is the length of the prefix that detectSeparator examines.
const separatorSearchBytes = 4 << 20

// countDelimitedRows returns an error if data exceeds the limits. It runs before parsing, which allocates about 40 bytes per cell.
func countDelimitedRows(data []byte, separator rune, name string) (rowCount int, err error) {
	quoted, cells := false, 0
	for line := range bytes.Lines(data) {
		columns := 0
		if !quoted && len(bytes.TrimRight(line, "\r\n")) > 0 { // a row starts
			columns, rowCount = 1, rowCount+1
		}
		for _, c := range line {
			if quoted = quoted != (c == '"'); !quoted && rune(c) == separator {
				columns++
			}
		}
		cells += columns
		if err := checkSize(name, columns, cells); err != nil {
			return 0, err
		}
	}
	return rowCount, nil
}

func newCSVReader(data []byte, separator rune) *csv.Reader {
	r := csv.NewReader(bytes.NewReader(data))
	r.Comma, r.FieldsPerRecord = separator, -1
	r.TrimLeadingSpace = separator != '\t' // it would remove empty fields between tabs
	return r
}

// detectSeparator returns the separator that splits the largest number of leading rows into
// an equal number of fields. The comma loses ties, because it may be a decimal mark.
// Spaces count only if nothing else splits the rows, and they give three fields or more, with a number among them.
func detectSeparator(data []byte) rune {
	best, maxCount := ',', 0
	for _, separator := range "\t;, " {
		if separator == ' ' && maxCount > 0 {
			break
		}
		r := newCSVReader(data, separator)
		rowsOfWidth, agreeingCount := map[int]int{}, 0
		for range headerSearchRows {
			cells, err := r.Read()
			if err == io.EOF {
				break
			}
			if err == nil && !isBlank(cells) {
				rowsOfWidth[len(cells)]++
				if separator != ' ' && len(cells) > 1 || len(cells) > 2 && slices.ContainsFunc(cells, isNumeric) {
					agreeingCount = max(agreeingCount, rowsOfWidth[len(cells)])
				}
			}
		}
		if agreeingCount > maxCount && agreeingCount >= rowsOfWidth[1] && (separator != ' ' || rowsOfWidth[1]+rowsOfWidth[2] == 0) {
			best, maxCount = separator, agreeingCount
		}
	}
	return best
}
