//go:build unix

package slurm

import (
	"context"
	"os/signal"
	"syscall"
)

// WithTimeLimitSignal returns a context that is also canceled by Slurm's time-limit signal.
func WithTimeLimitSignal(ctx context.Context) (context.Context, context.CancelFunc) {
	return signal.NotifyContext(ctx, syscall.SIGUSR1)
}
