package inference

import (
	"context"
	"image"
	"sync"

	"xilab/model/internal/dataset"
	"xilab/model/internal/graph"
	"xilab/model/internal/nn"
)

// Runner runs a recurrent network on batches of one size, in evaluation mode.
type Runner struct {
	Batch *graph.Tensor // host storage for the input

	network nn.Config
	backend graph.Backend
	env     graph.Env

	images, drive *graph.Node
	state         []*graph.Node

	initialState, frontEnd, readout graph.Program
	readoutAndStep                  graph.Program        // the logits and the next state, with one read of the state
	getStepProgram                  func() graph.Program // the next state alone, which only incremental runs need
}

// NewRunner compiles the network for b.
func NewRunner(network nn.Config, weights nn.Tensors, b graph.Backend, batchSize int) *Runner {
	n, inputShape := nn.New(network), network.Input.BatchShape(batchSize)
	r := &Runner{
		Batch: graph.Zeros(inputShape), network: network, backend: b, env: graph.Env{},
		images: graph.Input(inputShape), drive: graph.Input(n.StateShape(batchSize)), state: n.NewStateInputs(batchSize),
	}
	r.initialState, r.frontEnd = b.Compile(n.BuildInitialState(batchSize)), b.Compile([]*graph.Node{n.BuildDrive(r.images)})
	logits, nextState := []*graph.Node{n.BuildReadout(r.state[0])}, n.BuildStep(r.drive, r.state)
	r.readout, r.readoutAndStep = b.Compile(logits), b.Compile(append(logits, nextState...))
	r.getStepProgram = sync.OnceValue(func() graph.Program { return b.Compile(nextState) })
	n.UploadWeights(r.env, b, weights)
	return r
}

// StepVisitor receives the logits at a time step. downloadState returns the first tensor of the state, and is valid only during the call.
type StepVisitor func(step int, logits []float64, downloadState func() []float64)

// Trace runs r.Batch, and calls visit at step 0 and after each step.
func (r *Runner) Trace(ctx context.Context, visit StepVisitor) error {
	b := r.backend
	return r.unroll(ctx, b.Upload(r.Batch), inputDiff{}, func(step int, state, logits graph.Value) {
		visit(step, b.Download(logits).Data, func() []float64 { return b.Download(state).Data })
		b.Free(logits)
	})
}

// uploadStimulus uploads stimulus as a batch of one.
func (r *Runner) uploadStimulus(stimulus dataset.Planes) graph.Value {
	r.network.Input.SetItem(r.Batch, 0, stimulus)
	return r.backend.Upload(r.Batch)
}

// start computes and binds the drive and the initial state. It frees images.
func (r *Runner) start(images graph.Value) (drive, state []graph.Value) {
	defer r.backend.Free(images)
	r.env[r.images] = images
	drive, state = r.frontEnd.Run(r.env), r.initialState.Run(r.env)
	r.env[r.drive] = drive[0]
	r.env.Bind(r.state, state)
	return drive, state
}

// unroll runs images and frees them. It calls visit at step 0 and after each step; visit owns the logits.
func (r *Runner) unroll(ctx context.Context, images graph.Value, diff inputDiff, visit func(step int, state, logits graph.Value)) error {
	var regions []image.Rectangle
	if diff.reference != nil {
		regions = r.computeAffectedRegions(diff.changed, len(diff.reference.states))
	}
	drive, state := r.start(images)
	defer func() { r.backend.Free(append(drive, state...)...) }()
	stepCount := r.network.StepCount
	for t := 0; t <= stepCount && ctx.Err() == nil; t++ {
		var outputs []graph.Value // the logits, then the next state
		switch {
		case t == stepCount:
			outputs = r.readout.Run(r.env)
		case t < len(regions):
			step := r.getStepProgram().(graph.IncrementalProgram)
			outputs = append(r.readout.Run(r.env), step.RecomputeRegion(r.env, diff.reference.states[t], regions[t])...)
		default:
			outputs = r.readoutAndStep.Run(r.env)
		}
		visit(t, state[0], outputs[0])
		r.backend.Free(state...)
		if state = outputs[1:]; t < stepCount {
			r.env.Bind(r.state, state)
		}
	}
	return ctx.Err()
}

// computeLogits returns the logits of images at steps 0 to T. It synchronizes with the back end only after the last step.
func (r *Runner) computeLogits(ctx context.Context, images graph.Value, diff inputDiff) (steps []*graph.Tensor, err error) {
	var queue graph.ValueQueue
	err = r.unroll(ctx, images, diff, func(_ int, _, logits graph.Value) { queue = append(queue, logits) })
	for len(queue) > 0 {
		steps = append(steps, queue.DownloadNext(r.backend))
	}
	return steps, err
}
