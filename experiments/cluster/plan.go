package cluster

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"xilab/experiments"
	"xilab/experiments/internal/cache"
	"xilab/experiments/internal/env"
	"xilab/experiments/internal/slurm"
	"xilab/experiments/internal/sweep"
	"xilab/experiments/internal/training"
	"xilab/experiments/internal/trials"
	"xilab/model"
	"xilab/stimuli"
)

// A workUnit is the work of one cluster task, whose results go to the cache.
type workUnit struct {
	Model    int    `json:",omitempty"` // index in the experiment's model list
	Stages   int    `json:",omitempty"` // training: the number of leading stages of the recipe
	From, To int    `json:",omitempty"` // responses: the range of the model's stimuli
	Draws    [2]int `json:",omitzero"`  // responses: the range of scene attempts that generates them
	Students []int  `json:",omitempty"` // sweep: indices of the students to train
}

type task = slurm.Task[workUnit]

// planTasks returns the tasks that compute the cache entries that e is missing.
func planTasks(ctx context.Context, env env.Env, e experiments.Experiment, p *slurm.Profile) ([]*task, error) {
	if s, ok := e.(*experiments.SweepExperiment); ok {
		return planStudents(env, s.Sweep, p.StudentsPerTask), s.CheckFilters(s.Sweep.BuildFactorTable())
	}
	return planTrials(ctx, env, e.(*experiments.TrialExperiment), p)
}

func planTrials(ctx context.Context, env env.Env, e *experiments.TrialExperiment, p *slurm.Profile) ([]*task, error) {
	e.Trials.Design.OnDemandMeasures = nil // no model needs the on-demand measures, so the final job computes them
	pending, err := e.Prepare(ctx, env, true)
	if err != nil {
		return nil, err
	}
	rows, root, planned := pending.GroupByModel(), &task{}, map[cache.Key]*task{}
	for i, spec := range pending.Models {
		if len(rows[i]) == 0 {
			continue
		}
		name, last, m := cmp.Or(spec.Levels, spec.String()), root, spec.Network
		if spec.Recipe != nil {
			commonKeys, err := training.ComputeCommonKeys(ctx, env, spec.Recipe)
			if err != nil {
				return nil, err
			}
			for k, key := range training.ResolveStageKeys(env, commonKeys) {
				if m, _ = training.LoadCachedStage(env, key); m != nil {
					continue
				}
				if planned[key] == nil { // models may share their first stages
					planned[key] = &task{Step: slurm.Training, Name: fmt.Sprintf("%s, stage %d of %d", name, k+1, len(commonKeys)),
						Work: workUnit{Model: i, Stages: k + 1}}
					last.Dependents = append(last.Dependents, planned[key])
				}
				last = planned[key]
			}
		}
		if spec.GetArchitecture().IsFeedForward() { // its predictions are fast, and not cached
			continue
		}
		if m != nil && spec.StepCount != 0 {
			if m, err = m.WithSteps(spec.StepCount); err != nil {
				return nil, err
			}
		}
		uncached, err := findUncachedSlices(ctx, env, m, trials.GetStimuli(rows[i]), p.StimuliPerTask)
		if err != nil {
			return nil, err
		}
		for _, s := range uncached {
			s.Model = i
			last.Dependents = append(last.Dependents, &task{Step: slurm.Responses, Name: fmt.Sprintf("%s, stimuli %d to %d", name, s.From+1, s.To), Work: s})
		}
	}
	return root.Dependents, nil
}

// findUncachedSlices returns the slices of all with an uncached response, or every slice if m is nil (not yet trained). A slice has at least
// size stimuli and ends at an outline boundary, because an outline's responses are cached together.
func findUncachedSlices(ctx context.Context, env env.Env, m *model.Model, all []*stimuli.Stimulus, size int) (uncached []workUnit, err error) {
	for from, to := 0, 0; from < len(all); from = to {
		to = min(from+size, len(all))
		for to < len(all) && all[to].Outline == all[to-1].Outline {
			to++
		}
		missingCount := to - from
		if m != nil {
			if _, _, missingCount, err = trials.LoadCachedResponses(ctx, env, m, all[from:to]); err != nil {
				return nil, err
			}
		}
		if missingCount > 0 {
			uncached = append(uncached, workUnit{From: from, To: to, Draws: [2]int{all[from].AttemptIndex, all[to-1].AttemptIndex + 1}})
		}
	}
	return uncached, nil
}

func planStudents(env env.Env, s *sweep.Sweep, size int) (tasks []*task) {
	for chunk := range slices.Chunk(s.ListUncachedStudents(env), size) {
		name := fmt.Sprintf("%d students, from number %d", len(chunk), chunk[0]+1)
		tasks = append(tasks, &task{Step: slurm.Training, Name: name, Work: workUnit{Students: chunk}})
	}
	return tasks
}

// runWorkUnit computes and caches the work unit p of e.
func runWorkUnit(ctx context.Context, env env.Env, experiment experiments.Experiment, p workUnit) error {
	if s, ok := experiment.(*experiments.SweepExperiment); ok {
		return s.Sweep.CacheStudents(ctx, env, p.Students)
	}
	e := experiment.(*experiments.TrialExperiment).Trials
	spec := e.ModelSpecs[p.Model]
	if p.Stages > 0 {
		_, _, err := training.TrainStages(ctx, env, spec.Recipe, p.Stages)
		return err
	}
	set, err := stimuli.BuildRange(ctx, e.Design.Design, p.Draws[0], p.Draws[1])
	if err != nil {
		return err
	}
	t, err := e.NewTrials(set, e.ModelSpecs)
	if err != nil {
		return err
	}
	taskStimuli := trials.GetStimuli(t.GroupByModel()[p.Model])
	if len(taskStimuli) != p.To-p.From {
		return fmt.Errorf("this task has %d stimuli instead of %d, so an input file has changed; submit the experiment again", len(taskStimuli), p.To-p.From)
	}
	if spec, err = spec.Open(ctx, env); err != nil {
		return err
	}
	if spec, err = spec.EnsureTrained(ctx, env); err != nil {
		return err
	}
	_, err = trials.ComputeResponses(ctx, env, spec.Network, taskStimuli, "Responses")
	return err
}
