package main

import (
	"context"
	"errors"
	"fmt"

	"xilab/experiments"
	"xilab/model"
	"xilab/model/diagnostics"
)

type doctorCommand struct {
	Size int `default:"150" placeholder:"N" help:"Side of the images that are timed, px (default 150, the paper's)."`
}

func (doctorCommand) Help() string {
	return `Runs the paper's network on the CPU and on each GPU, in each precision. It fails if a result exceeds the tolerance, or if a GPU is present
but cannot be used.

Example:

	xilab doctor --size 48`
}

func (c *doctorCommand) Run(ctx context.Context, lab experiments.Lab) error {
	devices, errs, noGPUErr := diagnostics.OpenAllDevices(lab.Env().GetKernelDirectory())
	fmt.Println("xilab", experiments.Version())
	for _, d := range devices {
		fmt.Printf("\n%s\n  %s\n", d, diagnostics.DescribeHardware(d))
		if err := c.checkDevice(ctx, d); err != nil {
			errs = append(errs, fmt.Errorf("%s: %w", d, err))
		}
	}
	if noGPUErr != nil {
		fmt.Printf("\ncuda\n  %v\n", noGPUErr)
	}
	return errors.Join(errs...)
}

func (c *doctorCommand) checkDevice(ctx context.Context, d model.Device) error {
	a, err := diagnostics.CheckDevice(ctx, d)
	if err != nil {
		return err
	}
	fmt.Printf("  against the interpreter: inference is off by %.1e and the gradient by %.1e; the limit is %.0e\n", a.Inference, a.Gradient, a.Tolerance)
	if !a.WithinTolerance() {
		return errors.New("its results are wrong; do not use it, and please report this output")
	}
	b := diagnostics.Benchmark{Height: c.Size, Width: c.Size, StepCount: 40, ChannelCount: 25, KernelSize: 5, BatchSize: 2, RunCount: 1, Device: d}
	if d.IsGPU() {
		b.BatchSize = 32 // a shard of the paper's batch
	}
	for _, workload := range []string{"ξ", "training"} {
		seconds, err := b.Run(ctx)
		if err != nil {
			return err
		}
		fmt.Printf("  %s at %d px: %.1f stimuli a second\n", workload, c.Size, 1/seconds)
		b.Train = true
	}
	return nil
}
