//go:build linux && (amd64 || arm64) && !nocuda

// The GPU tests of model, train and diagnostics are all in this package, so that they share one binary and its compiled kernels.

package model_test

import (
	"context"
	"errors"
	"math"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"

	"xilab/internal/cudatest"
	"xilab/internal/must"
	"xilab/model"
	"xilab/model/diagnostics"
	"xilab/model/internal/backprop"
	"xilab/model/internal/graph"
	"xilab/model/internal/inference"
	"xilab/model/internal/modeltest"
	"xilab/model/train"
)

func TestMain(m *testing.M) { cudatest.Main(m) }

// openedGPUs caches the devices by allowTF32, because each keeps its compiled kernels.
var openedGPUs = map[bool]model.Device{}

func openGPU(t *testing.T, allowTF32 bool) model.Device {
	t.Helper()
	if cudatest.UseGPU(t); !openedGPUs[allowTF32].IsGPU() {
		device, err := model.OpenDevice(model.DeviceOptions{Kind: "cuda", TF32: allowTF32})
		must.Succeed(t, err)
		openedGPUs[allowTF32] = device
	}
	return openedGPUs[allowTF32]
}

// useGPUBackend calls body with a float32 back end on the GPU.
func useGPUBackend(t *testing.T, body func(graph.Backend)) {
	must.Succeed(t, openGPU(t, false).Backends.Use(0, func(b graph.Backend) error {
		body(b)
		return nil
	}))
}

func TestGPUMatchesAuthorsFixtures(t *testing.T) { assertFixturesOnGPU(t, "crbp", "crbp_early_stop") }

func assertFixturesOnGPU(t *testing.T, names ...string) {
	modeltest.SkipIfShort(t)
	openGPU(t, false)
	for _, name := range names {
		t.Run(name, func(t *testing.T) {
			useGPUBackend(t, func(b graph.Backend) { loadFixture(t, name).assertMatches(t, b, 1e-4) })
		})
	}
}

func TestGPUFeedForwardNetworkMatchesInterpreter(t *testing.T) { assertNetworksOnGPU(t, "alexnet") }

func assertNetworksOnGPU(t *testing.T, names ...string) {
	modeltest.SkipIfShort(t)
	config := backprop.Config{CrossEntropy: true, MaxNeumannTerms: 3, PenaltyWeight: 3, JacobianBound: 0.1}
	for _, name := range names {
		useGPUBackend(t, func(b graph.Backend) {
			m, input := newWaveModel(name, false)
			actual := computeGradients(t, m, b, config, input).HostGradients
			expected := computeGradients(t, m, graph.Interpreter{}, config, input).HostGradients
			for key := range expected {
				must.Near(t, name+": error of "+key, floats.Distance(actual[key].Data, expected[key].Data, 2), 0, 1e-5*expected.Norm())
			}
		})
	}
}

// newUnsaturatedModel returns a small model whose uncertainty is not at its minimum, as that of modeltest.NewSmallModel is.
func newUnsaturatedModel() *model.Model {
	m := modeltest.NewSmallModel()
	clear(m.Weights["conv6.bias"].Data)
	return m
}

func TestGPUResponsesMatchCPU(t *testing.T) {
	m, data, options := newUnsaturatedModel(), modeltest.Stripes{Count: 5, Seed: 1}, model.Options{Device: openGPU(t, false)}
	actual, expected := must.Get(m.Respond(t.Context(), data, options)), must.Get(m.Respond(t.Context(), data, model.Options{}))
	for i := range expected {
		tolerance := 0.01 * math.Abs(expected[(i+1)%5].Xi-expected[i].Xi) // relative to the difference between two stimuli
		if !(math.Abs(actual[i].Xi-expected[i].Xi) < tolerance) || actual[i].Choice != expected[i].Choice {
			t.Errorf("stimulus %d has response %+v; expected %+v", i, actual[i], expected[i])
		}
	}
	if _, err := m.Respond(t.Context(), modeltest.Unreadable{Stripes: data}, options); !errors.Is(err, modeltest.ErrUnreadable) {
		t.Errorf("error is %v; expected %v", err, modeltest.ErrUnreadable)
	}
}

