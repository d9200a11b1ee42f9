package canvas

import (
	"encoding/binary"
	"hash/crc32"
	"image"
	"math"
	"slices"

	"github.com/fogleman/gg"
	"golang.org/x/image/draw"
	"golang.org/x/image/font/sfnt"
)

const (
	mmPerInch = 25.4
	// PixelsPerMM is the resolution of PNG files: 300 dots per inch.
	PixelsPerMM = 300 / mmPerInch
)

func toPixels(mm, pixelsPerMM float64) int { return int(math.Round(mm * pixelsPerMM)) }

// EncodePNG encodes the canvas at 300 dots per inch.
func (c *Canvas) EncodePNG() []byte {
	return insertResolutionChunk(encodePNG(c.Rasterize(PixelsPerMM)))
}

// Rasterize renders the canvas on a white image at the resolution pixelsPerMM.
func (c *Canvas) Rasterize(pixelsPerMM float64) *image.RGBA {
	img := image.NewRGBA(image.Rect(0, 0, toPixels(c.Width, pixelsPerMM), toPixels(c.Height, pixelsPerMM)))
	draw.Draw(img, img.Rect, image.White, image.Point{}, draw.Src)
	c.RasterizeOnto(img, pixelsPerMM)
	return img
}

// RasterizeOnto renders the canvas over img at the resolution pixelsPerMM.
func (c *Canvas) RasterizeOnto(img *image.RGBA, pixelsPerMM float64) {
	context := gg.NewContextForRGBA(img)
	context.Scale(pixelsPerMM, pixelsPerMM)
	context.SetLineCapButt()
	c.replay(rasterRenderer{context, img, pixelsPerMM})
}

// insertResolutionChunk inserts the pHYs chunk, which image/png does not write, so
// that word processors import the figure at its physical size.
func insertResolutionChunk(file []byte) []byte {
	const headerSize = 33
	pixelsPerMeter := uint32(toPixels(1000, PixelsPerMM))
	chunk := []byte("\x00\x00\x00\x09pHYs")
	chunk = binary.BigEndian.AppendUint32(chunk, pixelsPerMeter)
	chunk = binary.BigEndian.AppendUint32(chunk, pixelsPerMeter)
	chunk = append(chunk, 1)
	chunk = binary.BigEndian.AppendUint32(chunk, crc32.ChecksumIEEE(chunk[4:]))
	return slices.Insert(file, headerSize, chunk...)
}

type rasterRenderer struct {
	*gg.Context
	img         *image.RGBA
	pixelsPerMM float64
}

func (c rasterRenderer) drawPath(points []Point, closed bool, paint PaintStyle) {
	for _, p := range points {
		c.LineTo(p.X, p.Y)
	}
	if closed {
		c.ClosePath()
		c.LineTo(points[1].X, points[1].Y) // gg does not join a path's two ends
	}
	c.paintPath(paint)
}

func (c rasterRenderer) drawCircle(center Point, radius float64, paint PaintStyle) {
	c.DrawRegularPolygon(24, center.X, center.Y, radius, 0)
	c.paintPath(paint)
}

func (c rasterRenderer) paintPath(paint PaintStyle) {
	if paint.Fill.A > 0 {
		c.SetColor(paint.Fill)
		c.FillPreserve()
	}
	if paint.Stroke.A > 0 {
		// gg takes line widths and dashes in pixels, regardless of the transform.
		dashes := make([]float64, len(paint.Dashes))
		for i, d := range paint.Dashes {
			dashes[i] = d * c.pixelsPerMM
		}
		c.SetDash(dashes...)
		c.SetLineWidth(paint.Width * c.pixelsPerMM)
		c.SetColor(paint.Stroke)
		c.StrokePreserve()
	}
	c.ClearPath()
}

// drawText fills glyph outlines, because gg's text rendering blurs when rotated.
func (c rasterRenderer) drawText(t textRun) {
	t.text = t.font.replaceMissingGlyphs(t.text)
	c.Push()
	c.Translate(t.origin.X, t.origin.Y)
	c.Rotate(-gg.Radians(t.degrees))
	c.Translate(-float64(t.anchor)*t.font.MeasureWidth(t.text), 0)
	c.Scale(t.font.emSize()/glyphScale, t.font.emSize()/glyphScale)
	for _, r := range t.text {
		g := t.font.loadGlyph(r)
		for _, s := range g.outline {
			a, b := s.Args[0], s.Args[1]
			switch s.Op {
			case sfnt.SegmentOpMoveTo:
				c.MoveTo(float64(a.X), float64(a.Y))
			case sfnt.SegmentOpLineTo:
				c.LineTo(float64(a.X), float64(a.Y))
			default: // TrueType has quadratic curves only
				c.QuadraticTo(float64(a.X), float64(a.Y), float64(b.X), float64(b.Y))
			}
		}
		c.Translate(g.advance*glyphScale, 0)
	}
	c.paintPath(PaintStyle{Fill: t.font.Color})
	c.Pop()
}

func (c rasterRenderer) drawImage(r Rect, enlarged *enlargedImage) {
	img := enlarged.getRGBA()
	bounds := image.Rect(toPixels(r.X, c.pixelsPerMM), toPixels(r.Y, c.pixelsPerMM), toPixels(r.Right(), c.pixelsPerMM), toPixels(r.Bottom(), c.pixelsPerMM))
	scaler := draw.ApproxBiLinear
	if img.Rect.Dx() > 2*bounds.Dx() {
		scaler = draw.BiLinear // slower, but preserves thin lines
	}
	scaler.Scale(c.img, bounds, img, img.Rect, draw.Over, nil)
}
