// Command xilab runs reaction-time experiments on recurrent vision models. docs/commands.md describes it.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"runtime"
	"syscall"

	"github.com/alecthomas/kong"

	"xilab/experiments"
	"xilab/internal/interrupt"
)

type commands struct {
	List    listCommand        `cmd:"" help:"List the built-in experiments, recipes and stimuli."`
	New     newCommand         `cmd:"" help:"Create a file from a built-in experiment or recipe."`
	Run     runOrSubmitCommand `cmd:"" help:"Run an experiment: stimuli, ξ, statistics, figures and a report."`
	Status  statusCommand      `cmd:"" help:"Show the progress of a run on a cluster, and which tasks failed."`
	Cancel  cancelCommand      `cmd:"" help:"Cancel a run's jobs on a cluster."`
	Preview previewCommand     `cmd:"" help:"Show an experiment's stimuli, their balance and the estimated duration."`
	Map     mapCommand         `cmd:"" help:"Draw a spatial uncertainty map: ξ for a cue at each point of a grid."`
	Paper   paperCommand       `cmd:"" help:"Reproduce every data figure of the two papers."`
	Train   trainCommand       `cmd:"" help:"Train a model from a recipe."`
	Xi      xiCommand          `cmd:"" help:"Add a model's ξ to an index of your own images."`
	Explore exploreCommand     `cmd:"" help:"Drag the dots in a browser, and see a model respond."`
	Export  exportCommand      `cmd:"" help:"Write stimuli for participants (PsychoPy, jsPsych), or a training set for other frameworks."`
	Stats   statsCommand       `cmd:"" help:"Analyze any table."`
	Plot    plotCommand        `cmd:"" help:"Draw a figure from any table."`
	Compare compareCommand     `cmd:"" help:"Measure the similarity of two models, or two files of activity."`
	Models  modelsCommand      `cmd:"" help:"List the pretrained models, or describe one."`
	Cache   cacheCommand       `cmd:"" help:"Show what the cache holds, or prune it."`
	Schema  schemaCommand      `cmd:"" help:"Print the JSON Schema of the YAML files, for editors."`
	Bench   benchCommand       `cmd:"" help:"Time inference or training on random images."`
	Doctor  doctorCommand      `cmd:"" help:"List the devices, check each against the reference interpreter, and time it."`

	Completion completionCommand `cmd:"" help:"Print the lines that set up a shell's completion."`
	Task       taskCommand       `cmd:"" hidden:""`

	Version kong.VersionFlag `help:"Print the version."`
}

// Exit statuses, as shells use them.
const (
	statusFailed      = 1
	statusUsageError  = 2
	statusInterrupted = 130
)

// heapBallast is never read or written, so it costs no time. It delays garbage collection while the live heap is small,
// as it is during stimulus generation, and adds about twice its size to the peak.
var heapBallast = make([]byte, 16<<20)

func main() {
	defer runtime.KeepAlive(heapBallast)
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // so that a second Ctrl-C exits immediately
	parser := newParser(ctx)
	if printCompletions(parser) {
		return
	}
	command, err := parser.Parse(rewriteHelpArguments(os.Args[1:]))
	if err != nil {
		exit(statusUsageError, err)
	}
	preferLocalFile(command)
	switch err := interrupt.RunInterruptible(ctx, func() error { return command.Run() }); {
	case errors.Is(err, context.Canceled):
		exit(statusInterrupted, "interrupted; the same command resumes from the finished work")
	case err != nil:
		exit(statusFailed, err)
	}
}

func exit(status int, cause any) {
	fmt.Fprintln(os.Stderr, "xilab:", cause)
	os.Exit(status)
}

// rewriteHelpArguments rewrites "xilab" and "xilab help run" as "xilab --help" and "xilab run --help".
func rewriteHelpArguments(args []string) []string {
	switch {
	case len(args) == 0:
		return []string{"--help"}
	case args[0] == "help":
		return append(args[1:], "--help")
	}
	return args
}

// preferLocalFile replaces the argument NAME with NAME.yaml if the working directory has that file,
// so that an edited copy takes precedence over the built-in file.
func preferLocalFile(command *kong.Context) {
	for _, argument := range command.Selected().Positional {
		if argument.Name != "name|file" {
			continue
		}
		localPath := argument.Target.String() + ".yaml"
		if _, err := os.Stat(localPath); err == nil {
			fmt.Fprintln(os.Stderr, "File:", localPath)
			argument.Target.SetString(localPath)
		}
	}
}

func newParser(ctx context.Context) *kong.Kong {
	return kong.Must(&commands{},
		kong.Name("xilab"),
		kong.Description("Reaction-time experiments on recurrent vision models. Try: xilab run grouping-distance"),
		kong.ConfigureHelp(kong.HelpOptions{Compact: true}),
		kong.Vars{"version": fmt.Sprintf("xilab %s %s/%s", experiments.Version(), runtime.GOOS, runtime.GOARCH)},
		kong.BindTo(ctx, (*context.Context)(nil)),
		kong.BindToProvider(newLab))
}

func newLab() (experiments.Lab, error) {
	cacheDirectory, err := experiments.GetDefaultCacheDirectory()
	return experiments.Lab{Cache: cacheDirectory, Log: os.Stderr}, err
}
