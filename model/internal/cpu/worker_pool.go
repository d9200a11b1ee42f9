package cpu

import (
	"sync/atomic"
	"time"

	"xilab/model/internal/kernel"
)

// spinDuration is how long an idle thread spins before it blocks. Stages follow one another within microseconds, and waking a
// thread takes tens of microseconds.
const spinDuration = 100 * time.Microsecond

// workerPool runs parallel loops with lower latency than package parallel. The caller is worker 0.
type workerPool struct {
	current   atomic.Pointer[job]
	isRunning []atomic.Bool // by worker
}

// job assigns each worker the same range of tasks in every stage, so that their data are in its own cache. A worker that
// finishes early steals tasks from the other ranges.
type job struct {
	ranges         []taskRange // by worker
	body           func(worker, task int)
	remainingCount atomic.Int64
	finished       chan struct{}
}

type taskRange struct {
	next atomic.Int64
	end  int64
	_    [48]byte // pads to a cache line, to avoid false sharing
}

func newWorkerPool(size int) *workerPool { return &workerPool{isRunning: make([]atomic.Bool, size)} }

// run calls body for each task in [0, taskCount), and returns when all calls have returned.
func (p *workerPool) run(taskCount int, body func(worker, task int)) {
	j := &job{ranges: make([]taskRange, min(taskCount, len(p.isRunning))), body: body, finished: make(chan struct{})}
	j.remainingCount.Store(int64(taskCount))
	for i := range j.ranges {
		j.ranges[i].next.Store(int64(i * taskCount / len(j.ranges)))
		j.ranges[i].end = int64((i + 1) * taskCount / len(j.ranges))
	}
	p.current.Store(j)
	for worker := 1; worker < len(j.ranges); worker++ {
		if p.isRunning[worker].CompareAndSwap(false, true) {
			go p.runWorker(worker)
		}
	}
	j.runTasks(0)
	if !spinUntil(func() bool { return j.remainingCount.Load() == 0 }) {
		<-j.finished
	}
	p.current.Store(nil)
}

// runWorker works on each new job, and returns after spinDuration without one. If it returns just as a job arrives, other
// workers steal its range.
func (p *workerPool) runWorker(worker int) {
	defer p.isRunning[worker].Store(false)
	var last, next *job
	for spinUntil(func() bool { next = p.current.Load(); return next != nil && next != last }) {
		last = next
		last.runTasks(worker)
	}
}

func spinUntil(ready func() bool) bool {
	for start := time.Now(); !ready(); {
		if time.Since(start) > spinDuration {
			return false
		}
	}
	return true
}

func (j *job) runTasks(worker int) {
	var doneCount int64
	kernel.WithoutDenormals(func() {
		for i := range j.ranges {
			s := &j.ranges[(worker+i)%len(j.ranges)]
			for task := s.next.Add(1) - 1; task < s.end; task = s.next.Add(1) - 1 {
				j.body(worker, int(task))
				doneCount++
			}
		}
	})
	if doneCount > 0 && j.remainingCount.Add(-doneCount) == 0 {
		close(j.finished)
	}
}
