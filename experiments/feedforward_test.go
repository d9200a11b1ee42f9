package experiments

import (
	"math"
	"path/filepath"
	"strings"
	"testing"

	"xilab/experiments/internal/trials"
	"xilab/internal/must"
)

const mixedModels = `
factors:
  network:
    recurrent: {hgru: {channels: 2, steps: 2}, train: {size: 16}}
    control: {vit: {width: 0.01, patch: 8}, train: {size: 16}}
  answer: [true, false]
stimuli: [{shapes: {count: 3}}, {dots: {where: {same: $answer}}}]
model: {base: $network, train: {stimuli: grouping-train, count: 4, batch: 4, validation: 4}}
`

func TestFeedForwardModelHasChoicesAndNoXi(t *testing.T) {
	lab := newLab(t)
	text := mixedModels + "figures: [{bars: {x: network, y: correct}}, {curves: {where: {network: recurrent}}}]"
	results := must.Get(lab.Run(t.Context(), must.Write(t, "e.yaml", text), RunOptions{Out: t.TempDir()}))
	for _, name := range append(trials.TimeCourseColumns, "choice", "correct") {
		for i, v := range must.Get(results.Trials.Floats(name)) {
			if missing := i >= 6 && name != "choice" && name != "correct"; math.IsNaN(v) != missing {
				t.Errorf("%s in row %d is %v", name, i+1, v)
			}
		}
	}
	if a := results.Accuracy[1]; a.TrialCount != 6 || strings.Contains(a.Warning, "ξ") {
		t.Errorf("%+v", a)
	}
}

func TestTimeCourseOfFeedForwardModelIsRejectedBeforeTraining(t *testing.T) {
	for _, request := range []string{
		"analyses: [{regress: xi ~ distance + network}]",
		"figures: [{line: {x: answer, y: time_to_threshold, where: {network: control}}}]",
		"figures: [{curves: {}}]",
		"figures: [{map: {}}]",
		"figures: [{panels: {of: [{bars: {x: network, y: correct}}, {trials: {}}]}}]",
	} {
		lab := newLab(t)
		_, err := lab.Run(t.Context(), must.Write(t, "e.yaml", mixedModels+request), RunOptions{Out: t.TempDir()})
		if err == nil || !strings.Contains(err.Error(), "e.yaml:9:") || !strings.Contains(err.Error(), "ViT-B is feed-forward") {
			t.Errorf("%s gave %v", request, err)
		}
		if trained := must.Get(filepath.Glob(filepath.Join(lab.Cache, "training"))); len(trained) > 0 {
			t.Errorf("%s trained a model first", request)
		}
	}
}
