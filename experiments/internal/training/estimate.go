package training

import (
	"cmp"
	"context"
	"fmt"

	"gonum.org/v1/gonum/floats"

	"xilab/experiments/internal/env"
	"xilab/experiments/internal/textfmt"
	"xilab/model"
	"xilab/model/train"
)

// DescribeDuration formats the estimated time that spec needs for trialCount trials with an empty cache.
func DescribeDuration(ctx context.Context, env env.Env, spec *Model, trialCount int) (string, error) {
	stageSeconds, trialSeconds, err := MeasureDurations(ctx, env, spec)
	text := fmt.Sprintf("%v for %d trials", textfmt.FormatDuration(trialSeconds*float64(trialCount)), trialCount)
	if spec.Network == nil {
		text = fmt.Sprintf("%v to train, then %s", textfmt.FormatDuration(floats.Sum(stageSeconds)), text)
	}
	return text + ", if nothing is cached", err
}

// MeasureDurations returns the estimated seconds for each stage of spec's recipe, and for one trial. It times the network, untrained if
// spec is a recipe, on a few noise images.
func MeasureDurations(ctx context.Context, env env.Env, spec *Model) (stageSeconds []float64, trialSeconds float64, err error) {
	m, options := spec.Network, model.Options{Device: env.Device, ThreadCount: env.ThreadCount}
	if m == nil {
		if m, err = spec.Recipe.newInitialModel(); err != nil {
			return nil, 0, err
		}
		for i, s := range spec.Recipe.Stages {
			trainingSet, _, err := OpenStageStimuli(ctx, env, spec.Recipe, i)
			if err != nil {
				return nil, 0, err
			}
			seconds, err := train.MeasureTrainingTime(ctx, m, s.Stage, options)
			if err != nil {
				return nil, 0, err
			}
			stageSeconds = append(stageSeconds, seconds*float64(trainingSet.Len()*s.EpochCount))
			m.Steps, m.Input = cmp.Or(spec.StepCount, s.StepCount), s.getInput()
		}
	}
	trialSeconds, err = train.MeasureInferenceTime(ctx, m, options)
	return stageSeconds, trialSeconds, err
}
