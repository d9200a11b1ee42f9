package plot

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"gonum.org/v1/gonum/floats"

	"xilab/experiments/internal/config"
	"xilab/experiments/internal/sliceutil"
	"xilab/experiments/internal/trials"
	"xilab/figures"
)

// dynamicsFigure holds the keys of a figure that traces the hidden state of many trials.
type dynamicsFigure struct {
	Color  config.Column `json:"color"`                                      // the column that gives the colors
	From   *int          `json:"from" jsonschema:"minimum=0,maximum=1000"`   // first step shown; T/8 by default, after the rise from the zero state
	Steps  int           `json:"steps" jsonschema:"minimum=2,maximum=1000"`  // 2 T by default
	Spread config.Column `json:"spread"`                                     // traces a few examples, each in its own color
	Count  int           `json:"count" jsonschema:"minimum=1,maximum=10000"` // maximum number of trials; 1,000 by default, as in the paper
	Options
}

func (f *dynamicsFigure) Validate() error {
	if f.Spread.Value != "" && f.Color.Value != "" {
		return fmt.Errorf("spread (%s) assigns a color to each example, so it cannot be combined with color (%s)", f.Spread.Value, f.Color.Value)
	}
	return nil
}

func (f *dynamicsFigure) listMeasurements() []config.Column { return []config.Column{{}, f.Spread} }

func (f *dynamicsFigure) getColor(traced traceSelection) figures.Factor {
	if f.Spread.Value == "" {
		return traced.getFactor(f.Color)
	}
	return figures.Factor{Name: "Stimulus", Values: addNumberPrefixes(traced.describeRows([]config.Column{f.Spread}))}
}

func (f *dynamicsFigure) requestTraces(data *Data) (traceSelection, error) {
	r := traceSelection{Data: data, stepCount: cmp.Or(f.Steps, min(2*data.Rows[0].Model.Network.Steps, maxTracedStepCount))}
	if from := f.getFirstStep(data); from+2 > r.stepCount {
		return r, fmt.Errorf("from is %d and steps is %d, which is too short to draw; steps must be at least from + 2", from, r.stepCount)
	}
	if f.Spread.Value != "" {
		rows, note, err := (&exampleSelector{Spread: f.Spread, Count: f.Count}).selectByRank(data, 2)
		r.Data, r.note = data.SelectRows(rows), note
		return r, err
	}
	r.Data, r.note = data.selectFirstRows(cmp.Or(f.Count, 1000))
	return r, nil
}

func (f *dynamicsFigure) getFirstStep(data *Data) int {
	return *cmp.Or(f.From, new(data.Rows[0].Model.Network.Steps/8))
}

// getCommonStepCount returns T, or zero if it differs between the traced models.
func (traced traceSelection) getCommonStepCount() int {
	steps := sliceutil.Map(traced.Rows, func(r *trials.Row) int { return r.Model.Network.Steps })
	if slices.Min(steps) < slices.Max(steps) {
		return 0
	}
	return steps[0]
}

const meansNote = "The state is taken as each channel's mean over the pixels, averaged over steps t and t + 1. "

// trajectoriesFigure plots the path of the hidden state on its principal components, as in the paper's Fig. 2b.
type trajectoriesFigure struct{ dynamicsFigure }

func (f *trajectoriesFigure) listColumns() []config.Column { return []config.Column{f.Color, f.Spread} }

func (f *trajectoriesFigure) requestTraces(data *Data) (traceSelection, error) {
	if slices.ContainsFunc(data.Rows, func(r *trials.Row) bool { return r.Model != data.Rows[0].Model }) {
		return traceSelection{}, errors.New("the states of different models have no axes in common; choose one model with where")
	}
	return f.dynamicsFigure.requestTraces(data)
}

func (f *trajectoriesFigure) newDrawer(data *Data, frame figures.Frame) (figures.Drawer, error) {
	traced, err := f.requestTraces(data)
	if err != nil {
		return nil, err
	}
	first := f.getFirstStep(traced.Data)
	return annotatedDrawer{figures.Trajectories{
		Frame: frame, Color: f.getColor(traced), FirstStep: first, T: traced.getCommonStepCount(),
		States:      sliceutil.Map(traced.getTraces(), func(trace trials.Trace) [][]float64 { return trace.Means[first:] }),
		Uncertainty: sliceutil.Map(traced.getTraces(), func(trace trials.Trace) []float64 { return trace.Uncertainty[first:] }),
	}, meansNote + traced.note}, nil
}

// stepsFigure plots the distance that the hidden state moves at each step, as in the paper's Fig. S2.
type stepsFigure struct {
	Facet config.Column `json:"facet"`                                 // the column that gives the panels
	Of    string        `json:"of" jsonschema:"enum=means,enum=state"` // the channels' means, as in trajectories (the default), or every unit
	yAxis
	dynamicsFigure
}

func (f *stepsFigure) listColumns() []config.Column {
	return []config.Column{f.Color, f.Spread, f.Facet}
}

func (f *stepsFigure) newDrawer(data *Data, frame figures.Frame) (figures.Drawer, error) {
	traced, err := f.requestTraces(data)
	if err != nil {
		return nil, err
	}
	steps := figures.Steps{Frame: frame, Color: f.getColor(traced), Facet: traced.getFactor(f.Facet), T: traced.getCommonStepCount()}
	steps.FirstStep = max(f.getFirstStep(traced.Data), 1)
	if f.Of == "state" {
		steps.Sizes = sliceutil.Map(traced.getTraces(), func(trace trials.Trace) []float64 { return trace.Changes[steps.FirstStep-1:] })
		return annotatedDrawer{steps, "A step's size is the root mean square change of all the hidden units. " + traced.note}, nil
	}
	steps.Sizes = sliceutil.Map(traced.getTraces(), func(trace trials.Trace) (sizes []float64) {
		for step := steps.FirstStep; step < len(trace.Means); step++ {
			sizes = append(sizes, floats.Distance(trace.Means[step-1], trace.Means[step], 2))
		}
		return sizes
	})
	return annotatedDrawer{steps, "A step's size is the Euclidean distance between successive states. " + meansNote + traced.note}, nil
}
