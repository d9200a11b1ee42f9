package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"xilab/experiments"
	"xilab/experiments/cluster"
	"xilab/internal/plural"
	"xilab/model"
)

// runOrSubmitCommand is "xilab run". Its cluster flags are separate from runCommand, which preview shares.
type runOrSubmitCommand struct {
	runCommand
	Slurm   bool   `group:"On a cluster" help:"Submit the uncached work to Slurm as job arrays, then the run itself."`
	Profile string `group:"On a cluster" placeholder:"FILE" help:"Partition, GPUs, time and memory (default $$XILAB_PROFILE, or else Slurm's defaults)."`
	DryRun  bool   `group:"On a cluster" help:"Print the tasks and the commands, and submit nothing."`
}

// Validate is called by the parser, before the device is opened.
func (c *runOrSubmitCommand) Validate() error {
	switch {
	case !c.Slurm && (c.Profile != "" || c.DryRun):
		return errors.New("--profile and --dry-run need --slurm")
	case c.Slurm && (c.Device != "auto" || c.Threads != 0):
		return errors.New("with --slurm, the profile's gpus and cpus replace --device and --threads")
	case c.Slurm:
		c.openedDevice = &model.Device{} // the tasks open their own
	}
	return nil
}

func (c *runOrSubmitCommand) Run(ctx context.Context, lab experiments.Lab) error {
	if !c.Slurm {
		return c.runCommand.Run(ctx, lab)
	}
	options := cluster.Options{ProfilePath: cmp.Or(c.Profile, os.Getenv("XILAB_PROFILE")), TF32: c.Precision == "tf32", DryRun: c.DryRun}
	submitted, err := cluster.Submit(ctx, lab, c.Experiment, c.getOptions(), options)
	if err != nil {
		return err
	}
	for _, a := range submitted.Arrays {
		if !c.DryRun {
			fmt.Printf("%s is job %s, with %s\n", a.Name, a.ID, plural.FormatCount(len(a.Tasks), "task"))
			continue
		}
		fmt.Printf("%s, with %s\n", a.Name, plural.FormatCount(len(a.Tasks), "task"))
		for i, name := range a.Tasks {
			fmt.Printf("  %d: %s\n", a.FirstIndex+i, name)
		}
		fmt.Printf("  %s\n\n", a.Command)
	}
	if c.DryRun {
		fmt.Printf("job.sh would be:\n%s", submitted.Script)
	} else {
		fmt.Printf("Logs: %s\nFollow them with xilab status, and the experiment's name or run directory.\n", submitted.LogDirectory)
	}
	return nil
}

type statusCommand struct {
	Directory string `arg:"" name:"name|file|directory" help:"The experiment that was submitted, or the directory that --out named."`
}

func (statusCommand) Help() string {
	return `Counts the tasks of the last 'xilab run --slurm', and names each that failed, with its log. The exit status is then 1. Submitting again
computes only what is not cached.

Examples:

	xilab status comparison-recovery
	xilab status runs/larger`
}

func (c statusCommand) Run() error {
	status, err := cluster.GetStatus(c.Directory)
	if err != nil {
		return err
	}
	var steps []string
	counts, reasons := map[string]map[cluster.TaskState]int{}, map[string]bool{}
	var failures []cluster.TaskStatus
	for _, t := range status.Tasks {
		if counts[t.Step] == nil {
			steps, counts[t.Step] = append(steps, t.Step), map[cluster.TaskState]int{}
		}
		switch counts[t.Step][t.State]++; t.State {
		case cluster.Failed:
			failures = append(failures, t)
		case cluster.Waiting:
			reasons[t.Reason] = true
		}
	}
	for _, step := range steps {
		var parts []string
		for _, state := range slices.Sorted(maps.Keys(counts[step])) {
			parts = append(parts, fmt.Sprint(counts[step][state], " ", state))
		}
		fmt.Printf("%-10s %s\n", step, strings.Join(parts, ", "))
	}
	if delete(reasons, "None"); len(reasons) > 0 {
		fmt.Println("Slurm's reasons for waiting:", strings.Join(slices.Sorted(maps.Keys(reasons)), ", "))
	}
	for _, t := range failures {
		fmt.Printf("\n%s %s: %s (%s)\n  log: %s\n", cmp.Or(t.Reason, "FAILED"), t.ID, t.Name, t.Step, t.Log)
		for _, line := range t.LastLines {
			fmt.Println("  |", line)
		}
	}
	if status.Report != "" {
		fmt.Println("Report:", status.Report)
	}
	if failures != nil {
		return fmt.Errorf("%s failed; once the cause is fixed, xilab run --slurm computes only what is missing", plural.FormatCount(len(failures), "task"))
	}
	return nil
}

type cancelCommand statusCommand

func (cancelCommand) Help() string {
	return `Finished work stays in the cache, and training keeps a checkpoint, so submitting again resumes from there.

Example:

	xilab cancel comparison-recovery`
}

func (c cancelCommand) Run() error {
	canceledCount, err := cluster.Cancel(c.Directory)
	if err == nil {
		fmt.Println("Cancelled", plural.FormatCount(canceledCount, "task"))
	}
	return err
}

// taskCommand is what Slurm's jobs run.
type taskCommand struct {
	Directory string `arg:""`
	Array     int    `arg:""`
	Index     int    `env:"SLURM_ARRAY_TASK_ID" required:""`
}

func (c taskCommand) Run(ctx context.Context) error {
	results, err := cluster.RunTask(ctx, c.Directory, c.Array, c.Index, os.Stderr)
	if results != nil {
		printResults(results)
	}
	return err
}
