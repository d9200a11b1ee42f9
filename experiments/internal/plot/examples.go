package plot

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"xilab/experiments/internal/config"
	"xilab/experiments/internal/sliceutil"
	"xilab/figures"
)

const maxPanels = 60

// exampleSelector holds the keys that select a few trials to show individually.
type exampleSelector struct {
	Highest config.Column `json:"highest"`                                 // the trials with the highest values of this column
	Spread  config.Column `json:"spread"`                                  // trials evenly spaced in rank, from this column's 5th percentile to its 95th
	Count   int           `json:"count" jsonschema:"minimum=1,maximum=60"` // maximum number of trials
}

func (e *exampleSelector) Validate() error {
	if e.Highest.Value != "" && e.Spread.Value != "" {
		return fmt.Errorf("highest (%s) and spread (%s) both select the trials; give only one", e.Highest.Value, e.Spread.Value)
	}
	return nil
}

func (e *exampleSelector) isRanked() bool { return e.Highest.Value != "" || e.Spread.Value != "" }

// selectByRank returns the rows that Highest or Spread selects, and a caption sentence. Their number is Count, or else defaultCount.
func (e *exampleSelector) selectByRank(data *Data, defaultCount int) (rows []int, note string, err error) {
	c := cmp.Or(config.OmitUnset(e.Highest, e.Spread)...)
	rankVariable, err := data.getVariable(c)
	rankVariable.Name = data.GetLabel(c.Value)
	if err != nil {
		return nil, "", err
	}
	order := slices.DeleteFunc(sliceutil.Indices(len(rankVariable.Values)), func(i int) bool { return math.IsNaN(rankVariable.Values[i]) })
	if len(order) == 0 {
		return nil, "", fmt.Errorf("no trial has a value for %s", rankVariable.Name)
	}
	slices.SortStableFunc(order, func(i, j int) int { return cmp.Compare(rankVariable.Values[j], rankVariable.Values[i]) })
	count := min(cmp.Or(e.Count, defaultCount), len(order))
	if e.Highest.Value != "" {
		return order[:count], fmt.Sprintf("These are the %d of %d trials with the highest %s.", count, len(order), rankVariable.Name), nil
	}
	slices.Reverse(order)
	if len(order) == 1 {
		return order, "", nil
	} else if count == 1 {
		return order[len(order)/2:][:1], fmt.Sprintf("This is the trial, of %d, with the median %s.", len(order), rankVariable.Name), nil
	}
	tailCount := min(len(order)/20, (len(order)-count)/2)
	for i := range count {
		rows = append(rows, order[tailCount+i*(len(order)-1-2*tailCount)/(count-1)])
	}
	return rows, fmt.Sprintf("These are %d of %d trials, evenly spaced in the rank of %s.", count, len(order), rankVariable.Name), nil
}

// exampleFigure holds the keys of a figure that shows individual trials. Without where, highest or spread,
// it shows the first item that has count trials, or else the item with the most.
type exampleFigure struct {
	Label []config.Column `json:"label"` // the columns that label each trial
	exampleSelector
	Options
}

func (f *exampleFigure) listColumns() []config.Column {
	return append([]config.Column{f.Highest, f.Spread}, f.Label...)
}

func (f *exampleFigure) listMeasurements() []config.Column {
	return []config.Column{{}, f.Highest, f.Spread}
}

// selectExamples returns the trials to show, and a caption sentence about the selection.
// If Count is unset, it returns at most rankedCount trials for highest or spread, and otherwise at most maxCount.
func (f *exampleFigure) selectExamples(data *Data, rankedCount, maxCount int) (*Data, string, error) {
	if f.isRanked() {
		rows, note, err := f.selectByRank(data, rankedCount)
		return data.SelectRows(rows), note, err
	}
	if len(f.Where) == 0 {
		data = data.selectLargestItem(cmp.Or(f.Count, math.MaxInt))
	}
	data, note := data.selectFirstRows(cmp.Or(f.Count, maxCount))
	return data, note, nil
}

// selectFirstRows returns at most count rows, and a caption sentence if it omits any.
func (data *Data) selectFirstRows(count int) (*Data, string) {
	if count >= len(data.Rows) {
		return data, ""
	}
	return data.SelectRows(sliceutil.Indices(count)), fmt.Sprintf("These are the first %d of %d trials.", count, len(data.Rows))
}

// formatLabels labels each trial with its values. Trials selected by spread are numbered as in a scatter plot with mark.
func (f *exampleFigure) formatLabels(data *Data) []string {
	if f.Spread.Value != "" {
		return addNumberPrefixes(data.describeRows(f.Label))
	}
	return data.describeRows(f.Label)
}

// addNumberPrefixes prefixes labels with (1), (2) and so on, in place, if there is more than one.
func addNumberPrefixes(labels []string) []string {
	for i := range labels {
		if len(labels) > 1 {
			labels[i] = strings.TrimSpace(fmt.Sprintf("(%d) %s", i+1, labels[i]))
		}
	}
	return labels
}

// describeRows formats each row's values of columns, as in "Distance = 14 px, ξ = 1.05".
func (data *Data) describeRows(columns []config.Column) []string {
	parts := make([][]string, data.Table.Len())
	for _, c := range columns {
		values, _ := data.Table.Floats(c.Value) // nil for a text column
		for i, text := range data.getFactor(c).Values {
			switch needsRounding := values != nil && len(text) > len("-0.125"); {
			case needsRounding && math.Abs(values[i]) >= 100:
				text = fmt.Sprintf("%.0f", values[i])
			case needsRounding:
				text = fmt.Sprintf("%#.3g", values[i])
			}
			parts[i] = append(parts[i], figures.FormatLabel(data.GetLabel(c.Value), cmp.Or(text, "–")))
		}
	}
	return sliceutil.Map(parts, func(p []string) string { return strings.Join(p, ", ") })
}

// selectLargestItem returns the trials of the first item to reach sufficientCount trials, or else of the item with the most.
// The selection does not depend on the model's responses.
func (data *Data) selectLargestItem(sufficientCount int) *Data {
	byItem := map[int][]int{}
	var largest []int
	for i, row := range data.Rows {
		item := append(byItem[row.Stimulus.Item], i)
		if byItem[row.Stimulus.Item] = item; len(item) > len(largest) && len(largest) < sufficientCount {
			largest = item
		}
	}
	return data.SelectRows(largest)
}
