package canvas

import (
	"bytes"
	"image"
	"image/color"
	"image/draw"
	"slices"
	"strconv"
	"time"

	"codeberg.org/go-pdf/fpdf"
)

// EncodePDF encodes the canvas as one page, with its fonts embedded.
func (c *Canvas) EncodePDF() ([]byte, error) {
	doc := fpdf.NewCustom(&fpdf.InitType{UnitStr: "mm", Size: fpdf.SizeType{Wd: c.Width, Ht: c.Height}})
	doc.SetTitle(Font{}.replaceMissingGlyphs(c.Title), true)
	doc.SetCatalogSort(true) // with the fixed dates, this makes the output deterministic
	doc.SetCreationDate(time.Unix(0, 0).UTC())
	doc.SetModificationDate(time.Unix(0, 0).UTC())
	doc.AddPage()
	doc.SetLineJoinStyle("round")
	c.replay(&pdfRenderer{Fpdf: doc, embeddedFonts: map[*fontFile]string{}, imageWidths: map[int]bool{}})
	var b bytes.Buffer
	err := doc.Output(&b)
	return b.Bytes(), err
}

type pdfRenderer struct {
	*fpdf.Fpdf
	embeddedFonts map[*fontFile]string // the name of each in the document
	imageWidths   map[int]bool         // pixel widths of the registered images
}

func (w *pdfRenderer) drawPath(points []Point, closed bool, paint PaintStyle) {
	w.paintPath(paint, func(style string) {
		w.MoveTo(points[0].X, points[0].Y)
		for _, p := range points[1:] {
			w.LineTo(p.X, p.Y)
		}
		if closed {
			w.ClosePath()
		}
		w.DrawPath(style)
	})
}

func (w *pdfRenderer) drawCircle(center Point, radius float64, paint PaintStyle) {
	w.paintPath(paint, func(style string) { w.Circle(center.X, center.Y, radius, style) })
}

// paintPath fills and strokes in two passes, because fpdf has one opacity for both.
func (w *pdfRenderer) paintPath(paint PaintStyle, tracePath func(style string)) {
	if paint.Fill.A > 0 {
		w.setColor(paint.Fill, w.SetFillColor)
		tracePath("F")
	}
	if paint.Stroke.A > 0 {
		w.setColor(paint.Stroke, w.SetDrawColor)
		w.SetLineWidth(paint.Width)
		w.SetDashPattern(paint.Dashes, 0)
		tracePath("D")
	}
}

func (w *pdfRenderer) setColor(c color.NRGBA, set func(r, g, b int)) {
	set(int(c.R), int(c.G), int(c.B))
	w.SetAlpha(float64(c.A)/255, "Normal")
}

func (w *pdfRenderer) drawText(t textRun) {
	file := t.font.getFile()
	if w.embeddedFonts[file] == "" {
		w.embeddedFonts[file] = "Font" + strconv.Itoa(len(w.embeddedFonts))
		// The font is copied because fpdf modifies it during subsetting.
		w.AddUTF8FontFromBytes(w.embeddedFonts[file], "", slices.Clone(file.ttf))
	}
	w.SetFont(w.embeddedFonts[file], "", t.font.Points)
	w.setColor(t.font.Color, w.SetTextColor)
	t.text = t.font.replaceMissingGlyphs(t.text)
	w.TransformBegin()
	w.TransformRotate(t.degrees, t.origin.X, t.origin.Y)
	w.Text(t.origin.X-float64(t.anchor)*t.font.MeasureWidth(t.text), t.origin.Y, t.text)
	w.TransformEnd()
}

// drawImage pads img to a unique width and clips the padding. fpdf sorts images by
// width alone, so the order of images with equal widths would be nondeterministic.
func (w *pdfRenderer) drawImage(r Rect, enlarged *enlargedImage) {
	img := enlarged.getRGBA()
	width := img.Rect.Dx()
	for w.imageWidths[width] {
		width++
	}
	w.imageWidths[width] = true
	padded := image.NewRGBA(image.Rect(0, 0, width, img.Rect.Dy()))
	draw.Draw(padded, padded.Rect, image.White, image.Point{}, draw.Src)
	draw.Draw(padded, img.Rect, img, image.Point{}, draw.Src)

	name, options := strconv.Itoa(width), fpdf.ImageOptions{ImageType: "png"}
	w.RegisterImageOptionsReader(name, options, bytes.NewReader(encodePNG(padded)))
	w.SetAlpha(1, "Normal")
	w.ClipRect(r.X, r.Y, r.W, r.H, false)
	w.ImageOptions(name, r.X, r.Y, r.W*float64(width)/float64(img.Rect.Dx()), r.H, false, options, 0, "")
	w.ClipEnd()
}
