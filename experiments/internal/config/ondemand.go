package config

import (
	"context"
	"runtime"
	"slices"

	"xilab/experiments/internal/cache"
	"xilab/experiments/internal/env"
	"xilab/stimuli"
)

// MeasureStage caches on-demand measures. Increment its version when the output of one, or of a source that has one, changes.
var MeasureStage = cache.Stage{Name: "measures", Version: 1}

// SelectOnDemandMeasures makes BuildStimuli compute the on-demand measures that are among referencedNames.
func (d *Design) SelectOnDemandMeasures(referencedNames []string) {
	for _, name := range d.Info.OnDemandMeasureNames {
		if slices.Contains(referencedNames, name) {
			d.OnDemandMeasures = append(d.OnDemandMeasures, name)
		}
	}
	d.Info.MeasureNames = slices.Concat(d.Info.MeasureNames, d.Info.OnDemandMeasureNames) // so that they are suggested for a misspelled column
}

// addOnDemandMeasures adds d.OnDemandMeasures to set, from the cache if possible.
func addOnDemandMeasures(ctx context.Context, env env.Env, d *Design, set *stimuli.Set) error {
	for _, name := range d.OnDemandMeasures {
		inputs, err := d.HashInputs()
		if err != nil {
			return err
		}
		// GOARCH is in the key because rounding, and so a simulated trajectory, depends on the processor.
		key := MeasureStage.Key(name, d.Design, d.StepNames, inputs, ReadersVersion, runtime.GOARCH)
		values, ok := cache.Get[[]float64](env.GetCache(), key)
		if !ok || len(values) != set.Len() {
			env.Logf("Measuring %s, which is slow; the result will be cached", name)
			bar := env.NewProgressBar("Measuring")
			values, err = set.ComputeMeasure(ctx, name, bar.Set)
			if bar.Clear(); err != nil {
				return err
			}
			if err := env.GetCache().Put(key, values); err != nil {
				return err
			}
		}
		set.AddMeasure(name, values)
	}
	return nil
}

// ReadersVersion is part of the cache keys of stages that read stimulus files. Increment it when the same file yields different stimuli.
const ReadersVersion = 3
