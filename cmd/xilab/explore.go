package main

import (
	"context"
	"fmt"

	"xilab/experiments"
	"xilab/experiments/explore"
)

type exploreCommand struct {
	Model   []string `placeholder:"M" sep:"none" help:"Start with this model: a name (see 'xilab models') or a checkpoint. Repeat it to list more."`
	Port    uint16   `placeholder:"N" help:"The port to listen on (default any free one)."`
	Out     string   `placeholder:"DIR" help:"Directory for saved scenes (default runs/explore)."`
	Threads uint     `placeholder:"N" help:"Threads for the model (default all cores). It runs on the CPU."`
}

func (exploreCommand) Help() string {
	return `Serves a page, to this machine only, on which you drag the dots and watch the model's uncertainty and activity. Open the address that it
prints, and stop it with Ctrl-C.

Examples:

	xilab explore
	xilab explore --model runs/second/model.safetensors --port 8000`
}

func (c *exploreCommand) Run(ctx context.Context, lab experiments.Lab) error {
	lab.Threads = int(c.Threads)
	explorer, err := explore.New(ctx, lab, explore.Options{Models: c.Model, OutputDirectory: c.Out})
	if err != nil {
		return err
	}
	defer explorer.Close()
	return explorer.Serve(ctx, c.Port, func(url string) { fmt.Printf("Open %s in a browser. Ctrl-C stops the explorer.\n", url) })
}
