package parallel

import (
	"context"
	"errors"
	"runtime"
	"slices"
	"sync/atomic"
	"testing"

	"xilab/internal/must"
)

func TestMapInOrderRunsAheadOfSlowIndex(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(2))
	laterIndexDone := make(chan struct{})
	var results []int
	for result, err := range MapInOrder(t.Context(), 3, func() int { return 15 }, func(index int) (int, error) {
		switch index {
		case 3:
			<-laterIndexDone
		case 14:
			close(laterIndexDone)
		}
		return index, nil
	}) {
		must.Succeed(t, err)
		results = append(results, result)
	}
	if expected := []int{3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14}; !slices.Equal(results, expected) {
		t.Errorf("got %v, expected %v", results, expected)
	}
}

func TestMapInOrderFollowsMovingEnd(t *testing.T) {
	var callCount atomic.Int64
	end := 1
	for index, err := range MapInOrder(t.Context(), 0, func() int { return end }, func(index int) (int, error) {
		callCount.Add(1)
		return index, nil
	}) {
		must.Succeed(t, err)
		end = min(index+3, 100)
	}
	if callCount.Load() != 100 {
		t.Errorf("got %d calls, expected 100", callCount.Load())
	}
}

func TestMapInOrderEndsWithFirstError(t *testing.T) {
	errs := []error{nil, nil, errors.New("first"), errors.New("second")}
	getLastError := func(ctx context.Context) (last error) {
		for _, last = range MapInOrder(ctx, 0, func() int { return len(errs) }, func(index int) (int, error) { return index, errs[index] }) {
			continue
		}
		return last
	}
	ctx, cancel := context.WithCancel(t.Context())
	if err := getLastError(ctx); !errors.Is(err, errs[2]) {
		t.Errorf("got %v, expected %v", err, errs[2])
	}
	cancel()
	if err := getLastError(ctx); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v, expected %v", err, context.Canceled)
	}
}
