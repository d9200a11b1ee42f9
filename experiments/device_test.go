//go:build linux && (amd64 || arm64) && !nocuda

package experiments

import (
	"context"
	"errors"
	"strings"
	"testing"

	"xilab/experiments/internal/experimenttest"
	"xilab/experiments/internal/training"
	"xilab/internal/cudatest"
	"xilab/internal/must"
)

func TestMain(m *testing.M) { cudatest.Main(m) }

func TestGPUHasOwnKeysAndResumesCPUTraining(t *testing.T) {
	cudatest.UseMock(t)
	cpu := newLab(t)
	gpu := cpu
	gpu.Device = must.Get(cpu.Env().OpenDevice("auto", false))
	if log := takeLog(gpu); log != "Device: cuda (Mock 100) in float32\n" {
		t.Errorf("it said %q", log)
	}
	shared, _, _ := strings.Cut(experimenttest.TinyRecipe, "  stages:")
	first, both := shared+"  stages: [{count: 4}]", shared+"  stages: [{count: 4}, {count: 120}]"
	common := must.Get(training.ComputeCommonKeys(t.Context(), cpu.Env(), readRecipe(both)))
	must.Get(cpu.Train(t.Context(), must.Write(t, "first.yaml", first), TrainOptions{Out: t.TempDir()}))
	cpuKeys, gpuKeys := training.ResolveStageKeys(cpu.Env(), common), training.ResolveStageKeys(gpu.Env(), common)
	if cpuKeys[0] != cpu.Env().GetCPUKey(common[0]) || gpuKeys[0] == cpuKeys[0] || gpuKeys[1] == cpuKeys[1] {
		t.Errorf("the common keys are %v, the CPU's %v and the GPU's %v", common, cpuKeys, gpuKeys)
	}

	ctx, cancel := context.WithCancel(t.Context())
	cpu.Log = cancelingLog{cancel}
	if _, err := cpu.Train(ctx, must.Write(t, "both.yaml", both), TrainOptions{Out: t.TempDir()}); !errors.Is(err, context.Canceled) {
		t.Fatalf("got %v, expected an interruption", err)
	}
	if keys := training.ResolveStageKeys(gpu.Env(), common); keys[0] != cpuKeys[0] || keys[1] != gpuKeys[1] {
		t.Errorf("the GPU would resume with %v; expected the CPU's first stage, and its own second", keys)
	}
}
