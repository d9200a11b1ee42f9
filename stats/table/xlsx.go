package table

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"

	"github.com/xuri/excelize/v2"
)

// readWorkbook reads the one visible sheet of an .xlsx file that holds a table.
func readWorkbook(data []byte, name string) (*Table, error) {
	// Raw values, since a cell's format would round them.
	workbook, err := excelize.OpenReader(bytes.NewReader(data), excelize.Options{RawCellValue: true, UnzipSizeLimit: MaxBytes, UnzipXMLSizeLimit: MaxBytes})
	if err != nil {
		return nil, fmt.Errorf("%s: not a readable .xlsx workbook: %w", name, err)
	}
	defer workbook.Close()
	found, foundSheetName := &rawRows{name: name}, ""
	var notes []string
	for _, sheetName := range workbook.GetSheetList() {
		if visible, err := workbook.GetSheetVisible(sheetName); err == nil && !visible {
			continue
		}
		s, err := readWorksheet(workbook, sheetName, name)
		if err != nil {
			return nil, err
		}
		if s.isTabular() && found.isTabular() {
			return nil, fmt.Errorf("%s: sheets %q and %q both hold a table; save one of them as a separate file", name, foundSheetName, sheetName)
		}
		if s.isTabular() || !found.isTabular() && len(s.rows) > len(found.rows) {
			found, foundSheetName, s, sheetName = s, sheetName, found, foundSheetName
		}
		if len(s.rows) > 0 {
			notes = append(notes, fmt.Sprintf("%s: skipped sheet %q, which holds no table", name, sheetName))
		}
	}
	t, err := found.buildTable()
	if err != nil {
		return nil, err
	}
	t.notes = append(t.notes, notes...)
	return t, nil
}

func readWorksheet(workbook *excelize.File, sheetName, name string) (*rawRows, error) {
	rows, err := workbook.Rows(sheetName)
	if err != nil {
		return nil, fmt.Errorf("%s: sheet %q: %w", name, sheetName, err)
	}
	defer rows.Close()
	s := &rawRows{name: name, ragged: true}
	for line := 1; rows.Next(); line++ {
		cells, err := rows.Columns(excelize.Options{RawCellValue: true})
		if err != nil {
			return nil, fmt.Errorf("%s:%d: %w", name, line, err)
		}
		if err := s.addRow(line, cells); err != nil {
			return nil, err
		}
	}
	if err := rows.Error(); err != nil {
		return nil, fmt.Errorf("%s: sheet %q: %w", name, sheetName, err)
	}
	if err := s.fillMergedCells(workbook, sheetName); err != nil {
		return nil, fmt.Errorf("%s: sheet %q: %w", name, sheetName, err)
	}
	return s, nil
}

// fillMergedCells copies the value of each merged range to its other rows. Only the first column of a range is filled,
// so that a title merged across the table remains one cell.
func (s *rawRows) fillMergedCells(workbook *excelize.File, sheetName string) error {
	hasMergedCells := false
	for _, part := range workbook.Pkg.Range {
		content, _ := part.([]byte)
		hasMergedCells = hasMergedCells || bytes.Contains(content, []byte("mergeCell "))
	}
	if !hasMergedCells {
		return nil // GetMergeCells would load the whole sheet a second time
	}
	ranges, err := workbook.GetMergeCells(sheetName, true)
	if err != nil {
		return err
	}
	for _, merged := range ranges {
		column, top, startErr := excelize.CellNameToCoordinates(merged.GetStartAxis())
		_, bottom, endErr := excelize.CellNameToCoordinates(merged.GetEndAxis())
		if err := cmp.Or(startErr, endErr); err != nil {
			return err
		}
		first, found := slices.BinarySearchFunc(s.rows, top, func(r rawRow, line int) int { return r.line - line })
		if !found || !isFilled(s.rows[first].getCell(column-1)) {
			continue
		}
		for i := first + 1; i < len(s.rows) && s.rows[i].line <= bottom; i++ {
			row := &s.rows[i]
			s.cellCount += max(0, column-len(row.cells))
			if err := checkSize(s.name, column, s.cellCount); err != nil {
				return err
			}
			row.cells = padCells(row.cells, max(column, len(row.cells)))
			row.cells[column-1] = s.rows[first].cells[column-1]
		}
	}
	return nil
}

// isTabular distinguishes a table from a sheet of notes: at least two rows have several filled cells.
func (s *rawRows) isTabular() bool {
	wide := 0
	for _, row := range s.rows[:min(len(s.rows), headerSearchRows)] {
		if row.countFilledCells() > 1 {
			wide++
		}
	}
	return wide > 1
}
