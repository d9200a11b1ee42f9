package main

import (
	"context"
	"fmt"

	"xilab/experiments"
)

type trainCommand struct {
	Recipe string `arg:"" name:"name|file" help:"A built-in recipe (see 'xilab list') or a YAML file."`
	Data   string `placeholder:"DIR" help:"The data directory, for a recipe that needs one."`
	fileFlags
}

func (trainCommand) Help() string {
	return `Writes model.safetensors, training.csv and a figure of the learning curves. Each finished stage is cached, and an interrupted one resumes.

Examples:

	xilab train grouping
	xilab train scenes --data photographs
	xilab train grouping --set seed=2 --set hgru.channels=16 --out runs/wider`
}

func (c *trainCommand) Run(ctx context.Context, lab experiments.Lab) error {
	trained, err := c.configureLab(lab).Train(ctx, c.Recipe, experiments.TrainOptions{Out: c.Out, Data: c.Data, Set: c.Set})
	if err != nil {
		return err
	}
	fmt.Println(trained.Path)
	return nil
}
