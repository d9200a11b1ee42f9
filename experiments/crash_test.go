//go:build linux

package experiments

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"xilab/experiments/internal/config"
	"xilab/experiments/internal/experimenttest"
	"xilab/experiments/internal/sliceutil"
	"xilab/experiments/internal/training"
	"xilab/internal/must"
)

// A phase of BriefExperiment starts at a line of its log, and lasts until the next does.
type phase struct {
	name, line string
	span       time.Duration // the range of the delay of a kill
	killCount  int
}

// runUninterrupted runs BriefExperiment in a child. It returns the file, the output directory, and each phase with its duration.
func runUninterrupted(t *testing.T) (file, out string, phases []*phase) {
	file, out = filepath.Join(createWritableDirectory(t), "brief.yaml"), t.TempDir()
	must.Succeed(t, os.WriteFile(file, []byte(experimenttest.BriefExperiment), 0o666))
	phases = []*phase{
		{name: "generation", line: startedLine}, {name: "training", line: "Model: "},
		{name: "inference", line: "%\nStage 2 of 2"}, // the stage's result, which follows its last validation
		{name: "figures", line: tablesLine}, {name: "writing", line: writingLine},
	}
	c := childJob{File: file, Cache: t.TempDir(), Out: out, SavesOften: true}.start(t)
	var times []time.Time
	for _, line := range append(sliceutil.Map(phases, func(p *phase) string { return p.line }), "PASS") {
		c.waitForLine(t, line)
		times = append(times, time.Now())
	}
	for i, p := range phases {
		p.span = max(times[i+1].Sub(times[i]), 2*time.Millisecond)
	}
	c.wait()
	return file, out, phases
}

// createEarlierRun returns a directory with other results in it, and a file of the user's.
func createEarlierRun(t *testing.T) string {
	dir := t.TempDir()
	must.Get(newLab(t).Run(t.Context(), must.Write(t, "earlier.yaml", experimenttest.SmallSweep), RunOptions{Out: dir}))
	must.Succeed(t, os.WriteFile(filepath.Join(dir, "notes.txt"), []byte("mine"), 0o666))
	return dir
}

func getCPUTime() time.Duration {
	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage)
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

// Each job would take minutes. Package interrupt ends a command whatever it is doing, but these phases must stop by themselves.
func TestEveryPhaseStopsWhenInterrupted(t *testing.T) {
	skipIfShort(t)
	for name, c := range map[string]struct{ file, set, line string }{
		"generation": {experimenttest.BriefExperiment, "stimuli.shapes.count=400000", ""},
		"training":   {experimenttest.BriefExperiment, "model.train.stages.0.epochs=10000", "Stage 1 of 2"},
		"inference":  {experimenttest.BriefExperiment, "stimuli.shapes.count=100;model.train.stages.1={count: 2, size: 32, steps: 1000}", "step 1 of 1"},
		"sweep":      {experimenttest.SmallSweep, "model.train.epochs=10000000;model.train.until=0;model.train.sgd.rate=0.000001", "Students:"},
		"jitter":     {sampleExperiments["planko"], "stimuli.planko.count=400", "Measuring jitter"},
		"recovery":   {experimenttest.SmallRecovery, "recovery.draws=10000", "channels = 3, run = 2"},
	} {
		ctx, cancel := context.WithCancel(t.Context())
		cancelled, out := make(chan time.Duration, 1), filepath.Join(t.TempDir(), "out")
		scheduleCancel := sync.OnceFunc(func() { time.AfterFunc(100*time.Millisecond, func() { cancelled <- getCPUTime(); cancel() }) })
		if c.line == "" {
			scheduleCancel()
		}
		lab := Lab{Cache: t.TempDir(), Threads: 1, Log: logHook{c.line, scheduleCancel}}
		if _, err := lab.Run(ctx, must.Write(t, "long.yaml", c.file), RunOptions{Out: out, Set: strings.Split(c.set, ";")}); !errors.Is(err, context.Canceled) {
			t.Errorf("%s: got %v, expected an interruption", name, err)
		} else if more := getCPUTime() - <-cancelled; more > 2*time.Second || len(hashFiles(out)) > 0 {
			t.Errorf("%s: it worked for %v more, and left %v", name, more, hashFiles(out))
		}
	}
}

