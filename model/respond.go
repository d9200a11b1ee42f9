package model

import (
	"cmp"
	"context"
	"errors"

	"gonum.org/v1/gonum/floats"

	"xilab/internal/validate"
	"xilab/metrics"
	"xilab/model/internal/inference"
	"xilab/model/internal/nn"
)

// Response is a model's output for one stimulus.
type Response struct {
	Choice      int       // the class with the largest logit at step T
	Xi          float64   // the area under Uncertainty, in steps
	Uncertainty []float64 // ε at steps 0 to T
	// DecisionStep is the first step from which the class with the largest logit no longer changes.
	DecisionStep int
	Alpha        []float32 // the Dirichlet parameters: (T + 1) x classes, in row-major order
}

// newResponse summarizes the logits at each time step.
func newResponse(logitsByStep [][]float64) (Response, error) {
	r := Response{Uncertainty: make([]float64, len(logitsByStep)), Alpha: make([]float32, 0, len(logitsByStep)*len(logitsByStep[0]))}
	for step, logits := range logitsByStep {
		if !nn.IsFinite(floats.Sum(logits)) {
			return Response{}, errors.New("the model's activity overflowed; its weights are unstable on this input")
		}
		if choice := floats.MaxIdx(logits); choice != r.Choice {
			r.Choice, r.DecisionStep = choice, step
		}
		r.Uncertainty[step] = metrics.Uncertainty(logits)
		for _, evidence := range metrics.Evidence(logits) {
			r.Alpha = append(r.Alpha, float32(evidence+1))
		}
	}
	r.Xi = metrics.Xi(r.Uncertainty)
	return r, nil
}

// Options configure inference. Only Device affects the results.
type Options struct {
	Device      Device
	ThreadCount int                 // 0 means all cores
	Progress    func(doneCount int) // may be nil; it is never called concurrently
}

// Respond runs every stimulus through a recurrent model, in evaluation mode. The response to a stimulus is bit-identical
// for any thread count and any other stimuli in data. On the CPU, consecutive stimuli that differ only in a small region,
// such as one dot, share the computation of the pixels that the difference has not yet reached.
func (m *Model) Respond(ctx context.Context, data Dataset, options Options) ([]Response, error) {
	if err := m.CheckRecurrent(); err != nil {
		return nil, err
	}
	responses, _, err := m.Evaluate(ctx, data, options)
	return responses, err
}

// Choose returns the class that a recurrent or feed-forward model predicts for each stimulus, in evaluation mode.
// Like a response, it depends on no other stimulus.
func (m *Model) Choose(ctx context.Context, data Dataset, options Options) ([]int, error) {
	responses, _, err := m.Evaluate(ctx, data, options)
	if err != nil {
		return nil, err
	}
	choices := make([]int, len(responses))
	for i, r := range responses {
		choices[i] = r.Choice
	}
	return choices, nil
}

// Evaluate is Respond for any network, and also returns the label of each stimulus.
// The responses of a feed-forward network have one step, and only their Choice is meaningful.
func (m *Model) Evaluate(ctx context.Context, data Dataset, options Options) (responses []Response, labels []int, err error) {
	if err := m.CheckInput(m.Input); err != nil {
		return nil, nil, err
	}
	responses = make([]Response, data.Len())
	labels, err = inference.Job{
		Network: m.GetNetworkConfig(), Weights: m.Weights, Data: data,
		Backends: options.Device.Backends, ThreadCount: options.ThreadCount, Progress: options.Progress,
		Record: func(index int, logits [][]float64) (err error) {
			responses[index], err = newResponse(logits)
			return err
		},
	}.Run(ctx)
	if err != nil {
		return nil, nil, err
	}
	return responses, labels, nil
}

// Trial controls the run of one stimulus in Simulate: its internal noise, and when it stops.
type Trial = inference.Trial

// Simulate runs each stimulus of data through a recurrent model until the trial with the same index is finished. The logits of a trial
// depend on no other trial, and on neither the thread count nor the batch size. It does not call options.Progress.
func (m *Model) Simulate(ctx context.Context, data Dataset, trials []Trial, options Options) error {
	if err := cmp.Or(m.CheckInput(m.Input), m.CheckRecurrent(), validate.Range("the number of trials", len(trials), data.Len(), data.Len())); err != nil {
		return err
	}
	job := inference.Job{Network: m.GetNetworkConfig(), Weights: m.Weights, Data: data, Backends: options.Device.Backends, ThreadCount: options.ThreadCount}
	return job.Simulate(ctx, trials)
}

// StepState is a model's hidden state at one time step.
type StepState struct {
	Step   int
	Logits []float64
	// Activity returns a copy of the readout's input: Channels x Height x Width, in row-major order. It is valid only during the visit.
	Activity func() []float64
}

// Trace runs the stimulus at index for stepCount steps, which may exceed T, and calls visit at step 0 and after each step.
// It runs on the CPU, where its logits are bit-identical to those of Respond.
func (m *Model) Trace(ctx context.Context, data Dataset, index, stepCount, threadCount int, visit func(StepState)) error {
	if err := cmp.Or(m.CheckInput(m.Input), m.CheckRecurrent(), validate.Range("steps", stepCount, 0, MaxSteps)); err != nil {
		return err
	}
	network := m.GetNetworkConfig()
	network.StepCount = stepCount
	stimulus := network.Input.NewPlanes()
	if _, err := network.Input.ReadStimulus(stimulus, data, index); err != nil {
		return err
	}
	return inference.Trace(ctx, network, m.Weights, stimulus, threadCount, func(step int, logits []float64, downloadState func() []float64) {
		visit(StepState{step, logits, downloadState})
	})
}
