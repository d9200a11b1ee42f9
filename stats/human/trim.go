package human

import (
	"fmt"
	"math"
	"strings"

	"gonum.org/v1/gonum/stat"

	"xilab/internal/plural"
	"xilab/stats/table"
)

// Trim excludes, in one pass, the trials more than SD standard deviations from the mean of their cell.
// By names the columns, of the trials or the stimuli, that define the cells.
type Trim struct {
	SD float64
	By []string
}

// trimMatched trims by cells that columns of stimuli may define, and returns the matches of the remaining trials.
func (d *Data) trimMatched(stimuli *table.Table, matches [][]int) ([][]int, error) {
	if d.spec.Trim == nil {
		return matches, nil
	}
	first := make([]int, len(matches))
	for trial, rows := range matches {
		first[trial] = rows[0]
	}
	// A name that both tables have refers to the trials' column.
	both, err := d.trials.With(stimuli.Without(d.Names()...).Select(first).Columns()...)
	if err != nil {
		return nil, err
	}
	outlier, err := d.trimOutliers(both)
	var kept [][]int
	for trial, out := range outlier {
		if !out {
			kept = append(kept, matches[trial])
		}
	}
	return kept, err
}

// trimOutliers excludes the outliers, and returns a flag for each original trial.
// labels has one row per trial, with the columns that define the cells.
func (d *Data) trimOutliers(labels *table.Table) ([]bool, error) {
	trim := d.spec.Trim
	if trim == nil {
		return nil, nil
	}
	cells, err := labels.GroupBy(trim.By...)
	if err != nil {
		return nil, fmt.Errorf("trim: %w", err)
	}
	rt, _ := d.trials.Floats(d.spec.RT)
	outlier, inCells := make([]bool, len(rt)), 0
	for _, cell := range cells {
		mean, sd := stat.MeanStdDev(gather(rt, cell.Rows), nil)
		for _, row := range cell.Rows {
			outlier[row] = math.Abs(rt[row]-mean) > trim.SD*sd // never in a cell of one, whose SD is NaN
		}
		inCells += len(cell.Rows)
	}
	reason := fmt.Sprintf("%s over %g SD from the mean", d.spec.RT, trim.SD)
	if len(trim.By) > 0 {
		reason += " of its " + strings.Join(trim.By, " × ")
	}
	if inCells < len(rt) {
		d.report.Notef("Did not trim %s that belong to no cell, for a missing value.", plural.FormatCount(len(rt)-inCells, "trial"))
	}
	return outlier, d.retainTrials(d.trials.Filter(func(row int) bool { return !outlier[row] }), reason)
}
