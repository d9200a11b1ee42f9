package photographs

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"

	"xilab/internal/ndarray"
	"xilab/internal/validate"
	"xilab/stats/table"
	"xilab/stimuli"
)

// ArrayTask is the task of Arrays. Its answers are the labels.
var ArrayTask = &stimuli.Task{SceneNoun: "image", DefaultModel: "grouping"}

// maxArrayClassCount limits the distinct labels, so that a continuous target is not taken for classes.
const maxArrayClassCount = 1000

// Arrays reads labeled images from two NumPy or IDX files. Each distinct label is a class. Unless Part or Select is set, training and experiments
// get disjoint images.
type Arrays struct {
	// Images has the axes image, row and column. An axis of 1 or 3 colors may follow the first axis or the last.
	Images string `json:"images" jsonschema:"required,format=path"`
	// Labels has an integer for each image.
	Labels string `json:"labels" jsonschema:"required,format=path"`
	// Classes are the labels to keep, all by default.
	Classes []int `json:"classes,omitempty"`
	// Select keeps the images whose numbers occur in a column of a table.
	Select *Selection `json:"select,omitempty"`
	// FirstNumber is the number of the first image, in Select and in the column "image": 0, the default, or 1.
	FirstNumber int `json:"first_number,omitempty" jsonschema:"minimum=0,maximum=1"`
	// Range has the values of black and white. By default it is 0 to 1 if that includes every value, and otherwise 0 to 255.
	Range *[2]float64 `json:"range,omitempty"`
	// TestFraction, Part and Count are as in Source. With Select, the default of Part is all.
	TestFraction float64 `json:"reserve,omitempty"`
	Part         string  `json:"part,omitempty" jsonschema:"enum=train,enum=test,enum=all"`
	Count        int     `json:"count,omitempty"`
}

// Selection names a column of image numbers, such as those that participants saw.
type Selection struct {
	File   string `json:"file" jsonschema:"required,format=path"` // a table
	Column string `json:"column" jsonschema:"required"`           // its column of image numbers
}

// Task returns ArrayTask.
func (*Arrays) Task() *stimuli.Task { return ArrayTask }

// Describe implements stimuli.Source.
func (*Arrays) Describe() string { return "grayscale images from an array" }

// getSplit returns a Source that has the settings of the split.
func (a *Arrays) getSplit() *Source {
	split := &Source{Directory: a.Images, TestFraction: a.TestFraction, Part: a.Part, Count: a.Count}
	if a.Select != nil {
		split.Part = cmp.Or(a.Part, "all")
	}
	return split
}

// Validate checks the ranges of the settings.
func (a *Arrays) Validate() error {
	switch {
	case a.Images == "" || a.Labels == "":
		return errors.New("arrays needs images and labels, each the path of a NumPy or IDX file")
	case a.Range != nil && a.Range[0] == a.Range[1]:
		return validate.Errorf("range", *a.Range, "; it takes two different values, those of black and of white")
	}
	return a.getSplit().Validate()
}

// Open implements stimuli.Source.
func (a *Arrays) Open(options stimuli.OpenOptions) (*stimuli.Dataset, error) {
	pixels, err := openImageArray(a.Images, a.Range)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", a.Images, err)
	}
	labels, err := readLabels(a.Labels, pixels.imageCount)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", a.Labels, err)
	}
	if options.Holdout == 0 { // an experiment's images must fail before any training, whose own stages may be cached and need no pixels
		if err := pixels.load(); err != nil {
			return nil, err
		}
	}
	all, err := a.listImages(labels)
	if err != nil {
		return nil, err
	}
	selected, err := a.getSplit().selectImages(all, options)
	if err != nil {
		return nil, err
	}
	numbers, classes := make([]int, len(selected)), make([]int, len(selected))
	for i, img := range selected {
		numbers[i], classes[i] = img.index+a.FirstNumber, labels[img.index]
	}
	dataset := &stimuli.Dataset{AvailableCount: len(selected), IsSplit: true, IsLabeled: true, ClassNames: all.classNames, Omitted: all.omitted}
	dataset.GetScene = func(i int, _ *rand.Rand) (*stimuli.Scene, error) {
		trial := stimuli.Trial{Label: selected[i].label, IsLabeled: true, Row: i + 1}
		return &stimuli.Scene{
			Name: strconv.Itoa(numbers[i]), Width: pixels.width, Height: pixels.height, Renderer: arrayImage{pixels, selected[i].index}, Trials: []stimuli.Trial{trial},
		}, nil
	}
	dataset.Index, _ = table.New(table.Ints("image", numbers), table.Ints("class", classes)) // the names are distinct
	if dataset.Files = []string{a.Images, a.Labels}; a.Select != nil {
		dataset.Files = append(dataset.Files, a.Select.File)
	}
	if !options.HeldOut { // repeated images would add nothing to a validation set
		dataset.RequestedCount = a.Count
	}
	return dataset, nil
}

