package geom

import (
	"iter"
	"math"
)

// Discs holds, for each pixel of a mask, the diameter of the largest inscribed disc centered on it; 0 outside the mask.
type Discs struct {
	width     int
	Diameters []float64
}

// ComputeDiscs returns the inscribed discs of m. The true boundary is on average a quarter of a
// pixel nearer than the center of the nearest outside pixel, so diameters are accurate to half a pixel.
func (m Mask) ComputeDiscs() Discs {
	d := Discs{m.Width, m.NewDistanceField().ComputeAll()}
	for i, isSet := range m.Pix {
		if isSet {
			d.Diameters[i] = 2*d.Diameters[i] - 0.5
		}
	}
	return d
}

// listNeighbors yields the 8-connected neighbors of pixel i that are in the mask, with their distances.
func (d Discs) listNeighbors(i int) iter.Seq2[int, float64] {
	return func(yield func(int, float64) bool) {
		x, y, height := i%d.width, i/d.width, len(d.Diameters)/d.width
		for row := max(y-1, 0); row < min(y+2, height); row++ {
			for column := max(x-1, 0); column < min(x+2, d.width); column++ {
				distance := 1.0
				if row != y && column != x {
					distance = math.Sqrt2
				}
				if j := row*d.width + column; j != i && d.Diameters[j] > 0 && !yield(j, distance) {
					return
				}
			}
		}
	}
}

// NewWidthFunc returns a function that gives the diameter of the largest disc that covers the center of a pixel of the mask.
// The function tests the discs in decreasing size, and caches its results.
func (d Discs) NewWidthFunc() func(pixel int) float64 {
	type disc struct {
		x, y     int32
		diameter float64
	}
	var buckets [][]disc // by the integer part of the diameter
	for i, diameter := range d.Diameters {
		if diameter > 0 && !d.isContained(i) {
			for len(buckets) <= int(diameter) {
				buckets = append(buckets, nil)
			}
			buckets[int(diameter)] = append(buckets[int(diameter)], disc{int32(i % d.width), int32(i / d.width), diameter})
		}
	}
	widths := make([]float64, len(d.Diameters))
	return func(pixel int) float64 {
		x, y := pixel%d.width, pixel/d.width
		for i := len(buckets) - 1; widths[pixel] == 0 && i >= 0; i-- {
			for _, c := range buckets[i] {
				if dx, dy := int(c.x)-x, int(c.y)-y; float64(4*(dx*dx+dy*dy)) <= c.diameter*c.diameter {
					widths[pixel] = max(widths[pixel], c.diameter)
				}
			}
		}
		return widths[pixel]
	}
}

// isContained reports whether the disc of a neighbor contains the disc of pixel i.
func (d Discs) isContained(i int) bool {
	for j, distance := range d.listNeighbors(i) {
		if d.Diameters[j]+1e-9 >= d.Diameters[i]+2*distance {
			return true
		}
	}
	return false
}
