// Package analysis decodes the analyses and the join of an experiment file, and runs them on a table.
package analysis

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"xilab/experiments/internal/config"
	"xilab/experiments/internal/env"
	"xilab/experiments/internal/trials"
	"xilab/experiments/internal/yamlconfig"
	"xilab/internal/suggest"
	"xilab/stats"
	"xilab/stats/formula"
	"xilab/stats/table"
)

// settings is a struct with the keys of one kind of analysis, which embeds Options.
type settings interface {
	GetOptions() *Options
	newAnalysis() stats.Analysis
	// listKeyStatistics returns the names of the statistics that its results may have, which are the keys of "paper".
	listKeyStatistics() []string
	// describeMethod returns its sentences for the methods of a report. docs/statistics.md has the details.
	describeMethod() []string
}

// Options are the keys that every kind of analysis has.
type Options struct {
	Title string        `json:"title"`                                                             // a heading in the report
	Rows  string        `json:"rows" jsonschema:"enum=means,enum=trials,enum=simulated,enum=both"` // the table: stimuli, or single trials
	Where config.Filter `json:"where"`                                                             // the rows to use
	// columns to stack, as the formula's response and first predictor
	Wide []config.Column `json:"wide"`
	// the order of a column's values, which makes it a factor
	Levels map[string][]string `json:"levels"`
	Raw    []config.Column     `json:"raw"`   // columns that are exempt from human.Screen
	Each   []config.Column     `json:"each"`  // the analysis is repeated for each level
	Paper  map[string]float64  `json:"paper"` // published values, to show beside the computed ones
}

// GetOptions returns o, for the types that embed it.
func (o *Options) GetOptions() *Options { return o }

// An Analysis is an item of "analyses".
type Analysis struct {
	settings
	node, formula                   *yamlconfig.Node
	UsedColumns                     []config.Column
	wideColumns                     []string // the names that "wide" gives to its two new columns
	isPivoted                       bool     // the join has applied "wide"
	isQuery                         bool     // the table comes from files, so no experiment declares its models
	usesHumanData, usesSingleTrials bool     // set by HumanTrials.ResolveInput
}

// DecodeNode decodes a map in which one key is the kind, and the others are its settings.
func (a *Analysis) DecodeNode(d *yamlconfig.Decoder, n *yamlconfig.Node) error {
	if len(n.Entries) == 0 {
		return fmt.Errorf(`an analysis must be a kind and a formula, such as "regress: xi ~ distance", not %s`, n.Describe())
	}
	i := slices.IndexFunc(n.Entries, func(e yamlconfig.Entry) bool { return kinds[e.Key.Text] != nil })
	if i < 0 {
		return suggest.NewUnknownError("analysis", n.Entries[0].Key.Text, slices.Sorted(maps.Keys(kinds)))
	}
	kind := n.Entries[i].Key.Text
	a.settings, a.node, a.formula = kinds[kind](), n, n.Entries[i].Value
	if err := d.Decode(kind, n, a.settings); err != nil {
		return err
	}
	for _, name := range slices.Sorted(maps.Keys(a.GetOptions().Paper)) {
		if !slices.Contains(a.listKeyStatistics(), name) {
			return n.Get("paper").WrapWithPosition(suggest.NewUnknownError("quantity", name, a.listKeyStatistics()))
		}
	}
	return n.WrapWithPosition(a.findColumns())
}

// describeResult returns the sentences on result for the methods of a report.
func (a *Analysis) describeResult(result stats.Result) []string {
	if fit, ok := result.(*stats.Generalized); ok {
		return a.settings.(*regress).describeGeneralized(fit)
	}
	return a.describeMethod()
}

// findColumns checks the formula, and lists the columns that the table must have.
func (a *Analysis) findColumns() error {
	names, err := a.newAnalysis().Columns()
	if err != nil {
		return err
	}
	o := a.GetOptions()
	for _, name := range names {
		a.UsedColumns = append(a.UsedColumns, config.Column{Value: name, Position: a.formula.Position})
	}
	for _, name := range slices.Sorted(maps.Keys(o.Levels)) {
		a.UsedColumns = append(a.UsedColumns, config.Column{Value: name, Position: a.node.Get("levels").Get(name).Position})
	}
	a.UsedColumns = slices.Concat(a.UsedColumns, o.Where.ListColumns(), o.Each, o.Wide, o.Raw)
	if len(o.Wide) == 0 {
		return nil
	}
	f, err := formula.Parse(a.formula.Text)
	if err != nil || len(f.Fixed.Terms) == 0 || len(o.Wide) < 2 {
		return errors.New(`wide takes two or more columns, and a formula that names their values and the factor among them, as in "rt ~ condition"`)
	}
	a.wideColumns = []string{f.Response.Column, f.Fixed.Terms[0][0].Column}
	a.UsedColumns = slices.DeleteFunc(a.UsedColumns, func(c config.Column) bool {
		return c.Value == table.RowColumn || slices.Contains(a.wideColumns, c.Value)
	})
	return nil
}

// CheckNotPooled returns an error if a treats the responses of several models to the same stimuli as independent rows.
// repeats are the factors that vary only the model.
func (a *Analysis) CheckNotPooled(repeats config.Factors) error {
	separatedBy, _ := a.newAnalysis().Columns()
	separatedBy = append(separatedBy, config.GetColumnNames(a.GetOptions().Each)...)
	for _, c := range a.GetOptions().Where {
		if len(c.Value.Values) == 1 {
			separatedBy = append(separatedBy, c.Value.Column)
		}
	}
	for _, f := range repeats {
		if len(f.Labels) > 1 && !slices.Contains(separatedBy, f.Name) {
			return a.formula.Errorf(`each level of %s sees the same stimuli, so their rows cannot be pooled; add "each: %[1]s", or put %[1]s in the formula`,
				f.Name)
		}
	}
	return nil
}

