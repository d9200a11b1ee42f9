package coco

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"xilab/stimuli/geom"
)

// Segmentation is an instance's shape: polygons, or a run-length encoding.
type Segmentation struct {
	Polygons      [][]float64 // each x, y, x, y …
	Width, Height int         // of the run-length encoding
	Runs          []int       // the lengths of background and object in alternation, in column-major order
}

// UnmarshalJSON reads a list of polygons, a single polygon as coordinates or as [x, y] points,
// or {size, counts}, where counts is a list or a compressed string.
func (s *Segmentation) UnmarshalJSON(data []byte) (err error) {
	if data[0] != '{' {
		return s.unmarshalPolygons(data)
	}
	var encoded struct {
		Size   []int
		Counts json.RawMessage
	}
	if json.Unmarshal(data, &encoded) != nil || len(encoded.Size) != 2 || encoded.Counts == nil {
		return errors.New("a run-length segmentation needs size: [height, width] and counts")
	}
	s.Height, s.Width = encoded.Size[0], encoded.Size[1]
	var compressed string
	if json.Unmarshal(encoded.Counts, &compressed) == nil {
		s.Runs, err = decompressRuns(compressed)
	} else if json.Unmarshal(encoded.Counts, &s.Runs) != nil {
		err = errors.New("counts is neither a string nor a list of integers")
	}
	return err
}

func (s *Segmentation) unmarshalPolygons(data []byte) error {
	if json.Unmarshal(data, &s.Polygons) != nil {
		s.Polygons = make([][]float64, 1)
		if json.Unmarshal(data, &s.Polygons[0]) != nil {
			return fmt.Errorf("segmentation is %.40s; it must be a list of polygons, each [x, y, x, y, …], or {size, counts}", data)
		}
	}
	if len(s.Polygons) >= 3 && !slices.ContainsFunc(s.Polygons, func(polygon []float64) bool { return len(polygon) != 2 }) {
		s.Polygons = [][]float64{slices.Concat(s.Polygons...)}
	}
	return nil
}

// decompressRuns decodes signed numbers with five bits to a character, least significant
// first. From the fourth on, each is the difference from the run two positions earlier.
func decompressRuns(compressed string) (runs []int, err error) {
	const continuationBit, signBit = 0x20, 0x10
	value, shift := 0, 0
	for _, character := range compressed {
		if character -= '0'; character < 0 || character > 63 || shift > 30 {
			return nil, errors.New("counts is not a compressed run-length string")
		}
		value, shift = value|int(character&0x1f)<<shift, shift+5
		if character&continuationBit != 0 {
			continue
		}
		if character&signBit != 0 {
			value -= 1 << shift
		}
		if len(runs) > 2 {
			value += runs[len(runs)-2]
		}
		runs, value, shift = append(runs, value), 0, 0
	}
	return runs, nil
}

// Rasterize returns the shape on an image of width x height pixels, and the number of polygons that it skipped for having under three points.
func (s Segmentation) Rasterize(width, height int) (mask geom.Mask, degenerateCount int, err error) {
	mask = geom.NewMask(width, height)
	var rings []geom.Ring
	for _, coordinates := range s.Polygons {
		if len(coordinates)%2 != 0 {
			return mask, 0, fmt.Errorf("a polygon has %d coordinates; the number must be even", len(coordinates))
		}
		if len(coordinates) < 6 {
			degenerateCount++
			continue
		}
		var ring geom.Ring
		for point := range slices.Chunk(coordinates, 2) {
			ring = append(ring, geom.Pt(point[0], point[1]))
		}
		rings = append(rings, ring)
	}
	if err := validateRings(rings, width, height); err != nil {
		return mask, 0, err
	}
	for i := range rings {
		mask.Paint(rings[i:i+1], true)
	}
	if s.Runs != nil {
		err = s.paintRuns(mask)
	}
	return mask, degenerateCount, err
}

func (s Segmentation) paintRuns(mask geom.Mask) error {
	width, height, position := mask.Width, mask.Height, 0
	if s.Width != width || s.Height != height {
		return fmt.Errorf("run lengths have size [%d, %d], but the image's height and width are [%d, %d]", s.Height, s.Width, height, width)
	}
	for i, run := range s.Runs {
		if run < 0 || run > width*height-position {
			return fmt.Errorf("run %d, of %d pixels, does not fit in size [%d, %d]", i+1, run, height, width)
		}
		for j := position; i%2 == 1 && j < position+run; j++ {
			mask.Pix[j%height*width+j/height] = true
		}
		position += run
	}
	if position != width*height {
		return fmt.Errorf("run lengths add up to %d, but size [%d, %d] has %d pixels", position, height, width, width*height)
	}
	return nil
}

// validateRings checks that rings are in the pixels of a width x height image.
// Annotation tools let a vertex slightly exceed the image, so the tolerance is 2 pixels or 2%.
func validateRings(rings []geom.Ring, width, height int) error {
	low, high := geom.GetBounds(rings)
	if low.X > high.X { // there are no points
		return nil
	}
	if min(low.X, low.Y) >= 0 && max(high.X, high.Y) <= 1 && slices.ContainsFunc(slices.Concat(rings...), isInsideUnitSquare) {
		return errors.New("the coordinates of its polygons are fractions from 0 to 1; they must be in pixels")
	}
	for _, axis := range []struct {
		name, key string
		low, high float64
		size      int
	}{{"x", "width", low.X, high.X, width}, {"y", "height", low.Y, high.Y, height}} {
		tolerance := max(2, 0.02*float64(axis.size))
		for _, value := range []float64{axis.high, axis.low} {
			if value < -tolerance || value > float64(axis.size)+tolerance {
				return fmt.Errorf("a polygon reaches %s = %v, but the image's %s is %d", axis.name, value, axis.key, axis.size)
			}
		}
	}
	return nil
}

func isInsideUnitSquare(p geom.Point) bool { return 0 < p.X && p.X < 1 && 0 < p.Y && p.Y < 1 }

// GetContourRings returns s.Contours, which pass through the centers of the pixels of a width x height image.
func (s Segment) GetContourRings(width, height int) ([]geom.Ring, error) {
	rings := make([]geom.Ring, len(s.Contours))
	for i, contour := range s.Contours {
		for _, point := range contour {
			rings[i] = append(rings[i], geom.Pt(point[0][0], point[0][1]))
		}
	}
	return geom.MapRings(rings, geom.Pt(0.5, 0.5).Add), validateRings(rings, width, height)
}
