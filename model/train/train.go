// Package train trains a model, one stage at a time. docs/model.md gives the losses and the learning rules.
package train

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"os"
	"strings"
	"sync"
	"time"

	"gonum.org/v1/gonum/floats"

	"xilab/internal/parallel"
	"xilab/model"
	"xilab/model/internal/backend"
	"xilab/model/internal/backprop"
	"xilab/model/internal/graph"
	"xilab/model/internal/nn"
	"xilab/model/internal/optimizer"
)

// Options configure Run. Only Device affects the trained model.
type Options struct {
	Device      model.Device
	ThreadCount int // 0 means all cores
	// CheckpointPath, if set, is a file that is saved periodically and when training stops early. If it exists, training resumes
	// from it, with a bit-identical result on the same device; another device can also resume it. The caller removes it afterwards.
	CheckpointPath     string
	CheckpointInterval time.Duration // 0 means 30 seconds
	// BeforeSave, if not nil, must succeed before a checkpoint is saved, so that no checkpoint is ahead of the caller's own records.
	BeforeSave func() error
	Progress   func(Report) // may be nil
}

// Report describes an optimizer step. Caches store it as JSON, so its keys are fixed.
type Report struct {
	Step       int `json:"Step"` // counted from 1
	TotalSteps int `json:"Steps"`

	// These are measured on the step's batch, in training mode.
	Loss     float64 `json:"Loss"`
	Penalty  float64 `json:"Penalty"` // not multiplied by its weight
	Accuracy float64 `json:"Accuracy"`

	// ValidationAccuracy is the held-out accuracy in evaluation mode, or nil if it was not measured after this step.
	ValidationAccuracy *float64 `json:"Validation"`
}

const (
	defaultCheckpointInterval = 30 * time.Second
	// minTrainingTimePerSaveTime lengthens the checkpoint interval of a large model.
	minTrainingTimePerSaveTime = 20

	memoryAdvice = "Free the GPU, or set shard to a smaller part of the batch (which changes the batch statistics)"
)

var errDiverged = errors.New("training diverged")

// snapshot is the state of training between two optimizer steps.
type snapshot struct {
	model          *model.Model // its running statistics are current; its parameters only after downloadParameters
	optimizerState optimizer.State
	best           *model.Model // nil before the first validation
}

// trainer runs one stage.
type trainer struct {
	stage          Stage
	options        Options
	fingerprint    string // identifies the stage and its initial model
	loader         *batchLoader
	validationData model.Dataset
	optimizer      *optimizer.Optimizer
	current        snapshot
}

// Run trains a copy of initial for one stage, and returns the model with the highest accuracy on validationData.
// Both data sets must render stimuli at the stage's image size.
func Run(ctx context.Context, initial *model.Model, stage Stage, trainingData, validationData model.Dataset, options Options) (*model.Model, error) {
	m, err := stage.adaptModel(initial)
	if err != nil {
		return nil, err
	}
	if trainingData.Len() == 0 || validationData.Len() == 0 {
		return nil, fmt.Errorf("there are %d training and %d validation stimuli; both counts must be positive", trainingData.Len(), validationData.Len())
	}
	stageJSON, err := json.Marshal(stage)
	if err != nil {
		return nil, err
	}
	t := &trainer{
		stage: stage, options: options, validationData: validationData,
		fingerprint: fmt.Sprintf("%s %s %d %d", initial.Digest(), stageJSON, trainingData.Len(), validationData.Len()),
		loader: &batchLoader{
			network: m.GetNetworkConfig(), stage: stage, data: trainingData, seed: m.Provenance.Seed, threadCount: options.ThreadCount,
		},
	}
	// These describe initial, not a checkpoint within the stage.
	m.Provenance.Accuracy, m.Provenance.ValidationCount, m.Provenance.Calibration = 0, 0, nil
	resumed, err := restoreCheckpoint(m, options.CheckpointPath, t.fingerprint)
	if err != nil {
		return nil, fmt.Errorf("cannot resume from %s (delete it to start this stage again): %w", options.CheckpointPath, err)
	}
	recordDevice(&m.Provenance, options.Device)

	if err := options.Device.Backends.UseFloat64(func(b graph.Backend) error {
		t.optimizer = stage.newOptimizer(b, m)
		t.current = snapshot{m, t.optimizer.UploadState(resumed.StepCount, m.Weights, resumed.FirstMoments, resumed.SecondMoments), resumed.Best}
		return t.runAndSaveOnError(ctx)
	}); err != nil {
		return nil, backend.AddMemoryAdvice(err, memoryAdvice)
	}
	return t.current.best, nil
}

