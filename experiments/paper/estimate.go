package paper

import (
	"context"
	"slices"
	"time"

	"xilab/experiments"
	"xilab/experiments/internal/cache"
	"xilab/experiments/internal/config"
	"xilab/experiments/internal/env"
	"xilab/experiments/internal/plot"
	"xilab/experiments/internal/sliceutil"
	"xilab/experiments/internal/training"
	"xilab/experiments/internal/trials"
	"xilab/model"
	"xilab/model/train"
	"xilab/stimuli"
	"xilab/stimuli/dots"
)

// Approximate durations, in seconds, of work that is neither cached nor timed.
const (
	figureSeconds = 0.3
	sweepSeconds  = 2 // a teacher-student sweep
)

// traceCostFactor is the duration of a traced step relative to an untraced one. A trace copies out each state.
const traceCostFactor = 2.5

// A runtimeEstimator estimates the run time of several experiments. Shared work counts once, and cached work does not count.
type runtimeEstimator struct {
	env          env.Env // without a log
	counted      map[cache.Key]bool
	trialSeconds map[timingKey]float64   // seconds per trial
	stageSeconds map[cache.Key][]float64 // of each stage, by the settings that determine its speed
}

type timingKey struct {
	digest string // of a model
	isMap  bool   // the stimuli form a map, and share computation
}

func newRuntimeEstimator(env env.Env) *runtimeEstimator {
	env.Log = nil
	return &runtimeEstimator{env, map[cache.Key]bool{}, map[timingKey]float64{}, map[cache.Key][]float64{}}
}

// markCounted marks the work with this key as counted, and reports whether it was not counted before.
func (f *runtimeEstimator) markCounted(key cache.Key) bool {
	defer func() { f.counted[key] = true }()
	return !f.counted[key]
}

// estimateExperiment returns the additional seconds that experiment needs. It stores the stimuli in experiment, for the run that follows.
func (f *runtimeEstimator) estimateExperiment(ctx context.Context, experiment experiments.Experiment) (seconds float64, err error) {
	seconds = figureSeconds * float64(len(experiment.GetDefinition().Figures)+1)
	e, hasTrials := experiment.(*experiments.TrialExperiment)
	if !hasTrials {
		return seconds + sweepSeconds, nil
	}
	models, err := trials.OpenModels(ctx, f.env, e.Trials.Design, e.Trials.ModelSpecs...)
	if err != nil {
		return 0, err
	}
	var trainingSeconds float64
	for i, spec := range models {
		var additional float64
		if models[i], additional, err = f.estimateTraining(ctx, spec); err != nil {
			return 0, err
		}
		trainingSeconds += additional
	}
	if slices.ContainsFunc(models, func(m *training.Model) bool { return m.Network == nil }) {
		return seconds + trainingSeconds, nil // the stimuli and the responses are negligible compared with training
	}
	pending, err := f.prepareTrials(ctx, e)
	if err != nil {
		return 0, err
	}
	for i, rows := range pending.GroupByModel() {
		if len(rows) == 0 {
			continue
		}
		additional, err := f.estimateResponses(ctx, pending.Design, models[i], rows)
		if seconds += additional; err != nil {
			return 0, err
		}
	}
	if pending, err = pending.NewTrials(pending.Set, models); err != nil {
		return 0, err
	}
	for _, request := range plot.PredictTraceRequests(e.Figures, plot.NewData(pending, e.Labels)) {
		additional, err := f.estimateTraceRequest(ctx, request)
		if seconds += additional; err != nil {
			return 0, err
		}
	}
	return seconds, nil
}

// prepareTrials builds the stimuli of e without their on-demand measures, which are slow and which no cache key depends on.
// If e has no such measure, the run reuses the stimuli.
func (f *runtimeEstimator) prepareTrials(ctx context.Context, e *experiments.TrialExperiment) (*trials.Trials, error) {
	design, measures := e.Trials.Design, e.Trials.Design.OnDemandMeasures
	design.OnDemandMeasures = nil
	pending, err := e.Prepare(ctx, f.env, false)
	if design.OnDemandMeasures = measures; err == nil && measures == nil {
		e.Stimuli = pending.Set
	}
	return pending, err
}

