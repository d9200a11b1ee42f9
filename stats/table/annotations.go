package table

import (
	"regexp"
	"slices"
	"strings"
)

// maxFooterRows is the number of trailing rows examined to detect a footer.
const maxFooterRows = 50

// selectDataRows returns the body of part without comments, units, column descriptions, summary rows and footers.
func (s *rawRows) selectDataRows(part section) []rawRow {
	body, comments := partitionRows(part.body, func(i int) bool {
		r := part.body[i]
		return strings.HasPrefix(r.cells[0], "#") && !s.fitsHeader(r, part.header) && !slices.ContainsFunc(r.cells[1:], isNumeric)
	})
	s.skipRows("a comment", comments...)
	if startsWithUnits(body) {
		s.skipRows("units", body[0])
		body = body[1:]
	}
	count := countDescriptionRows(body)
	s.skipRows("descriptions of the columns", body[:count]...)
	body, summaries := splitSummaryRows(s.trimFooter(part.header, body[count:]))
	s.skipRows("summary statistics", summaries...)
	return s.trimFooter(part.header, body) // summary rows may have had a heading
}

// unitPattern matches a unit, bare or in brackets, or a dash for none.
var unitPattern = regexp.MustCompile(
	`(?i)^\s*(\(\D+\)|\[\D+\]|units?|[-–%°]|m?s|m?secs?|(milli)?seconds|px|pixels|deg|degrees|[mc]m|hz|years|steps|a\.?u\.?)\s*$`)

// startsWithUnits reports whether the first row contains only units, one of them above a number.
func startsWithUnits(body []rawRow) (aboveNumber bool) {
	if len(body) < 2 {
		return false
	}
	for j, cell := range body[0].cells {
		if !isFilled(cell) {
			continue
		} else if !unitPattern.MatchString(cell) || isMissingNumber(unwrapCell(cell)) && cell != "-" {
			return false
		}
		aboveNumber = aboveNumber || slices.ContainsFunc(body[1:], func(r rawRow) bool { return isNumeric(r.getCell(j)) })
	}
	return aboveNumber
}

// countDescriptionRows returns the number of leading rows, at most 2, that have distinct text in every cell
// above two or more numeric columns. Qualtrics writes each question's text and import id in such rows.
func countDescriptionRows(body []rawRow) int {
	count := slices.IndexFunc(body[:min(len(body), 3)], func(r rawRow) bool { return !r.isNameRow() || r.countFilledCells() < len(r.cells) })
	if count < 1 {
		return 0
	}
	numericCount := 0
	for j, cell := range body[0].cells {
		if containsCell(body[count:], j, cell) {
			return 0
		}
		if isNumericColumn(body[count:], j) {
			numericCount++
		}
	}
	if numericCount < 2 {
		return 0
	}
	return count
}

func containsCell(rows []rawRow, j int, cell string) bool {
	return slices.ContainsFunc(rows, func(r rawRow) bool { return r.getCell(j) == cell })
}

// isNumericColumn reports whether the cells at index j of rows are numbers or missing, and at least one is a number.
func isNumericColumn(rows []rawRow, j int) (hasNumber bool) {
	for _, row := range rows {
		if cell := row.getCell(j); isNumeric(cell) {
			hasNumber = true
		} else if !isMissingNumber(unwrapCell(cell)) {
			return false
		}
	}
	return hasNumber
}

// footerPattern matches a cell that looks like a remark or an end marker, and not like an identifier.
var footerPattern = regexp.MustCompile(`\S\s+\S|:\s*$|^\s*[#*=<-]|^(?i:end|eof)$`)

// trimFooter removes the trailing rows that lack the shape of a data row, from the first whose first cell is unlike those above it.
func (s *rawRows) trimFooter(header rawRow, body []rawRow) []rawRow {
	start := len(body)
	for i := len(body) - 1; i >= max(1, len(body)-maxFooterRows); i-- {
		row, above := body[i], body[:i]
		first, filledCount := row.cells[0], row.countFilledCells()
		isShort := !s.fitsHeader(row, header) && len(row.cells) < len(header.cells)
		isSparse := filledCount <= 2 && filledCount < header.countFilledCells()
		isProse := !row.hasValues() && strings.Count(strings.TrimSpace(first), " ") > 1 && body[0].hasValues()
		if !isShort && !isSparse && !isProse {
			break
		}
		if isNumeric(first) || isMissingValue(strings.TrimSpace(first)) || containsCell(above, 0, first) {
			continue
		}
		isRemark := footerPattern.MatchString(first) && !slices.ContainsFunc(above, func(r rawRow) bool { return footerPattern.MatchString(r.cells[0]) })
		isSeparate := row.isAfterGap(body[i-1]) && (isShort || filledCount == 1)
		if isRemark || isSeparate || isNumericColumn(above, 0) && !row.hasValues() {
			start = i
		}
	}
	s.skipRows("a footer", body[start:]...)
	return body[:start]
}