// recordDevice appends device to p.Devices, unless it is already the last.
func recordDevice(p *model.Provenance, device model.Device) {
	if p.Devices == "" {
		p.Devices = device.String()
	} else if !strings.HasSuffix(p.Devices, device.String()) {
		p.Devices += ", then " + device.String()
	}
}

func (t *trainer) runAndSaveOnError(ctx context.Context) error {
	err := t.options.Device.Backends.UseSeveral(t.chooseStreamCount(), t.options.ThreadCount, func(backends []graph.Backend) error {
		var computers []*backprop.Computer
		for _, b := range backends {
			computers = append(computers, backprop.New(t.loader.network, b, t.stage.getBackpropConfig()))
		}
		return t.runSteps(ctx, computers)
	})
	if err == nil {
		return nil
	}
	err = errors.Join(backend.AddMemoryAdvice(err, memoryAdvice), t.saveCheckpoint())
	if _, statErr := os.Stat(t.options.CheckpointPath); statErr == nil && ctx.Err() == nil {
		return fmt.Errorf("%w\nThe last good checkpoint is %s", err, t.options.CheckpointPath)
	}
	return err
}

// chooseStreamCount returns how many micro-batches run concurrently. On a GPU each has its own stream, which uses the time that
// the others spend waiting for the host. Dropout draws from one random stream, so feed-forward micro-batches run in order.
func (t *trainer) chooseStreamCount() int {
	const maxStreamCount = 4
	gpu, m := t.options.Device.Backends.GPU, t.current.model
	if gpu == nil || m.IsFeedForward() {
		return 1
	}
	return max(1, min(maxStreamCount, t.stage.BatchSize/t.stage.getMicroBatchSize(), int(int64(gpu.Memory)/4/EstimateMemory(m, t.stage))))
}

// runSteps takes the remaining steps. After an error, t.current is the state after the last complete step.
// After a divergence it is one step earlier, at weights that gave a finite loss.
func (t *trainer) runSteps(ctx context.Context, computers []*backprop.Computer) error {
	totalSteps, evaluationCount := t.loader.countBatches(), max(t.stage.EvaluationCount, 1)
	interval := cmp.Or(t.options.CheckpointInterval, defaultCheckpointInterval)
	previous, nextSaveTime := t.current, time.Now().Add(interval)

	var prefetches sync.WaitGroup
	defer prefetches.Wait() // so that nothing reads the data set after Run has returned
	prefetchBatch := func(step int) func() ([]backprop.Input, error) {
		load := sync.OnceValues(func() ([]backprop.Input, error) { return t.loadBatch(ctx, step) })
		if step <= totalSteps && t.stage.HardMiningFactor <= 1 { // hard mining needs the weights after the previous step
			prefetches.Go(func() { _, _ = load() })
		}
		return load
	}

	firstStep := t.current.optimizerState.StepCount + 1
	waitForBatch := prefetchBatch(firstStep)
	for step := firstStep; step <= totalSteps; step++ {
		inputs, err := waitForBatch()
		if err != nil {
			return err
		}
		waitForBatch = prefetchBatch(step + 1)
		report := Report{Step: step, TotalSteps: totalSteps}
		next, err := t.takeStep(ctx, computers, inputs, &report)
		if err == nil && step*evaluationCount/totalSteps > (step-1)*evaluationCount/totalSteps {
			err = t.validateModel(ctx, &next, &report)
		}
		if errors.Is(err, errDiverged) {
			t.current = previous
		}
		if err != nil {
			return err
		}
		if step > firstStep {
			t.optimizer.FreeState(previous.optimizerState)
		}
		previous, t.current = t.current, next
		if t.options.Progress != nil {
			t.options.Progress(report)
		}
		if now := time.Now(); now.After(nextSaveTime) {
			if err := t.saveCheckpoint(); err != nil {
				return err
			}
			nextSaveTime = time.Now().Add(max(interval, minTrainingTimePerSaveTime*time.Since(now)))
		}
	}
	return nil
}

