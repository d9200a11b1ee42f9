package linedrawing

import (
	"image"
	"math"
	"slices"

	"xilab/stimuli/geom"
)

func getLongerSide(size image.Point) int { return max(size.X, size.Y) }

func maskAbove(plane geom.Plane, threshold float32) geom.Mask {
	mask := geom.NewMask(plane.Width, plane.Height)
	for i, level := range plane.Pix {
		mask.Pix[i] = level > threshold
	}
	return mask
}

// getBounds returns the bounding box of the pixels of mask.
func getBounds(mask geom.Mask) (bounds image.Rectangle) {
	for i, isSet := range mask.Pix {
		if isSet {
			x, y := i%mask.Width, i/mask.Width
			bounds = bounds.Union(image.Rect(x, y, x+1, y+1))
		}
	}
	return bounds
}

func cropMask(mask geom.Mask, bounds image.Rectangle) geom.Mask {
	cropped := geom.NewMask(bounds.Dx(), bounds.Dy())
	overlap := bounds.Intersect(image.Rect(0, 0, mask.Width, mask.Height))
	for y := overlap.Min.Y; y < overlap.Max.Y; y++ {
		copy(cropped.Pix[(y-bounds.Min.Y)*cropped.Width+overlap.Min.X-bounds.Min.X:], mask.Pix[y*mask.Width:][overlap.Min.X:overlap.Max.X])
	}
	return cropped
}

// cropPlane returns (plane − offset) / divisor within bounds, and 0 where bounds exceed the plane.
func cropPlane(plane geom.Plane, bounds image.Rectangle, offset, divisor float32) geom.Plane {
	cropped, overlap := geom.NewPlane(bounds.Dx(), bounds.Dy()), bounds.Intersect(image.Rect(0, 0, plane.Width, plane.Height))
	for y := overlap.Min.Y; y < overlap.Max.Y; y++ {
		for x := overlap.Min.X; x < overlap.Max.X; x++ {
			cropped.Pix[(y-bounds.Min.Y)*cropped.Width+x-bounds.Min.X] = (plane.Pix[y*plane.Width+x] - offset) / divisor
		}
	}
	return cropped
}

// countBoundaryEdges returns the number of pixel sides between the mask and the rest of its grid.
func countBoundaryEdges(mask geom.Mask) (count int) {
	countDifferences := func(a, b []bool) {
		for i, isSet := range a {
			if isSet != b[i] {
				count++
			}
		}
	}
	for row := range slices.Chunk(mask.Pix, mask.Width) {
		countDifferences(row[1:], row)
	}
	countDifferences(mask.Pix[mask.Width:], mask.Pix)
	return count
}

// getLineLength returns half of the perimeter of lines, in pixels. Averaged over directions, a unit of perimeter has 4/π pixel sides.
func getLineLength(lines geom.Mask) float64 { return float64(countBoundaryEdges(lines)) * math.Pi / 8 }

// removeSpecks removes from lines the isolated components that are less than about one unit across.
// In an image without noise, specks that make up most of the lines are a dotted line, and are kept.
func removeSpecks(lines geom.Mask, isNoisy bool) {
	dilated := geom.NewMask(lines.Width, lines.Height)
	for i, isSet := range lines.Pix {
		if !isSet {
			continue
		}
		x, y := i%lines.Width, i/lines.Width
		for row := max(0, y-1); row < min(lines.Height, y+2); row++ {
			geom.FillSlice(dilated.Pix[row*lines.Width:][max(0, x-1):min(lines.Width, x+2)], true)
		}
	}
	components, areas := dilated.LabelComponents()
	speckSide, speckArea, totalArea := 3+max(lines.Width, lines.Height)/frameUnits, 0, 0
	for _, area := range areas {
		if totalArea += area; area < speckSide*speckSide {
			speckArea += area
		}
	}
	if isNoisy || 4*speckArea < 3*totalArea {
		for i, component := range components {
			if areas[component] < speckSide*speckSide {
				lines.Pix[i] = false
			}
		}
	}
}

// fillHoles adds to mask the components of its complement that have less than minArea pixels.
func fillHoles(mask geom.Mask, minArea int) {
	complement := geom.NewMask(mask.Width, mask.Height)
	for i, isSet := range mask.Pix {
		complement.Pix[i] = !isSet
	}
	components, areas := complement.LabelComponents()
	for i, component := range components {
		mask.Pix[i] = areas[component] < minArea
	}
}

// thinMask reduces mask in place to curves of one pixel, and preserves its topology (Guo and Hall, 1989). It never removes anchors.
func thinMask(mask geom.Mask, anchors map[image.Point]bool) {
	var remaining, removable []image.Point
	for i, isSet := range mask.Pix {
		if p := image.Pt(i%mask.Width, i/mask.Width); isSet && !anchors[p] {
			remaining = append(remaining, p)
		}
	}
	for pass, unchangedCount := 0, 0; unchangedCount < 2; pass++ {
		kept := remaining[:0]
		removable = removable[:0]
		for _, p := range remaining {
			if isRemovable(mask, p, pass%2) {
				removable = append(removable, p)
			} else {
				kept = append(kept, p)
			}
		}
		for _, p := range removable {
			mask.Pix[p.Y*mask.Width+p.X] = false
		}
		if remaining, unchangedCount = kept, unchangedCount+1; len(removable) > 0 {
			unchangedCount = 0
		}
	}
}

// neighborOffsets go counterclockwise from the right.
var neighborOffsets = [8]image.Point{{1, 0}, {1, -1}, {0, -1}, {-1, -1}, {-1, 0}, {-1, 1}, {0, 1}, {1, 1}}

// isRemovable reports whether p meets Guo and Hall's conditions for subiteration 0 or 1.
func isRemovable(mask geom.Mask, p image.Point, subiteration int) bool {
	if mask.At(p.X-1, p.Y) && mask.At(p.X+1, p.Y) && mask.At(p.X, p.Y-1) && mask.At(p.X, p.Y+1) { // most pixels; they have no crossing
		return false
	}
	var neighbors [9]bool // the first is repeated at the end
	for i := range neighbors {
		offset := neighborOffsets[(i+4*subiteration)%8]
		neighbors[i] = mask.At(p.X+offset.X, p.Y+offset.Y)
	}
	var crossingCount, evenPairCount, oddPairCount float64
	for i := 0; i < 8; i += 2 {
		crossingCount += geom.Indicator(!neighbors[i] && (neighbors[i+1] || neighbors[i+2]))
		evenPairCount += geom.Indicator(neighbors[i] || neighbors[i+1])
		oddPairCount += geom.Indicator(neighbors[i+1] || neighbors[i+2])
	}
	pairCount := min(evenPairCount, oddPairCount)
	isOnOtherSide := neighbors[0] && (neighbors[1] || neighbors[2] || !neighbors[7]) // the other subiteration handles p
	return crossingCount == 1 && 2 <= pairCount && pairCount <= 3 && !isOnOtherSide
}
