package explore

import (
	"context"
	"math"
	"slices"

	"xilab/experiments/internal/hiddenstate"
	"xilab/metrics"
	"xilab/stimuli"
	"xilab/stimuli/builtin"
)

// A trialResponse is a model's response to the displayed stimulus.
type trialResponse struct {
	Xi          float64           `json:"xi"`
	Choice      int               `json:"choice"`
	Label       *int              `json:"label"` // nil if the stimulus has no label
	Uncertainty []float64         `json:"uncertainty"`
	Measures    []measureValue    `json:"measures"`
	OnLine      bool              `json:"onLine"`
	Mean        *activitySequence `json:"mean"`       // of the hidden state, over channels
	Difference  *activitySequence `json:"difference"` // from the hidden state without dots; may be nil
}

type measureValue struct {
	Name        string  `json:"name"`
	Description string  `json:"description"`
	Value       float64 `json:"value"`
}

func (e *Explorer) handleTrial(ctx context.Context, s *scene, send messageSender) error {
	set, err := s.buildDisplayedStimulus(ctx)
	if err != nil {
		return err
	}
	m, stimulus := s.model, set.Stimuli[0]
	t := trialResponse{Measures: listNumericMeasures(stimulus), OnLine: stimulus.Measures["on_line"] == 1}
	if set.IsLabeled {
		t.Label = &stimulus.Label
	}
	reference, err := e.baselines.getBaseline(ctx, s, stimulus, e.threads)
	if err != nil {
		return err
	}
	var means, differences [][]float64
	err = hiddenstate.TraceSnapshots(ctx, m, s.newFrames(set.Stimuli), m.Steps, e.threads, func(snapshot hiddenstate.Snapshot) {
		t.Uncertainty, t.Choice = append(t.Uncertainty, snapshot.Uncertainty), snapshot.PredictedClass
		means = append(means, snapshot.MeanActivity())
		if reference != nil {
			differences = append(differences, reference.computeDifference(snapshot))
		}
	})
	if err != nil {
		return err
	}
	if t.Xi, t.Mean = metrics.Xi(t.Uncertainty), newActivitySequence(means, m.Input); reference != nil {
		t.Difference = newActivitySequence(differences, m.Input)
	}
	return send(t)
}

// listNumericMeasures returns the finite numeric measures of s, except the dot coordinates, which the page displays separately.
func listNumericMeasures(s *stimuli.Stimulus) []measureValue {
	defined := []measureValue{}
	for _, m := range builtin.ListMeasures() {
		value, ok := s.Measures[m.Name]
		if ok && !m.IsBoolean && !math.IsNaN(value) && !math.IsInf(value, 0) && !slices.Contains([]string{"fix_x", "fix_y", "cue_x", "cue_y"}, m.Name) {
			defined = append(defined, measureValue{m.Name, m.Description, value})
		}
	}
	return defined
}
