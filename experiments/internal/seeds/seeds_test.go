package seeds_test

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"xilab/experiments"
	"xilab/internal/must"
)

const experiment = `
factors: {answer: [true, false]}
stimuli:
  - shapes: {count: 12, canvas: 32, objects: 2}
  - dots: {where: {same: $answer}}
model:
  hgru: {channels: 2, kernel: 3, steps: 2, readout: max}
  train: {stimuli: {stimuli: [{shapes: {count: 8, canvas: 32}}, {dots: {}}]}, size: 16, batch: 4, validation: 4, epochs: 1, bptt: {}}
model_seeds: 3
analyses:
  - {regress: xi ~ distance, each: answer}
  - regress: xi ~ distance + (1 | model_seed)
figures:
  - points: {x: distance, y: xi}
  - gallery: {count: 2}
`

func TestRunRepeatsAndCombinesAnalyses(t *testing.T) {
	lab, directory := experiments.Lab{Cache: t.TempDir(), Log: &strings.Builder{}}, t.TempDir()
	results := must.Get(lab.Run(t.Context(), must.Write(t, "seeds.yaml", experiment), experiments.RunOptions{Out: directory}))
	if len(results.Analyses) != 2+6+1 || results.Trials.Len() != 3*24 {
		t.Fatalf("%d results and %d trials; expected 9 and 72", len(results.Analyses), results.Trials.Len())
	}
	for _, summary := range results.Analyses[:2] {
		var slopes []float64
		for _, r := range results.Analyses[2:8] {
			if r.Each["answer"] == summary.Each["answer"] {
				slopes = append(slopes, r.Headline()["b"])
			}
		}
		if len(slices.Compact(slopes)) != 3 || !strings.HasSuffix(summary.Title, "over all seeds") {
			t.Fatalf("%q has the slopes %v; expected three different ones", summary.Title, slopes)
		}
		must.Near(t, summary.Title, summary.Headline()["b"], (slopes[0]+slopes[1]+slopes[2])/3, 1e-12)
	}
	rerun := must.Get(lab.Run(t.Context(), filepath.Join(directory, "experiment.yaml"), experiments.RunOptions{Out: t.TempDir()}))
	if rerun.Analyses[0].APA() != results.Analyses[0].APA() {
		t.Errorf("the run's own file gives %q; expected %q", rerun.Analyses[0].APA(), results.Analyses[0].APA())
	}
}

func TestBundledSeedsRunWithoutTraining(t *testing.T) {
	log := &strings.Builder{}
	options := experiments.RunOptions{Out: t.TempDir(), Set: []string{"model_seeds=all", "model=grouping", "figures=[]", "analyses=[]",
		"factors.answer=[true]", "stimuli.shapes={count: 1}"}}
	results := must.Get(experiments.Lab{Cache: t.TempDir(), Log: log}.Run(t.Context(), must.Write(t, "seeds.yaml", experiment), options))
	xi := must.Get(results.Trials.Floats("xi"))
	if slices.Sort(xi); len(slices.Compact(xi)) != 5 || strings.Contains(log.String(), "Stage") {
		t.Errorf("ξ is %v, expected 5 different values and no training; the log is:\n%s", xi, log)
	}
}

func TestInvalidRequestsAreRejected(t *testing.T) {
	for overrides, expected := range map[[2]string]string{
		{"model_seeds=all", "model={base: grouping}"}: "for a bundled model, all",
		{"model_seeds=0", "model={base: grouping}"}:   "from 1 to 100",
		{"model_seeds=6", "model=grouping"}:           "5 seeds of grouping are bundled; to train more, write model: {base: grouping}",
		{"model_seeds=2", "model=paper-grouping"}:     "is a single network",
		{"model_seeds=2", "model=a.safetensors"}:      "is a single network",
	} {
		if _, err := experiments.Load("grouping-distance", experiments.RunOptions{Set: overrides[:]}); err == nil || !strings.Contains(err.Error(), expected) {
			t.Errorf("%v gave the error %v; expected one with %q", overrides, err, expected)
		}
	}
}
