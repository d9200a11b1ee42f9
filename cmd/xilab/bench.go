package main

import (
	"cmp"
	"context"
	"fmt"

	"xilab/model/diagnostics"
)

type benchCommand struct {
	Workload string `arg:"" enum:"infer,train,bptt,map" name:"infer|train|bptt|map" help:"ξ, a C-RBP gradient, a BPTT gradient, or ξ for a map."`
	Size     int    `default:"150" help:"Height of the images, px."`
	Width    int    `placeholder:"N" help:"Width of the images (default the height)."`
	Steps    int    `default:"40" help:"Time steps."`
	Batch    int    `placeholder:"N" help:"Stimuli in a run (default 4, or 36 for map)."`
	Channels int    `default:"25" help:"Channels of the cell."`
	Kernel   int    `default:"5" help:"Side of the lateral kernels."`
	Runs     uint   `default:"3" help:"Timed runs, after one to warm up; their median is reported."`
	deviceFlags
}

func (benchCommand) Help() string {
	return `The defaults are the paper's network. The last word printed is the seconds per stimulus.

Examples:

	xilab bench infer
	xilab bench train --size 48 --steps 20 --threads 1`
}

func (c *benchCommand) Run(ctx context.Context) error {
	b := diagnostics.Benchmark{
		Train: c.Workload == "train" || c.Workload == "bptt", BPTT: c.Workload == "bptt", Map: c.Workload == "map",
		Height: c.Size, Width: cmp.Or(c.Width, c.Size), StepCount: c.Steps,
		BatchSize: cmp.Or(c.Batch, map[string]int{"map": 36}[c.Workload], 4), ChannelCount: c.Channels, KernelSize: c.Kernel, RunCount: int(c.Runs),
		ThreadCount: int(c.Threads), Device: *c.openedDevice,
	}
	seconds, err := b.Run(ctx)
	if err != nil {
		return err
	}
	fmt.Printf("%s, %d x %d px, %d steps, batch %d, %d channels, kernel %d; seconds per stimulus: %.4g\n",
		c.Workload, b.Width, b.Height, b.StepCount, b.BatchSize, b.ChannelCount, b.KernelSize, seconds)
	return nil
}
