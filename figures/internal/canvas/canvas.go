// Package canvas records drawing commands and encodes them as PNG, SVG or PDF.
//
// Lengths are in millimeters from the top left corner. The only primitives are paths, circles, text and images.
package canvas

import (
	"cmp"
	"image"
	"image/color"
)

// Point is a position on the canvas.
type Point struct{ X, Y float64 }

// Rect is a rectangle with its top left corner at (X, Y), width W and height H.
type Rect struct{ X, Y, W, H float64 }

// Right returns the x of the right edge.
func (r Rect) Right() float64 { return r.X + r.W }

// Bottom returns the y of the bottom edge.
func (r Rect) Bottom() float64 { return r.Y + r.H }

// Corners returns the rectangle as a polygon.
func (r Rect) Corners() []Point {
	return []Point{{r.X, r.Y}, {r.Right(), r.Y}, {r.Right(), r.Bottom()}, {r.X, r.Bottom()}}
}

// PaintStyle specifies how a path is filled and stroked. A zero color disables that operation.
type PaintStyle struct {
	Fill, Stroke color.NRGBA
	Width        float64
	Dashes       []float64
}

// Canvas is a list of drawing commands on a white background. Its size may be set after drawing.
type Canvas struct {
	Width, Height float64
	Title         string
	LineScale     float64 // multiplies the width of each stroke; zero means 1
	// UnprintableTexts lists the texts with characters that the font lacks. SVG keeps these characters; PNG and PDF show a box for each.
	UnprintableTexts []string

	commands []func(renderer)
}

// renderer executes drawing commands for one output format.
type renderer interface {
	drawPath(points []Point, closed bool, pen PaintStyle)
	drawCircle(center Point, radius float64, pen PaintStyle)
	drawText(t textRun)
	drawImage(r Rect, img *enlargedImage)
}

func (c *Canvas) replay(target renderer) {
	for _, command := range c.commands {
		command(target)
	}
}

func (c *Canvas) scaleWidth(paint PaintStyle) float64 { return paint.Width * cmp.Or(c.LineScale, 1) }

// DrawLine strokes the open path through points.
func (c *Canvas) DrawLine(paint PaintStyle, points ...Point) {
	if len(points) > 1 {
		paint.Fill, paint.Width = color.NRGBA{}, c.scaleWidth(paint)
		c.commands = append(c.commands, func(target renderer) { target.drawPath(points, false, paint) })
	}
}

// DrawPolygon fills and strokes the closed path through points.
func (c *Canvas) DrawPolygon(paint PaintStyle, points ...Point) {
	if len(points) > 2 {
		paint.Width = c.scaleWidth(paint)
		c.commands = append(c.commands, func(target renderer) { target.drawPath(points, true, paint) })
	}
}

// DrawCircle fills and strokes a circle.
func (c *Canvas) DrawCircle(paint PaintStyle, center Point, radius float64) {
	paint.Width = c.scaleWidth(paint)
	c.commands = append(c.commands, func(target renderer) { target.drawCircle(center, radius, paint) })
}

// DrawImage scales img, which must not be empty, to fill r. The pixels are read only when the canvas is first encoded.
func (c *Canvas) DrawImage(r Rect, img image.Image) {
	enlarged := newEnlargedImage(img, r)
	c.commands = append(c.commands, func(target renderer) { target.drawImage(r, enlarged) })
}

// DrawCanvas draws other with its top left corner at position.
func (c *Canvas) DrawCanvas(other *Canvas, position Point) {
	c.UnprintableTexts = append(c.UnprintableTexts, other.UnprintableTexts...)
	c.commands = append(c.commands, func(target renderer) { other.replay(translatedRenderer{target, position}) })
}

// translatedRenderer adds offset to all coordinates.
type translatedRenderer struct {
	renderer
	offset Point
}

func (s translatedRenderer) translate(p Point) Point {
	return Point{p.X + s.offset.X, p.Y + s.offset.Y}
}

func (s translatedRenderer) drawPath(points []Point, closed bool, paint PaintStyle) {
	translated := make([]Point, len(points))
	for i, p := range points {
		translated[i] = s.translate(p)
	}
	s.renderer.drawPath(translated, closed, paint)
}

func (s translatedRenderer) drawCircle(center Point, radius float64, paint PaintStyle) {
	s.renderer.drawCircle(s.translate(center), radius, paint)
}

func (s translatedRenderer) drawText(t textRun) {
	t.origin = s.translate(t.origin)
	s.renderer.drawText(t)
}

func (s translatedRenderer) drawImage(r Rect, img *enlargedImage) {
	s.renderer.drawImage(Rect{r.X + s.offset.X, r.Y + s.offset.Y, r.W, r.H}, img)
}
