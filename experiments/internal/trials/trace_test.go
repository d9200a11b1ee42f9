package trials

import (
	"math"
	"slices"
	"testing"

	"xilab/experiments/internal/config"
	"xilab/experiments/internal/experimenttest"
	"xilab/internal/must"
	"xilab/model"
	"xilab/stimuli"
)

func TestTraceSummarizesStates(t *testing.T) {
	m := must.Get(model.Load(experimenttest.WriteUntrainedModel(t, true, 1)))
	s := must.Get(config.BuildStimuli(t.Context(), experimenttest.NewEnv(t), loadDesign("stimuli: [shapes: {count: 1}, dots]"))).Stimuli[0]
	data := NewFrames(m.Input, []*stimuli.Stimulus{s})
	var h [][]float64
	if err := m.Trace(t.Context(), data, 0, 5, 1, func(now model.StepState) { h = append(h, now.Activity()) }); err != nil {
		t.Fatal(err)
	}
	got, response := must.Get(ComputeTrace(t.Context(), m, s, 4, []int{3})), must.Get(m.Respond(t.Context(), data, model.Options{}))[0]
	if !slices.Equal(got.Uncertainty, response.Uncertainty) || got.Choices[4] != response.Choice || len(got.Changes) != 4 {
		t.Errorf("the trace has %v and %v, and the response %v", got.Uncertainty, got.Choices, response)
	}
	const area, pixel = 24 * 24, 300
	var mean, squares float64
	for p := range area {
		mean += (h[3][area+p] + h[4][area+p]) / 2 / area
		first, second := h[3][p]-h[2][p], h[3][area+p]-h[2][area+p]
		squares += first*first + second*second
	}
	for name, pair := range map[string][2]float64{
		"second channel's mean": {got.Means[3][1], mean},
		"change":                {got.Changes[2], math.Sqrt(squares / (2 * area))},
		"activity":              {float64(got.Activity[3][pixel]), (h[3][pixel] + h[4][pixel] + h[3][area+pixel] + h[4][area+pixel]) / 4},
	} {
		if !(math.Abs(pair[0]-pair[1]) <= 1e-6*pair[1]) {
			t.Errorf("%s at step 3 is %v, expected %v", name, pair[0], pair[1])
		}
	}
}
