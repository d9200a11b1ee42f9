package experiments

import (
	"path/filepath"
	"strings"
	"testing"

	"xilab/experiments/internal/config"
	"xilab/experiments/internal/experimenttest"
	"xilab/experiments/internal/sliceutil"
	"xilab/internal/must"
)

func TestScenesTrainOnDataDirectory(t *testing.T) {
	dir, lab := experimenttest.WriteGratings(t), newLab(t)
	tiny := []string{"hgru.channels=4", "train.size=16", "train.steps=2", "train.stimuli.scenes.count=320"}
	o := RunOptions{Out: t.TempDir(), Data: dir, Set: append(sliceutil.Map(tiny, func(s string) string { return "model." + s }),
		"join.file="+must.Write(t, "rt.csv", "image,rt\n9.png,400\n10.png,420\n11.png,380\n12.png,410\n13.png,390\n14.png,600\n"))}
	results := must.Get(lab.Run(t.Context(), "scene-discriminability", o))
	if slope := results.Analyses[1].Headline()["b"]; results.Trials.Len() != 6 || len(results.Analyses) != 3 || !(slope < 0) {
		t.Errorf("%d trials and %d analyses; the misfiled image is slowest, but the slope is %v", results.Trials.Len(), len(results.Analyses), slope)
	}
	takeLog(lab)
	trained := must.Get(lab.Train(t.Context(), "scenes", TrainOptions{Out: t.TempDir(), Data: dir, Set: tiny}))
	if trained.Model.Classes != 3 || !strings.Contains(takeLog(lab), "(cached)") {
		t.Errorf("the model has %d classes; expected 3, and the experiment's own model", trained.Model.Classes)
	}
	loadTrials(filepath.Join(o.Out, config.ResolvedFile), RunOptions{})
	for name, cell := range map[string]string{"scenes-convlstm": "convlstm", "scenes-full": "hgru"} {
		if e := loadTrials("scene-discriminability", RunOptions{Data: dir, Model: name}); e.Trials.ModelSpecs[0].Recipe.Architecture.Cell != cell {
			t.Errorf("%s has no %s", name, cell)
		}
	}
}
