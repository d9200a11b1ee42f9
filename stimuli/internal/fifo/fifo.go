// Package fifo provides a small cache with first-in, first-out eviction.
package fifo

import (
	"runtime"
	"sync"
)

// Cache holds the most recently computed values, so that adjacent stimuli share work in bounded memory. It is safe for concurrent use.
type Cache[K comparable, V any] struct {
	lock     sync.Mutex
	values   map[K]func() (V, error)
	keys     []K // oldest first
	capacity int
}

// NewCache returns an empty cache, whose capacity grows with GOMAXPROCS.
func NewCache[K comparable, V any]() *Cache[K, V] {
	return &Cache[K, V]{values: map[K]func() (V, error){}, capacity: 16 + 2*runtime.GOMAXPROCS(0)}
}

// Get returns the value for key. If it is absent, compute runs once, however many callers wait for it.
func (c *Cache[K, V]) Get(key K, compute func() (V, error)) (V, error) {
	c.lock.Lock()
	getValue, ok := c.values[key]
	if !ok {
		getValue = sync.OnceValues(compute)
		c.values[key], c.keys = getValue, append(c.keys, key)
		if len(c.keys) > c.capacity {
			delete(c.values, c.keys[0])
			c.keys = c.keys[1:]
		}
	}
	c.lock.Unlock()
	return getValue()
}