// loadBatch returns the micro-batches of step. It reads t.current only for hard mining.
func (t *trainer) loadBatch(ctx context.Context, step int) (inputs []backprop.Input, err error) {
	batch := t.loader.getCandidates(step)
	if t.stage.HardMiningFactor > 1 {
		t.downloadParameters(t.current)
		if batch.Indexes, err = selectHardExamples(ctx, t.current.model, batch, t.stage.BatchSize, t.getInferenceOptions()); err != nil {
			return nil, err
		}
	}
	return t.loader.loadMicroBatches(ctx, batch.Indexes)
}

// takeStep returns the state after one optimizer step from t.current, and adds the batch's loss, penalty and accuracy to report.
func (t *trainer) takeStep(ctx context.Context, computers []*backprop.Computer, inputs []backprop.Input, report *Report) (snapshot, error) {
	const dropoutStream = 1 << 62 // distinct from the streams of the initial weights and the epochs
	m, state, results := t.current.model.Clone(), t.current.optimizerState, make([]backprop.Result, len(inputs))
	random := rand.New(rand.NewPCG(m.Provenance.Seed, dropoutStream+uint64(m.Provenance.TrainingCount)))
	if err := parallel.ForEach(ctx, len(inputs), parallel.Options{WorkerCount: len(computers)}, func(ctx context.Context, workerIndex, i int) error {
		inputs[i].KLWeight, inputs[i].Random = t.stage.getKLWeight(report.Step, report.TotalSteps), random
		return backend.Guard(func() (err error) {
			results[i], err = computers[workerIndex].Compute(ctx, state.Parameters, m.Weights, inputs[i])
			return err
		})
	}); err != nil {
		return snapshot{}, err
	}
	for name, statistic := range results[0].Statistics { // as on the first of the authors' GPUs
		m.Weights[name] = statistic.Clone()
		nn.RoundInPlace(m.Weights[name].Data)
	}
	var microBatchGradients [][]graph.Value
	for i, result := range results {
		microBatchGradients = append(microBatchGradients, result.Gradients)
		report.Loss += result.Loss / float64(len(inputs))
		report.Penalty += result.Penalty / float64(len(inputs))
		for item, label := range inputs[i].Labels {
			if floats.MaxIdx(result.Logits.Data[item*m.Classes:][:m.Classes]) == label {
				report.Accuracy += 1 / float64(t.stage.BatchSize)
			}
		}
	}
	gradients, norm := t.optimizer.SumGradients(microBatchGradients)
	if !nn.IsFinite(norm + report.Loss + m.Weights.Norm() + state.SquaredNorm) {
		return snapshot{}, fmt.Errorf("%w at step %d of %d (loss %g, gradient norm %g); reduce rate (%g), or set clip",
			errDiverged, report.Step, report.TotalSteps, report.Loss, norm, t.stage.LearningRate)
	}
	scale := min(1, cmp.Or(t.stage.MaxGradientNorm, math.Inf(1))/norm)
	m.Provenance.TrainingCount += t.stage.countCandidates()
	return snapshot{m, t.optimizer.ApplyUpdate(state, gradients, scale, t.stage.getLearningRate(report.Step, report.TotalSteps)), t.current.best}, nil
}

// downloadParameters updates the parameters of s.model from s.optimizerState.
func (t *trainer) downloadParameters(s snapshot) {
	maps.Copy(s.model.Weights, t.optimizer.Download(s.optimizerState.Parameters))
}

func (t *trainer) getInferenceOptions() model.Options {
	return model.Options{Device: t.options.Device, ThreadCount: t.options.ThreadCount}
}

// validateModel sets report.ValidationAccuracy, and sets s.best to s.model unless an earlier model had a higher accuracy.
func (t *trainer) validateModel(ctx context.Context, s *snapshot, report *Report) error {
	t.downloadParameters(*s)
	responses, labels, err := s.model.Evaluate(ctx, t.validationData, t.getInferenceOptions())
	if err != nil {
		return err
	}
	correctCount := 0
	for i, response := range responses {
		if response.Choice == labels[i] {
			correctCount++
		}
	}
	accuracy := float64(correctCount) / float64(len(labels))
	report.ValidationAccuracy = &accuracy
	if s.best == nil || accuracy >= s.best.Provenance.Accuracy {
		s.best = s.model.Clone()
		s.best.Provenance.Accuracy, s.best.Provenance.ValidationCount = accuracy, len(labels)
		if !s.model.IsFeedForward() {
			s.best.Provenance.Calibration = model.MeasureCalibration(responses, labels)
		}
	}
	return nil
}
