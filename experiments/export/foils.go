package export

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"gonum.org/v1/gonum/stat"

	"xilab/experiments/internal/config"
	"xilab/experiments/internal/foil"
	"xilab/experiments/internal/sliceutil"
	"xilab/experiments/internal/trials"
	"xilab/stats/table"
	"xilab/stimuli"
	"xilab/stimuli/dots"
)

// addFoils adds a foil for each stimulus if all stimuli have the same label, since participants could otherwise respond without looking.
func (x *exporter) addFoils(ctx context.Context) error {
	selected := x.exported
	if !x.Set.IsLabeled || slices.ContainsFunc(selected, func(s *stimuli.Stimulus) bool { return s.Label != selected[0].Label }) {
		return nil
	}
	if x.options.NoFoils || !x.samplesDots() {
		x.addSummary("Warning: all stimuli have the same answer, so participants need not look at them")
		return nil
	}
	foils, err := foil.Build(ctx, foil.Request{Design: x.Design.Design, Set: x.Set, References: selected, IsDisplayable: x.options.showsWholeDot})
	if err != nil {
		return err
	} else if len(foils) == 0 {
		return fmt.Errorf("all %d stimuli have the same answer, and their scenes have no matching pair of dots with the other one; "+
			"use scenes with two %ss or more, or add --no-foils", len(selected), x.Set.Task.RegionNoun)
	}
	foilSet, splitCount := new(*x.Set), 0
	foilSet.Stimuli = nil
	for _, f := range foils {
		if foilSet.Stimuli, x.foilReferences = append(foilSet.Stimuli, f.Stimulus), append(x.foilReferences, f.Reference); f.IsSplit {
			splitCount++
		}
	}
	if splitCount == len(foils) {
		return fmt.Errorf("all %d stimuli have the same answer, and only their foils would have a line that divides an object, which would reveal the answer; "+
			"give the scenes two objects of similar size (for shapes, --set stimuli.shapes.objects=2 or twins=true), or add --no-foils", len(selected))
	}
	x.addSummary("Foils: %d with the other answer, as all %d stimuli have the same one", len(foils), len(selected))
	if splitCount > 0 {
		x.addSummary("Foils in which a line splits an object, as no scene has two objects that match the stimulus: %d", splitCount)
	}
	x.summarizeFoilMatch(foilSet.Stimuli)
	foilTrials, err := x.NewTrials(foilSet, x.Models)
	if err != nil {
		return err
	}
	rows := x.dropModelFactors(foilTrials.Table.Select(sliceutil.Indices(len(foils)))).Without(stimulusColumn, "outline", "item")
	x.exported = append(x.exported, foilSet.Stimuli...)
	x.rows, err = table.Stack(config.StimuliFile, x.rows, rows)
	return err
}

// samplesDots reports whether every condition places its own dots, so that it can place others.
func (x *exporter) samplesDots() bool {
	return !slices.ContainsFunc(x.Design.Conditions, func(c stimuli.Condition) bool {
		sampler := dots.FindSampler(c)
		return sampler == nil || sampler.Among.Mode == "given"
	})
}

// summarizeFoilMatch reports the means of the measures on which the scenes' geometry can limit the match.
func (x *exporter) summarizeFoilMatch(foils []*stimuli.Stimulus) {
	computeMean := func(group []*stimuli.Stimulus, name string) float64 {
		return stat.Mean(trials.GetMeasureValues(group, name), nil)
	}
	var means []string
	for _, name := range []string{"distance", "fix_edge", "cue_edge", "width"} {
		if _, ok := foils[0].Measures[name]; ok {
			means = append(means, fmt.Sprintf("%s %.1f and %.1f", name, computeMean(x.foilReferences, name), computeMean(foils, name)))
		}
	}
	x.addSummary("Means of the stimuli and their foils: %s", strings.Join(means, ", "))
}
