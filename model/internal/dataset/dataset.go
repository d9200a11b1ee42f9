// Package dataset converts stimuli to a network's input tensors, and provides synthetic stimuli for timing.
package dataset

import (
	"context"

	"xilab/internal/parallel"
	"xilab/model/internal/graph"
)

// Source supplies stimuli. model.Dataset documents the methods.
type Source interface {
	Len() int
	Fill(index int, image, dots []float32) (label int, err error)
}

// Subset is the stimuli of a Source at the given indexes.
type Subset struct {
	Source  Source
	Indexes []int
}

// Len implements Source.
func (s Subset) Len() int { return len(s.Indexes) }

// Fill implements Source.
func (s Subset) Fill(index int, image, dots []float32) (int, error) {
	return s.Source.Fill(s.Indexes[index], image, dots)
}

// Planes holds one stimulus: its image, followed by its dots.
type Planes []float32

// Layout describes a network's input channels: CopyCount copies of the image, followed by the dots if HasDots is set.
type Layout struct {
	Height, Width, CopyCount int
	HasDots                  bool
	HasSignedDots            bool // the cue is −1
}

// ReadStimulus renders the stimulus of source at index into p.
func (l Layout) ReadStimulus(p Planes, source Source, index int) (label int, err error) {
	clear(p)
	dots := p[len(p)/2:]
	if label, err = source.Fill(index, p[:len(p)/2], dots); err != nil || !l.HasSignedDots {
		return label, err
	}
	cue, err := locateCue(source, index)
	l.negateCue(dots, cue)
	return label, err
}

// BatchShape returns the shape of a batch of inputs.
func (l Layout) BatchShape(batchSize int) graph.Shape {
	shape := graph.Shape{N: batchSize, C: l.CopyCount, H: l.Height, W: l.Width, Field: true}
	if l.HasDots {
		shape.C++
	}
	return shape
}

// NewPlanes allocates the planes of one stimulus.
func (l Layout) NewPlanes() Planes { return make(Planes, 2*l.Height*l.Width) }

// SetItem copies stimulus to the item of batch at itemIndex.
func (l Layout) SetItem(batch *graph.Tensor, itemIndex int, stimulus Planes) {
	area := l.Height * l.Width
	for c := range batch.Shape.C {
		channel := batch.Data[(itemIndex*batch.Shape.C+c)*area:]
		for i, v := range stimulus[c/l.CopyCount*area:][:area] {
			channel[i] = float64(v)
		}
	}
}

// FillBatch renders len(labels) stimuli of source, starting at firstIndex, into batch and labels.
func (l Layout) FillBatch(ctx context.Context, batch *graph.Tensor, labels []int, source Source, firstIndex, threadCount int) error {
	return parallel.ForEach(ctx, len(labels), parallel.Options{WorkerCount: threadCount}, func(_ context.Context, _, i int) (err error) {
		stimulus := l.NewPlanes()
		labels[i], err = l.ReadStimulus(stimulus, source, firstIndex+i)
		l.SetItem(batch, i, stimulus)
		return err
	})
}
