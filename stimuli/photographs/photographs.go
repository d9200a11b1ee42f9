// Package photographs implements the categorization of natural images, which are read from one directory for each class.
package photographs

import (
	"cmp"
	"errors"
	"math/rand/v2"

	"xilab/internal/validate"
	"xilab/stimuli"
)

// Task is the task of photographs. Its question and answers follow from the names of the classes.
var Task = &stimuli.Task{
	SceneNoun: "photograph", DefaultModel: "grouping",
	Measures: []stimuli.Measure{stimuli.OnDemandMeasure{
		Name: "discriminability", Description: "fraction of held-out gist classifiers that classify the image correctly", Compute: computeDiscriminability,
	}},
}

// Source reads photographs, applies their EXIF orientation, crops them to a square, resizes them, converts them to grayscale
// and matches their mean luminance. Unless Part is set, training and experiments get disjoint images.
type Source struct {
	// Directory has a subdirectory of images for each class, or else the subdirectories train and test, which each have those.
	Directory string `json:"folder" jsonschema:"format=path"`
	// TestDirectory is a separate directory of test images, with some or all of the same classes.
	TestDirectory string `json:"test,omitempty" jsonschema:"format=path"`
	// TestFraction is the fraction of each class that is reserved for testing if there is no test directory, 0.2 by default.
	TestFraction float64 `json:"reserve,omitempty"`
	// Part is "train", "test" or "all". The default is train for a design with a holdout, as in training, and otherwise test.
	Part string `json:"part,omitempty" jsonschema:"enum=train,enum=test,enum=all"`
	// Count is the number of images, all by default. A stream repeats them to reach it.
	Count int `json:"count,omitempty"`
	// Canvas is the side of the canvas, 150 by default.
	Canvas int `json:"canvas,omitempty"`
	// MeanLuminance is the mean level of every image, where white is 1. The default is 0.5.
	MeanLuminance float64 `json:"brightness,omitempty"`
}

func (s *Source) getTestFraction() float64  { return cmp.Or(s.TestFraction, 0.2) }
func (s *Source) getMeanLuminance() float64 { return cmp.Or(s.MeanLuminance, 0.5) }

// Task returns Task.
func (*Source) Task() *stimuli.Task { return Task }

// Describe implements stimuli.Source.
func (*Source) Describe() string { return "grayscale photographs" }

// Validate checks the ranges of the settings.
func (s *Source) Validate() error {
	if s.Directory == "" {
		return errors.New("scenes needs a folder, which has a subdirectory of images for each class")
	}
	return cmp.Or(
		validate.OneOf("part", cmp.Or(s.Part, "test"), "train", "test", "all"),
		validate.Range("reserve", s.getTestFraction(), 0.001, 0.9),
		stimuli.ValidateCount(s.Count),
		stimuli.ValidateCanvas(s.Canvas),
		validate.Range("brightness", s.getMeanLuminance(), 0.01, 0.99),
	)
}

// Open implements stimuli.Source. It applies the holdout within each class.
func (s *Source) Open(options stimuli.OpenOptions) (*stimuli.Dataset, error) {
	all, err := readImageDataset(s.Directory, s.TestDirectory)
	if err != nil {
		return nil, err
	}
	all.canvasSize, all.meanLuminance = cmp.Or(s.Canvas, stimuli.DefaultCanvasSize), s.getMeanLuminance()
	selected, err := s.selectImages(all, options)
	if err != nil {
		return nil, err
	}
	dataset := &stimuli.Dataset{
		GetScene:       func(i int, _ *rand.Rand) (*stimuli.Scene, error) { return selected[i].newScene() },
		AvailableCount: len(selected), IsSplit: true, IsLabeled: true, ClassNames: all.classNames, Index: all.buildIndex(), Omitted: all.omitted,
	}
	if !options.HeldOut { // repeated images would add nothing to a validation set
		dataset.RequestedCount = s.Count
	}
	for _, img := range all.images {
		dataset.Files = append(dataset.Files, img.path)
	}
	return dataset, nil
}

// selectImages returns the images of dataset that are in s.Part and on the requested side of the holdout.
func (s *Source) selectImages(dataset *imageDataset, options stimuli.OpenOptions) ([]*datasetImage, error) {
	part := s.Part
	if part == "" && options.Holdout > 0 {
		part = "train"
	}
	selected := dataset.images
	if part != "all" {
		train, test := selected[:dataset.firstTestIndex], selected[dataset.firstTestIndex:]
		if len(test) == 0 {
			if err := dataset.validateClassSizes(train, "a split into training and test"); err != nil {
				return nil, err
			}
			test, train = splitStratified(train, s.getTestFraction())
		}
		if selected = train; part != "train" {
			selected, dataset.omitted["images that are reserved for training"] = test, len(train)
		}
	}
	if options.Holdout > 0 {
		if err := dataset.validateClassSizes(selected, "a split into training and validation"); err != nil {
			return nil, err
		}
		heldOut, remaining := splitStratified(selected, options.Holdout)
		if selected = remaining; options.HeldOut {
			selected = heldOut
		}
	}
	return interleaveClasses(selected), nil
}
