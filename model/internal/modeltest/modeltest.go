// Package modeltest holds the data sets and models that the tests of model and its subpackages share.
package modeltest

import (
	"errors"
	"math/rand/v2"
	"testing"

	"xilab/internal/must"
	"xilab/model"
)

// SkipIfShort skips a slow test under -short, which the race detector uses. Such a test must start no goroutines that other tests do not.
func SkipIfShort(t *testing.T) {
	t.Helper()
	if testing.Short() {
		t.Skip("slow numerics")
	}
}

// Stripes is a data set with three classes: a noisy image has a horizontal line, a vertical line or neither.
type Stripes struct {
	Count int
	Seed  uint64
}

// StripesSize is the side of an image of Stripes, in pixels.
const StripesSize = 10

// Len implements model.Dataset.
func (s Stripes) Len() int { return s.Count }

// Fill implements model.Dataset.
func (s Stripes) Fill(index int, image, _ []float32) (int, error) {
	random := rand.New(rand.NewPCG(s.Seed, uint64(index)))
	for i := range image {
		image[i] = 0.2 * random.Float32()
	}
	position := random.IntN(StripesSize)
	for i := range StripesSize {
		switch index % 3 {
		case 0:
			image[position*StripesSize+i] = 1
		case 1:
			image[i*StripesSize+position] = 1
		}
	}
	return index % 3, nil
}

// ErrUnreadable is the error of Unreadable.
var ErrUnreadable = errors.New("unreadable")

// Unreadable is Stripes, except that the stimulus at index 3 returns ErrUnreadable.
type Unreadable struct{ Stripes }

// Fill implements model.Dataset.
func (u Unreadable) Fill(index int, image, dots []float32) (int, error) {
	if index == 3 {
		return 0, ErrUnreadable
	}
	return u.Stripes.Fill(index, image, dots)
}

// NewSmallModel returns an untrained hGRU for Stripes.
func NewSmallModel() *model.Model {
	return must.Get(model.New(Recurrent("hgru", 4, 3, 3, 3), NewInput(StripesSize, StripesSize, false), model.InitFast, 7))
}

// NewInput returns an input with one image channel.
func NewInput(height, width int, hasDots bool) model.Input {
	return model.Input{Height: height, Width: width, Copies: 1, Dots: hasDots}
}

// Recurrent returns the architecture of a recurrent network.
func Recurrent(cell string, channelCount, kernelSize, stepCount, classCount int) model.Architecture {
	return model.Architecture{Cell: cell, Channels: channelCount, Kernel: kernelSize, Steps: stepCount, Classes: classCount}
}

// FeedForward returns the architecture of a feed-forward network.
func FeedForward(name string, variant model.Variant, classCount int) model.Architecture {
	return model.Architecture{Cell: name, Steps: 1, Classes: classCount, Variant: variant}
}
