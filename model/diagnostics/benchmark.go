package diagnostics

import (
	"cmp"
	"context"
	"slices"
	"time"

	"xilab/internal/validate"
	"xilab/model"
	"xilab/model/internal/backend"
	"xilab/model/internal/backprop"
	"xilab/model/internal/dataset"
	"xilab/model/internal/graph"
)

// Benchmark times an untrained hGRU on random images, as bench/hgru_torch.py does for PyTorch.
type Benchmark struct {
	// Train times one C-RBP gradient, with batch statistics, all 15 Neumann terms and the penalty. Otherwise it times ξ.
	Train bool
	// BPTT makes that gradient one of a loss at every step, through all steps, with frozen norms.
	BPTT bool
	// Map makes the stimuli one image with a second dot at each point of a grid, as in a spatial uncertainty map.
	Map bool

	Height, Width, StepCount, BatchSize, ChannelCount, KernelSize int

	RunCount    int // timed runs, after one warm-up run; 0 means 3
	ThreadCount int // 0 means all cores
	Device      model.Device
}

// Run returns the median time per stimulus.
func (b Benchmark) Run(ctx context.Context) (secondsPerStimulus float64, err error) {
	if err := cmp.Or(validate.Range("batch", b.BatchSize, 1, model.MaxBatch), validate.Range("runs", b.RunCount, 0, 1000)); err != nil {
		return 0, err
	}
	m, err := b.newModel(model.InitPaper)
	if err != nil {
		return 0, err
	}
	if !b.Train {
		return b.timeInference(ctx, m)
	}
	err = b.Device.Backends.Use(b.ThreadCount, func(target graph.Backend) error {
		computeGradients, err := backprop.NewBenchmark(ctx, m.GetNetworkConfig(), m.Weights, target, b.getBackpropConfig(15))
		if err != nil {
			return err
		}
		job := func() error {
			_, err := computeGradients()
			return err
		}
		secondsPerStimulus, err = b.timeRuns(job, job)
		return err
	})
	return secondsPerStimulus, backend.AddMemoryAdvice(err, "Reduce the batch")
}

func (b Benchmark) newModel(init model.Init) (*model.Model, error) {
	architecture := model.Architecture{Cell: "hgru", Channels: b.ChannelCount, Kernel: b.KernelSize, Steps: b.StepCount, Classes: 2}
	return model.New(architecture, model.Input{Height: b.Height, Width: b.Width, Copies: 3, Dots: true}, init, 1)
}

// getBackpropConfig returns the paper's C-RBP with termCount Neumann terms, unless b.BPTT is set.
func (b Benchmark) getBackpropConfig(termCount int) backprop.Config {
	if b.BPTT {
		return backprop.Config{BatchSize: b.BatchSize, UnrollStepCount: b.StepCount, StepLossWeight: 1, LogLikelihood: true, FreezeNorms: true}
	}
	return backprop.Config{BatchSize: b.BatchSize, PenaltyWeight: 100, JacobianBound: 0.9, MaxNeumannTerms: termCount}
}

func (b Benchmark) timeInference(ctx context.Context, m *model.Model) (float64, error) {
	newJob := func(stimulusCount int) func() error {
		var data model.Dataset = dataset.Noise{Count: stimulusCount}
		if b.Map {
			data = dataset.NoiseMap{Count: stimulusCount, Height: b.Height, Width: b.Width}
		}
		return func() error {
			_, err := m.Respond(ctx, data, model.Options{Device: b.Device, ThreadCount: b.ThreadCount})
			return err
		}
	}
	warmUpCount := min(b.BatchSize, 4)
	if b.Device.IsGPU() { // it compiles kernels for each batch size
		warmUpCount = b.BatchSize
	}
	return b.timeRuns(newJob(warmUpCount), newJob(b.BatchSize))
}

// timeRuns calls warmUp, and returns the median seconds per stimulus of the following runs of job.
func (b Benchmark) timeRuns(warmUp, job func() error) (float64, error) {
	if err := warmUp(); err != nil {
		return 0, err
	}
	seconds := make([]float64, cmp.Or(b.RunCount, 3))
	for i := range seconds {
		start := time.Now()
		if err := job(); err != nil {
			return 0, err
		}
		seconds[i] = time.Since(start).Seconds()
	}
	slices.Sort(seconds)
	return (seconds[len(seconds)/2] + seconds[(len(seconds)-1)/2]) / 2 / float64(b.BatchSize), nil
}
