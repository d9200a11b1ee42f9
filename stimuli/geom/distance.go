package geom

import (
	"math"
	"slices"
)

// DistanceField gives exact Euclidean distances to the nearest pixel outside a mask.
// It precomputes the vertical distances and searches a row on demand, so a few queries are cheap.
type DistanceField struct {
	width             int
	verticalDistances []int16
}

// NewDistanceField returns the distance field of m. Positions beyond the grid do not count as outside the mask.
func (m Mask) NewDistanceField() DistanceField {
	verticalDistances := make([]int16, len(m.Pix))
	for i, isSet := range m.Pix {
		if !isSet {
			continue
		}
		if i < m.Width {
			verticalDistances[i] = int16(m.Width + m.Height)
		} else {
			verticalDistances[i] = verticalDistances[i-m.Width] + 1
		}
	}
	for i := len(verticalDistances) - m.Width - 1; i >= 0; i-- {
		verticalDistances[i] = min(verticalDistances[i], verticalDistances[i+m.Width]+1)
	}
	return DistanceField{m.Width, verticalDistances}
}

// At returns the distance from the center of pixel i to the center of the nearest pixel outside the mask.
func (d DistanceField) At(i int) float64 {
	x := i % d.width
	row := d.verticalDistances[i-x:][:d.width]
	minSquare := int(row[x]) * int(row[x])
	for dx := 1; dx*dx < minSquare && dx < d.width; dx++ {
		if x >= dx {
			minSquare = min(minSquare, dx*dx+int(row[x-dx])*int(row[x-dx]))
		}
		if x+dx < d.width {
			minSquare = min(minSquare, dx*dx+int(row[x+dx])*int(row[x+dx]))
		}
	}
	return math.Sqrt(float64(minSquare))
}

// ComputeAll returns At(i) for every pixel, in linear time. The squared distance along a row is the lower envelope of a parabola
// for each of its pixels (Meijster, Roerdink and Hesselink, 2000).
func (d DistanceField) ComputeAll() []float64 {
	type segment struct{ column, start int } // the parabola of column is the lowest from x = start on
	distances, envelope := make([]float64, 0, len(d.verticalDistances)), make([]segment, 0, d.width)
	for row := range slices.Chunk(d.verticalDistances, max(d.width, 1)) {
		getSquare := func(x, column int) int { return (x-column)*(x-column) + int(row[column])*int(row[column]) }
		envelope = envelope[:0]
		for column := range row {
			start := 0
			for ; len(envelope) > 0; envelope = envelope[:len(envelope)-1] {
				if last := envelope[len(envelope)-1]; getSquare(last.start, last.column) <= getSquare(last.start, column) {
					start = 1 + (getSquare(0, column)-getSquare(0, last.column))/(2*(column-last.column))
					break
				}
			}
			if start < len(row) {
				envelope = append(envelope, segment{column, start})
			}
		}
		for x, i := 0, 0; x < len(row); x++ {
			if i+1 < len(envelope) && x == envelope[i+1].start {
				i++
			}
			distances = append(distances, math.Sqrt(float64(getSquare(x, envelope[i].column))))
		}
	}
	return distances
}

// ContainsDisc reports whether some pixel is farther than radius from every pixel outside m, including those beyond the grid.
func (m Mask) ContainsDisc(radius float64) bool {
	distances := m.NewDistanceField()
	for i, isSet := range m.Pix {
		x, y := i%m.Width, i/m.Width
		fitsGrid := float64(min(x+1, y+1, m.Width-x, m.Height-y)) > radius
		if isSet && fitsGrid && float64(distances.verticalDistances[i]) > radius && distances.At(i) > radius {
			return true
		}
	}
	return false
}
