package model

import (
	"slices"
	"testing"

	"xilab/internal/must"
)

func TestDecisionStepAndCalibration(t *testing.T) {
	// Two stimuli over four steps. A logit of 30 gives ε = 2 / (e³ + 3) = 0.087, and one of 1 gives 0.487.
	first := must.Get(newResponse([][]float64{{30, 0}, {0, 1}, {1, 0}, {0, 30}}))
	second := must.Get(newResponse([][]float64{{1, 0}, {30, 0}, {30, 0}, {30, 0}}))
	if first.DecisionStep != 3 || first.Choice != 1 || second.DecisionStep != 0 {
		t.Errorf("responses are %+v and %+v, expected decision steps 3 and 0", first, second)
	}
	must.Near(t, "alpha of class 1 at step 3", float64(first.Alpha[7]), 21.085537, 1e-5)
	expected := []StepCalibration{{1, 1}, {1, 0}, {1, 0}, {2, 0}}
	if actual := MeasureCalibration([]Response{first, second}, []int{1, 0}); !slices.Equal(actual, expected) {
		t.Errorf("calibration is %v, expected %v", actual, expected)
	}
}
