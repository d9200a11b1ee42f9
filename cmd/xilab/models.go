package main

import (
	"cmp"
	"context"
	"fmt"
	"io"

	"xilab/experiments"
	"xilab/model"
	"xilab/model/pretrained"
)

type modelsCommand struct {
	Model string `arg:"" optional:"" name:"model" help:"A name or a checkpoint to describe, with its recipe."`
}

func (modelsCommand) Help() string {
	return `Examples:

	xilab models
	xilab models runs/second/model.safetensors`
}

func (c modelsCommand) Run(ctx context.Context, lab experiments.Lab) error {
	w := newTabWriter()
	if c.Model == "" {
		return cmp.Or(printModelList(ctx, lab, w), w.Flush())
	}
	m, err := lab.Env().OpenModel(ctx, c.Model)
	if err != nil {
		return err
	}
	fmt.Fprintf(w, "Network\t%s, %d classes, %d parameters\n", m.Describe(), m.Classes, m.CountParameters())
	fmt.Fprintf(w, "Sees\t%d x %d px %s\n", m.Input.Width, m.Input.Height, m.DescribeDuration())
	if p := m.Provenance; p.ValidationCount > 0 {
		fmt.Fprintf(w, "Training\t%d stimuli, seed %d\nAccuracy\t%.1f%% on %d held-out stimuli\n", p.TrainingCount, p.Seed, 100*p.Accuracy, p.ValidationCount)
	}
	fmt.Fprintf(w, "SHA-256\t%s\n", m.Digest())
	if !m.IsFeedForward() {
		printCalibration(w, m.Provenance.Calibration)
	}
	if m.Provenance.Recipe != "" {
		fmt.Fprint(w, "\n", m.Provenance.Recipe)
	}
	return w.Flush()
}

// printModelList writes the pretrained models, and the calibration of the bundled ones at some steps.
func printModelList(ctx context.Context, lab experiments.Lab, w io.Writer) error {
	var calibrationRows string
	for _, e := range pretrained.List() {
		availability := map[bool]string{true: "bundled", false: "downloaded on first use"}[e.Bundled]
		if e.SeedCount > 1 {
			availability += fmt.Sprintf(", %d seeds", e.SeedCount)
		}
		fmt.Fprintf(w, "%s\t%s\t%s\n", e.Name, availability, e.About)
		if !e.Bundled {
			continue
		}
		m, err := lab.Env().OpenModel(ctx, e.Name)
		if err != nil {
			return err
		}
		if calibration := m.Provenance.Calibration; len(calibration) > m.Steps {
			calibrationRows += fmt.Sprintf("%s\t%d", e.Name, m.Steps)
			for _, step := range []int{0, m.Steps / 8, m.Steps / 4, m.Steps / 2, m.Steps} {
				calibrationRows += "\t" + formatCalibration(calibration[step])
			}
			calibrationRows += "\n"
		}
	}
	if calibrationRows != "" {
		fmt.Fprintf(w, "\n%s\nModel\tT\tStep 0\tT/8\tT/4\tT/2\tT\n%s", calibrationTitle, calibrationRows)
	}
	return nil
}

var calibrationTitle = fmt.Sprintf("Calibration: errors among the choices with ε < %g, on held-out stimuli", model.ConfidentUncertainty)

// printCalibration writes a line for each step.
func printCalibration(w io.Writer, calibration []model.StepCalibration) {
	if len(calibration) == 0 {
		fmt.Fprintln(w, "Calibration\tnot recorded in this checkpoint; the report of a run measures it on the run's trials")
		return
	}
	fmt.Fprintf(w, "\n%s\n", calibrationTitle)
	for step, c := range calibration {
		fmt.Fprintf(w, "Step %d\t%s\n", step, formatCalibration(c))
	}
}

func formatCalibration(c model.StepCalibration) string {
	if c.ConfidentCount == 0 {
		return "none confident"
	}
	return fmt.Sprintf("%d of %d (%.1f%%)", c.ErrorCount, c.ConfidentCount, 100*float64(c.ErrorCount)/float64(c.ConfidentCount))
}
