package cuda

import (
	"fmt"
	"runtime"
	"slices"
	"unsafe"

	"xilab/model/internal/graph"
)

// program implements graph.Program. Its launches are captured once, as a CUDA graph. The kernels
// look up their arrays in a table on the GPU, so a run is one small copy and one graph launch.
type program struct {
	backend *Backend
	outputs []*op
	kernels []*kernel
	slots   []int // the sizes of the buffers that a run needs, bytes
	module  func() (handle, error)

	// Set by the first run.
	table      buffer
	executable handle
}

// Compile implements graph.Backend. NVRTC runs in the background until the first run, so programs compile concurrently.
func (b *Backend) Compile(outputs []*graph.Node, given ...*graph.Node) graph.Program {
	l := lower(outputs, given)
	p := &program{backend: b, outputs: l.outputs, kernels: schedule(l.ops)}
	p.module = b.device.loadModule(generateSource(p.kernels, b.tf32))
	p.assignSlots()
	for _, o := range l.ops {
		if o.kind == indices {
			o.indicesAddress = upload(b, o.indices).address
		}
	}
	b.programs = append(b.programs, p)
	return p
}

// assignSlots gives each stored op a buffer, which is reused after the last kernel that reads it.
func (p *program) assignSlots() {
	lastUse := map[*op]*kernel{}
	for _, k := range p.kernels {
		for _, o := range k.arrays {
			lastUse[o] = k
		}
	}
	freeSlots := map[int][]int{}
	for _, k := range p.kernels {
		for _, o := range k.ops {
			switch bytes := o.countBytes(); {
			case !o.stored:
			case len(freeSlots[bytes]) > 0:
				o.slot, freeSlots[bytes] = freeSlots[bytes][0], freeSlots[bytes][1:]
			default:
				o.slot, p.slots = len(p.slots), append(p.slots, bytes)
			}
		}
		for _, o := range k.arrays {
			if lastUse[o] == k && o.kernel != nil && !o.output {
				freeSlots[o.countBytes()] = append(freeSlots[o.countBytes()], o.slot)
			}
		}
	}
}

// Run implements graph.Program.
func (p *program) Run(env graph.Env) []graph.Value {
	b := p.backend
	if len(p.outputs) == 0 {
		return nil
	}
	buffers := make([]buffer, len(p.slots))
	for i, bytes := range p.slots {
		buffers[i] = b.allocate(bytes)
	}
	var table []address
	for _, k := range p.kernels {
		for _, o := range k.arrays {
			switch o.kind {
			case input:
				v := checkNotFreed(env[o.node])
				if v.bytes != o.countBytes() {
					panic(fmt.Sprintf("cuda: an input of shape %v was given a value of shape %v", o.shape, v.shape))
				}
				table = append(table, v.address)
			case indices:
				table = append(table, o.indicesAddress)
			default:
				table = append(table, buffers[o.slot].address)
			}
		}
	}
	if p.executable == 0 {
		p.table = b.allocate(countBytes(table))
		p.captureGraph()
	}
	copyToDevice(b, p.table, table)
	b.device.callDriver(func(d *driver) { b.device.checkStatus(d.LaunchGraph(p.executable, b.stream), "running the kernels") })
	runtime.KeepAlive(env)

	results := make([]graph.Value, len(p.outputs))
	for i, o := range p.outputs {
		results[i], buffers[o.slot] = b.newValue(buffers[o.slot], o.shape), buffer{}
	}
	for _, scratch := range slices.DeleteFunc(buffers, func(b buffer) bool { return b.address == 0 }) {
		b.recycleBuffer(scratch)
	}
	return results
}

// captureGraph captures the launches. Each kernel's one parameter is where its part of the table starts.
func (p *program) captureGraph() {
	module, err := p.module()
	panicOnError(err)
	c, stream := p.backend.device, p.backend.stream
	c.callDriverLocked(func(d *driver) {
		const operation = "capturing the kernels"
		functions := make([]handle, len(p.kernels))
		for i, k := range p.kernels {
			c.checkStatus(d.Function(&functions[i], module, k.name), operation)
			if k.sharedBytes > defaultSharedLimit {
				c.checkStatus(d.SetAttribute(functions[i], dynamicSharedLimit, int32(k.sharedBytes)), operation)
			}
		}
		c.checkStatus(d.BeginCapture(stream, threadLocalCapture), operation)
		entries, launched := p.table.address, status(0)
		parameters := []*address{&entries}
		for i := 0; i < len(p.kernels) && launched == 0; i++ {
			k := p.kernels[i]
			launched = d.Launch(functions[i], uint32(k.blockCount), 1, 1, uint32(k.threadCount), 1, 1, uint32(k.sharedBytes), stream, &parameters[0], nil)
			entries += address(len(k.arrays)) * address(unsafe.Sizeof(entries))
		}
		var recorded handle
		ended := d.EndCapture(stream, &recorded) // even after a failure, or the stream would stay in capture
		c.checkStatus(launched, operation)
		c.checkStatus(ended, operation)
		defer d.DestroyGraph(recorded)
		c.checkStatus(d.Instantiate(&p.executable, recorded, 0), operation)
	})
}
