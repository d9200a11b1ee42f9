package linedrawing

import (
	"image"
	"math"

	"xilab/stimuli/geom"
)

// The resolution at which lines are thinned and redrawn.
const (
	redrawPixelsPerUnit = 4
	redrawSide          = redrawPixelsPerUnit * frameUnits
)

// redrawLines returns frame with the center lines of d.lines drawn at the typical training width.
// A line that reaches the edge of the image continues to the edge of frame, so that padding joins no regions.
func (d *Drawing) redrawLines(frame image.Rectangle) geom.Plane {
	visible, scale := frame.Intersect(image.Rectangle{Max: d.size}), redrawSide/float64(frame.Dx())
	scalePoint := func(p image.Point) image.Point {
		return image.Pt(int(math.Round(float64(p.X)*scale)), int(math.Round(float64(p.Y)*scale)))
	}
	// The whole frame is resampled, so that the result does not depend on how much of it is padding.
	offset, end := scalePoint(visible.Min.Sub(frame.Min)), scalePoint(visible.Max.Sub(frame.Min))
	scaledVisible := image.Rect(offset.X, offset.Y, max(end.X, offset.X+1), max(end.Y, offset.Y+1))
	lines := cropMask(resizeMask(cropMask(d.lines, frame), redrawSide, redrawSide), scaledVisible)
	fillHoles(lines, redrawPixelsPerUnit*redrawPixelsPerUnit)

	plane, anchors := geom.NewPlane(redrawSide, redrawSide), map[image.Point]bool{}
	drawSegment := func(start, end image.Point) {
		segment := geom.Ring{geom.Pt(float64(start.X), float64(start.Y)), geom.Pt(float64(end.X), float64(end.Y))}
		segment = geom.MapRings([]geom.Ring{segment}, geom.Pt(float64(offset.X)+0.5, float64(offset.Y)+0.5).Add)[0]
		geom.Stroke(plane.Pix, redrawSide, redrawSide, segment, d.trainingWidths.getTypical()*redrawPixelsPerUnit)
	}
	right, down := image.Pt(1, 0), image.Pt(0, 1)
	for _, edge := range []struct{ start, step, outward image.Point }{
		{image.Point{}, right, down.Mul(-1)}, {image.Pt(0, lines.Height-1), right, down},
		{image.Point{}, down, right.Mul(-1)}, {image.Pt(lines.Width-1, 0), down, right},
	} {
		for _, anchor := range findRunCenters(lines, edge.start, edge.step) {
			anchors[anchor] = true
			drawSegment(anchor, anchor.Add(edge.outward.Mul(redrawSide)))
		}
	}
	thinMask(lines, anchors)
	for i, isSet := range lines.Pix {
		if p := image.Pt(i%lines.Width, i/lines.Width); isSet {
			drawSegment(p, p)
		}
	}
	return plane
}

// findRunCenters returns the middle pixel of each run of mask along the row or column that begins at start.
// It skips a run that covers the whole row or column, such as a frame, since that separates no regions along it.
func findRunCenters(mask geom.Mask, start, step image.Point) (centers []image.Point) {
	runLength := 0
	for i := range max(mask.Width, mask.Height) + 1 {
		if p := start.Add(step.Mul(i)); mask.At(p.X, p.Y) {
			runLength++
		} else if runLength > 0 {
			if runLength < step.X*mask.Width+step.Y*mask.Height {
				centers = append(centers, p.Sub(step.Mul(runLength/2+1)))
			}
			runLength = 0
		}
	}
	return centers
}

// resizeMask resamples mask without opening a line: a pixel of the result is set if it overlaps any pixel of mask.
func resizeMask(mask geom.Mask, width, height int) geom.Mask {
	resized := geom.NewMask(width, height)
	for i, isSet := range mask.Pix {
		if !isSet {
			continue
		}
		x, y := i%mask.Width, i/mask.Width
		left, right := x*width/mask.Width, ((x+1)*width+mask.Width-1)/mask.Width
		for row := y * height / mask.Height; row*mask.Height < (y+1)*height; row++ {
			geom.FillSlice(resized.Pix[row*width:][left:right], true)
		}
	}
	return resized
}
