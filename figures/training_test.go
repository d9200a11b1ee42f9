package figures

import (
	"math"
	"slices"
	"testing"
)

func TestTrainingAveragesWithinStages(t *testing.T) {
	none := math.NaN()
	long := slices.Repeat([]TrainingStep{{1, 0.5, none}, {3, 1, none}}, 100)
	f := mustDraw(t, Training{Runs: []TrainingRun{{Stages: [][]TrainingStep{{{8, 0, 0.25}, {6, 0, none}, {4, 1, none}, {2, 1, 0.75}}, long}}}})
	assertClose(t, "loss", getColumn(f, "loss")[:4], []float64{8, 5, 2, 2})
	assertClose(t, "last step", getColumn(f, "last_step")[:4], []float64{1, 3, 4, 6})
	assertClose(t, "validation", getColumn(f, "validation")[:4], []float64{0.25, none, 0.75, none})
}

func TestFindStageStarts(t *testing.T) {
	run := func(lengths ...int) (r TrainingRun) {
		for _, n := range lengths {
			r.Stages = append(r.Stages, make([]TrainingStep, n))
		}
		return r
	}
	if got := (Training{Runs: []TrainingRun{run(4, 2, 3), run(4, 2, 3)}}).findStageStarts(); !slices.Equal(got, []int{5, 7}) {
		t.Errorf("stages start at %v", got)
	}
	if got := (Training{Runs: []TrainingRun{run(4, 2), run(3, 3)}}).findStageStarts(); got != nil {
		t.Errorf("runs that differ have stages at %v", got)
	}
}