func TestGPULogitsAreIndependentOfBatchSize(t *testing.T) {
	m, device := newUnsaturatedModel(), openGPU(t, false)
	runJob := func(batchSize int) (logits [5][]float64, doneCounts []int) {
		must.Get(inference.Job{
			Network: m.GetNetworkConfig(), Weights: m.Weights, Data: modeltest.Stripes{Count: 5, Seed: 1},
			Backends: device.Backends, MaxGPUBatchSize: batchSize,
			Record: func(index int, logitsByStep [][]float64) error {
				logits[index] = slices.Concat(logitsByStep...)
				return nil
			},
			Progress: func(doneCount int) { doneCounts = append(doneCounts, doneCount) },
		}.Run(t.Context()))
		return logits, doneCounts
	}
	expected, _ := runJob(8)
	if actual, doneCounts := runJob(2); !reflect.DeepEqual(actual, expected) || len(doneCounts) != 3 || doneCounts[2] != 5 {
		t.Errorf("batches of 2 give %v, with progress %v; expected %v", actual, doneCounts, expected)
	}
}

// gpuStage has four steps of two micro-batches, and validates after the second and the fourth.
var gpuStage = train.Stage{
	ImageSize: 10, StepCount: 3, BatchSize: 4, MicroBatchSize: 2, EpochCount: 1, LearningRate: 0.01, DecayFraction: 0.5, MaxGradientNorm: 0.1,
	KLWeight: 0.1, PenaltyWeight: 100, JacobianBound: 0.9, MaxNeumannTerms: 2, EvaluationCount: 2,
}

func newCheckpointPath(t *testing.T) string { return filepath.Join(t.TempDir(), "checkpoint") }

// trainUntilStep trains the small model up to lastStep, and returns the model in the checkpoint.
func trainUntilStep(t *testing.T, lastStep int, stage train.Stage, device model.Device, checkpointPath string) *model.Model {
	t.Helper()
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	options := train.Options{Device: device, CheckpointPath: checkpointPath, Progress: func(r train.Report) {
		if r.Step == lastStep {
			cancel()
		}
	}}
	_, err := train.Run(ctx, modeltest.NewSmallModel(), stage, modeltest.Stripes{Count: 16, Seed: 1}, modeltest.Stripes{Count: 2, Seed: 2}, options)
	if !errors.Is(err, context.Canceled) {
		t.Fatalf("error is %v; expected cancellation", err)
	}
	return must.Get(model.Load(checkpointPath))
}

// assertSameUpdates compares two trained models, relative to the change in each weight.
func assertSameUpdates(t *testing.T, actual, expected *model.Model) {
	t.Helper()
	for name, initial := range modeltest.NewSmallModel().Weights {
		// The gradient of conv6.bias is only rounding error, which Adam amplifies to full steps. The next norm's mean follows that bias.
		if name != "conv6.bias" && name != "bn.running_mean" {
			change := floats.Distance(initial.Data, expected.Weights[name].Data, 2)
			must.Near(t, "error of "+name, floats.Distance(actual.Weights[name].Data, expected.Weights[name].Data, 2), 0, 1e-3*change)
		}
	}
}

func TestGPUOptimizersMatchCPU(t *testing.T) {
	modeltest.SkipIfShort(t)
	device, muon, sgd := openGPU(t, false), gpuStage, gpuStage
	muon.UseMuon = true
	sgd.UseSGD, sgd.Momentum, sgd.LearningRate = true, 0.9, 1
	for name, stage := range map[string]train.Stage{"muon": muon, "sgd": sgd} {
		t.Run(name, func(t *testing.T) {
			assertSameUpdates(t, trainUntilStep(t, 3, stage, device, newCheckpointPath(t)), trainUntilStep(t, 3, stage, model.Device{}, newCheckpointPath(t)))
		})
	}
}

func TestGPUTrainingResumesExactlyAndAcrossDevices(t *testing.T) {
	cpu, gpu := model.Device{}, openGPU(t, false)
	trainOn := func(devices ...model.Device) (m *model.Model) {
		path := newCheckpointPath(t)
		for i, device := range devices {
			m = trainUntilStep(t, 4-len(devices)+i, gpuStage, device, path)
		}
		return m
	}
	onCPU, onGPU, onBoth := trainOn(cpu), trainOn(gpu), trainOn(cpu, gpu, cpu)
	if trainOn(gpu, gpu, gpu).Digest() != onGPU.Digest() {
		t.Error("interrupted training gave different weights")
	}
	assertSameUpdates(t, onGPU, onCPU)
	assertSameUpdates(t, onBoth, onCPU)
	if expected := strings.Join([]string{cpu.String(), gpu.String(), cpu.String()}, ", then "); onBoth.Provenance.Devices != expected {
		t.Errorf("devices are %q; expected %q", onBoth.Provenance.Devices, expected)
	}
}

