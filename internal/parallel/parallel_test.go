package parallel

import (
	"context"
	"errors"
	"slices"
	"testing"

	"xilab/internal/must"
)

func TestForEachVisitsEachIndexOnce(t *testing.T) {
	for _, workerCount := range []int{0, 1, 3, 200} {
		visitCounts, lastDoneCount := make([]int, 100), 0
		options := Options{WorkerCount: workerCount, Progress: func(doneCount, _ int) { lastDoneCount = doneCount }}
		must.Succeed(t, ForEach(t.Context(), len(visitCounts), options, func(_ context.Context, _, index int) error {
			visitCounts[index]++
			return nil
		}))
		if slices.Min(visitCounts) != 1 || slices.Max(visitCounts) != 1 || lastDoneCount != len(visitCounts) {
			t.Errorf("%d workers: visit counts are %v, and progress ended at %d", workerCount, visitCounts, lastDoneCount)
		}
	}
}

func TestForEachStopsAtErrorOrCancellation(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	failure := errors.New("failure")
	for expected, stop := range map[error]func() error{failure: func() error { return failure }, context.Canceled: func() error { cancel(); return nil }} {
		loopContext, callCount := t.Context(), 0
		if errors.Is(expected, context.Canceled) {
			loopContext = ctx
		}
		err := ForEach(loopContext, 100, Options{WorkerCount: 1}, func(_ context.Context, _, index int) error {
			if callCount++; index == 4 {
				return stop()
			}
			return nil
		})
		if !errors.Is(err, expected) || callCount != 5 {
			t.Errorf("got %v after %d calls, expected %v after 5", err, callCount, expected)
		}
	}
}
