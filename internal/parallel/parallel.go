// Package parallel runs the iterations of a loop on several goroutines.
package parallel

import (
	"cmp"
	"context"
	"runtime"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/errgroup"
)

// Options configure ForEach.
type Options struct {
	WorkerCount int // 0 means GOMAXPROCS
	// Progress, if not nil, is called after each successful iteration, and never concurrently.
	Progress func(doneCount, totalCount int)
}

// ResolveWorkerCount returns requested if it is positive, and otherwise GOMAXPROCS.
func ResolveWorkerCount(requested int) int { return cmp.Or(max(requested, 0), runtime.GOMAXPROCS(0)) }

// ForEach calls body for each index in [0, count), starting them in increasing order. Calls with the same
// workerIndex never overlap. It stops at the first error, or when ctx is canceled, and returns that error.
func ForEach(ctx context.Context, count int, options Options, body func(ctx context.Context, workerIndex, index int) error) error {
	group, groupContext := errgroup.WithContext(ctx)
	var startedCount atomic.Int64
	var progressLock sync.Mutex
	doneCount := 0
	for workerIndex := range min(ResolveWorkerCount(options.WorkerCount), count) {
		group.Go(func() error {
			for groupContext.Err() == nil {
				index := int(startedCount.Add(1)) - 1
				if index >= count {
					break
				}
				if err := body(groupContext, workerIndex, index); err != nil {
					return err
				}
				if options.Progress != nil {
					progressLock.Lock()
					doneCount++
					options.Progress(doneCount, count)
					progressLock.Unlock()
				}
			}
			return nil
		})
	}
	return cmp.Or(group.Wait(), ctx.Err())
}
