package main

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"xilab/experiments"
	"xilab/experiments/export"
)

type exportCommand struct {
	Experiment string   `arg:"" name:"name|file" help:"An experiment; or, with --training, a recipe or a set of stimuli (see 'xilab list')."`
	Out        string   `placeholder:"DIR" help:"Output directory (default runs/NAME-export, or runs/NAME-training)."`
	Set        []string `placeholder:"KEY=VALUE" sep:"none" help:"Override a value of the file; may be repeated."`
	Data       string   `placeholder:"DIR" help:"The data directory, for a file that needs one."`
	Pixels     int      `placeholder:"N" help:"The images' width (default 600, or the size that a recipe trains at)."`
	deviceFlags

	Participant participantFlags `embed:"" group:"For participants"`

	Training bool `group:"For other frameworks" help:"Write training and validation stimuli: images without dots, and their indexes."`
	Stage    int  `group:"For other frameworks" placeholder:"N" help:"The recipe's stage, from 1 (default its last)."`
	Count    int  `group:"For other frameworks" placeholder:"N" help:"Write only the first N training stimuli."`
}

type participantFlags struct {
	Model    string `placeholder:"M" help:"As for 'xilab run'."`
	Outlines string `placeholder:"PATH" help:"As for 'xilab run'."`
	prepareFlag

	Degrees    float64 `placeholder:"N" help:"The images' width in degrees of visual angle, with the next three flags."`
	ScreenCm   float64 `placeholder:"N" help:"The screen's width, without its frame."`
	ScreenPx   int     `placeholder:"N" help:"The screen's width in pixels."`
	DistanceCm float64 `placeholder:"N" help:"The viewing distance."`
	Dot        float64 `placeholder:"N" help:"The dots' diameter, where the canvas is 150 wide (default 5)."`

	Blocks  int  `placeholder:"N" help:"Blocks for each participant; with 1, each sees an item in one condition only (default all)."`
	NoFoils bool `help:"Add no stimuli with the other label to a set that has only one."`

	Span     int      `placeholder:"N" help:"Select N stimuli that span the range of ξ, in sets that are matched on distance."`
	Levels   int      `placeholder:"N" help:"Stimuli in each of those sets (default 3)."`
	Match    string   `placeholder:"MEASURE" help:"The measure to match on (default distance)."`
	Within   *float64 `placeholder:"N" help:"Its maximum difference within a set (default 2)."`
	Disagree int      `placeholder:"N" help:"Select the N stimuli on whose ξ two models disagree most."`
	Versus   string   `placeholder:"M" help:"The second of those models."`
}

func (exportCommand) Help() string {
	return `Writes images with visible dots, counterbalanced condition tables for PsychoPy, a jsPsych experiment (index.html), and analysis.yaml, which
compares its data with ξ.

Examples:

	xilab export grouping-narrow
	xilab export grouping-narrow --degrees 12 --screen-cm 53 --screen-px 1920 --distance-cm 60
	xilab export grouping-distance --span 60
	xilab export grouping-distance --disagree 40 --versus paper-grouping
	xilab export grouping --training --count 1000`
}

// Validate is called by the parser.
func (c *exportCommand) Validate() error {
	switch {
	case c.Training && c.Participant != participantFlags{}:
		return errors.New(`--training takes none of the flags that --help lists under "For participants"`)
	case !c.Training && (c.Stage != 0 || c.Count != 0):
		return errors.New("--stage and --count need --training; for fewer stimuli, lower the source's count with --set")
	}
	return nil
}

func (c *exportCommand) Run(ctx context.Context, lab experiments.Lab) error {
	if c.Training {
		result, err := export.WriteTrainingSet(ctx, c.configureLab(lab), c.Experiment, export.TrainingOptions{
			OutputDirectory: c.Out, DataDirectory: c.Data, Overrides: c.Set, Stage: c.Stage, Count: c.Count, Pixels: c.Pixels,
		})
		if err == nil {
			fmt.Printf("%s\nDirectory: %s\n", strings.Join(result.Summary, "\n"), result.Directory)
		}
		return err
	}
	flags := c.Participant
	result, err := export.WriteStudy(ctx, c.configureLab(lab), c.Experiment, export.Options{
		RunOptions: experiments.RunOptions{Out: c.Out, Set: c.Set, Model: flags.Model, Outlines: flags.Outlines, Data: c.Data, NoPrepare: flags.NoPrepare},
		Display: export.Display{
			Pixels: c.Pixels, Degrees: flags.Degrees, ScreenCm: flags.ScreenCm, ScreenPixels: flags.ScreenPx, DistanceCm: flags.DistanceCm, Dot: flags.Dot,
		},
		Selection: export.Selection{
			Span: flags.Span, Levels: flags.Levels, Match: flags.Match, Within: flags.Within, Disagree: flags.Disagree, Versus: flags.Versus,
		},
		BlockCount: flags.Blocks, NoFoils: flags.NoFoils,
	})
	if err != nil {
		return err
	}
	resolve := func(name string) string { return filepath.Join(result.Directory, name) }
	fmt.Printf("%s\nPsychoPy: %s\njsPsych: %s\nWhen its CSV files are in %s, run %s\n",
		strings.Join(result.Summary, "\n"), resolve("conditions"), resolve("index.html"), resolve("data"), resolve("analysis.yaml"))
	return nil
}
