package figures

import (
	"fmt"
	"image/color"
	"slices"

	"xilab/figures/internal/canvas"
	"xilab/internal/plural"
)

// Flags selects rows that a [Line], [Bars], [Box] or [Points] draws as crosses, such as the trials of conditions at chance accuracy.
// A mean is flagged if at least half of its rows are. Flagged rows still enter every mean, box and fit.
// If no plotted row is flagged, Flags has no effect.
type Flags struct {
	Label string // legend text, such as "Accuracy at or below chance"
	Rows  []bool // one value per row, or nil
}

func (f Flags) validate(rowCount int) error {
	if f.Rows != nil && len(f.Rows) != rowCount {
		return fmt.Errorf("flag %q has %d values for %d rows", f.Label, len(f.Rows), rowCount)
	}
	return nil
}

// countFlagged returns the number of flagged rows among the indices in rows.
func (f Flags) countFlagged(rows ...int) (count int) {
	for _, row := range rows {
		if f.Rows != nil && f.Rows[row] {
			count++
		}
	}
	return count
}

// isFlagged reports whether the mark that represents rows is flagged.
func (f Flags) isFlagged(rows ...int) bool {
	return len(rows) > 0 && 2*f.countFlagged(rows...) >= len(rows)
}

// flagSummary collects the flags of a figure's marks, for its legend, caption and CSV table.
type flagSummary struct {
	Flags
	fractions              []float64 // of flagged rows, for each record of the table
	rowCount, flaggedCount int
	hasCrosses, hasMeans   bool
}

// addMark records the mark that represents rows, and reports whether it is flagged. Call it once per table record, in order.
func (s *flagSummary) addMark(rows ...int) bool {
	count, flagged := s.countFlagged(rows...), s.isFlagged(rows...)
	s.fractions = append(s.fractions, float64(count)/float64(len(rows)))
	s.rowCount += len(rows)
	s.flaggedCount += count
	s.hasCrosses = s.hasCrosses || flagged
	s.hasMeans = s.hasMeans || len(rows) > 1
	return flagged
}

func (s *flagSummary) buildLegend() legend {
	if !s.hasCrosses {
		return legend{}
	}
	drawSwatch := func(dst *canvas.Canvas, center canvas.Point) { drawCross(dst, center, foreground, crossRadius) }
	return legend{entries: []legendEntry{{s.Label, alignSwatchRight(drawSwatch)}}}
}

// annotateFigure appends the count of flagged rows to the caption of f, and the column flagged_fraction to its table.
func (s *flagSummary) annotateFigure(f *Figure) *Figure {
	if s.flaggedCount == 0 {
		return f
	}
	f.Caption += fmt.Sprintf(" %s: %d of %s.", s.Label, s.flaggedCount, plural.FormatCount(s.rowCount, "row"))
	switch {
	case !s.hasCrosses:
		f.Caption += " They are under half of the rows of every mean."
	case s.hasMeans:
		f.Caption += " Crosses mark the means in which they are at least half of the rows."
	default:
		f.Caption += " Crosses mark them."
	}
	f.table.header = append(f.table.header, "flagged_fraction")
	for i, fraction := range s.fractions {
		f.table.records[i].values = append(slices.Clip(f.table.records[i].values), fraction)
	}
	return f
}

const crossRadius = 0.9 // mm

// drawCross draws a diagonal cross that extends radius from center along each axis.
func drawCross(dst *canvas.Canvas, center canvas.Point, stroke color.NRGBA, radius float64) {
	style := canvas.PaintStyle{Stroke: stroke, Width: 0.4 * radius}
	dst.DrawLine(style, pt(center.X-radius, center.Y-radius), pt(center.X+radius, center.Y+radius))
	dst.DrawLine(style, pt(center.X-radius, center.Y+radius), pt(center.X+radius, center.Y-radius))
}
