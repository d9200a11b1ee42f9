package report

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"

	"gonum.org/v1/gonum/stat"

	"xilab/experiments/internal/config"
	"xilab/experiments/internal/sliceutil"
	"xilab/figures/html"
	"xilab/stimuli"
	"xilab/stimuli/dots"
)

// listControlledMeasures returns the measures that some condition constrains or matches, and the distance.
func listControlledMeasures(d *config.Design) []string {
	names := map[string]bool{"distance": true}
	for _, c := range d.Conditions {
		if sampler := dots.FindSampler(c); sampler != nil {
			for _, name := range slices.AppendSeq(slices.Collect(maps.Keys(sampler.Where)), maps.Keys(sampler.Match)) {
				names[name] = true
			}
		}
	}
	return slices.DeleteFunc(slices.Clone(d.Info.MeasureNames), func(name string) bool { return !names[name] })
}

// buildBalanceTable lists each condition's stimulus count, the mean and SD of the controlled measures, and their standardized differences.
func (r *TrialRun) buildBalanceTable() html.Table {
	measures := listControlledMeasures(r.Design)
	if !r.Set.HasDots { // without dots no measure is controlled, so all are shown
		measures = r.Set.MeasureNames
	}
	header := append([]string{"Condition", "Stimuli"}, sliceutil.Map(measures, r.Data.GetLabel)...)
	t := html.Table{Caption: "Conditions", Header: header, Note: "Mean (SD)."}
	byCondition := make([][]*stimuli.Stimulus, len(r.Design.Conditions))
	for _, s := range r.Set.Stimuli {
		byCondition[s.ConditionIndex] = append(byCondition[s.ConditionIndex], s)
	}
	summaries := map[string][]moments{}
	for i, conditionStimuli := range byCondition {
		cells := []string{r.getConditionName(i), strconv.Itoa(len(conditionStimuli))}
		for _, name := range measures {
			values := slices.DeleteFunc(sliceutil.Map(conditionStimuli, func(s *stimuli.Stimulus) float64 { return s.Measures[name] }), math.IsNaN)
			switch mean, sd := stat.MeanStdDev(values, nil); len(values) {
			case 0:
				cells = append(cells, "")
			case 1:
				cells = append(cells, fmt.Sprintf("%.2f", mean))
			default:
				cells = append(cells, fmt.Sprintf("%.2f (%.2f)", mean, sd))
				summaries[name] = append(summaries[name], moments{mean, sd})
			}
		}
		t.Rows = append(t.Rows, cells)
	}
	if len(byCondition) > 1 && len(measures) > 0 {
		t.Rows = append(t.Rows, append([]string{"Standardized difference", ""}, sliceutil.Map(measures, func(name string) string {
			return formatDifference(computeMaxStandardizedDifference(summaries[name]))
		})...))
		t.Note += " The standardized difference is the largest between two conditions: that of their means, over the root of their mean variance." +
			" It should be near 0 for a matched measure, and large for a manipulated one."
	}
	return t
}

// moments are a measure's mean and SD in one condition.
type moments struct{ mean, sd float64 }

// computeMaxStandardizedDifference returns the largest |mean₁ − mean₂| / √((sd₁² + sd₂²) / 2) among pairs of conditions,
// or NaN if there is no pair.
func computeMaxStandardizedDifference(conditions []moments) float64 {
	if len(conditions) < 2 {
		return math.NaN()
	}
	var largest float64
	for i, a := range conditions {
		for _, b := range conditions[:i] {
			if a.mean != b.mean {
				largest = max(largest, math.Abs(a.mean-b.mean)/math.Sqrt((a.sd*a.sd+b.sd*b.sd)/2))
			}
		}
	}
	return largest
}

func formatDifference(d float64) string {
	switch {
	case math.IsNaN(d):
		return ""
	case d > 100: // for example, if the measure is constant within conditions
		return "> 100"
	}
	return fmt.Sprintf("%.2f", d)
}
