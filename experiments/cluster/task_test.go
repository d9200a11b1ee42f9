//go:build linux && (amd64 || arm64) && !nocuda

package cluster

import (
	"strings"
	"testing"

	"xilab/experiments/internal/cache"
	"xilab/experiments/internal/experimenttest"
	"xilab/experiments/internal/slurm"
	"xilab/experiments/internal/trials"
	"xilab/internal/cudatest"
	"xilab/internal/must"
)

func TestMain(m *testing.M) { cudatest.Main(m) }

func TestTasksRecordGPUAndRejectMismatch(t *testing.T) {
	cudatest.UseMock(t)
	login := experimenttest.NewEnv(t)
	s := &submission{Jobs: slurm.Jobs[workUnit]{Profile: &slurm.Profile{GPUs: "1"}, Logs: t.TempDir()}}
	if err := login.GetCache().Put(s.deviceKey(), ""); err != nil {
		t.Fatal(err)
	}
	key := trials.ResponseStage.Key("any")
	node := must.Get(openTaskDevice(login, s))
	login.RemoteGPU, _ = cache.Get[string](login.GetCache(), s.gpuKey())
	if planned, stored := login.GetDeviceKey(key), node.GetDeviceKey(key); planned != stored || stored == key {
		t.Errorf("the login node looks for %v, and the task stores %v under %v", planned, key, stored)
	}
	s.Float32 = true
	if _, err := openTaskDevice(node, s); err == nil || !strings.Contains(err.Error(), "others had cuda (Mock 100) in tf32") {
		t.Errorf("a task on another device gave %v", err)
	}
}
