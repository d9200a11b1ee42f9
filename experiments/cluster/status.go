package cluster

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"xilab/experiments"
	"xilab/experiments/internal/config"
	"xilab/experiments/internal/slurm"
)

// A TaskState is the state of a cluster task.
type TaskState string

// The states of a task.
const (
	Done      TaskState = "done"
	Running   TaskState = "running"
	Waiting   TaskState = "waiting"
	Failed    TaskState = "failed"
	Cancelled TaskState = "cancelled"
	NotRun    TaskState = "not run" // a dependency failed, or the task was canceled outside xilab
)

// TaskStatus describes one task.
type TaskStatus struct {
	Step, ID, Name string
	State          TaskState
	Reason         string   // Slurm's reason for pending or failing, while the task is in its queue
	Log            string   // a path
	LastLines      []string // of the log, if it failed
}

// Status describes the latest submission in a run directory.
type Status struct {
	Tasks  []TaskStatus
	Report string // the path of report.html, once the last job is done
}

// resolveRunDirectory returns directoryOrExperiment if it is a run directory with submissions, and otherwise the experiment's default run
// directory.
func resolveRunDirectory(directoryOrExperiment string) string {
	if info, err := os.Stat(filepath.Join(directoryOrExperiment, submissionsDirectory)); err == nil && info.IsDir() {
		return directoryOrExperiment
	}
	return experiments.GetDefaultDirectory(directoryOrExperiment)
}

// GetStatus returns the task states of a run, given its directory, or its experiment if it uses the default directory.
func GetStatus(directoryOrExperiment string) (*Status, error) {
	runDirectory := resolveRunDirectory(directoryOrExperiment)
	s, err := readLatestSubmission(runDirectory)
	if err != nil {
		return nil, err
	}
	queue, err := slurm.ReadQueue()
	if err != nil {
		return nil, err
	}
	status := &Status{Tasks: s.getTaskStates(queue)}
	if status.Tasks[len(status.Tasks)-1].State == Done {
		status.Report = filepath.Join(runDirectory, config.ReportFile)
	}
	return status, nil
}

// Cancel cancels the pending and running tasks of a run, and returns their count. Training saves a checkpoint.
func Cancel(directoryOrExperiment string) (canceledCount int, err error) {
	s, err := readLatestSubmission(resolveRunDirectory(directoryOrExperiment))
	if err != nil {
		return 0, err
	}
	queue, err := slurm.ReadQueue()
	if err != nil {
		return 0, err
	}
	if err := s.Cancel(queue); err != nil {
		return 0, err
	}
	for arrayIndex, a := range s.Arrays {
		for i := range a.Tasks {
			if queue[a.TaskID(i)].IsActive() && !s.hasMarker(arrayIndex, i, Done) {
				canceledCount, err = canceledCount+1, cmp.Or(err, s.writeMarker(arrayIndex, i, Cancelled))
			}
		}
	}
	return canceledCount, err
}

// getMarkerPath returns the path of the empty file that records a task's final state. Slurm purges a task minutes after it ends, and not every
// cluster has accounting.
func (s *submission) getMarkerPath(arrayIndex, index int, state TaskState) string {
	return strings.TrimSuffix(s.GetLogPath(arrayIndex, index), "log") + string(state)
}

func (s *submission) writeMarker(arrayIndex, index int, state TaskState) error {
	return os.WriteFile(s.getMarkerPath(arrayIndex, index, state), nil, 0o666)
}

func (s *submission) hasMarker(arrayIndex, index int, state TaskState) bool {
	_, err := os.Stat(s.getMarkerPath(arrayIndex, index, state))
	return err == nil
}

// getTaskStates returns the state of every task.
func (s *submission) getTaskStates(queue slurm.Queue) (tasks []TaskStatus) {
	for arrayIndex, a := range s.Arrays {
		for i, t := range a.Tasks {
			entry := queue[a.TaskID(i)]
			status := TaskStatus{Step: string(t.Step), ID: a.TaskID(i), Name: t.Name, Log: s.GetLogPath(arrayIndex, i)}
			switch {
			case s.hasMarker(arrayIndex, i, Done) || entry.State == "COMPLETED": // a shared file system may show the marker late
				status.State = Done
			case entry.IsPending():
				status.State, status.Reason = Waiting, entry.Reason
			case entry.IsActive():
				status.State = Running
			case s.hasMarker(arrayIndex, i, Cancelled):
				status.State = Cancelled
			default:
				status.State, status.Reason, status.LastLines = Failed, entry.State, readLastLines(status.Log, 3)
				if status.LastLines == nil && (entry.State == "" || entry.State == "CANCELLED") {
					status.State = NotRun
				}
			}
			tasks = append(tasks, status)
		}
	}
	return tasks
}

// readLastLines returns nil for a file that cannot be read.
func readLastLines(path string, lineCount int) []string {
	text, err := os.ReadFile(path)
	if err != nil {
		return nil
	}
	lines := strings.Split(strings.TrimSpace(string(text)), "\n")
	return lines[max(0, len(lines)-lineCount):]
}

// checkNoActiveTasks returns an error if any task of s is pending or running.
func (s *submission) checkNoActiveTasks(runDirectory string) error {
	queue, err := slurm.ReadQueue()
	if slices.ContainsFunc(s.getTaskStates(queue), func(t TaskStatus) bool { return t.State == Running || t.State == Waiting }) {
		return fmt.Errorf("tasks for %s are still in the queue; list them with xilab status, cancel them with xilab cancel, "+
			"or choose another directory with --out", runDirectory)
	}
	return err
}
