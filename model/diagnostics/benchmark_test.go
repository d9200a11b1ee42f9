package diagnostics

import (
	"fmt"
	"testing"

	"xilab/internal/must"
)

// BenchmarkJobs is for profiling. `just bench` compares the same jobs with PyTorch.
func BenchmarkJobs(b *testing.B) {
	for _, job := range []Benchmark{
		{Height: 150, StepCount: 40, BatchSize: 4, ChannelCount: 25, KernelSize: 5},
		{Height: 48, StepCount: 40, BatchSize: 4, ChannelCount: 16, KernelSize: 5},
		{Height: 150, StepCount: 40, BatchSize: 36, ChannelCount: 25, KernelSize: 5, Map: true},
		{Height: 150, StepCount: 40, BatchSize: 8, ChannelCount: 25, KernelSize: 5, Train: true},
		{Height: 48, StepCount: 40, BatchSize: 8, ChannelCount: 16, KernelSize: 5, Train: true},
	} {
		job.Width, job.RunCount = job.Height, 1
		name := map[bool]string{false: "infer", true: "train"}[job.Train]
		if job.Map {
			name = "map"
		}
		b.Run(fmt.Sprintf("%s/%dpx/%dch", name, job.Height, job.ChannelCount), func(b *testing.B) {
			minSeconds := 0.0
			for b.Loop() {
				if seconds := must.Get(job.Run(b.Context())); minSeconds == 0 || seconds < minSeconds {
					minSeconds = seconds
				}
			}
			b.ReportMetric(1000*minSeconds, "ms/stimulus")
		})
	}
}
