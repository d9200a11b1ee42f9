package similarity

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/stat"

	"xilab/experiments/internal/config"
	"xilab/experiments/internal/env"
	"xilab/experiments/internal/sliceutil"
	"xilab/experiments/internal/textfmt"
	"xilab/stats/table"
)

// logRecoverySummary logs each measure's recovery rate at the largest stimulus count.
func logRecoverySummary(env env.Env, v *Recovery, summary *table.Table) error {
	maxCount := slices.Max(v.Stimuli)
	env.Logf("Share recovered with %d stimuli, at noise of %v; chance is %.2f", maxCount, v.Noise, 1/float64(len(v.family.Labels)))
	for _, m := range v.Measures {
		recoveryRates := make([]float64, len(v.Noise))
		for i, noise := range v.Noise {
			rows, err := summary.Where(table.Equal("measure", m.Name), table.Equal("stimuli", fmt.Sprint(maxCount)), table.Equal("noise", fmt.Sprint(noise)))
			if err != nil {
				return err
			}
			recovered, _ := rows.Floats("recovered") // buildTables created the column
			recoveryRates[i] = stat.Mean(recovered, nil)
		}
		env.Logf("  %-18s%.2f", m.Name, recoveryRates)
	}
	return nil
}

func (v *Recovery) buildTables(draws []StoredMatrix) (tables map[*config.DetailTable]*table.Table, warnings []string) {
	var summary, confusion config.DetailBuilder
	guessCounts := make([]int, len(v.Measures))
	for i, s := range v.listStudies() {
		for k, m := range v.Measures {
			scores := sliceutil.Map(draws, func(d StoredMatrix) []float64 { return d.RawRowView(i*len(v.Measures) + k) })
			choices := sliceutil.Map(scores, func(row []float64) []float64 { return ComputeVerdicts(m, row) })
			defined := slices.DeleteFunc(scores, func(row []float64) bool { return slices.ContainsFunc(row, math.IsNaN) })
			guessCounts[k] += len(draws) - len(defined)
			noise, size := v.Noise[s.noise], float64(v.Stimuli[s.size])
			for family, name := range v.family.Labels {
				mean := func(rows [][]float64) float64 {
					return stat.Mean(sliceutil.Map(rows, func(row []float64) float64 { return row[family] }), nil)
				}
				confusion.AddRow(s.participant, []string{m.Name, name}, noise, size, mean(choices), mean(defined))
				if family == v.Cells[s.participant][v.family] {
					summary.AddRow(s.participant, []string{m.Name}, noise, size, mean(choices))
				}
			}
		}
	}
	participants := config.JoinColumns(v.modelFactors.BuildColumns(v.Cells))
	tables = map[*config.DetailTable]*table.Table{v.summary: summary.Build(v.summary, participants), v.confusion: confusion.Build(v.confusion, participants)}
	for k, n := range guessCounts {
		if n > 0 {
			warnings = append(warnings, fmt.Sprintf("%s had no value for some candidate in %s simulated studies, which count as guesses.",
				v.Measures[k].Name, textfmt.FormatFraction(n, len(draws)*len(v.listStudies()))))
		}
	}
	return tables, warnings
}

// DescribeMethod returns the recovery's paragraph of the report's methods.
func (v *Recovery) DescribeMethod() string {
	stepDescription := "the last time step"
	if v.Step > 0 {
		stepDescription = fmt.Sprint("time step ", v.Step)
	}
	return fmt.Sprintf("Each model in turn was the participant. Gaussian noise, with the stated multiple of the signal's SD, "+
		"was added to its ξ, its class probabilities and its activity, "+
		"which was each channel's mean over a %d × %[1]d grid at %s. "+
		"A measure chose the level of %s whose candidates had the best mean score (%d each), so chance is %.0f%%. "+
		"No candidate shared the participant's level of %v. Stimuli and noise were drawn %d times, from one set of stimuli. %s",
		v.Grid, stepDescription, v.Among, len(v.otherFactors.Cross())-1, 100/float64(len(v.family.Labels)),
		strings.Join(v.otherFactors.GetNames(), " and "), v.Draws, DescribeMeasures(GetMeasureNames(v.Measures)))
}
