// Package interrupt lets a program exit soon after Ctrl-C, even during work that does not check a context,
// such as a large matrix product or a parser pass. No file is corrupted, because files are written atomically.
package interrupt

import (
	"context"
	"sync"
	"time"
)

// gracePeriod is the time that work gets to return after cancellation.
const gracePeriod = time.Second

// exitLock is read-locked by each critical section.
var exitLock sync.RWMutex

// DelayExit makes RunInterruptible wait until release is called. It protects work that must save its state before the program exits.
func DelayExit() (release func()) {
	exitLock.RLock()
	return exitLock.RUnlock
}

// RunInterruptible runs work and returns its error. If ctx is canceled and work outlasts gracePeriod, it waits for every DelayExit to be released
// and returns ctx.Err(). work then keeps running, so the caller must exit.
func RunInterruptible(ctx context.Context, work func() error) error {
	done := make(chan error, 1)
	go func() { done <- work() }()
	select {
	case err := <-done:
		return err
	case <-ctx.Done():
	}
	for isDelayed := true; isDelayed; {
		select {
		case err := <-done:
			return err
		case <-time.After(gracePeriod):
		}
		isDelayed = !exitLock.TryLock()
	}
	exitLock.Unlock()
	return ctx.Err()
}
