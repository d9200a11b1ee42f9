//go:build long && linux && (amd64 || arm64) && !nocuda

package model_test

import (
	"testing"

	"xilab/internal/cudatest"
	"xilab/internal/must"
	"xilab/model"
	"xilab/model/diagnostics"
	"xilab/model/internal/backend"
	"xilab/model/internal/cuda"
	"xilab/model/internal/graph"
	"xilab/model/internal/modeltest"
	"xilab/model/train"
)

func TestGPUMatchesOtherFixtures(t *testing.T) { assertFixturesOnGPU(t, "bptt", "crbp_frozen") }

func TestGPUOtherNetworksMatchInterpreter(t *testing.T) {
	assertNetworksOnGPU(t, "vgg19", "vit", "convlstm", "hgru")
}

func TestGPUStepLossGradientsMatchPyTorch(t *testing.T) {
	useGPUBackend(t, func(b graph.Backend) { assertStepLossMatchesPyTorch(t, b, "log_likelihood", 1e-3) })
}

func TestGPUPassesCheckDevice(t *testing.T) {
	for _, allowTF32 := range []bool{false, true} {
		device := openGPU(t, allowTF32)
		if result := must.Get(diagnostics.CheckDevice(t.Context(), device)); !result.WithinTolerance() {
			t.Errorf("%s: %+v", device, result)
		}
	}
}

// openUncheckedGPU opens the first GPU without its self-test, which the dry mock fails.
func openUncheckedGPU(t *testing.T) model.Device {
	gpu := must.Get(cuda.ListDevices())[0]
	must.Succeed(t, gpu.Open(""))
	return model.Device{Backends: backend.Factory{GPU: gpu, TF32: gpu.HasTF32()}}
}

// The dry mock loads real machine code and executes none of it, so every result is NaN.
func TestGPUKernelsOfHGRUCompileWithNVRTC(t *testing.T) {
	cudatest.UseMockWithRealCompiler(t)
	_, err := model.OpenDevice(model.DeviceOptions{Kind: "cuda"})
	must.Fail(t, err, "in float32 failed its check")
	for _, capability := range []string{"75", "80", "90"} {
		t.Run(capability, func(t *testing.T) {
			t.Setenv("MOCK_CAPABILITY", capability)
			benchmark := diagnostics.Benchmark{
				Height: 150, Width: 150, StepCount: 2, BatchSize: 2, ChannelCount: 25, KernelSize: 5, RunCount: 1, Device: openUncheckedGPU(t),
			}
			_, err := benchmark.Run(t.Context())
			must.Fail(t, err, "overflowed")
			benchmark.Train = true
			_, err = benchmark.Run(t.Context())
			must.Succeed(t, err)
		})
	}
}

func TestGPUKernelsOfOtherNetworksCompileWithNVRTC(t *testing.T) {
	cudatest.UseMockWithRealCompiler(t)
	device := openUncheckedGPU(t)
	compile := func(architecture model.Architecture, stage train.Stage) {
		t.Run(architecture.Describe(), func(t *testing.T) {
			m := must.Get(model.New(architecture, modeltest.NewInput(stage.ImageSize, stage.ImageSize, true), model.InitPaper, 1))
			stage.StepCount, stage.BatchSize, stage.EpochCount, stage.LearningRate = m.Steps, 2, 1, 0.1
			_, err := train.MeasureTrainingTime(t.Context(), m, stage, model.Options{Device: device})
			must.Succeed(t, err)
		})
	}
	hgru := modeltest.Recurrent("hgru", 40, 15, 2, 2)
	hgru.Groups = 2
	recurrentStage, feedForwardStage := train.Stage{ImageSize: 48, UnrollStepCount: 2}, train.Stage{ImageSize: 64, CrossEntropy: true}
	compile(hgru, recurrentStage)
	compile(modeltest.Recurrent("convlstm", 16, 3, 2, 2), recurrentStage)
	compile(modeltest.FeedForward("alexnet", model.Variant{Width: 0.05, Dropout: 0.5}, 2), feedForwardStage)
	compile(modeltest.FeedForward("vit", model.Variant{Width: 0.05, Dropout: 0.1, Patch: 16}, 2), feedForwardStage)
}
