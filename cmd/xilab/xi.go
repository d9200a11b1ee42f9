package main

import (
	"context"
	"os"

	"xilab/experiments"
)

type xiCommand struct {
	Index string `arg:"" name:"index.csv" help:"A table with a row for each stimulus."`
	Model string `placeholder:"M" default:"grouping" help:"A name (see 'xilab models'), a recipe or a checkpoint (default grouping)."`

	SaveImages string `placeholder:"DIR" help:"Write each row's image, as the model sees it, to this directory."`
	stepsFlag
	prepareFlag
	deviceFlags
}

func (xiCommand) Help() string {
	return `Prints the index as CSV, with xi, choice (1 is "same"), final_uncertainty and decision_step added. The index has the columns file (relative
to the index), fix_x, fix_y, cue_x and cue_y (each dot's top left pixel), and optionally dot (its side) and same (the label). Other columns
are copied. Line drawings are prepared for the model, and the adjustments are printed.

Example:

	xilab xi stimuli/index.csv --model paper-grouping > xi.csv`
}

func (c *xiCommand) Run(ctx context.Context, lab experiments.Lab) error {
	options := experiments.XiOptions{Model: c.Model, Steps: int(c.Steps), NoPrepare: c.NoPrepare, ImageDirectory: c.SaveImages}
	t, err := c.configureLab(lab).Xi(ctx, c.Index, options)
	if err != nil {
		return err
	}
	return t.WriteCSV(os.Stdout)
}
