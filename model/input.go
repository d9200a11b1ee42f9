package model

import (
	"cmp"
	"image"
	"math"

	"xilab/internal/validate"
	"xilab/model/internal/dataset"
)

// Dataset supplies stimuli. It must be safe for concurrent use.
type Dataset interface {
	Len() int
	// Fill renders the stimulus at index and returns its class. image and dots are zero on entry.
	// Each is Height x Width in row-major order, with values in [0, 1].
	Fill(index int, image, dots []float32) (label int, err error)
}

// CueLocator is a Dataset that distinguishes the cue from the fixation dot. A model with HasSignedDots requires one.
type CueLocator interface {
	// LocateCue returns the pixels that Fill sets for the cue of the stimulus at index. They are empty if it has no dots.
	LocateCue(index int) (image.Rectangle, error)
}

// Input describes how a stimulus is converted to the network's input channels.
type Input struct {
	Height int  `json:"height"` // of the rendered image, in pixels
	Width  int  `json:"width"`
	Copies int  `json:"copies"` // channels that repeat the image; the authors' models have 3
	Dots   bool `json:"dots"`   // whether an extra last channel holds the dots
}

// Validate returns an error for the first invalid setting.
func (in Input) Validate() error {
	return cmp.Or(validate.Range("height", in.Height, 1, MaxSize), validate.Range("width", in.Width, 1, MaxSize), validate.Range("copies", in.Copies, 1, 3))
}

// WithInputScale returns a recurrent model with the same weights, whose input has scale times the height and width, to the nearest pixel.
func (m *Model) WithInputScale(scale float64) (*Model, error) {
	if m.IsFeedForward() {
		return nil, validate.Errorf("input_scale", scale, ", but the weights of a feed-forward network fit only one size")
	}
	scaled := m.Clone()
	scaled.Input.Height, scaled.Input.Width = int(math.Round(scale*float64(m.Input.Height))), int(math.Round(scale*float64(m.Input.Width)))
	if err := scaled.CheckInput(scaled.Input); err != nil {
		return nil, validate.Errorf("input_scale", scale, ", at which the input is invalid: %w", err)
	}
	return scaled, nil
}

func (m *Model) getLayout() dataset.Layout {
	in := m.Input
	return dataset.Layout{Height: in.Height, Width: in.Width, CopyCount: in.Copies, HasDots: in.Dots, HasSignedDots: in.Dots && m.HasSignedDots}
}