// prepareRows returns the input rows of a, after applying "wide", "where", "levels" and screening to t, and notes on the screening.
func (a *Analysis) prepareRows(t *table.Table) (_ *table.Table, notes []string, err error) {
	o := a.GetOptions()
	if a.wideColumns != nil && !a.isPivoted {
		if t, err = t.PivotLonger(config.GetColumnNames(o.Wide), a.wideColumns[0], a.wideColumns[1]); err != nil {
			return nil, nil, o.Wide[0].Position.Wrap(err)
		}
	}
	// Levels may list either all of a column's values, or only those that "where" selects.
	var deferredLevels []string
	for _, name := range slices.Sorted(maps.Keys(o.Levels)) {
		if ordered, err := t.WithLevels(name, o.Levels[name]); err == nil {
			t = ordered
		} else {
			deferredLevels = append(deferredLevels, name)
		}
	}
	if t, notes, err = a.selectAndScreen(t); err != nil {
		return nil, nil, err
	}
	for _, name := range deferredLevels {
		if t, err = t.WithLevels(name, o.Levels[name]); err != nil {
			return nil, nil, a.node.Get("levels").Get(name).Wrap(err)
		}
	}
	factorNotes, err := a.checkFactors(t)
	return t, append(notes, factorNotes...), err
}

// progressInterval is the time until the first progress message. An optimizer has no known end, so the message gives only the elapsed time.
const progressInterval = 5 * time.Second

// RunWithProgress runs a on t, logs the elapsed time at increasing intervals, and returns early if ctx is canceled.
func RunWithProgress(ctx context.Context, env env.Env, a Analysis, t *table.Table) ([]Result, error) {
	var results []Result
	done, started := make(chan error, 1), time.Now()
	go func() {
		var err error
		results, err = a.run(t)
		done <- err
	}()
	for wait := progressInterval; ; wait = min(2*wait, time.Minute) {
		select {
		case err := <-done:
			return results, err
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-time.After(wait):
			env.Logf("Still working on %s (%d rows), after %s", a.formula.Text, t.Len(), time.Since(started).Round(time.Second))
		}
	}
}

// run returns a result for each group of rows that "each" defines.
func (a *Analysis) run(t *table.Table) ([]Result, error) {
	o := a.GetOptions()
	rows, notes, err := a.prepareRows(t)
	if err != nil {
		return nil, err
	}
	groups, err := rows.GroupBy(config.GetColumnNames(o.Each)...)
	if err != nil {
		return nil, o.Each[0].Position.Wrap(err)
	}
	if len(groups) == 0 && len(o.Each) > 0 {
		return nil, a.formula.Errorf("no row has a value for %s", strings.Join(config.GetColumnNames(o.Each), " and "))
	} else if len(groups) == 0 {
		return nil, a.formula.Errorf("the table has no rows")
	}
	var results []Result
	for _, group := range groups {
		r, groupRows := a.newResult(group.Labels), rows
		if len(group.Rows) < rows.Len() {
			groupRows = rows.Select(group.Rows)
		}
		var poolingNotes []string
		if a.isQuery {
			names, _ := a.newAnalysis().Columns()
			if poolingNotes, err = checkModelsNotPooled(groupRows, names); err != nil {
				return nil, a.formula.Wrap(err)
			}
		}
		if r.Result, err = a.newAnalysis().Run(groupRows); err != nil {
			if len(o.Where)+len(o.Each) > 0 {
				err = fmt.Errorf("%s: %w", r.Title, err)
			}
			return nil, a.formula.Errorf("%w%s", err, a.getWideHint(groupRows))
		}
		r.Methods = a.describeResult(r.Result)
		for _, note := range slices.Concat(notes, poolingNotes) {
			r.notef("%s", note)
		}
		if ungroupedCount := rows.Len() - countRows(groups); ungroupedCount > 0 {
			r.notef("%d rows lack %s, and are in no group.", ungroupedCount, strings.Join(config.GetColumnNames(o.Each), " or "))
		}
		if a.wideColumns != nil && a.supportsPairing() && a.node.Get("within") == nil {
			r.notef("The columns were taken as independent groups. To pair them row by row, set within to %s.", table.RowColumn)
		}
		if unreachedCount := trials.CountUnreached(groupRows); unreachedCount > 0 && slices.Contains(config.GetColumnNames(a.UsedColumns), trials.TimeColumn) {
			r.notef("In %d of %d rows ε never settled below the threshold; their %s is the last time step.",
				unreachedCount, groupRows.Len(), trials.TimeColumn)
		}
		results = append(results, r)
	}
	return results, nil
}

// supportsPairing reports whether the analysis compares conditions, and can pair them by "within".
func (a *Analysis) supportsPairing() bool {
	switch a.settings.(type) {
	case *ttest, *wilcoxon, *anova:
		return true
	}
	return false
}

// getWideHint returns advice for a failed comparison whose formula looks like two columns of measurements, or "".
func (a *Analysis) getWideHint(t *table.Table) string {
	f, err := formula.Parse(a.formula.Text)
	if err != nil || !a.supportsPairing() || a.wideColumns != nil || len(f.Columns()) != 2 {
		return ""
	}
	x, err := t.Column(f.Columns()[1])
	if err != nil || x.Kind() != table.Number || 2*len(x.Levels()) <= t.Len() {
		return ""
	}
	return fmt.Sprintf(` (to compare these two columns row by row, write "value ~ condition", with wide set to %s and within to %s)`,
		strings.Join(f.Columns(), ","), table.RowColumn)
}

func countRows(groups []table.Group) (n int) {
	for _, g := range groups {
		n += len(g.Rows)
	}
	return n
}
