package slurm

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// Jobs are the arrays of one submission.
type Jobs[W any] struct {
	Name    string // prefix of each job's name
	Profile *Profile
	Logs    string // the log directory
	Arrays  []Array[W]
}

// GetLogPath returns the path of a task's log.
func (j *Jobs[W]) GetLogPath(arrayIndex, taskIndex int) string {
	return filepath.Join(j.Logs, fmt.Sprintf("%s_%d.log", j.Arrays[arrayIndex].Name, j.Arrays[arrayIndex].FirstIndex+taskIndex))
}

// BuildCommand returns the sbatch command line that submits an array. The job runs script (a path and its arguments), with arrayIndex
// appended. No shell interprets the arguments.
func (j *Jobs[W]) BuildCommand(arrayIndex int, script ...string) []string {
	a, p := j.Arrays[arrayIndex], j.Profile
	r := p.GetResources(a.Step())
	args := []string{"sbatch", "--parsable"}
	addOption := func(name, value string) {
		if value != "" {
			args = append(args, "--"+name+"="+value)
		}
	}
	addOption("job-name", j.Name+"."+a.Name)
	indices := fmt.Sprintf("%d-%d", a.FirstIndex, a.FirstIndex+len(a.Tasks)-1)
	if p.MaxConcurrentTasks > 0 {
		indices += fmt.Sprint("%", p.MaxConcurrentTasks)
	}
	addOption("array", indices)
	if len(a.After.Arrays) == 0 {
		// Hold until all arrays are submitted, because Slurm rejects a dependency on a job that has already failed.
		args = append(args, "--hold")
	} else {
		dependency := a.After.Kind
		for _, i := range a.After.Arrays {
			dependency += ":" + j.Arrays[i].ID + a.After.Task
		}
		addOption("dependency", dependency)
		addOption("kill-on-invalid-dep", "yes")
	}
	addOption("partition", r.Partition)
	addOption("cpus-per-task", strconv.Itoa(r.CPUs))
	addOption("mem", r.Memory)
	addOption("time", r.Time)
	if p.HasGPU() {
		r.Options = addGPURequest(r.Options, p.GPUs)
	}
	addOption("signal", fmt.Sprint("B:USR1@", p.SignalSeconds))
	addOption("output", filepath.Join(strings.ReplaceAll(j.Logs, "%", "%%"), a.Name+"_%a.log"))
	return slices.Concat(args, []string{"--open-mode=append", "--requeue"}, r.Options, script, []string{strconv.Itoa(arrayIndex)})
}

var gpuOptionPattern = regexp.MustCompile(`^--(gpus(-per-\w+)?=|(gres|tres-per-task)=(.*[,:/])?gpu\b)`)

// addGPURequest returns options with --gres=gpu:GPUS added, unless they already request a GPU: sbatch forbids --gres=gpu
// together with --gpus-per-node. An existing --gres is extended, because sbatch uses only the last one.
func addGPURequest(options []string, gpus string) []string {
	if slices.ContainsFunc(options, gpuOptionPattern.MatchString) {
		return options
	}
	for i, option := range slices.Backward(options) {
		if strings.HasPrefix(option, "--gres=") {
			return slices.Replace(slices.Clone(options), i, i+1, option+",gpu:"+gpus)
		}
	}
	return append([]string{"--gres=gpu:" + gpus}, options...)
}

// jobIDPattern matches the line that sbatch --parsable prints: ID or ID;CLUSTER.
var jobIDPattern = regexp.MustCompile(`(?m)^(\d+)(;[\w.-]+)?\r?$`)

// parseJobID returns the job ID in sbatch's output, which a site's banner may precede.
func parseJobID(output string) (string, error) {
	matches := jobIDPattern.FindAllStringSubmatch(output, -1)
	if matches == nil {
		return "", fmt.Errorf("sbatch printed %q instead of a job ID", output)
	}
	return matches[len(matches)-1][1], nil
}