func TestGPUIsNotSynchronizedBetweenTimeSteps(t *testing.T) {
	counts, device := cudatest.UseMock(t), openGPU(t, false)
	countWaits := func(stepCount int) int {
		stage, before := gpuStage, *counts
		stage.StepCount, stage.MaxNeumannTerms = stepCount, 0
		trainUntilStep(t, 2, stage, device, newCheckpointPath(t))
		if counts.ObjectCount != before.ObjectCount {
			t.Errorf("%d streams and graphs were leaked", counts.ObjectCount-before.ObjectCount)
		}
		return counts.SynchronizeCount - before.SynchronizeCount - stepCount // validation downloads each step's logits, after the last step
	}
	if short, long := countWaits(2), countWaits(7); short != long {
		t.Errorf("%d waits with 2 time steps, and %d with 7", short, long)
	}
}

func TestGPUOutOfMemory(t *testing.T) {
	counts, device := cudatest.UseMock(t), openGPU(t, false)
	m, data, options := newUnsaturatedModel(), modeltest.Stripes{Count: 8, Seed: 1}, model.Options{Device: device}
	expected := must.Get(m.Respond(t.Context(), data, options))
	cudatest.LimitMemory(t, 0)
	const size = 300 // px; too large for any pooled buffer, so the GPU releases them all
	benchmark := diagnostics.Benchmark{Train: true, Height: size, Width: size, StepCount: 1, BatchSize: 2, ChannelCount: 4, KernelSize: 3, Device: device}
	_, err := benchmark.Run(t.Context())
	must.Fail(t, err, "too little free memory", "Reduce the batch")
	_, err = train.Run(t.Context(), m, gpuStage, data, data, train.Options{Device: device})
	must.Fail(t, err, "too little free memory", "set shard")
	_, err = m.Respond(t.Context(), data, options)
	must.Fail(t, err, "A batch of one stimulus does not fit")

	cudatest.LimitMemory(t, counts.Bytes+5*8*4*400) // five states of a batch of 8, which needs more
	batchCount := 0
	options.Progress = func(int) { batchCount++ }
	if actual := must.Get(m.Respond(t.Context(), data, options)); !reflect.DeepEqual(actual, expected) || batchCount < 2 {
		t.Errorf("%d batches give %v; expected %v", batchCount, actual, expected)
	}
}

func TestGPUOpenErrors(t *testing.T) {
	cudatest.UseMock(t)
	for _, c := range []struct {
		variable, value, message string
		hasGPU                   bool
	}{
		{"MOCK_CARDS", "0", "no NVIDIA GPU was found by the driver. See nvidia-smi", false},
		{"MOCK_INIT", "100", "no NVIDIA GPU was found by the driver", false},
		{"MOCK_INIT", "803", "CUDA error 803 while starting the driver: the mock driver rejected the call. See whether nvidia-smi works", true},
		{"MOCK_DRIVER", "11040", "too old: it supports CUDA 11.4, and 12.0 is needed. Install driver 525", true},
		{"MOCK_CAPABILITY", "70", "compute capability 7.0, and 7.5 or more is needed", true},
		{"XILAB_NVRTC", t.TempDir(), "(libnvrtc.so.12). Install it with `conda install", true},
		{"MOCK_MEMORY", "0", "too little free memory", true},
	} {
		t.Run(c.variable, func(t *testing.T) {
			t.Setenv(c.variable, c.value)
			_, err := model.OpenDevice(model.DeviceOptions{Kind: "cuda"})
			must.Fail(t, err, c.message)
			if device := must.Get(model.OpenDevice(model.DeviceOptions{})); device.IsGPU() || (device.FallbackReason != nil) != c.hasGPU {
				t.Errorf("auto opened %s, with fallback reason %v", device, device.FallbackReason)
			}
			devices, gpuErrors, noGPUReason := diagnostics.OpenAllDevices("")
			if len(devices) != 1 || (len(gpuErrors) == 1) != c.hasGPU || (noGPUReason == nil) != c.hasGPU {
				t.Errorf("OpenAllDevices returned %v, %v and %v", devices, gpuErrors, noGPUReason)
			}
		})
	}
}
