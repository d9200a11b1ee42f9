package sweep

import (
	"cmp"
	"math"

	"gonum.org/v1/gonum/mat"

	"xilab/experiments/internal/similarity"
	"xilab/experiments/internal/sliceutil"
	"xilab/metrics"
	"xilab/model/student"
)

// A comparisonResult is the result of a comparison. Inapplicable values are NaN.
type comparisonResult struct {
	*comparison
	kernelMovement, theoryGap float64
	scores, rivalScores       []float64 // by measure
	theoryErrors              []float64 // by sampled epoch
	kernels                   []namedKernel
	undefined                 []error
}

type namedKernel struct {
	network string
	mat.Matrix
}

// A responder returns a network's last hidden layer (nil if it has none) and its outputs.
type responder func(stimuli *mat.Dense) (hidden, outputs *mat.Dense)

// recordResponses records a network's responses to the compared stimuli.
func (c *comparison) recordResponses(respond responder) (system metrics.System, err error) {
	from, to := c.model.getComparedRange()
	record := func(values *mat.Dense) *metrics.Responses {
		if values == nil || err != nil {
			return nil
		}
		var r *metrics.Responses
		r, err = metrics.NewResponses(similarity.NewNumberedLabels(to-from), sliceRows(values, from, to))
		return r
	}
	standard, novel := c.model.Inputs.generateStimuli(c.model.InputSeed)
	hidden, outputs := respond(standard)
	system.Activity, system.Outputs = record(hidden), record(outputs)
	if novel != nil {
		_, outputs = respond(novel)
		system.NovelOutputs = record(outputs)
	}
	return system, err
}

// evaluate compares the trained students.
func (c *comparison) evaluate(keepKernels bool) (*comparisonResult, error) {
	untrained, task, _, err := c.model.initialize()
	if err != nil {
		return nil, err
	}
	referenceResponder := c.teacher.computeResponses
	if c.reference != nil {
		referenceResponder = c.reference.getTrainedNetwork().Forward
	}
	before, errBefore := c.recordResponses(untrained.Forward)
	model, errModel := c.recordResponses(c.model.getTrainedNetwork().Forward)
	reference, err := c.recordResponses(referenceResponder)
	if err = cmp.Or(errBefore, errModel, err); err != nil {
		return nil, err
	}
	// Rows that differ only in their candidates or noise level use the same noise sample.
	reference = reference.AddNoise(c.noise, similarity.NewRandom("noise", c.model.InputSeed, c.teacher.Seed, c.model.Seed))
	kernel := model.Activity.ComputeKernel()
	o := &comparisonResult{comparison: c, kernelMovement: relativeDistance(kernel, before.Activity.ComputeKernel()), theoryGap: math.NaN()}
	if o.scores, err = o.computeScores(reference, model); err != nil {
		return nil, err
	}
	if c.rival != nil {
		rival, err := c.recordResponses(c.rival.getTrainedNetwork().Forward)
		if err != nil {
			return nil, err
		}
		if o.rivalScores, err = o.computeScores(reference, rival); err != nil {
			return nil, err
		}
	}
	kernels := []namedKernel{{"model", kernel}}
	if keepKernels && reference.Activity != nil {
		kernels = append(kernels, namedKernel{"reference", reference.Activity.ComputeKernel()})
	}
	if theory, theoryErr := student.NewTheory(c.model.MLP, task); theoryErr == nil && c.model.Train.Holdout == 0 {
		predicted := theory.Kernel(c.model.getFinalProgress().Time)
		kernels, o.theoryGap = append(kernels, namedKernel{"theory", predicted}), relativeDistance(kernel, predicted)
		o.theoryErrors = sliceutil.Map(c.model.result.Curve, func(p student.Progress) float64 { return task.Error(theory.Outputs(p.Time)) })
	}
	if keepKernels {
		o.kernels = kernels
	}
	return o, nil
}

// relativeDistance is ‖a − baseline‖ / ‖baseline‖, in Frobenius norms.
func relativeDistance(a, baseline mat.Matrix) float64 {
	var difference mat.Dense
	difference.Sub(a, baseline)
	return mat.Norm(&difference, 2) / mat.Norm(baseline, 2)
}

func (o *comparisonResult) computeScores(reference, candidate metrics.System) ([]float64, error) {
	scores, undefined, err := similarity.MeasureAll(o.measures, reference, candidate)
	o.undefined = append(o.undefined, undefined...)
	return scores, err
}
