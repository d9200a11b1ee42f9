// Package hiddenstate traces a model's hidden state through a trial, for the figures and the explorer.
package hiddenstate

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"xilab/metrics"
	"xilab/model"
)

// A Snapshot is a model's smoothed state and readout at time step t.
type Snapshot struct {
	Step           int
	Uncertainty    float64
	PredictedClass int
	// Channels holds the pixels of each channel. The state can oscillate between steps, so each value is the mean of steps t and t + 1, as in
	// the paper's snapshots.
	Channels  [][]float64
	RMSChange float64 // the root mean square of h(t + 1) − h(t)
}

// TraceSnapshots runs m on the first stimulus of data, on the CPU, and calls visit at steps 0 to lastStep. It returns an error if the state
// overflows.
func TraceSnapshots(ctx context.Context, m *model.Model, data model.Dataset, lastStep, threadCount int, visit func(Snapshot)) error {
	var previous model.StepState
	var state []float64 // the activity of previous
	var overflowErr error
	err := m.Trace(ctx, data, 0, lastStep+1, threadCount, func(current model.StepState) {
		next := current.Activity()
		if current.Step > 0 && overflowErr == nil {
			change := floats.Distance(next, state, 2) / math.Sqrt(float64(len(state)))
			if !(change < math.Inf(1)) {
				overflowErr = fmt.Errorf("the model's state overflows by step %d; it was trained for %d", current.Step, m.Steps)
				return
			}
			floats.Add(state, next)
			floats.Scale(0.5, state)
			channels := slices.Collect(slices.Chunk(state, m.Input.Width*m.Input.Height))
			visit(Snapshot{previous.Step, metrics.Uncertainty(previous.Logits), floats.MaxIdx(previous.Logits), channels, change})
		}
		previous, state = current, next
	})
	return cmp.Or(err, overflowErr)
}

// MeanActivity returns each pixel's mean over the channels.
func (m Snapshot) MeanActivity() []float64 {
	mean := make([]float64, len(m.Channels[0]))
	for _, channel := range m.Channels {
		floats.AddScaled(mean, 1/float64(len(m.Channels)), channel)
	}
	return mean
}