// A limit on the size of a file simulates a full disk. As it increases, an entry, the log, a checkpoint and then the report fail in turn.
func TestFullDiskPreservesResults(t *testing.T) {
	file, expected, _ := runUninterrupted(t)
	must.Succeed(t, os.WriteFile(filepath.Join(expected, "notes.txt"), []byte("mine"), 0o666))
	earlier := createEarlierRun(t)
	for limit, failing := range map[uint64]string{50: ".entry", 1000: ".log", 5000: training.CheckpointSuffix, 20_000: config.ReportFile} {
		lab, out := newLab(t), t.TempDir()
		must.Succeed(t, os.CopyFS(out, os.DirFS(earlier)))
		c := childJob{File: file, Cache: lab.Cache, Out: out, FileSize: limit, SavesOften: failing == training.CheckpointSuffix}.start(t)
		status := c.wait()
		if _, message, _ := strings.Cut(c.log, "Error:"); status != 1 || !strings.Contains(message, failing) || !strings.Contains(message, "file too large") {
			t.Errorf("at %d bytes, the cause is not named:\n%s", limit, c.log)
		}
		assertSameDirectories(t, fmt.Sprint("full at ", limit), earlier, out)
		must.Get(lab.Run(t.Context(), file, RunOptions{Out: out}))
		assertSameDirectories(t, fmt.Sprint("once full at ", limit), expected, out)
		if log := takeLog(lab); strings.Contains(log, "damaged") {
			t.Errorf("at %d bytes, the cache was damaged:\n%s", limit, log)
		}
	}
}

func TestReadOnlyDirectories(t *testing.T) {
	file, expected, _ := runUninterrupted(t)
	readOnly := func(dir string) string {
		must.Succeed(t, os.Chmod(dir, 0o555))
		t.Cleanup(func() { _ = os.Chmod(dir, 0o777) })
		return dir
	}
	full := Lab{Cache: createWritableDirectory(t)}
	must.Get(full.Run(t.Context(), file, RunOptions{Out: t.TempDir()}))
	for _, pattern := range []string{".", "*", "[rt]*/*"} {
		for _, dir := range must.Get(filepath.Glob(filepath.Join(full.Cache, pattern))) {
			readOnly(dir)
		}
	}
	for name, c := range map[string]struct {
		cache, out, expected, unexpected string
	}{
		"the run directory": {createWritableDirectory(t), readOnly(createWritableDirectory(t)), "permission denied; choose another directory with --out", "Stimuli"},
		"its parent": {createWritableDirectory(t), filepath.Join(readOnly(createWritableDirectory(t)), "run"),
			"permission denied; choose another directory with --out", "Stimuli"},
		"an empty cache": {readOnly(createWritableDirectory(t)), createWritableDirectory(t), "XILAB_CACHE names the directory to use", "loss"},
		"a filled cache": {full.Cache, createWritableDirectory(t), "24 of 24 are cached", "Error"},
	} {
		child := childJob{File: file, Cache: c.cache, Out: c.out, Unprivileged: true}.start(t)
		if child.wait() == 0 {
			assertSameDirectories(t, name, expected, c.out)
		}
		if !strings.Contains(child.log, c.expected) || strings.Contains(child.log, c.unexpected) {
			t.Errorf("%s: expected %q and no %q in:\n%s", name, c.expected, c.unexpected, child.log)
		}
	}
}

// The first run is stopped in its first stage, so that the others must wait. It is then continued or killed.
func TestRunsThatShareACacheTrainEachStageOnce(t *testing.T) {
	file, expected, _ := runUninterrupted(t)
	for _, signal := range []syscall.Signal{syscall.SIGCONT, syscall.SIGKILL} {
		job := childJob{File: file, Cache: t.TempDir(), Out: t.TempDir(), SavesOften: true, At: "step 16 of", Signal: syscall.SIGSTOP}
		first := job.start(t)
		first.waitForLine(t, job.At)
		job.At = ""
		all := []*child{first, job.start(t), job.start(t)}
		for _, c := range all[1:] {
			c.waitForLine(t, "Stage 1 of 2: waiting for another run")
		}
		must.Succeed(t, first.Process.Signal(signal))
		logs := ""
		for _, c := range all {
			if status := c.wait(); status != 0 && (c != first || signal != syscall.SIGKILL) {
				t.Errorf("%v: a run ended with %d:\n%s", signal, status, c.log)
			}
			logs += c.log
		}
		if strings.Count(logs, "step 24 of 24") != 1 || strings.Count(logs, "step 6 of 6") != 1 {
			t.Errorf("%v: expected each stage to be finished once:\n%s", signal, logs)
		}
		assertSameDirectories(t, signal.String(), expected, job.Out)
	}
}
