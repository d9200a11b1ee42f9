package inference

import (
	"context"

	"xilab/internal/parallel"
	"xilab/model/internal/cpu"
	"xilab/model/internal/dataset"
	"xilab/model/internal/nn"
)

// Memory budgets in bytes. They do not depend on the number of stimuli or cores.
const (
	runnerBudget    = 96 << 20 // all runners together
	referenceBudget = 80 << 20 // the states of a reference run
	windowBudget    = 16 << 20 // rendered stimuli

	fieldsPerRunner = 6 // the drive, two states and the fields between stages
)

// newCPURunner returns a runner with a batch size of 1. The caller closes its back end.
func newCPURunner(network nn.Config, weights nn.Tensors, threadCount int) *Runner {
	return NewRunner(network, weights, cpu.New(cpu.Options{ThreadCount: threadCount, Incremental: benefitsFromIncrementalRuns(network)}), 1)
}

// benefitsFromIncrementalRuns reports whether similar stimuli save more time than the incremental back end adds to every run, which
// is up to 10%. The two back ends round differently, so this must depend only on the network and the image size.
func benefitsFromIncrementalRuns(network nn.Config) bool {
	const minPixelCount, minReferenceStepCount = 128 * 128, 12
	isLocal := !network.IsPyramid && network.GroupCount == 0
	return isLocal && network.Input.Height*network.Input.Width >= minPixelCount && countReferenceSteps(network) >= minReferenceStepCount
}

func countReferenceSteps(network nn.Config) int { return referenceBudget/countStateBytes(network) - 1 }

func countStateBytes(network nn.Config) int {
	return network.StateCount * cpu.Bytes(network.StateShape(1))
}

// chooseCPURunnerCount returns one runner per core, which needs no synchronization. Several cores share a stimulus if there are too
// few stimuli, or if the fields of one exceed a core's part of the last-level cache.
func (e *execution) chooseCPURunnerCount() int {
	const cacheBytesPerCore = 4 << 20
	runnerBytes := fieldsPerRunner * countStateBytes(e.Network)
	threadsPerRunner := (runnerBytes + cacheBytesPerCore - 1) / cacheBytesPerCore
	return max(1, min(e.ThreadCount/threadsPerRunner, len(e.labels), runnerBudget/runnerBytes))
}

func (e *execution) runOnCPU(ctx context.Context) error {
	runners := make([]*Runner, e.chooseCPURunnerCount())
	for i := range runners {
		runners[i] = newCPURunner(e.Network, e.Weights, (e.ThreadCount+i)/len(runners))
		defer runners[i].backend.Close()
	}
	if benefitsFromIncrementalRuns(e.Network) {
		return e.runIncrementally(ctx, runners)
	}
	return parallel.ForEach(ctx, len(e.labels), parallel.Options{WorkerCount: len(runners)}, func(ctx context.Context, runnerIndex, i int) (err error) {
		stimulus := e.Network.Input.NewPlanes()
		if e.labels[i], err = e.Network.Input.ReadStimulus(stimulus, e.Data, i); err != nil {
			return err
		}
		return e.runStimulus(ctx, runners[runnerIndex], i, stimulus, inputDiff{})
	})
}

func (e *execution) runStimulus(ctx context.Context, r *Runner, index int, stimulus dataset.Planes, diff inputDiff) error {
	logits, err := r.computeLogits(ctx, r.uploadStimulus(stimulus), diff)
	if err != nil {
		return err
	}
	return e.recordBatch(index, logits)
}

// runIncrementally renders a window of stimuli at a time, and computes similar stimuli within it incrementally.
func (e *execution) runIncrementally(ctx context.Context, runners []*Runner) error {
	stimulusCount, input := len(e.labels), e.Network.Input
	planner := incrementalPlanner{
		runner:       newCPURunner(e.Network, e.Weights, e.ThreadCount),
		maxStepCount: min(e.Network.StepCount, countReferenceSteps(e.Network)),
	}
	defer planner.close()

	window := make([]dataset.Planes, min(stimulusCount, max(4*len(runners), windowBudget/(8*input.Height*input.Width))))
	for i := range window {
		window[i] = input.NewPlanes()
	}
	var pending []dataset.Planes // the part of window that has not run
	for firstIndex := 0; firstIndex < stimulusCount; {
		if len(pending) == 0 {
			pending = window[:min(len(window), stimulusCount-firstIndex)]
			if err := parallel.ForEach(ctx, len(pending), parallel.Options{WorkerCount: e.ThreadCount}, func(_ context.Context, _, i int) (err error) {
				e.labels[firstIndex+i], err = input.ReadStimulus(pending[i], e.Data, firstIndex+i)
				return err
			}); err != nil {
				return err
			}
		}
		diffs := planner.planNextGroup(pending)
		if err := parallel.ForEach(ctx, len(diffs), parallel.Options{WorkerCount: len(runners)}, func(ctx context.Context, runnerIndex, i int) error {
			return e.runStimulus(ctx, runners[runnerIndex], firstIndex+i, pending[i], diffs[i])
		}); err != nil {
			return err
		}
		firstIndex, pending = firstIndex+len(diffs), pending[len(diffs):]
	}
	return nil
}

// Trace runs one stimulus on the CPU for network.StepCount steps, and calls visit as Runner.Trace does.
func Trace(ctx context.Context, network nn.Config, weights nn.Tensors, stimulus dataset.Planes, threadCount int, visit StepVisitor) error {
	r := newCPURunner(network, weights, threadCount)
	defer r.backend.Close()
	network.Input.SetItem(r.Batch, 0, stimulus)
	return r.Trace(ctx, visit)
}
