package geom

// Trace returns the boundaries of m, including holes. They pass through the midpoints of pixel sides, and omit vertices
// wherever that moves the boundary by at most tolerance. Below a tolerance of 0.35, Paint restores m exactly.
func (m Mask) Trace(tolerance float64) []Ring {
	var rings []Ring
	var boundary Ring
	isLeftSideVisited := make([]bool, len(m.Pix))
	for y := range m.Height {
		wasSet := false
		for x, isSet := range m.Pix[y*m.Width:][:m.Width] {
			if isSet && !wasSet && !isLeftSideVisited[y*m.Width+x] {
				boundary = m.followBoundary(boundary[:0], x, y, isLeftSideVisited)
				rings = append(rings, simplifyRing(boundary, tolerance))
			}
			wasSet = isSet
		}
	}
	return rings
}

// followBoundary follows pixel sides with the mask on its right, from the left side of pixel (x0, y0) until it returns there.
func (m Mask) followBoundary(boundary Ring, x0, y0 int, isLeftSideVisited []bool) Ring {
	x, y, dx, dy := x0, y0+1, 0, -1
	for {
		boundary = append(boundary, Pt(float64(2*x+dx)/2, float64(2*y+dy)/2))
		x, y = x+dx, y+dy
		if dy < 0 {
			isLeftSideVisited[y*m.Width+x] = true
		}
		switch {
		case !m.At(x+(dx-dy-1)/2, y+(dy+dx-1)/2): // ahead and to the right
			dx, dy = -dy, dx
		case m.At(x+(dx+dy-1)/2, y+(dy-dx-1)/2): // ahead and to the left
			dx, dy = dy, -dx
		}
		if x == x0 && y == y0+1 && dy < 0 {
			return boundary
		}
	}
}

// simplifyRing removes vertices by the Douglas-Peucker algorithm.
func simplifyRing(ring Ring, tolerance float64) Ring {
	var simplified Ring
	var simplifyRange func(start, end int)
	simplifyRange = func(start, end int) {
		a, b := ring[start], ring[end%len(ring)]
		farthest, maxSquare := 0, tolerance*tolerance
		for i := start + 1; i < end; i++ {
			if offset := ring[i].Sub(ring[i].ProjectOnSegment(a, b)); offset.Dot(offset) > maxSquare {
				farthest, maxSquare = i, offset.Dot(offset)
			}
		}
		if farthest == 0 {
			simplified = append(simplified, a)
			return
		}
		simplifyRange(start, farthest)
		simplifyRange(farthest, end)
	}
	simplifyRange(0, len(ring))
	return simplified
}
