// Package cluster runs an experiment as Slurm job arrays. docs/clusters.md describes it.
package cluster

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"xilab/experiments"
	"xilab/experiments/internal/cache"
	"xilab/experiments/internal/config"
	"xilab/experiments/internal/env"
	"xilab/experiments/internal/outputdir"
	"xilab/experiments/internal/sliceutil"
	"xilab/experiments/internal/slurm"
	"xilab/experiments/internal/training"
	"xilab/experiments/internal/yamlconfig"
	"xilab/internal/atomicfile"
	"xilab/internal/interrupt"
)

// Each submission has a directory slurm/N in the run directory. It holds the logs and copies of the experiment and the executable, so
// that neither an edit nor an upgrade affects pending tasks.
const (
	submissionsDirectory = "slurm"
	jobsFile             = "jobs.json"
	scriptFile           = "job.sh"
	executableFile       = "xilab"
)

// Options configure the submission of an experiment.
type Options struct {
	ProfilePath string // the path of a profile; may be empty
	TF32        bool   // as in model.DeviceOptions
	DryRun      bool   // plan, but submit nothing
}

// A submission holds the state that its tasks need. It is stored as jobs.json.
type submission struct {
	slurm.Jobs[workUnit]
	Cache   string
	Float32 bool
	Models  []string // model names, which the resolved experiment does not retain
}

// Submitted describes job arrays that were submitted or, in a dry run, would be.
type Submitted struct {
	LogDirectory string // the log directory
	Script       string
	Arrays       []SubmittedArray
}

// A SubmittedArray is one job array.
type SubmittedArray struct {
	Name, ID   string
	FirstIndex int      // Slurm's index of the first task
	Tasks      []string // task names
	Command    string   // the sbatch command, quoted for a shell
}

// Submit runs an experiment on Slurm: job arrays compute the missing cache entries, and a final job calls Run. Each task calls RunTask,
// through a copy of this executable with the arguments "task", the submission directory and the array index.
func Submit(ctx context.Context, lab experiments.Lab, nameOrPath string, o experiments.RunOptions, slurmOptions Options) (*Submitted, error) {
	env := lab.Env()
	defer env.GetCache().ProtectEntries()()
	profile, err := slurm.ReadProfile(slurmOptions.ProfilePath)
	if err != nil {
		return nil, err
	}
	e, err := experiments.Load(nameOrPath, o)
	if err != nil {
		return nil, err
	}
	runDirectory := cmp.Or(o.Out, experiments.GetDefaultDirectory(nameOrPath))
	output := outputdir.Directory{Path: runDirectory, ManifestName: config.ManifestFile}
	if err := output.Check(config.TrialsFile, config.ResultsFile, config.ReportFile, config.ResolvedFile); err != nil {
		return nil, err
	}
	previous, err := readLatestSubmission(runDirectory)
	if errors.Is(err, errNeverSubmitted) {
		err = nil
	} else if err == nil && !slurmOptions.DryRun {
		err = previous.checkNoActiveTasks(runDirectory)
	}
	if err != nil {
		return nil, err
	}
	s := &submission{Jobs: slurm.Jobs[workUnit]{Name: e.GetDefinition().Name, Profile: profile}, Float32: !slurmOptions.TF32}
	if err := s.resolvePaths(env.CacheDirectory, runDirectory); err != nil {
		return nil, err
	}
	switch e := e.(type) {
	case *experiments.SweepExperiment:
		profile.GPUs = "0" // students train on the CPU
	case *experiments.TrialExperiment:
		s.Models = sliceutil.Map(e.Trials.ModelSpecs, func(spec *training.Model) string { return spec.Name })
	}
	if profile.HasGPU() {
		gpuName, _ := cache.Get[string](env.GetCache(), s.gpuKey())
		env.RemoteGPU = cmp.Or(gpuName, "a GPU of a make not yet known")
		env.Logf("Device: %s", env.RemoteGPU)
	}
	tasks, err := planTasks(ctx, env, e, profile)
	if err != nil {
		return nil, err
	}
	s.Arrays = slurm.PackArrays(tasks, &task{Step: slurm.Final, Name: "analyses, figures and the report"}, profile.ArraySize)
	if slurmOptions.DryRun {
		for i := range s.Arrays {
			s.Arrays[i].ID = strings.ToUpper(s.Arrays[i].Name)
		}
		return s.summarize(), nil
	}
	if err := submit(env, s, e.GetDefinition().Root); err != nil {
		return nil, err
	}
	if previous != nil {
		_ = os.Remove(previous.getPath(executableFile)) // only to save space
	}
	return s.summarize(), nil
}