// Submit submits the arrays on hold, calls record once they have IDs, and then releases them. On error, it cancels the arrays that it
// submitted.
func (j *Jobs[W]) Submit(record func() error, script ...string) (err error) {
	var submittedIDs, heldIDs []string
	defer func() {
		if err != nil && submittedIDs != nil {
			_, cancelErr := runCommand(append([]string{"scancel"}, submittedIDs...)...)
			err = errors.Join(err, cancelErr)
		}
	}()
	for i := range j.Arrays {
		a := &j.Arrays[i]
		output, err := runCommand(j.BuildCommand(i, script...)...)
		if err != nil {
			return fmt.Errorf("nothing is queued, because %s was rejected: %w", a.Name, err)
		}
		if a.ID, err = parseJobID(output); err != nil {
			return err
		}
		if submittedIDs = append(submittedIDs, a.ID); len(a.After.Arrays) == 0 {
			heldIDs = append(heldIDs, a.ID)
		}
	}
	if err := record(); err != nil {
		return err
	}
	_, err = runCommand("scontrol", "release", strings.Join(heldIDs, ","))
	return err
}

// Cancel cancels the arrays that have a task in the queue.
func (j *Jobs[W]) Cancel(q Queue) error {
	args := []string{"scancel"}
	for _, a := range j.Arrays {
		for i := range a.Tasks {
			if q[a.TaskID(i)].IsActive() {
				args = append(args, a.ID)
				break
			}
		}
	}
	if len(args) == 1 {
		return nil
	}
	_, err := runCommand(args...)
	return err
}

// A Queue holds the tasks that Slurm reports, by ID. Slurm purges a task some minutes after it ends.
type Queue map[string]Entry

// An Entry holds a task's state and reason, as squeue prints them.
type Entry struct{ State, Reason string }

// IsActive reports whether the task is pending or running.
func (e Entry) IsActive() bool {
	return e.State != "" && !slices.Contains(finalStates, e.State)
}

// IsPending reports whether the task is queued, held or suspended.
func (e Entry) IsPending() bool { return slices.Contains(pendingStates, e.State) }

// Job states from squeue(1). In every other state, a task is running.
var (
	finalStates   = []string{"BOOT_FAIL", "CANCELLED", "COMPLETED", "DEADLINE", "FAILED", "NODE_FAIL", "OUT_OF_MEMORY", "PREEMPTED", "REVOKED", "TIMEOUT"}
	pendingStates = []string{"PENDING", "REQUEUED", "REQUEUE_FED", "REQUEUE_HOLD", "RESV_DEL_HOLD", "SPECIAL_EXIT", "SUSPENDED"}
)

// ReadQueue returns the current user's tasks.
func ReadQueue() (Queue, error) {
	output, err := runCommand("squeue", "--me", "--all", "--array", "--states=all", "--noheader", "--format=%i|%T|%r")
	q := Queue{}
	for line := range strings.Lines(output) {
		if fields := strings.SplitN(strings.TrimSpace(line), "|", 3); len(fields) == 3 {
			q[fields[0]] = Entry{fields[1], fields[2]}
		}
	}
	return q, err
}

// Requeue requeues a running task. If the caller is that task, Slurm then terminates it.
func Requeue(taskID string) error {
	_, err := runCommand("scontrol", "requeue", taskID)
	return err
}

// ignoredVariablePattern matches the environment variables that would change the meaning of this package's commands: the default
// filters of squeue and scancel, and the defaults of sbatch that block, redirect the log, or conflict with the GPU request.
var ignoredVariablePattern = regexp.MustCompile(`^(SQUEUE_|SCANCEL_|SBATCH_(WAIT=|ERROR=|GPUS))`)

// runCommand runs a Slurm command, and returns its standard output.
func runCommand(args ...string) (string, error) {
	command := exec.Command(args[0], args[1:]...)
	command.Env = slices.DeleteFunc(os.Environ(), ignoredVariablePattern.MatchString)
	output, err := command.Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		return "", fmt.Errorf("%s: %w\n%s", args[0], err, bytes.TrimSpace(exit.Stderr))
	} else if errors.Is(err, exec.ErrNotFound) {
		return "", fmt.Errorf("the Slurm command %s is not on the PATH; run this on the cluster's login node", args[0])
	}
	return string(output), err
}

var shellSafePattern = regexp.MustCompile(`^[\w@%+=:,./-]+$`)

// Quote returns a command line that a POSIX shell splits into args.
func Quote(args ...string) string {
	quoted := slices.Clone(args)
	for i, arg := range args {
		if !shellSafePattern.MatchString(arg) {
			quoted[i] = "'" + strings.ReplaceAll(arg, "'", `'\''`) + "'"
		}
	}
	return strings.Join(quoted, " ")
}
