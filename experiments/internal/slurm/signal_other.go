//go:build !unix

package slurm

import "context"

// WithTimeLimitSignal is context.WithCancel on systems without Slurm.
func WithTimeLimitSignal(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithCancel(ctx)
}
