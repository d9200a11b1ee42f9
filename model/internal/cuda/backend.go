// Package cuda is the back end for NVIDIA GPUs. It knows nothing of any one network.
// docs/gpu.md says how far it has been checked.
//
// Compiling a graph takes three passes. Lowering (lower.go) decides which nodes get
// storage and which are computed where they are read. Scheduling (schedule.go) groups
// them into kernels. Each kernel is then written as CUDA C++ (source.go, fields.go,
// jobs.go) around the templates of kernels.cu, and NVRTC compiles it.
//
// Fields are float32 and all else float64, both in row-major order. Sums are taken in
// a fixed order, without atomic operations, so a GPU repeats its results to the last bit.
// The driver and NVRTC are loaded at run time; nothing here needs cgo.
package cuda

import (
	"context"
	"runtime"
	"sync"
	"unsafe"

	"xilab/internal/parallel"
	"xilab/model/internal/graph"
)

// Backend implements graph.Backend. It queues work on one stream, and only Download synchronizes,
// so a freed buffer can be reused at once. Another back end may read a value after its owner has synchronized, and may
// free it after synchronizing itself. Close invalidates all values. A GPU error is a panic that Catch recovers.
type Backend struct {
	device         *Device
	tf32           bool
	stream         handle
	programs       []*program
	pendingSources []any // the sources of the copies since the last synchronization

	lock        sync.Mutex // for the garbage collector, which recycles unreachable values
	freeBuffers pool
	owned       map[buffer]bool
}

// value implements graph.Value.
type value struct {
	buffer
	owner   *Backend
	shape   graph.Shape
	cleanup runtime.Cleanup
}

// NewBackend returns a back end on an open GPU. With tf32, convolutions run on the tensor cores.
func (c *Device) NewBackend(tf32 bool) *Backend {
	b := &Backend{device: c, tf32: tf32, freeBuffers: pool{}, owned: map[buffer]bool{}}
	c.callDriver(func(d *driver) { c.checkStatus(d.CreateStream(&b.stream, nonBlockingStream), "creating a stream") })
	return b
}

func (b *Backend) newValue(storage buffer, s graph.Shape) *value {
	v := &value{buffer: storage, owner: b, shape: s}
	v.cleanup = runtime.AddCleanup(v, b.recycleBuffer, storage)
	return v
}

func checkNotFreed(v graph.Value) *value {
	if v.(*value).address == 0 {
		panic("cuda: a value was used after it was freed")
	}
	return v.(*value)
}

func countBytes[T any](data []T) int { return len(data) * int(unsafe.Sizeof(data[0])) }

// copyToDevice queues a copy of data. The driver may read data until the next synchronization, so it must not change.
func copyToDevice[T any](b *Backend, to buffer, data []T) {
	b.pendingSources = append(b.pendingSources, data)
	b.device.callDriver(func(d *driver) {
		b.device.checkStatus(d.CopyToDevice(to.address, unsafe.Pointer(&data[0]), uint64(countBytes(data)), b.stream), "copying to the GPU")
	})
}

// synchronize blocks until the stream is empty. It must be called within callDriver.
func (b *Backend) synchronize() {
	b.device.checkStatus(b.device.driver.Synchronize(b.stream), "running the kernels")
	b.pendingSources = nil
}

func upload[T any](b *Backend, data []T) buffer {
	storage := b.allocate(countBytes(data))
	copyToDevice(b, storage, data)
	return storage
}

func copyToHost[T any](b *Backend, from *value, data []T) {
	b.device.callDriver(func(d *driver) {
		b.device.checkStatus(d.CopyToHost(unsafe.Pointer(&data[0]), from.address, uint64(from.bytes), b.stream), "running the kernels")
		b.synchronize()
	})
	runtime.KeepAlive(from)
}

// Upload implements graph.Backend.
func (b *Backend) Upload(t *graph.Tensor) graph.Value {
	if !t.Shape.Field {
		return b.newValue(upload(b, t.Data), t.Shape)
	}
	float32Values := make([]float32, len(t.Data))
	const chunkLength = 1 << 17 // on one core, converting a batch of images takes a tenth as long as the GPU needs for it
	_ = parallel.ForEach(context.Background(), ceilDiv(len(float32Values), chunkLength), parallel.Options{}, func(_ context.Context, _, chunk int) error {
		for i := chunk * chunkLength; i < min(len(float32Values), (chunk+1)*chunkLength); i++ {
			float32Values[i] = float32(t.Data[i])
		}
		return nil // so ForEach cannot fail
	})
	return b.newValue(upload(b, float32Values), t.Shape)
}

// Download implements graph.Backend.
func (b *Backend) Download(stored graph.Value) *graph.Tensor {
	v := checkNotFreed(stored)
	t := graph.Zeros(v.shape)
	if !v.shape.Field {
		copyToHost(b, v, t.Data)
		return t
	}
	float32Values := make([]float32, len(t.Data))
	copyToHost(b, v, float32Values)
	for i, single := range float32Values {
		t.Data[i] = float64(single)
	}
	return t
}

// Free implements graph.Backend.
func (b *Backend) Free(values ...graph.Value) {
	for _, stored := range values {
		if v := stored.(*value); v.address != 0 {
			v.cleanup.Stop()
			v.owner.recycleBuffer(v.buffer)
			v.address = 0
		}
	}
}

// Close implements graph.Backend. It ignores GPU errors: every result has been downloaded, or is no longer needed.
func (b *Backend) Close() {
	defer Catch(new(error))
	b.lock.Lock()
	defer b.lock.Unlock()
	owned := b.owned
	if b.owned = nil; owned == nil {
		return
	}
	b.device.callDriver(func(d *driver) { d.Synchronize(b.stream) })
	b.pendingSources = nil
	b.device.callDriverLocked(func(d *driver) {
		for _, p := range b.programs {
			if p.executable != 0 {
				d.DestroyExecutable(p.executable)
			}
		}
		d.DestroyStream(b.stream)
		for storage := range owned {
			b.device.freeBuffers.put(storage)
		}
	})
}