// resolvePaths sets the absolute paths of the cache and of the log directory, which takes the next submission number.
func (s *submission) resolvePaths(cacheDir, runDirectory string) (err error) {
	if s.Cache, err = filepath.Abs(cacheDir); err != nil {
		return err
	}
	numbers, err := listSubmissionNumbers(runDirectory)
	if err != nil {
		return err
	}
	s.Logs, err = filepath.Abs(filepath.Join(runDirectory, submissionsDirectory, strconv.Itoa(cmp.Or(numbers...)+1)))
	if strings.Contains(filepath.ToSlash(s.Logs), `\`) {
		return fmt.Errorf("%s has a backslash, which Slurm drops from the names of logs; choose another directory with --out", s.Logs)
	}
	return err
}

func (s *submission) getPath(name string) string { return filepath.Join(s.Logs, name) }

// formatScript returns the batch script. It contains no path or name; those are passed as arguments, which the shell does not expand.
func (s *submission) formatScript() string {
	// "set --" clears the arguments, which a script sourced by the profile's setup would otherwise inherit.
	start := []string{"#!/bin/bash", "set -e", `xilab_task=("$1/` + executableFile + `" task "$@")`, "set --"}
	lines := slices.Concat(start, s.Profile.Setup, []string{`exec "${xilab_task[@]}"`})
	return strings.Join(lines, "\n") + "\n"
}

func (s *submission) getScriptArguments() []string { return []string{s.getPath(scriptFile), s.Logs} }

func (s *submission) summarize() *Submitted {
	d := &Submitted{LogDirectory: s.Logs, Script: s.formatScript()}
	for i, a := range s.Arrays {
		names := sliceutil.Map(a.Tasks, func(t *task) string { return t.Name })
		d.Arrays = append(d.Arrays, SubmittedArray{a.Name, a.ID, a.FirstIndex, names, slurm.Quote(s.BuildCommand(i, s.getScriptArguments()...)...)})
	}
	return d
}

// submit creates the submission directory and queues the arrays. On error, it leaves neither.
func submit(env env.Env, s *submission, root *yamlconfig.Node) (err error) {
	defer interrupt.DelayExit()()
	if err := cmp.Or(os.MkdirAll(filepath.Dir(s.Logs), 0o777), os.Mkdir(s.Logs, 0o777)); err != nil {
		return err
	}
	defer func() {
		if err != nil {
			_ = os.RemoveAll(s.Logs) // it is new, and no task has run
		}
	}()
	resolved, err := yamlconfig.Format(root)
	if err != nil {
		return err
	}
	if err := cmp.Or(atomicfile.Write(s.getPath(config.ResolvedFile), resolved), atomicfile.Write(s.getPath(scriptFile), []byte(s.formatScript())),
		copyExecutable(s.getPath(executableFile)), env.GetCache().Put(s.deviceKey(), "")); err != nil {
		return err
	}
	return s.Submit(func() error {
		text, err := json.MarshalIndent(s, "", "  ")
		if err != nil {
			return err
		}
		return atomicfile.Write(s.getPath(jobsFile), text)
	}, s.getScriptArguments()...)
}

func copyExecutable(destination string) error {
	executablePath, err := os.Executable()
	if err != nil {
		return err
	}
	program, err := os.ReadFile(executablePath)
	if err != nil {
		return err
	}
	return os.WriteFile(destination, program, 0o777)
}

// readSubmission reads jobs.json in the submission directory dir.
func readSubmission(dir string) (*submission, error) {
	text, err := os.ReadFile(filepath.Join(dir, jobsFile))
	if err != nil {
		return nil, err
	}
	s := &submission{}
	if err := json.Unmarshal(text, s); err != nil {
		return nil, fmt.Errorf("%s is damaged; remove its directory once none of its jobs is queued: %w", filepath.Join(dir, jobsFile), err)
	}
	s.Logs = dir
	return s, nil
}

var errNeverSubmitted = errors.New("nothing was submitted with --slurm")

// readLatestSubmission returns the most recent submission in runDirectory.
func readLatestSubmission(runDirectory string) (*submission, error) {
	numbers, err := listSubmissionNumbers(runDirectory)
	for _, n := range numbers {
		if s, err := readSubmission(filepath.Join(runDirectory, submissionsDirectory, strconv.Itoa(n))); !errors.Is(err, fs.ErrNotExist) {
			return s, err
		}
	}
	return nil, cmp.Or(err, fmt.Errorf("%w for the run directory %s", errNeverSubmitted, runDirectory))
}

// listSubmissionNumbers returns the numbers of the submission directories in descending order.
func listSubmissionNumbers(runDirectory string) (numbers []int, err error) {
	entries, err := os.ReadDir(filepath.Join(runDirectory, submissionsDirectory))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	for _, entry := range entries {
		if n, err := strconv.Atoi(entry.Name()); err == nil {
			numbers = append(numbers, n)
		}
	}
	slices.SortFunc(numbers, func(a, b int) int { return b - a })
	return numbers, err
}
