//go:build linux

package experiments

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"

	"xilab/experiments/internal/env"
	"xilab/experiments/internal/training"
	"xilab/internal/must"
	"xilab/model"
	"xilab/stats/table"
)

// A childJob configures a child process, which can be killed, limited or run as another user.
type childJob struct {
	File, Cache, Out string
	Reader           string // if set, the file is only read: as a table or a model
	FileSize, Memory uint64 // limits in bytes
	Unprivileged     bool
	SavesOften       bool // save checkpoints at the shortest interval

	At     string         // the log text that triggers Signal
	Delay  time.Duration  // from At to Signal
	Signal syscall.Signal // sent to the child
}

const childJobVariable = "XILAB_TEST_JOB"

// The lines that a child prints at the start of phases that a run does not log.
const startedLine, tablesLine, writingLine = "Started", "Tables", "Writing"

// A phaseReporter is a child's experiment, context and log. It prints the phases, and schedules the signal of the job.
type phaseReporter struct {
	Experiment
	context.Context
	job       childJob
	log       string
	hasTables bool
}

func (h *phaseReporter) buildTables(ctx context.Context, env env.Env) (*tables, error) {
	t, err := h.Experiment.buildTables(ctx, env)
	fmt.Fprintln(h, tablesLine)
	h.hasTables = true
	return t, err
}

// Err is next called when all the files are encoded, if the experiment has no analysis or figure.
func (h *phaseReporter) Err() error {
	if h.hasTables {
		fmt.Fprintln(h, writingLine)
	}
	return h.Context.Err()
}

func (h *phaseReporter) Write(line []byte) (int, error) {
	n, err := os.Stdout.Write(line)
	if h.log += string(line); h.job.At == "" || !strings.Contains(h.log, h.job.At) {
		return n, err
	}
	h.job.At = ""
	return n, signalAfter(h.job.Signal, h.job.Delay)
}

// signalAfter sets a kernel timer that signals this process. On a busy machine, a parent would wake too late to hit a short phase.
func signalAfter(signal syscall.Signal, delay time.Duration) error {
	event := struct {
		value          uintptr
		signal, notify int32
		_              [64]byte
	}{signal: int32(signal)}
	var timer int32
	when := unix.ItimerSpec{Value: unix.NsecToTimespec(max(1, delay.Nanoseconds()))}
	_, _, errno := unix.Syscall(unix.SYS_TIMER_CREATE, unix.CLOCK_MONOTONIC, uintptr(unsafe.Pointer(&event)), uintptr(unsafe.Pointer(&timer)))
	if errno == 0 {
		_, _, errno = unix.Syscall6(unix.SYS_TIMER_SETTIME, uintptr(timer), 0, uintptr(unsafe.Pointer(&when)), 0, 0, 0)
	}
	if errno != 0 {
		return errno
	}
	return nil
}

// TestChild is the main function of a child.
func TestChild(t *testing.T) {
	var job childJob
	if json.Unmarshal([]byte(os.Getenv(childJobVariable)), &job) != nil {
		t.Skip("other tests start this one")
	}
	if err := cmp.Or(job.applyLimits(), job.run(t.Context())); err != nil {
		fmt.Println("Error:", err)
		os.Exit(1)
	}
}

func (j childJob) applyLimits() error {
	for resource, limit := range map[int]uint64{syscall.RLIMIT_FSIZE: j.FileSize, syscall.RLIMIT_DATA: j.Memory} {
		if limit == 0 {
			continue
		}
		if err := syscall.Setrlimit(resource, &syscall.Rlimit{Cur: limit, Max: limit}); err != nil {
			return err
		}
	}
	if nobody := 65534; j.Unprivileged && os.Getuid() == 0 { // root may write anywhere
		return cmp.Or(syscall.Setgroups(nil), syscall.Setgid(nobody), syscall.Setuid(nobody))
	}
	return nil
}

func (j childJob) run(ctx context.Context) (err error) {
	switch j.Reader {
	case "table":
		_, err = table.ReadFile(j.File)
	case "model":
		_, err = model.Load(j.File)
	default:
		var e Experiment
		if e, err = Load(j.File, RunOptions{}); err == nil {
			h := &phaseReporter{Experiment: e, Context: ctx, job: j}
			if j.SavesOften {
				training.CheckpointInterval = time.Nanosecond
			}
			fmt.Fprintln(h, startedLine)
			_, err = RunExperiment(h, Lab{Cache: j.Cache, Log: h, Threads: 1}.Env(), h, j.Out)
		}
	}
	return err
}

type child struct {
	*exec.Cmd
	lines *bufio.Reader
	log   string // so far
}

func (j childJob) start(t *testing.T) *child {
	t.Helper()
	c := &child{Cmd: exec.CommandContext(t.Context(), must.Get(os.Executable()), "-test.run=^TestChild$")}
	c.Env = append(os.Environ(), childJobVariable+"="+string(must.Get(json.Marshal(j))), "TMPDIR="+createWritableDirectory(t))
	c.lines = bufio.NewReader(must.Get(c.StdoutPipe()))
	c.Stderr = c.Stdout
	must.Succeed(t, c.Start())
	return c
}

// waitForLine reads the log until it contains text.
func (c *child) waitForLine(t *testing.T, text string) {
	t.Helper()
	for !strings.Contains(c.log, text) {
		line, err := c.lines.ReadString('\n')
		if c.log += line; err != nil {
			t.Fatalf("the child ended without %q:\n%s", text, c.log)
		}
	}
}

// wait returns the exit status, which is -1 after a signal.
func (c *child) wait() int {
	c.log += string(must.Get(io.ReadAll(c.lines)))
	_ = c.Wait()
	return c.ProcessState.ExitCode()
}

// createWritableDirectory returns a temporary directory in which any user may write.
func createWritableDirectory(t *testing.T) string {
	dir := t.TempDir()
	must.Succeed(t, cmp.Or(os.Chmod(filepath.Dir(dir), 0o755), os.Chmod(dir, 0o777)))
	return dir
}
