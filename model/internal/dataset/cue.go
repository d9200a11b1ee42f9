package dataset

import (
	"errors"
	"image"
	"slices"
)

// CueLocator is a Source that distinguishes the cue from the fixation dot. model.CueLocator documents the method.
type CueLocator interface {
	LocateCue(index int) (image.Rectangle, error)
}

func locateCue(source Source, index int) (image.Rectangle, error) {
	if locator, ok := source.(CueLocator); ok {
		return locator.LocateCue(index)
	}
	return image.Rectangle{}, errors.New("the model has signed dots, so its data set must implement model.CueLocator, as stimuli.Frames does")
}

// LocateCue implements CueLocator.
func (s Subset) LocateCue(index int) (image.Rectangle, error) {
	return locateCue(s.Source, s.Indexes[index])
}

// negateCue sets the pixels of dots within cue to −1. If that covers the fixation dot, it redraws that dot beside the cue,
// towards the image's center, because two dots at one position are still two.
func (l Layout) negateCue(dots []float32, cue image.Rectangle) {
	fillRectangle := func(r image.Rectangle, value float32) {
		r = r.Intersect(image.Rect(0, 0, l.Width, l.Height))
		for y := r.Min.Y; y < r.Max.Y; y++ {
			for x := r.Min.X; x < r.Max.X; x++ {
				dots[y*l.Width+x] = value
			}
		}
	}
	if fillRectangle(cue, -1); slices.Max(dots) <= 0 {
		offset := cue.Dx()
		if cue.Min.X+cue.Max.X > l.Width {
			offset = -offset
		}
		fillRectangle(cue.Add(image.Pt(offset, 0)), 1)
	}
}