// listImages returns the images that Classes and Select keep. Their index is that in the array.
func (a *Arrays) listImages(labels []int) (*imageDataset, error) {
	labelSet := map[int]bool{}
	for _, label := range labels {
		labelSet[label] = true
	}
	classes := slices.Sorted(maps.Keys(labelSet))
	for _, class := range a.Classes {
		if !labelSet[class] {
			return nil, validate.Errorf("classes", a.Classes, ", but no image has the label %d in %s", class, a.Labels)
		}
	}
	if len(a.Classes) > 0 {
		classes = slices.Compact(slices.Sorted(slices.Values(a.Classes)))
	}
	if len(classes) < 2 || len(classes) > maxArrayClassCount {
		return nil, fmt.Errorf("%s: the number of classes is %d; it must be from 2 to %d", a.Labels, len(classes), maxArrayClassCount)
	}
	isSelected, err := a.readSelection(labels, classes)
	if err != nil {
		return nil, err
	}
	d := &imageDataset{omitted: map[string]int{}}
	for _, class := range classes {
		d.classNames = append(d.classNames, strconv.Itoa(class))
	}
	for index, label := range labels {
		switch class, isKept := slices.BinarySearch(classes, label); {
		case isSelected != nil && !isSelected[index]:
		case !isKept:
			d.omitted["images whose label is not in classes"]++
		default:
			d.images = append(d.images, &datasetImage{index: index, label: class, splitHash: uint64(stimuli.StreamSeed(0).Derive(index))})
		}
	}
	d.firstTestIndex = len(d.images)
	return d, nil
}

// readSelection returns the indices of the images that a.Select names, or nil if it is not set. Each must have one of classes.
func (a *Arrays) readSelection(labels, classes []int) (map[int]bool, error) {
	if a.Select == nil {
		return nil, nil
	}
	rows, err := table.ReadFile(a.Select.File)
	if err != nil {
		return nil, err
	}
	numbers, err := rows.Floats(a.Select.Column)
	if err != nil {
		return nil, err
	}
	isSelected := map[int]bool{}
	for row, number := range numbers {
		switch index := number - float64(a.FirstNumber); {
		case math.IsNaN(number): // a row without a stimulus, such as an instruction screen
		case index < 0 || index >= float64(len(labels)) || index != math.Trunc(index):
			return nil, fmt.Errorf("%s: %s is %v; with first_number %d it must be an integer from %[4]d to %d",
				rows.Origin(row), a.Select.Column, number, a.FirstNumber, len(labels)-1+a.FirstNumber)
		case !slices.Contains(classes, labels[int(index)]):
			return nil, fmt.Errorf("%s: image %v has the label %d, which is not in classes; first_number is %d: is that the number of the first image?",
				rows.Origin(row), number, labels[int(index)], a.FirstNumber)
		default:
			isSelected[int(index)] = true
		}
	}
	if len(isSelected) == 0 {
		return nil, fmt.Errorf("%s: no row has a value for %s", a.Select.File, a.Select.Column)
	}
	return isSelected, nil
}

func readLabels(path string, imageCount int) ([]int, error) {
	array, err := ndarray.Read(path, maxArrayLength)
	if err != nil {
		return nil, err
	}
	if array.Shape[0] != imageCount || array.Len() != imageCount {
		return nil, fmt.Errorf("its shape is %v; it must have one label for each of the %d images (convert one-hot labels with argmax)", array.Shape, imageCount)
	}
	labels := make([]int, imageCount)
	for i := range labels {
		label := array.At(i)
		if label != math.Trunc(label) || math.Abs(label) > math.MaxInt32 {
			return nil, fmt.Errorf("the label at index %d is %v; it must be a 32-bit integer", i, label)
		}
		labels[i] = int(label)
	}
	return labels, nil
}
