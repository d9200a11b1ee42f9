package photographs

import (
	"context"

	"xilab/internal/parallel"
	"xilab/stimuli"
	"xilab/stimuli/geom"
	"xilab/stimuli/photographs/internal/gist"
)

// crossValidationCount is the number of random two-fold splits of a dataset. Each fits two classifiers.
const crossValidationCount = 50

// computeDiscriminability returns the discriminability of each stimulus's image, before any edit.
func computeDiscriminability(ctx context.Context, shown []*stimuli.Stimulus, progress func(doneCount, totalCount int)) (values []float64, err error) {
	valuesByDataset := map[*imageDataset][]float64{}
	for _, stimulus := range shown {
		img := stimulus.Scene.Renderer.(*datasetImage)
		if valuesByDataset[img.dataset] == nil {
			if valuesByDataset[img.dataset], err = img.dataset.crossValidate(ctx, parallel.Options{Progress: progress}); err != nil {
				return nil, err
			}
		}
		values = append(values, valuesByDataset[img.dataset][img.index])
	}
	return values, nil
}

// crossValidate returns, for each image, the fraction of logistic classifiers of gist features
// that classify it correctly, among those that were not fitted to it (Sofer et al., 2015).
func (d *imageDataset) crossValidate(ctx context.Context, options parallel.Options) ([]float64, error) {
	if err := d.validateClassSizes(d.images, "discriminability"); err != nil {
		return nil, err
	}
	samples := make([]gist.Sample, len(d.images))
	err := parallel.ForEach(ctx, len(samples), options, func(_ context.Context, _, i int) error {
		plane, err := d.images[i].readPlane(gist.Side)
		if err == nil {
			samples[i] = gist.Sample{Features: gist.ComputeFeatures(plane.Pix), Class: d.images[i].label}
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	isCorrect := make([][]bool, crossValidationCount)
	err = parallel.ForEach(ctx, crossValidationCount, options, func(_ context.Context, _, i int) (err error) {
		isCorrect[i], err = gist.CrossValidate(samples, len(d.classNames), stimuli.StreamSeed(0).Derive(i).NewRandom())
		return err
	})
	if err != nil {
		return nil, err
	}
	fractions := make([]float64, len(samples))
	for i := range fractions {
		for _, results := range isCorrect {
			fractions[i] += geom.Indicator(results[i])
		}
		fractions[i] /= crossValidationCount
	}
	return fractions, nil
}
