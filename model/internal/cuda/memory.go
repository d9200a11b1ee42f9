package cuda

import "fmt"

// buffer is an allocation on the GPU.
type buffer struct {
	address address
	bytes   int
}

// pool holds buffers that are not in use, by size.
type pool map[int][]buffer

func (p pool) put(b buffer) { p[b.bytes] = append(p[b.bytes], b) }

func (p pool) take(bytes int) (b buffer, found bool) {
	if last := len(p[bytes]) - 1; last >= 0 {
		b, p[bytes], found = p[bytes][last], p[bytes][:last], true
	}
	return b, found
}

// allocate returns a pooled buffer of that many bytes if there is one. If GPU memory is full, it releases the pools and retries.
func (b *Backend) allocate(bytes int) buffer {
	b.lock.Lock()
	defer b.lock.Unlock()
	taken, found := b.freeBuffers.take(bytes)
	if found {
		return taken
	}
	c := b.device
	c.callDriverLocked(func(d *driver) {
		if taken, found = c.freeBuffers.take(bytes); found {
			return
		}
		const large = 1 << 20
		if bytes > large { // the shapes have changed, so earlier back ends' buffers will not be reused
			b.releasePool(c.freeBuffers)
		}
		taken.bytes = bytes
		code := d.Allocate(&taken.address, uint64(bytes))
		if code == outOfMemory {
			b.synchronize()
			b.releasePool(c.freeBuffers)
			b.releasePool(b.freeBuffers)
			code = d.Allocate(&taken.address, uint64(bytes))
		}
		if code != 0 {
			c.checkStatus(code, fmt.Sprintf("%s has %d MB in all; this back end held %d MB, and requested %d more",
				c.Name, c.Memory>>20, b.countOwnedBytes()>>20, 1+bytes>>20))
		}
	})
	b.owned[taken] = true
	return taken
}

func (b *Backend) countOwnedBytes() (bytes int) {
	for owned := range b.owned {
		bytes += owned.bytes
	}
	return bytes
}

// releasePool returns a pool's buffers to the driver.
func (b *Backend) releasePool(p pool) {
	for bytes := range p {
		for unused, found := p.take(bytes); found; unused, found = p.take(bytes) {
			delete(b.owned, unused)
			b.device.checkStatus(b.device.driver.Free(unused.address), "freeing memory")
		}
	}
}

func (b *Backend) recycleBuffer(used buffer) {
	b.lock.Lock()
	defer b.lock.Unlock()
	if b.owned[used] {
		b.freeBuffers.put(used)
	}
}
