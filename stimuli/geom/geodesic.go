package geom

import "math"

// halfPixelPoint is a position in half pixels: corners of pixels are even, and their centers odd.
type halfPixelPoint struct{ x, y int }

func (a halfPixelPoint) distanceTo(b halfPixelPoint) float64 {
	return math.Sqrt(float64((a.x-b.x)*(a.x-b.x)+(a.y-b.y)*(a.y-b.y))) / 2
}

// corner is a point where three pixels of a mask meet one outside it. A shortest path turns only at such points.
type corner struct {
	halfPixelPoint
	diagonal int   // +1 if the outside pixel is up-left or down-right of it, else −1
	visible  []int // the corners that can follow this one on a shortest path; nil until needed
}

// isTangent reports whether the line from the corner to p passes the outside pixel, instead of intersecting it.
func (c *corner) isTangent(p halfPixelPoint) bool { return (p.x-c.x)*(p.y-c.y)*c.diagonal <= 0 }

// Geodesics finds exact shortest paths, at any angle, within the area of a mask. It searches the visibility graph of the mask's corners.
type Geodesics struct {
	mask      Mask
	corners   []corner
	source    int
	distances []float64 // from the source to each corner
}

// NewGeodesics finds the corners of m.
func (m Mask) NewGeodesics() *Geodesics {
	g := &Geodesics{mask: m, source: -1}
	for y := 1; y < m.Height; y++ {
		for x := 1; x < m.Width; x++ {
			a, b, c, d := m.At(x-1, y-1), m.At(x, y-1), m.At(x-1, y), m.At(x, y)
			if b && c && a != d {
				g.corners = append(g.corners, corner{halfPixelPoint: halfPixelPoint{2 * x, 2 * y}, diagonal: 1})
			} else if a && d && b != c {
				g.corners = append(g.corners, corner{halfPixelPoint: halfPixelPoint{2 * x, 2 * y}, diagonal: -1})
			}
		}
	}
	return g
}

func (g *Geodesics) getCenter(i int) halfPixelPoint {
	return halfPixelPoint{2*(i%g.mask.Width) + 1, 2*(i/g.mask.Width) + 1}
}

// GetDistance returns the geodesic distance between the centers of the pixels from and to, or +Inf if
// no path joins them. Consecutive calls with the same from share their work.
func (g *Geodesics) GetDistance(from, to int) float64 {
	target := g.getCenter(to)
	if g.isVisible(g.getCenter(from), target) {
		return g.getCenter(from).distanceTo(target)
	}
	if g.source != from {
		g.computeDistances(from)
	}
	minDistance := math.Inf(1)
	for i := range g.corners {
		c := &g.corners[i]
		if d := g.distances[i] + c.distanceTo(target); d < minDistance && c.isTangent(target) && g.isVisible(target, c.halfPixelPoint) {
			minDistance = d
		}
	}
	return minDistance
}

// computeDistances runs Dijkstra's algorithm from the pixel from to all corners.
func (g *Geodesics) computeDistances(from int) {
	g.source, g.distances = from, make([]float64, len(g.corners))
	FillSlice(g.distances, math.Inf(1))
	var queue priorityQueue
	source := g.getCenter(from)
	for i := range g.corners {
		if c := &g.corners[i]; c.isTangent(source) && g.isVisible(source, c.halfPixelPoint) {
			queue.relax(g.distances, i, source.distanceTo(c.halfPixelPoint))
		}
	}
	for i, ok := queue.popCheapest(g.distances); ok; i, ok = queue.popCheapest(g.distances) {
		c := &g.corners[i]
		if c.visible == nil {
			c.visible = []int{}
			for j := range g.corners {
				if d := &g.corners[j]; j != i && c.isTangent(d.halfPixelPoint) && d.isTangent(c.halfPixelPoint) &&
					g.isVisible(c.halfPixelPoint, d.halfPixelPoint) {
					c.visible = append(c.visible, j)
				}
			}
		}
		for _, j := range c.visible {
			queue.relax(g.distances, j, g.distances[i]+c.distanceTo(g.corners[j].halfPixelPoint))
		}
	}
}

// axisTraversal tracks one coordinate of a segment from pixel to pixel.
type axisTraversal struct {
	pixel, step        int
	nextBorder, length int // half pixels to the next border, and to the end
	borderOffset       int // 1 if the segment lies on a pixel border, so that the preceding pixel also counts
}

func newAxisTraversal(from, to int) axisTraversal {
	m := axisTraversal{pixel: from / 2, step: 1, nextBorder: 2 - from%2, length: max(to-from, from-to)}
	if to < from {
		m.pixel, m.step = (from-1)>>1, -1
	} else if to == from {
		m.borderOffset = 1 - from%2
	}
	return m
}

// isVisible reports whether the segment ab stays within the mask, without passing between pixels that touch only at a corner.
func (g *Geodesics) isVisible(a, b halfPixelPoint) bool {
	x, y := newAxisTraversal(a.x, b.x), newAxisTraversal(a.y, b.y)
	wasInside, wasAdjacentInside := true, true
	for {
		isInside, isAdjacentInside := g.mask.At(x.pixel, y.pixel), g.mask.At(x.pixel-x.borderOffset, y.pixel-y.borderOffset)
		if (!isInside || !wasInside) && (!isAdjacentInside || !wasAdjacentInside) {
			return false
		}
		if x.nextBorder >= x.length && y.nextBorder >= y.length {
			return true
		}
		wasInside, wasAdjacentInside = isInside, isAdjacentInside
		order := x.nextBorder*y.length - y.nextBorder*x.length
		if order == 0 && !g.mask.At(x.pixel+x.step, y.pixel) && !g.mask.At(x.pixel, y.pixel+y.step) {
			return false
		}
		if order <= 0 {
			x.pixel, x.nextBorder = x.pixel+x.step, x.nextBorder+2
		}
		if order >= 0 {
			y.pixel, y.nextBorder = y.pixel+y.step, y.nextBorder+2
		}
	}
}
