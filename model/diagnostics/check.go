// Package diagnostics lists the devices of a machine, checks their results against the interpreter, and times them.
package diagnostics

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"

	"gonum.org/v1/gonum/floats"

	"xilab/model"
	"xilab/model/internal/backend"
	"xilab/model/internal/backprop"
	"xilab/model/internal/cpu"
	"xilab/model/internal/cuda"
	"xilab/model/internal/dataset"
	"xilab/model/internal/graph"
	"xilab/model/internal/inference"
	"xilab/model/internal/nn"
)

// OpenAllDevices opens the CPU, and each GPU in each precision that it supports. gpuErrors are those of the GPUs that failed to open.
// noGPUReason is not nil if the machine has no GPU. cacheDirectory stores compiled kernels, and may be empty.
func OpenAllDevices(cacheDirectory string) (devices []model.Device, gpuErrors []error, noGPUReason error) {
	devices = []model.Device{{}}
	gpus, err := cuda.ListDevices()
	if errors.Is(err, cuda.ErrNoDevice) {
		return devices, nil, err
	} else if err != nil {
		return devices, []error{err}, nil
	}
	for _, gpu := range gpus {
		for _, allowTF32 := range slices.Compact([]bool{false, gpu.HasTF32()}) {
			if backends, err := backend.OpenGPU(gpu, allowTF32, cacheDirectory); err != nil {
				gpuErrors = append(gpuErrors, err)
			} else {
				devices = append(devices, model.Device{Backends: backends})
			}
		}
	}
	return devices, slices.CompactFunc(gpuErrors, func(a, b error) bool { return a.Error() == b.Error() }), nil
}

// DescribeHardware describes the processor and the libraries of device.
func DescribeHardware(device model.Device) string {
	gpu := device.Backends.GPU
	if gpu == nil {
		kernels, err := cpu.SelectKernels()
		description := fmt.Sprintf("%d cores, with kernels in %s", runtime.GOMAXPROCS(0), kernels.Name)
		if err != nil {
			description += fmt.Sprintf(", because faster ones failed their check (%v)", err)
		}
		return description
	}
	return fmt.Sprintf("compute capability %.1f, %.0f GB, driver for CUDA %s, NVRTC %s",
		float64(gpu.Capability)/10, float64(gpu.Memory)/(1<<30), cuda.FormatVersion(gpu.Driver), gpu.DescribeCompiler())
}

// CheckResult holds a device's errors, relative to the norms of the interpreter's results.
type CheckResult struct {
	Inference float64 // in the change of the logits from step 0 to step T
	Gradient  float64 // in the gradient of C-RBP with the penalty: the largest over the parameters
	Tolerance float64
}

// WithinTolerance reports whether both errors are at most r.Tolerance.
func (r CheckResult) WithinTolerance() bool {
	return r.Inference <= r.Tolerance && r.Gradient <= r.Tolerance
}

// CheckDevice runs the paper's network on small random images, on device and in the interpreter.
func CheckDevice(ctx context.Context, device model.Device) (CheckResult, error) {
	expected, err := runCheckJob(ctx, graph.Interpreter{})
	if err != nil {
		return CheckResult{}, err
	}
	var actual checkOutputs
	if err := device.Backends.Use(0, func(b graph.Backend) (err error) {
		actual, err = runCheckJob(ctx, b)
		return err
	}); err != nil {
		return CheckResult{}, err
	}
	result := CheckResult{
		Inference: floats.Distance(actual.logitChanges, expected.logitChanges, 2) / floats.Norm(expected.logitChanges, 2),
		Tolerance: 1e-3,
	}
	if device.Backends.TF32 {
		result.Tolerance = 2e-2
	}
	for name, gradient := range expected.gradients {
		// A gradient that cancels to zero, such as that of a bias before a norm, is compared at the scale of all the gradients.
		scale := max(floats.Norm(gradient.Data, 2), expected.gradients.Norm()/100)
		result.Gradient = max(result.Gradient, floats.Distance(actual.gradients[name].Data, gradient.Data, 2)/scale)
	}
	return result, nil
}

// checkOutputs are the values that CheckDevice compares.
type checkOutputs struct {
	logitChanges []float64
	gradients    nn.Tensors
}

func runCheckJob(ctx context.Context, b graph.Backend) (outputs checkOutputs, err error) {
	job := Benchmark{Height: 6, Width: 7, StepCount: 3, BatchSize: 2, ChannelCount: 25, KernelSize: 5}
	m, err := job.newModel(model.InitFast)
	if err != nil {
		return outputs, err
	}
	network := m.GetNetworkConfig()
	computeGradients, err := backprop.NewBenchmark(ctx, network, m.Weights, b, job.getBackpropConfig(2))
	if err != nil {
		return outputs, err
	}
	runner := inference.NewRunner(network, m.Weights, b, job.BatchSize)
	if err := network.Input.FillBatch(ctx, runner.Batch, make([]int, job.BatchSize), dataset.Noise{Count: job.BatchSize}, 0, 1); err != nil {
		return outputs, err
	}
	var logits [][]float64
	if err := runner.Trace(ctx, func(_ int, stepLogits []float64, _ func() []float64) { logits = append(logits, stepLogits) }); err != nil {
		return outputs, err
	}
	outputs.logitChanges = floats.SubTo(make([]float64, len(logits[0])), logits[job.StepCount], logits[0])
	outputs.gradients, err = computeGradients()
	return outputs, err
}
