package stimuli

import (
	"context"
	"fmt"
	"slices"
)

// Measure is a number that describes a stimulus. It is a SceneMeasure, an OnDemandMeasure, or a type that a DotSampler computes, such as dots.Measure.
type Measure interface{ Info() MeasureInfo }

// MeasureInfo describes a measure. Embedding it implements Measure.
type MeasureInfo struct {
	Name        string // the column name; for a measure of dots, also the key under where and match
	Description string
	Unit        string // "units" of the canvas, "squares" of a maze, "degrees", "s", or empty
	IsBoolean   bool   // 1 is true and 0 is false
	NeedsLabel  bool   // the measure is not reported for unlabeled stimuli
	Cost        int    // ranks the computation time: columns are listed, and constraints tested, in increasing order
}

// Info returns m.
func (m MeasureInfo) Info() MeasureInfo { return m }

// SceneMeasure is a measure of one scene, after all edits.
type SceneMeasure struct {
	MeasureInfo
	Compute func(*Scene) float64
}

// OnDemandMeasure is a measure that is too slow for Build. Set.ComputeMeasure computes it.
type OnDemandMeasure struct {
	MeasureInfo
	// Compute returns one value for each stimulus. progress may be nil.
	Compute func(ctx context.Context, stimuli []*Stimulus, progress func(doneCount, totalCount int)) ([]float64, error)
}

// findMeasure returns the element of measures that has the given name, or nil.
func findMeasure(measures []Measure, name string) Measure {
	if i := slices.IndexFunc(measures, func(m Measure) bool { return m.Info().Name == name }); i >= 0 {
		return measures[i]
	}
	return nil
}

// ComputeMeasure returns the named on-demand measure of each stimulus, using all cores. progress is as in Build.
func (s *Set) ComputeMeasure(ctx context.Context, name string, progress func(doneCount, totalCount int)) ([]float64, error) {
	measure, ok := findMeasure(s.measures, name).(OnDemandMeasure)
	if !ok {
		return nil, fmt.Errorf("%s is not among the on-demand measures of these stimuli, %v", name, s.OnDemandMeasureNames)
	}
	return measure.Compute(ctx, s.Stimuli, progress)
}

// AddMeasure stores values, the result of ComputeMeasure, as one of the set's measures.
func (s *Set) AddMeasure(name string, values []float64) {
	s.MeasureNames = append(slices.Clip(s.MeasureNames), name)
	for i, stimulus := range s.Stimuli {
		stimulus.Measures[name] = values[i]
	}
}
