//go:build unix

package slurm

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"xilab/internal/must"
)

// installCommands replaces PATH with a directory of shell scripts, given by name.
func installCommands(t *testing.T, scripts map[string]string) {
	directory := t.TempDir()
	for name, script := range scripts {
		must.Succeed(t, os.WriteFile(filepath.Join(directory, name), []byte("#!/bin/sh\n"+script), 0o777))
	}
	t.Setenv("PATH", directory)
}

func newSingleTaskJobs(profile *Profile) *Jobs[int] {
	return &Jobs[int]{Profile: profile, Arrays: PackArrays(nil, &Task[int]{Step: Final}, 1)}
}

func TestCommandsIgnoreFilterVariables(t *testing.T) {
	for _, name := range []string{"SQUEUE_PARTITION", "SQUEUE_ACCOUNT", "SQUEUE_QOS", "SQUEUE_NAMES", "SCANCEL_PARTITION", "SBATCH_WAIT"} {
		t.Setenv(name, "other")
	}
	t.Setenv("SBATCH_ACCOUNT", "lab")
	installCommands(t, map[string]string{
		"squeue":   `[ -n "$SQUEUE_PARTITION$SQUEUE_ACCOUNT$SQUEUE_QOS$SQUEUE_NAMES" ] || echo '7_0|RUNNING|None'`,
		"scancel":  `[ -z "$SCANCEL_PARTITION" ]`,
		"sbatch":   `[ "$SBATCH_WAIT$SBATCH_ACCOUNT" = lab ] && echo 7`,
		"scontrol": "",
	})
	jobs := newSingleTaskJobs(&Profile{GPUs: "0"})
	must.Succeed(t, jobs.Submit(func() error { return nil }))
	queue := must.Get(ReadQueue())
	if queue["7_0"].State != "RUNNING" {
		t.Errorf("the queue is %v", queue)
	}
	must.Succeed(t, jobs.Cancel(queue))
}

func TestParseJobID(t *testing.T) {
	for _, output := range []string{
		"42\n", "42", "42;cluster-2\n", "2027-01-08: maintenance\n42\n", "12 nodes are down\n2027\n42\n", "42\n90% of your quota is used\n",
	} {
		if id, err := parseJobID(output); id != "42" {
			t.Errorf("%q gives %q, %v", output, id, err)
		}
	}
	_, err := parseJobID("12 nodes are down\n")
	must.Fail(t, err, "instead of a job ID")
}

func TestEntryStates(t *testing.T) {
	for state, expected := range map[string][2]bool{ // active, pending
		"": {}, "TIMEOUT": {}, "REVOKED": {}, "RUNNING": {true, false}, "COMPLETING": {true, false},
		"PENDING": {true, true}, "REQUEUE_HOLD": {true, true}, "SPECIAL_EXIT": {true, true},
	} {
		if e := (Entry{State: state}); [2]bool{e.IsActive(), e.IsPending()} != expected {
			t.Errorf("%q: active is %t and pending is %t", state, e.IsActive(), e.IsPending())
		}
	}
}

func TestCommandRequestsGPUOnce(t *testing.T) {
	for options, expected := range map[string]string{
		"":                                "--gres=gpu:a100:1",
		"--gpu-bind=closest":              "--gres=gpu:a100:1 --gpu-bind=closest",
		"--gpus-per-node=1":               "--gpus-per-node=1",
		"--gpus=1":                        "--gpus=1",
		"--gres=tmp:9G,gpu:1":             "--gres=tmp:9G,gpu:1",
		"--gres=gpumem:9G":                "--gres=gpumem:9G,gpu:a100:1",
		"--gres=tmp:9G --gpus-per-task=1": "--gres=tmp:9G --gpus-per-task=1",
	} {
		args := newSingleTaskJobs(&Profile{GPUs: "a100:1", Final: Resources{Options: strings.Fields(options)}}).BuildCommand(0)
		args = slices.DeleteFunc(args, func(arg string) bool { return !strings.HasPrefix(arg, "--g") })
		if actual := strings.Join(args, " "); actual != expected {
			t.Errorf("the options %q give %q, expected %q", options, actual, expected)
		}
	}
}
