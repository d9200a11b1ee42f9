package stimuli

import (
	"image"
	"image/color"

	"github.com/fogleman/gg"

	"xilab/stats/table"
	"xilab/stimuli/geom"
	"xilab/stimuli/internal/fifo"
)

// Stimulus is a scene with its dots, and its position in the design.
type Stimulus struct {
	Scene *Scene
	Dots  []Dot // the fixation, then the cue; or none
	Label int   // 1 if the dots are on the same object or maze segment, else 0; or the source's label

	ConditionIndex int // into Design.Conditions
	AttemptIndex   int // from 0, counting all attempted scenes
	Outline        int // from 1, counting the accepted scenes
	Object         int // from 1, back to front: the object under the fixation; 0 if none or unknown
	Item           int // from 1; the stimuli of one item were matched with each other
	Row            int // Trial.Row of the trial that gave the stimulus, or 0

	// Measures holds each of Set.MeasureNames: 1 or 0 for true or false, NaN where undefined. A Stream computes no measures.
	Measures map[string]float64

	index *table.Table // to which Row refers, or nil
}

// DisplayDotDiameter is the diameter, in units, of the discs that Stimulus.RenderImage draws.
const DisplayDotDiameter = 5

// DotColor is the orange in which dots are displayed.
var DotColor = color.RGBA{R: 0xe6, G: 0x7e, B: 0x00, A: 0xff}

// RenderImage renders the stimulus for participants, width pixels wide. A dot of one unit becomes an orange disc, and a larger one an orange square.
func (s *Stimulus) RenderImage(width int) (image.Image, error) {
	return s.RenderImageWithDiscs(width, DisplayDotDiameter)
}

// RenderImageWithDiscs is RenderImage with discs of the given diameter. On a canvas of over 150 units, the diameter grows in proportion.
func (s *Stimulus) RenderImageWithDiscs(width int, diameter float64) (image.Image, error) {
	gray, err := s.Scene.RenderImage(width)
	if err != nil || s.Dots == nil {
		return gray, err
	}
	canvas := gg.NewContextForImage(gray)
	scale := float64(width) / float64(s.Scene.Width)
	canvas.Scale(scale, scale)
	canvas.SetColor(DotColor)
	radius := diameter / 2 * float64(max(s.Scene.Width, s.Scene.Height, DefaultCanvasSize)) / DefaultCanvasSize
	for _, dot := range s.Dots {
		if dot.Side > 1 {
			canvas.DrawRectangle(dot.X, dot.Y, dot.Side, dot.Side)
		} else {
			canvas.DrawCircle(dot.Center().X, dot.Center().Y, radius)
		}
		canvas.Fill()
	}
	return canvas.Image(), nil
}

// Sequence is a *Set or a *Stream. It is safe for concurrent use.
type Sequence interface {
	Len() int
	At(index int) (*Stimulus, error)
}

// Frames renders a sequence at a model's input size. It is safe for concurrent use.
type Frames struct {
	Sequence
	width, height int
	planes        *fifo.Cache[*Scene, geom.Plane]
}

// NewFrames returns stimuli as planes of width x height pixels.
func NewFrames(stimuli Sequence, width, height int) *Frames {
	return &Frames{stimuli, width, height, fifo.NewCache[*Scene, geom.Plane]()}
}

// Fill writes the stimulus with the given index into two row-major planes, and returns its label. pixels receives Scene.Render.
// dots must be all zero, or nil; each dot becomes a square of ones, max(1, round(side × scale)) pixels wide.
func (f *Frames) Fill(index int, pixels, dots []float32) (label int, err error) {
	stimulus, err := f.At(index)
	if err != nil {
		return 0, err
	}
	plane, err := f.planes.Get(stimulus.Scene, func() (geom.Plane, error) { return stimulus.Scene.Render(f.width, f.height) })
	if err != nil {
		return 0, err
	}
	copy(pixels, plane.Pix)
	if len(dots) == 0 {
		return stimulus.Label, nil
	}
	for _, dot := range stimulus.Dots {
		bounds := stimulus.Scene.GetDotPixels(dot, f.width, f.height)
		for y := bounds.Min.Y; y < bounds.Max.Y; y++ {
			geom.FillSlice(dots[y*f.width:][bounds.Min.X:bounds.Max.X], 1)
		}
	}
	return stimulus.Label, nil
}

// LocateCue returns the pixels of the second dot of the stimulus with the given index. They are empty if it has no dots.
func (f *Frames) LocateCue(index int) (image.Rectangle, error) {
	stimulus, err := f.At(index)
	if err != nil || len(stimulus.Dots) < 2 {
		return image.Rectangle{}, err
	}
	return stimulus.Scene.GetDotPixels(stimulus.Dots[1], f.width, f.height), nil
}
