package cuda

import (
	"errors"
	"fmt"
	"reflect"
	"unsafe"
)

// The C types of cuda.h and nvrtc.h.
type (
	status  int32   // CUresult, nvrtcResult
	handle  uintptr // a context, stream, module, function, graph or program
	address uint64  // CUdeviceptr
)

// driver is the part of libcuda that is used. A tag is the symbol that cuda.h gives
// the function. No call passes a struct, so no layout can differ between versions.
type driver struct {
	Init              func(flags uint32) status                                             `c:"cuInit"`
	Version           func(version *int32) status                                           `c:"cuDriverGetVersion"`
	ErrorString       func(code status, text **byte) status                                 `c:"cuGetErrorString"`
	DeviceCount       func(count *int32) status                                             `c:"cuDeviceGetCount"`
	Device            func(device *int32, ordinal int32) status                             `c:"cuDeviceGet"`
	DeviceName        func(name *byte, length, device int32) status                         `c:"cuDeviceGetName"`
	DeviceAttribute   func(value *int32, attribute, device int32) status                    `c:"cuDeviceGetAttribute"`
	DeviceMemory      func(bytes *uint64, device int32) status                              `c:"cuDeviceTotalMem_v2"`
	RetainContext     func(context *handle, device int32) status                            `c:"cuDevicePrimaryCtxRetain"`
	SetContext        func(context handle) status                                           `c:"cuCtxSetCurrent"`
	Allocate          func(at *address, bytes uint64) status                                `c:"cuMemAlloc_v2"`
	Free              func(at address) status                                               `c:"cuMemFree_v2"`
	CopyToDevice      func(to address, from unsafe.Pointer, n uint64, stream handle) status `c:"cuMemcpyHtoDAsync_v2"`
	CopyToHost        func(to unsafe.Pointer, from address, n uint64, stream handle) status `c:"cuMemcpyDtoHAsync_v2"`
	CreateStream      func(stream *handle, flags uint32) status                             `c:"cuStreamCreate"`
	DestroyStream     func(stream handle) status                                            `c:"cuStreamDestroy_v2"`
	Synchronize       func(stream handle) status                                            `c:"cuStreamSynchronize"`
	LoadModule        func(module *handle, image unsafe.Pointer) status                     `c:"cuModuleLoadData"`
	Function          func(function *handle, module handle, name string) status             `c:"cuModuleGetFunction"`
	SetAttribute      func(function handle, attribute, value int32) status                  `c:"cuFuncSetAttribute"`
	BeginCapture      func(stream handle, mode int32) status                                `c:"cuStreamBeginCapture_v2"`
	EndCapture        func(stream handle, graph *handle) status                             `c:"cuStreamEndCapture"`
	Instantiate       func(executable *handle, graph handle, flags uint64) status           `c:"cuGraphInstantiateWithFlags"`
	DestroyGraph      func(graph handle) status                                             `c:"cuGraphDestroy"`
	LaunchGraph       func(executable, stream handle) status                                `c:"cuGraphLaunch"`
	DestroyExecutable func(executable handle) status                                        `c:"cuGraphExecDestroy"`

	Launch func(function handle, gridX, gridY, gridZ, blockX, blockY, blockZ, sharedBytes uint32,
		stream handle, parameters, extra **address) status `c:"cuLaunchKernel"`
}

// Constants of cuda.h.
const (
	outOfMemory        status = 2
	stubLibrary        status = 34
	noDevice           status = 100
	capabilityMajor           = 75
	capabilityMinor           = 76
	dynamicSharedLimit        = 8
	nonBlockingStream         = 1
	threadLocalCapture        = 1
)

// bindAll sets each function of a struct to the symbol that its tag names, and reports those that are missing.
func bindAll(functions any, library uintptr) (err error) {
	for field, value := range reflect.ValueOf(functions).Elem().Fields() {
		err = errors.Join(err, bindFunction(value.Addr().Interface(), library, field.Tag.Get("c")))
	}
	return err
}

// ErrMemory is the cause of every failure to allocate GPU memory.
var ErrMemory = errors.New("the GPU has too little free memory")

// convertStatus returns nil for success, and otherwise an error that names the operation.
func (d *driver) convertStatus(code status, operation string) error {
	switch code {
	case 0:
		return nil
	case outOfMemory:
		return fmt.Errorf("%w (%s)", ErrMemory, operation)
	}
	var text *byte
	d.ErrorString(code, &text)
	return fmt.Errorf("CUDA error %d while %s: %s", code, operation, goString(text))
}

// goString copies a C string.
func goString(text *byte) string {
	length := 0
	for text != nil && *(*byte)(unsafe.Add(unsafe.Pointer(text), length)) != 0 {
		length++
	}
	return string(unsafe.Slice(text, length))
}

// panicError carries an error out through the methods of graph.Backend, which return none.
type panicError struct{ error }

func panicOnError(err error) {
	if err != nil {
		panic(panicError{err})
	}
}

// Catch must be deferred by a function that uses a Backend. It sets *err if the GPU fails.
func Catch(err *error) {
	switch r := recover().(type) {
	case nil:
	case panicError:
		*err = r.error
	default:
		panic(r)
	}
}
