package table

import (
	"bytes"
	"encoding/csv"
	"io"
	"strings"
)

// WriteCSV writes the table with a header row. Cells that were read from a file keep their text, other numbers have the
// shortest exact representation, and a missing value is an empty field. Text that a spreadsheet would evaluate as a
// formula is prefixed with an apostrophe, which [Read] removes.
func (t *Table) WriteCSV(w io.Writer) error {
	out := csv.NewWriter(w)
	record := make([]string, len(t.columns))
	for row := -1; row < t.Len(); row++ {
		for j, c := range t.columns {
			if row < 0 {
				record[j] = EscapeFormula(c.name)
			} else {
				record[j] = EscapeFormula(c.Text(row))
			}
		}
		if len(record) > 0 && isBlank(record) {
			record[0] = "NA" // a blank line would not read back as a row
		}
		if err := out.Write(record); err != nil {
			return err
		}
	}
	out.Flush()
	return out.Error()
}

// CSV returns what [Table.WriteCSV] writes.
func (t *Table) CSV() []byte {
	var b bytes.Buffer
	_ = t.WriteCSV(&b) // writing to memory cannot fail
	return b.Bytes()
}

// EscapeFormula prefixes an apostrophe to a cell that a spreadsheet would evaluate. It ignores leading apostrophes
// when testing the cell, so that [Read] can invert it exactly.
func EscapeFormula(cell string) string {
	trimmed := strings.TrimLeft(cell, "' \t\r\n")
	if trimmed != "" && strings.ContainsRune("=+-@", rune(trimmed[0])) && !isNumeric(trimmed) {
		return "'" + cell
	}
	return cell
}

func unescapeFormula(cell string) string {
	if rest, ok := strings.CutPrefix(cell, "'"); ok && EscapeFormula(rest) == cell {
		return rest
	}
	return cell
}
