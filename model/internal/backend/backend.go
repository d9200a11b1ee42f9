// Package backend opens the back ends of a device. It is the one place where a GPU failure, which is a panic, becomes an error.
package backend

import (
	"errors"
	"fmt"

	"xilab/model/internal/cpu"
	"xilab/model/internal/cuda"
	"xilab/model/internal/graph"
)

// Factory opens back ends on one device. The zero value uses the CPU.
type Factory struct {
	GPU  *cuda.Device
	TF32 bool // convolutions on the GPU round their operands to TF32
}

// OpenGPU opens gpu and tests it against the interpreter. It uses TF32 if allowTF32 is set and gpu supports it.
// cacheDirectory stores compiled kernels, and may be empty.
func OpenGPU(gpu *cuda.Device, allowTF32 bool, cacheDirectory string) (Factory, error) {
	if err := gpu.Open(cacheDirectory); err != nil {
		return Factory{}, err
	}
	factory := Factory{GPU: gpu, TF32: gpu.HasTF32() && allowTF32}
	switch err := gpu.RunSelfTest(factory.TF32); {
	case errors.Is(err, cuda.ErrMemory):
		return Factory{}, AddMemoryAdvice(err, "Check with nvidia-smi what else is using it")
	case err != nil:
		return Factory{}, fmt.Errorf("%s failed its check against the interpreter: %w. Use --device cpu, and report what xilab doctor prints",
			factory.DescribeGPU(), err)
	}
	return factory, nil
}

// DescribeGPU returns the name of the GPU and the precision. Cached results are keyed by it, so its format is fixed.
func (f Factory) DescribeGPU() string {
	precision := "float32"
	if f.TF32 {
		precision = "tf32"
	}
	return fmt.Sprintf("cuda (%s) in %s", f.GPU.Name, precision)
}

// Use calls body with a new back end, and then closes it. It returns the error of body or of the GPU.
// threadCount applies to the CPU; 0 means all cores.
func (f Factory) Use(threadCount int, body func(graph.Backend) error) error {
	return f.UseSeveral(1, threadCount, func(backends []graph.Backend) error { return body(backends[0]) })
}

// UseSeveral is Use with count back ends. On a GPU each has its own stream.
func (f Factory) UseSeveral(count, threadCount int, body func([]graph.Backend) error) error {
	return Guard(func() error {
		backends := make([]graph.Backend, count)
		for i := range backends {
			if f.GPU != nil {
				backends[i] = f.GPU.NewBackend(f.TF32)
			} else {
				backends[i] = cpu.New(cpu.Options{ThreadCount: threadCount})
			}
			defer backends[i].Close()
		}
		return body(backends)
	})
}

// UseFloat64 is Use with a back end that computes values other than fields in float64, and can read those of f's other back ends.
func (f Factory) UseFloat64(body func(graph.Backend) error) error {
	if f.GPU != nil {
		return f.Use(0, body)
	}
	return body(graph.Interpreter{})
}

// Guard returns the error of body, or the GPU failure that interrupted it. Use includes it, so it is needed only on
// another goroutine, or to handle a failure while the back end is still open.
func Guard(body func() error) (err error) {
	defer cuda.Catch(&err)
	return body()
}

// AddMemoryAdvice appends advice to err if err is cuda.ErrMemory, and otherwise returns err unchanged.
func AddMemoryAdvice(err error, advice string) error {
	if errors.Is(err, cuda.ErrMemory) {
		return errors.New(err.Error() + ". " + advice + ", or use --device cpu") // not wrapped, so that no caller adds further advice
	}
	return err
}
