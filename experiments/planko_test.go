package experiments

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"xilab/experiments/internal/experimenttest"
	"xilab/internal/must"
	"xilab/stimuli/planko"
)

func TestPlankoWithHumanTrialsAndSavedBoards(t *testing.T) {
	lab, first := newLab(t), t.TempDir()
	o := RunOptions{Out: first, Model: experimenttest.WriteUntrainedModel(t, false, 1), Set: []string{"stimuli.planko.count=6"}}
	alone := must.Get(lab.Run(t.Context(), "planko-uncertainty", o))
	if len(alone.Analyses) != 2 || alone.Join != nil || !strings.Contains(takeLog(lab), "Measuring jitter") {
		t.Errorf("without participants, got %d analyses and the join %v", len(alone.Analyses), alone.Join)
	}

	o.Out, o.Set = t.TempDir(), append(o.Set, "join.file="+must.Write(t, "rt.csv", "stimulus,rt\n1,900\n2,950\n3,1400\n4,800\n5,700\n6,990\n6,1010\n"))
	joined := must.Get(lab.Run(t.Context(), "planko-uncertainty", o))
	if len(joined.Analyses) != 3 || must.Get(joined.Trials.Floats("rt"))[5] != 1000 || strings.Contains(takeLog(lab), "Measuring") {
		t.Errorf("with participants, got %d analyses; jitter should have been cached", len(joined.Analyses))
	}

	kept := must.Write(t, "kept.yaml", fmt.Sprintf("stimuli: [{planko: {file: %q}}]\nseed: 2\n", filepath.Join(first, planko.BoardsFileName)))
	again := must.Get(lab.Run(t.Context(), kept, RunOptions{Out: t.TempDir(), Model: o.Model})).Trials
	if !slices.Equal(must.Get(again.Floats("xi")), must.Get(alone.Trials.Floats("xi"))) || again.Has("jitter") {
		t.Errorf("the saved boards gave other values of ξ, or a measure that nothing uses:\n%s", again.CSV())
	}
}
