package interrupt

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"
)

func TestCancellationWaitsOnlyForDelayedExit(t *testing.T) {
	errWork := errors.New("the work's own error")
	for name, c := range map[string]struct {
		locked, unlocked, expected time.Duration
		err                        error
	}{
		"ignores cancellation": {0, time.Hour, gracePeriod, context.Canceled},
		"returns in time":      {0, gracePeriod / 2, gracePeriod / 2, errWork},
		"saves, then returns":  {gracePeriod * 5 / 2, 0, gracePeriod * 5 / 2, errWork},
		"saves, then blocks":   {gracePeriod * 5 / 2, time.Hour, 3 * gracePeriod, context.Canceled},
	} {
		synctest.Test(t, func(t *testing.T) { // with a simulated clock
			ctx, cancel := context.WithCancel(t.Context())
			start := time.Now()
			err := RunInterruptible(ctx, func() error {
				release := DelayExit()
				cancel()
				time.Sleep(c.locked)
				release()
				time.Sleep(c.unlocked)
				return errWork
			})
			if elapsed := time.Since(start); !errors.Is(err, c.err) || elapsed != c.expected {
				t.Errorf("%s: %v after %v; expected %v after %v", name, err, elapsed, c.err, c.expected)
			}
			time.Sleep(2 * time.Hour) // for the abandoned work to end
		})
	}
}
