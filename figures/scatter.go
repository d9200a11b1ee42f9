package figures

import (
	"image"
	"image/color"
	"math"

	"xilab/figures/internal/canvas"
)

// maxMarkers is the largest number of points drawn individually. More would
// hide each other, and make the SVG and PDF slow to open.
const maxMarkers = 5000

type scatterPoint struct {
	canvas.Point
	style   *seriesStyle
	flagged bool
}

// drawScatter draws markers[i] in panels[i]. Above maxMarkers in total, it draws their density
// instead, and returns a caption sentence that says so.
func drawScatter(panels []panel, markers [][]scatterPoint) string {
	totalCount := 0
	for _, d := range markers {
		totalCount += len(d)
	}
	if totalCount > maxMarkers {
		for i, p := range panels {
			p.DrawImage(p.Rect, renderDensity(p.Rect, markers[i]))
			drawBinnedCrosses(p, markers[i])
		}
		return "Points are binned; a bin's opacity rises with the logarithm of its count, within each panel."
	}
	for i, p := range panels {
		crowding := min(1, math.Sqrt(float64(len(markers[i]))/(p.W*p.H)))
		for _, d := range markers[i] {
			if d.flagged {
				drawCross(p.Canvas, d.Point, d.style.color, 0.7-0.2*crowding)
				continue
			}
			l := *d.style
			l.color = withOpacity(l.color, 0.75-0.45*crowding)
			l.drawMarker(p.Canvas, d.Point, 0.65-0.3*crowding)
		}
	}
	return ""
}

// drawBinnedCrosses draws one cross in each square bin that contains a flagged marker, so that the number of crosses is bounded.
func drawBinnedCrosses(p panel, markers []scatterPoint) {
	const binSide = 1.5 // mm
	occupied := map[image.Point]bool{}
	for _, d := range markers {
		if bin := image.Pt(int(d.X/binSide), int(d.Y/binSide)); d.flagged && !occupied[bin] {
			occupied[bin] = true
			drawCross(p.Canvas, d.Point, foreground, 0.4)
		}
	}
}

// renderDensity bins markers over r. A bin has the mean color of its markers, and is visible with a count of 1.
func renderDensity(r canvas.Rect, markers []scatterPoint) image.Image {
	const binSide = 0.6
	w, h := int(r.W/binSide), int(r.H/binSide)
	bins := make([]struct{ n, r, g, b int }, w*h)
	maxCount := 2
	for _, d := range markers {
		x, y := int((d.X-r.X)/r.W*float64(w)), int((d.Y-r.Y)/r.H*float64(h))
		b, c := &bins[min(max(y, 0), h-1)*w+min(max(x, 0), w-1)], d.style.color
		b.n, b.r, b.g, b.b = b.n+1, b.r+int(c.R), b.g+int(c.G), b.b+int(c.B)
		maxCount = max(maxCount, b.n)
	}
	img := image.NewNRGBA(image.Rect(0, 0, w, h))
	for i, b := range bins {
		if b.n > 0 {
			mean := color.NRGBA{R: uint8(b.r / b.n), G: uint8(b.g / b.n), B: uint8(b.b / b.n)}
			img.SetNRGBA(i%w, i/w, withOpacity(mean, 0.25+0.75*math.Log(float64(b.n))/math.Log(float64(maxCount))))
		}
	}
	return img
}

// computeJitter returns an offset in [−0.5, 0.5) for unit. Multiples of the golden ratio are evenly distributed and need no seed.
func computeJitter(unit int) float64 {
	_, fraction := math.Modf(0.5 + float64(unit)*math.Phi)
	return fraction - 0.5
}
