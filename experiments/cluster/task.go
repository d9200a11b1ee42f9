package cluster

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strconv"

	"xilab/experiments"
	"xilab/experiments/internal/cache"
	"xilab/experiments/internal/config"
	"xilab/experiments/internal/env"
	"xilab/experiments/internal/slurm"
	"xilab/internal/interrupt"
)

// clusterStage records the device that tasks ran on. Queued tasks need these entries, so they are never pruned.
var clusterStage = cache.Stage{Name: "clusters", Version: 1}

// deviceKey returns the key of the device name of this submission's tasks. The value is empty until a task has started.
func (s *submission) deviceKey() cache.Key { return clusterStage.Key(s.Logs) }

// gpuKey returns the key of the GPU name last allocated for this profile. Results are cached per GPU model, and a login node has no GPU
// to query.
func (s *submission) gpuKey() cache.Key {
	final := s.Profile.GetResources(slurm.Final)
	return clusterStage.Key(s.Profile.GPUs, final.Partition, final.Options, s.Float32)
}

// RunTask runs one task of an array that Submit queued, given the submission directory. On Slurm's time-limit signal, it saves its progress
// and requeues itself. It returns results only for the final job.
func RunTask(ctx context.Context, dir string, arrayIndex, slurmIndex int, log io.Writer) (*experiments.Results, error) {
	timeLimitCtx, stop := slurm.WithTimeLimitSignal(ctx)
	defer stop()
	s, err := readSubmission(dir)
	if err != nil {
		return nil, err
	}
	if arrayIndex < 0 || arrayIndex >= len(s.Arrays) {
		return nil, fmt.Errorf("%s has no array %d", dir, arrayIndex)
	}
	index := slurmIndex - s.Arrays[arrayIndex].FirstIndex
	if index < 0 || index >= len(s.Arrays[arrayIndex].Tasks) {
		return nil, fmt.Errorf("%s has no task %d of array %d", dir, slurmIndex, arrayIndex)
	}
	t, id := s.Arrays[arrayIndex].Tasks[index], s.Arrays[arrayIndex].TaskID(index)
	env := env.Env{CacheDirectory: s.Cache, Log: log, ThreadCount: s.Profile.GetResources(t.Step).CPUs}
	env.Logf("Task %s: %s", id, t.Name)
	var results *experiments.Results
	err = interrupt.RunInterruptible(timeLimitCtx, func() (err error) {
		results, err = runTask(timeLimitCtx, env, s, t)
		return err
	})
	switch {
	case err == nil:
		return results, s.writeMarker(arrayIndex, index, Done)
	case timeLimitCtx.Err() == nil:
		return nil, err
	case ctx.Err() != nil:
		return nil, ctx.Err()
	}
	restartCount, _ := strconv.Atoi(os.Getenv("SLURM_RESTART_COUNT")) // unset at first
	if restartCount >= s.Profile.MaxRequeues {
		return nil, fmt.Errorf("out of time after %d requeues; finished work is kept, so submit again, or raise time or requeues in the profile", restartCount)
	}
	env.Logf("The time limit is near; finished work is kept, and the task goes back in the queue")
	return nil, slurm.Requeue(id)
}

func runTask(ctx context.Context, env env.Env, s *submission, t *task) (*experiments.Results, error) {
	defer env.GetCache().ProtectEntries()()
	env, err := openTaskDevice(env, s)
	if err != nil {
		return nil, err
	}
	e, err := experiments.Load(s.getPath(config.ResolvedFile), experiments.RunOptions{})
	if err != nil {
		return nil, err
	}
	e.GetDefinition().Name = s.Name
	if e, ok := e.(*experiments.TrialExperiment); ok {
		for i, spec := range e.Trials.ModelSpecs {
			spec.Name = s.Models[i]
		}
	}
	if t.Step == slurm.Final {
		return experiments.RunExperiment(ctx, env, e, filepath.Dir(filepath.Dir(s.Logs)))
	}
	return nil, runWorkUnit(ctx, env, e, t.Work)
}

// openTaskDevice opens the task's device. It rejects a cache or a GPU model that differs from the other tasks', because this task would
// silently recompute their results.
func openTaskDevice(env env.Env, s *submission) (env.Env, error) {
	env.GetCache().Refresh(s.deviceKey())
	recordedDevice, shared := cache.Get[string](env.GetCache(), s.deviceKey())
	if !shared {
		return env, fmt.Errorf("this node does not see the cache %s as it was at submission; "+
			"set XILAB_CACHE to a directory that all nodes share, and submit again", env.CacheDirectory)
	}
	if !s.Profile.HasGPU() {
		return env, nil
	}
	var err error
	env.Device, err = env.OpenDevice("cuda", !s.Float32)
	switch taskDevice := env.Device.String(); {
	case err != nil || recordedDevice == taskDevice:
		return env, err
	case recordedDevice != "":
		return env, fmt.Errorf("this task has %s, but others had %s, and results are cached per GPU model; "+
			"name one in the profile, as in gpus: a100:1", taskDevice, recordedDevice)
	default:
		return env, cmp.Or(env.GetCache().Put(s.deviceKey(), taskDevice), env.GetCache().Put(s.gpuKey(), taskDevice))
	}
}
