package parallel

import (
	"context"
	"iter"
	"sync"
)

// MapInOrder calls compute for the indexes from start on, on all cores, and yields the results in index order. There is no barrier:
// workers run ahead of a slow index, by at most lookaheadPerWorker indexes each.
//
// It starts no index at or beyond getEnd(), which it calls between yields. The consumer may therefore move the end, and the
// sequence ends when it is reached. It also ends after the first error, which may be that of ctx. No call of compute outlives the loop.
func MapInOrder[T any](ctx context.Context, start int, getEnd func() int, compute func(index int) (T, error)) iter.Seq2[T, error] {
	const lookaheadPerWorker = 8
	type job struct {
		index  int
		result T
		err    error
		done   chan struct{}
	}
	return func(yield func(T, error) bool) {
		workerCount := ResolveWorkerCount(0)
		jobs := make(chan *job, lookaheadPerWorker*workerCount)
		ctx, cancel := context.WithCancel(ctx)
		var workers sync.WaitGroup
		defer func() { cancel(); close(jobs); workers.Wait() }()
		for range workerCount {
			workers.Go(func() {
				for j := range jobs {
					if j.err = ctx.Err(); j.err == nil {
						j.result, j.err = compute(j.index)
					}
					close(j.done)
				}
			})
		}
		var pending []*job // of the indexes from index on
		for index := start; index < getEnd(); index++ {
			for len(pending) < min(cap(jobs), getEnd()-index) {
				j := &job{index: index + len(pending), done: make(chan struct{})}
				pending = append(pending, j)
				jobs <- j
			}
			first := pending[0]
			<-first.done
			if pending = pending[1:]; !yield(first.result, first.err) || first.err != nil {
				return
			}
		}
	}
}
