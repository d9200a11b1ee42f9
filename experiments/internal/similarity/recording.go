package similarity

import (
	"cmp"
	"context"
	"fmt"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"xilab/experiments/internal/env"
	"xilab/experiments/internal/sliceutil"
	"xilab/experiments/internal/trials"
	"xilab/metrics"
	"xilab/model"
)

// A Recording selects the activity of a recurrent model to compare. A unit is the mean of one channel over one grid cell.
type Recording struct {
	Grid int `json:"grid" jsonschema:"minimum=1,maximum=2048"`  // cells per side
	Step int `json:"step" jsonschema:"minimum=1,maximum=10000"` // the time step; 0 means the last
}

const defaultGrid = 4

// MaxActivityValueCount limits the activity of one system, stimuli times units: 800 MB.
const MaxActivityValueCount = 100_000_000

// NewEmptySystem returns a System with an empty value for each component that record sets, to determine the applicable measures.
func NewEmptySystem(recurrent, labeled bool) (parts metrics.System) {
	present := &metrics.Responses{}
	if recurrent {
		parts = metrics.System{Activity: present, Outputs: present, Xi: present}
	}
	if labeled {
		parts.Correct = present
	}
	return parts
}

// Record runs m on the stimuli of rows, which must already have its responses. The outputs are the class probabilities. For a
// feed-forward model, only correctness is recorded.
func Record(ctx context.Context, env env.Env, m *model.Model, rows []*trials.Row, labels []string, labeled bool, o Recording) (s metrics.System, err error) {
	if labeled {
		correct := sliceutil.Map(rows, func(r *trials.Row) float64 { return float64(trials.CountCorrect([]*trials.Row{r})) })
		s.Correct, err = metrics.NewResponses(labels, mat.NewVecDense(len(rows), correct))
	}
	if err != nil || m.IsFeedForward() {
		return s, err
	}
	grid, step := cmp.Or(o.Grid, defaultGrid), cmp.Or(o.Step, m.Steps)
	if grid < 1 || step < 1 || step > m.Steps {
		return s, fmt.Errorf("grid is %d and step %d; both must be at least 1, and the model has %d time steps", grid, step, m.Steps)
	} else if grid > min(m.Input.Height, m.Input.Width) {
		return s, fmt.Errorf("grid is %d, but the model sees only %d x %d px", grid, m.Input.Width, m.Input.Height)
	} else if n := len(rows) * m.Channels * grid * grid; n > MaxActivityValueCount {
		return s, fmt.Errorf("a grid of %d gives %d values in all; the limit is %d", grid, n, MaxActivityValueCount)
	}
	activity, outputs := mat.NewDense(len(rows), m.Channels*grid*grid, nil), mat.NewDense(len(rows), m.Classes, nil)
	inputs := trials.NewFrames(m.Input, trials.GetStimuli(rows))
	err = env.ForEach(ctx, "Activity", len(rows), func(ctx context.Context, i int) error {
		return m.Trace(ctx, inputs, i, m.Steps, 1, func(state model.StepState) {
			if state.Step == step {
				averagePool(activity.RawRowView(i), state.Activity(), m.Input, grid)
			}
			if state.Step == m.Steps {
				alpha := metrics.Evidence(state.Logits)
				floats.AddConst(1, alpha)
				floats.ScaleTo(outputs.RawRowView(i), 1/floats.Sum(alpha), alpha)
			}
		})
	})
	newResponses := func(values mat.Matrix) (r *metrics.Responses) {
		if err == nil {
			r, err = metrics.NewResponses(labels, values)
		}
		return r
	}
	s.Activity, s.Outputs = newResponses(activity), newResponses(outputs)
	s.Xi = newResponses(mat.NewVecDense(len(rows), sliceutil.Map(rows, func(r *trials.Row) float64 { return r.Xi })))
	return s, err
}

// averagePool sets units to the mean of each channel of field over each grid cell.
func averagePool(units, field []float64, in model.Input, grid int) {
	pixelCounts := make([]float64, len(units))
	for i, v := range field {
		channel, y, x := i/(in.Height*in.Width), i/in.Width%in.Height, i%in.Width
		unit := (channel*grid+y*grid/in.Height)*grid + x*grid/in.Width
		units[unit] += v
		pixelCounts[unit]++
	}
	floats.Div(units, pixelCounts)
}
