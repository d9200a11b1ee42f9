package model

import (
	"cmp"
	"errors"
	"fmt"
	"runtime"

	"xilab/internal/validate"
	"xilab/model/internal/backend"
	"xilab/model/internal/cuda"
)

// Device is the processor that a model runs on, with its precision. The zero value is the CPU.
// Devices round differently, so their results differ slightly; docs/gpu.md gives the sizes.
type Device struct {
	// Backends gives the subpackages of model access to the device.
	Backends backend.Factory
	// FallbackReason is set if the kind auto chose the CPU although the machine has a GPU.
	FallbackReason error
}

// DeviceOptions select the device to open.
type DeviceOptions struct {
	// Kind is cpu, cuda, or auto (the default), which selects a working GPU if there is one.
	Kind string
	// TF32 makes a GPU round the operands of convolutions to 11 bits, which is faster and changes ξ; docs/gpu.md gives the sizes.
	TF32 bool
	// CacheDirectory stores compiled kernels. It may be empty.
	CacheDirectory string
}

// OpenDevice returns a device. A GPU must first reproduce the interpreter's results on a small network.
func OpenDevice(options DeviceOptions) (Device, error) {
	kind := cmp.Or(options.Kind, "auto")
	if err := validate.OneOf("device", kind, "auto", "cpu", "cuda"); err != nil || kind == "cpu" {
		return Device{}, err
	}
	device, err := openFirstGPU(options)
	if kind == "cuda" {
		return device, err
	}
	if !errors.Is(err, cuda.ErrNoDevice) {
		device.FallbackReason = err
	}
	return device, nil
}

// openFirstGPU returns the first working GPU, or else the first error.
func openFirstGPU(options DeviceOptions) (Device, error) {
	gpus, firstErr := cuda.ListDevices()
	for _, gpu := range gpus {
		backends, err := backend.OpenGPU(gpu, options.TF32, options.CacheDirectory)
		if err == nil {
			return Device{Backends: backends}, nil
		}
		firstErr = cmp.Or(firstErr, err)
	}
	return Device{}, firstErr
}

// IsGPU reports whether the device is a GPU.
func (d Device) IsGPU() bool { return d.Backends.GPU != nil }

// String returns the kind of device, its model and its precision. Cached results are keyed by it.
func (d Device) String() string {
	if d.IsGPU() {
		return d.Backends.DescribeGPU()
	}
	return fmt.Sprintf("cpu (%s/%s) in float32", runtime.GOOS, runtime.GOARCH)
}
