package cluster

import (
	"strings"
	"testing"

	"xilab/experiments"
	"xilab/experiments/internal/experimenttest"
	"xilab/experiments/internal/slurm"
	"xilab/internal/must"
)

// The width constraint rejects many outlines, so a task's attempt indices differ from its outline indices.
func TestPlannedTasksFillCache(t *testing.T) {
	lab, file := newLab(t), must.Write(t, "tiny.yaml", experimenttest.TinyExperiment)
	o := experiments.RunOptions{Out: t.TempDir(), Set: []string{"stimuli.dots.where.width={max: 6}"}}
	tasks := must.Get(planTasks(t.Context(), lab.Env(), must.Get(experiments.Load(file, o)), &slurm.Profile{StimuliPerTask: 3}))
	attemptCount := 0
	for ; len(tasks) > 0; tasks = append(tasks[1:], tasks[0].Dependents...) {
		must.Succeed(t, runWorkUnit(t.Context(), lab.Env(), must.Get(experiments.Load(file, o)), tasks[0].Work))
		attemptCount = max(attemptCount, tasks[0].Work.Draws[1])
	}
	experimenttest.TakeLog(lab.Log)
	must.Get(lab.Run(t.Context(), file, o))
	if log := experimenttest.TakeLog(lab.Log); attemptCount <= 5 || strings.Count(log, "Responses: 10 of 10 are cached") != 2 || strings.Contains(log, "loss") {
		t.Errorf("after tasks that drew %d outlines for 5, expected both models and all their responses cached; got:\n%s", attemptCount, log)
	}
}

func newLab(t *testing.T) experiments.Lab {
	return experiments.Lab{Cache: t.TempDir(), Log: &strings.Builder{}}
}