// estimateTraining returns spec with its weights if they need no training, and otherwise the seconds of its uncached stages.
func (f *runtimeEstimator) estimateTraining(ctx context.Context, spec *training.Model) (_ *training.Model, seconds float64, err error) {
	if spec.Network != nil {
		return spec, 0, nil
	}
	commonKeys, err := training.ComputeCommonKeys(ctx, f.env, spec.Recipe)
	if err != nil {
		return nil, 0, err
	}
	keys := training.ResolveStageKeys(f.env, commonKeys)
	if training.IsStageCached(f.env, keys[len(keys)-1]) {
		spec, err = spec.EnsureTrained(ctx, f.env)
		return spec, 0, err
	}
	// Models that differ only in their seeds are timed once.
	stages := sliceutil.Map(spec.Recipe.Stages, func(s *training.Stage) train.Stage { return s.Stage })
	speedKey := training.CacheStage.Key(spec.Recipe.Architecture, stages)
	if f.stageSeconds[speedKey] == nil {
		if f.stageSeconds[speedKey], _, err = training.MeasureDurations(ctx, f.env, spec); err != nil {
			return nil, 0, err
		}
	}
	for i, stageSeconds := range f.stageSeconds[speedKey] {
		if !training.IsStageCached(f.env, keys[i]) && f.markCounted(keys[i]) {
			seconds += stageSeconds
		}
	}
	return spec, seconds, nil
}

// estimateResponses returns the seconds to compute the responses of the trained model spec to rows.
func (f *runtimeEstimator) estimateResponses(ctx context.Context, d *config.Design, spec *training.Model, rows []*trials.Row) (float64, error) {
	catchStimuli, err := trials.BuildCatchStimuli(ctx, d, rows)
	if err != nil {
		return 0, err
	}
	_, missing, _, err := trials.LoadCachedResponses(ctx, f.env, spec.Network, append(trials.GetStimuli(rows), catchStimuli...))
	trialCount := 0
	for _, s := range missing {
		if f.markCounted(s.Key) {
			trialCount += s.To - s.From
		}
	}
	if err != nil {
		return 0, err
	}
	if sampler := dots.FindSampler(d.Conditions[0]); sampler != nil && sampler.Among.Grid > 0 && trialCount > 0 {
		cueSeconds, err := f.measureCueTime(ctx, spec.Network, rows)
		return cueSeconds * float64(trialCount), err
	}
	return f.estimateTrials(ctx, spec, float64(trialCount))
}

func (f *runtimeEstimator) estimateTraceRequest(ctx context.Context, q trials.TraceRequest) (seconds float64, err error) {
	_, keys, missing, err := trials.LoadCachedTraces(ctx, f.env, q)
	for _, i := range missing {
		if r := q.Rows[i]; err == nil && (f.markCounted(keys[i]) || q.SnapshotSteps != nil) {
			var additional float64
			additional, err = f.estimateTrials(ctx, r.Model, traceCostFactor*float64(q.GetStepCount(r))/float64(r.Model.Network.Steps))
			seconds += additional
		}
	}
	return seconds, err
}

// estimateTrials returns the seconds that the trained model spec needs for trialCount trials.
func (f *runtimeEstimator) estimateTrials(ctx context.Context, spec *training.Model, trialCount float64) (seconds float64, err error) {
	key := timingKey{digest: spec.Network.Digest()}
	if trialCount > 0 && f.trialSeconds[key] == 0 {
		_, f.trialSeconds[key], err = training.MeasureDurations(ctx, f.env, spec)
	}
	return trialCount * f.trialSeconds[key], err
}

// measureCueTime returns the seconds per cue of a map, measured on cues sampled evenly from the first outline.
func (f *runtimeEstimator) measureCueTime(ctx context.Context, m *model.Model, rows []*trials.Row) (float64, error) {
	const maxSampleCount = 16
	key := timingKey{m.Digest(), true}
	if f.trialSeconds[key] == 0 {
		cues := slices.DeleteFunc(trials.GetStimuli(rows), func(s *stimuli.Stimulus) bool { return s.Outline != rows[0].Stimulus.Outline })
		n, started := min(maxSampleCount, len(cues)), time.Now()
		sampled := sliceutil.Map(sliceutil.Indices(n), func(i int) *stimuli.Stimulus { return cues[i*len(cues)/n] })
		if _, err := m.Respond(ctx, trials.NewFrames(m.Input, sampled), f.env.GetModelOptions(nil)); err != nil {
			return 0, err
		}
		f.trialSeconds[key] = time.Since(started).Seconds() / float64(n)
	}
	return f.trialSeconds[key], nil
}
