// Package env holds the resources that the steps of a run share: the cache, the log, the threads and the device.
package env

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"path/filepath"
	"runtime"

	"golang.org/x/sys/cpu"

	"xilab/experiments/internal/cache"
	"xilab/experiments/internal/outputdir"
	"xilab/experiments/internal/progress"
	"xilab/internal/parallel"
	"xilab/model"
	"xilab/model/pretrained"
)

// Env is the execution environment of a command. Only its device affects a result.
type Env struct {
	CacheDirectory string
	Log            io.Writer // nil discards messages
	ThreadCount    int       // 0 means all cores
	Device         model.Device

	// RemoteGPU, if not empty, replaces Device in cache keys. It names a cluster's GPU while tasks are planned on a login node.
	RemoteGPU string
}

// GetCache returns the cache in CacheDirectory.
func (e Env) GetCache() cache.Cache { return cache.Cache{Dir: e.CacheDirectory} }

func (e Env) getLog() io.Writer { return cmp.Or(e.Log, io.Discard) }

// Logf writes one line to the log.
func (e Env) Logf(format string, args ...any) { fmt.Fprintf(e.getLog(), format+"\n", args...) }

// NewProgressBar returns a bar that writes to the log.
func (e Env) NewProgressBar(label string) *progress.Bar { return progress.New(e.getLog(), label) }

// ForEach is parallel.ForEach on ThreadCount goroutines, with a progress bar.
func (e Env) ForEach(ctx context.Context, label string, count int, body func(ctx context.Context, index int) error) error {
	bar := e.NewProgressBar(label)
	defer bar.Clear()
	bar.Set(0, count)
	options := parallel.Options{WorkerCount: e.ThreadCount, Progress: bar.Set}
	return parallel.ForEach(ctx, count, options, func(ctx context.Context, _, index int) error { return body(ctx, index) })
}

// WriteDirectory replaces the results in directory with files, and logs the backups of any that the user had edited.
func (e Env) WriteDirectory(directory outputdir.Directory, files map[string][]byte, provenance any) error {
	backups, err := directory.Write(files, provenance)
	for _, path := range backups {
		e.Logf("An earlier result had been edited, and is kept as %s", path)
	}
	return err
}

// OpenModel returns the pretrained model with that name, which it downloads if necessary, or else loads that checkpoint.
func (e Env) OpenModel(ctx context.Context, nameOrPath string) (*model.Model, error) {
	return pretrained.Open(ctx, nameOrPath, filepath.Join(e.CacheDirectory, "downloads"))
}

// GetModelOptions returns the options for inference. progress may be nil.
func (e Env) GetModelOptions(progress func(doneCount int)) model.Options {
	return model.Options{Device: e.Device, ThreadCount: e.ThreadCount, Progress: progress}
}

// GetKernelDirectory returns the directory of compiled GPU kernels.
func (e Env) GetKernelDirectory() string { return filepath.Join(e.CacheDirectory, "kernels") }

// OpenDevice opens a device of the kind auto, cpu or cuda, and logs which one it selected. allowTF32 selects the faster precision on a GPU.
func (e Env) OpenDevice(kind string, allowTF32 bool) (model.Device, error) {
	device, err := model.OpenDevice(model.DeviceOptions{Kind: kind, TF32: allowTF32, CacheDirectory: e.GetKernelDirectory()})
	if err != nil {
		return device, err
	}
	if device.FallbackReason != nil {
		e.Logf("The GPU is not used: %v", device.FallbackReason)
	}
	if kind != "cpu" {
		e.Logf("Device: %s", device)
	}
	return device, nil
}

// GPUStage holds the results that a GPU computed. Increment its version whenever the kernels change numerically.
var GPUStage = cache.Stage{Name: "gpu", Version: 2}

// GetDeviceKey maps a device-independent key to the key of the result that this device computes.
func (e Env) GetDeviceKey(key cache.Key) cache.Key {
	if !e.Device.IsGPU() && e.RemoteGPU == "" {
		return e.GetCPUKey(key)
	}
	return GPUStage.Key(key, cmp.Or(e.RemoteGPU, e.Device.String()))
}

// baselineInstructionSet is the instruction set whose results are stored under the device-independent key.
const baselineInstructionSet = "AVX2"

// GetCPUKey maps a device-independent key to the key of the result that this processor computes. Instruction sets differ in rounding.
func (Env) GetCPUKey(key cache.Key) cache.Key {
	instructionSet := runtime.GOARCH // NEON on arm64, and otherwise scalar code
	if cpu.X86.HasAVX2 && cpu.X86.HasFMA && runtime.GOARCH == "amd64" {
		instructionSet = baselineInstructionSet
	}
	return getInstructionSetKey(key, instructionSet)
}

func getInstructionSetKey(key cache.Key, instructionSet string) cache.Key {
	if instructionSet == baselineInstructionSet {
		return key
	}
	return cache.Stage{Name: key.Stage}.Key(key, instructionSet)
}
