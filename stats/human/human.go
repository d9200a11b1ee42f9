// Package human compares a model with human reaction times. [Join] reads the
// trials, applies the declared exclusions and matches them to stimuli, counting
// every excluded row. [Align] then measures how well a metric predicts them.
package human

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/stat"

	"xilab/internal/validate"
	"xilab/stats/internal/apa"
	"xilab/stats/table"
)

// Columns that a join adds.
const (
	FileColumn       = "source_file" // each trial's file, which can identify its participant
	TrialCountColumn = "n_trials"    // the number of trials in a stimulus's mean
	// CollisionPrefix is prepended to the name of a column of the trials, such as correct,
	// if the stimuli have a column of that name.
	CollisionPrefix = "human_"
)

// MinMedianMilliseconds is the smallest plausible median reaction time in milliseconds.
const MinMedianMilliseconds = 20

// Join specifies the files of human trials and the exclusion criteria. Trials are excluded in the order of the fields:
// by Where, for a missing RT, by Min and Max, for matching no stimulus, and by Trim.
type Join struct {
	// Files are paths or globs, of files that [table.Read] reads.
	Files []string
	// Rename maps names in the files to the names used here and afterwards.
	Rename map[string]string
	// By names the columns that the trials and the stimuli share.
	By []string
	// Where keeps the trials that meet every condition, such as being correct.
	Where []table.Condition
	// RT names the reaction time. It is read by [Screen]: one that is not positive is missing.
	RT string
	// Wide names the columns of reaction times in files that have one per condition.
	// They are stacked as the column RT, with their names in the column WideFactor.
	Wide       []string
	WideFactor string
	// Unit is that of the files: ms, the default, or s, which is converted to ms.
	Unit string
	// Min and Max bound the reaction time, in ms, inclusive.
	Min, Max *float64
	Trim     *Trim
	// Average names further columns of numbers or Booleans whose mean each stimulus gets. A missing value is left out of that mean only.
	Average []string
}

// Data holds human trials after reading and screening, before they are matched to stimuli.
type Data struct {
	spec   Join
	paths  []string
	trials *table.Table
	report Report
}

// Has reports whether the trials have a column, in any case.
func (d *Data) Has(name string) bool { return d.trials.Has(name) }

// Names returns the names of the trials' columns.
func (d *Data) Names() []string { return d.trials.Names() }

// Paths returns the files that were read.
func (d *Data) Paths() []string { return d.paths }

// formatSource lists the files for error messages.
func (j Join) formatSource() string { return apa.FormatTruncatedList(j.Files) }

// Validate checks the fields of j without reading the files.
func (j Join) Validate() error {
	switch {
	case len(j.Files) == 0:
		return errors.New("file is required: the path or glob of the trials")
	case j.RT == "":
		return errors.New("rt is required: the column of reaction times")
	case j.Unit != "" && j.Unit != "ms" && j.Unit != "s":
		return validate.OneOf("unit", j.Unit, "ms", "s")
	case j.Min != nil && j.Max != nil && !(*j.Min <= *j.Max):
		return validate.Errorf("min", *j.Min, ", which is above max, %g", *j.Max)
	case j.Trim != nil && !(j.Trim.SD > 0):
		return fmt.Errorf("trim: sd is %g, but must be positive", j.Trim.SD)
	}
	for i, name := range j.Average {
		if slices.ContainsFunc(slices.Concat(j.By, j.Average[:i], []string{j.RT}), func(other string) bool { return strings.EqualFold(other, name) }) {
			return validate.Errorf("average", name, ", which is also in by, rt or average; every join averages the reaction time")
		}
	}
	return nil
}

// getRequiredColumns returns the columns that every file must have.
func (j Join) getRequiredColumns() []string {
	names := slices.Concat([]string{j.RT}, j.By, j.Average)
	for _, c := range j.Where {
		names = append(names, c.Column)
	}
	names = slices.DeleteFunc(names, func(name string) bool { return name == "" || len(j.Wide) > 0 && (name == j.RT || name == j.WideFactor) })
	return append(names, j.Wide...)
}

// Read reads the files, and applies the exclusions that need no stimuli.
func (j Join) Read() (*Data, error) {
	if err := j.Validate(); err != nil {
		return nil, err
	}
	d := &Data{spec: j}
	if err := d.readFiles(); err != nil {
		return nil, err
	}
	if len(j.Wide) > 0 {
		var err error
		if d.trials, err = d.trials.PivotLonger(j.Wide, j.RT, j.WideFactor); err != nil {
			return nil, err
		}
	}
	d.report.RowCount = d.trials.Len()
	for _, condition := range j.Where {
		if err := d.applyCondition(condition); err != nil {
			return nil, err
		}
	}
	if err := d.screenRT(); err != nil {
		return nil, err
	}
	for _, bound := range []table.Condition{{Column: j.RT, Min: j.Min}, {Column: j.RT, Max: j.Max}} {
		if bound.Min != nil || bound.Max != nil {
			if err := d.applyCondition(bound); err != nil {
				return nil, fmt.Errorf("%w (bounds are in ms; if the files are in seconds, set unit to s)", err)
			}
		}
	}
	return d, nil
}

func (d *Data) applyCondition(condition table.Condition) error {
	kept, err := d.trials.Where(condition)
	if err != nil {
		return err
	}
	return d.retainTrials(kept, "not "+condition.String())
}

// retainTrials replaces the trials with kept, and records the number excluded under reason.
func (d *Data) retainTrials(kept *table.Table, reason string) error {
	excludedCount := d.trials.Len() - kept.Len()
	if kept.Len() == 0 {
		return fmt.Errorf("%s: no trial is left; the last %d were excluded as: %s", d.spec.formatSource(), excludedCount, reason)
	}
	d.trials, d.report.Excluded = kept, append(slices.Clip(d.report.Excluded), Exclusion{reason, excludedCount})
	return nil
}

// screenRT converts the reaction time to a column of positive numbers, and excludes the trials that lack one.
func (d *Data) screenRT() error {
	j := d.spec
	screened, notes, err := Screen{Column: j.RT, Role: ReactionTime, Unit: j.Unit, HasBounds: j.Min != nil || j.Max != nil}.Apply(d.trials)
	if err != nil {
		return err
	}
	d.report.Messages = append(d.report.Messages, notes...)
	rt, err := screened.Floats(j.RT)
	if err != nil {
		return err
	}
	for i := range rt {
		if j.Unit == "s" {
			rt[i] = math.Round(rt[i]*1e12) / 1e9 // 1.005 × 1000 is just under a bound of 1005
		}
	}
	present := screened.Without(j.RT).Replace(table.Numbers(j.RT, rt)).Filter(func(row int) bool { return rt[row] > 0 })
	d.report.MissingRTCount = d.trials.Len() - present.Len()
	if err := d.retainTrials(present, j.RT+" missing or not positive"); err != nil {
		return err
	}
	switch center := median(slices.DeleteFunc(slices.Clone(rt), math.IsNaN)); {
	case j.Unit == "s" && center > 1000*minMilliseconds:
		return fmt.Errorf("%s: unit is s, but the median %s is %.4g, which looks like milliseconds", j.formatSource(), j.RT, center/1000)
	case j.Unit == "" && center < MinMedianMilliseconds:
		d.report.Notef("%s looks like seconds, and was left as it is; set unit to s for milliseconds.", j.RT)
	}
	return nil
}

func median(values []float64) float64 {
	if !slices.IsSorted(values) {
		values = slices.Clone(values)
		slices.Sort(values)
	}
	return stat.Quantile(0.5, stat.Empirical, values, nil)
}

func gather(values []float64, rows []int) []float64 {
	out := make([]float64, len(rows))
	for i, row := range rows {
		out[i] = values[row]
	}
	return out
}
