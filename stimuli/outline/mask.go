package outline

import (
	"fmt"
	"image"
	"slices"

	"xilab/internal/imageio"
	"xilab/stimuli/geom"
)

// traceTolerance, in pixels, straightens the pixel steps of a traced boundary.
const traceTolerance = 0.6

// labelMask is an image in which each object has one label.
type labelMask struct {
	*imageio.LabelImage
	path           string
	distinctLabels []int64 // in the order of their first pixels
	bounds         map[int64]image.Rectangle
}

func readLabelMask(path string) (*labelMask, error) {
	labels, err := imageio.ReadLabels(path)
	if err != nil {
		return nil, err
	}
	m := &labelMask{LabelImage: labels, path: path, bounds: map[int64]image.Rectangle{}}
	for y := range m.Size.Y {
		row := m.Labels[y*m.Size.X:][:m.Size.X]
		for start, end := 0, 0; start < len(row); start = end {
			label := row[start]
			for end < len(row) && row[end] == label {
				end++
			}
			if _, isKnown := m.bounds[label]; !isKnown {
				m.distinctLabels = append(m.distinctLabels, label)
			}
			m.bounds[label] = m.bounds[label].Union(image.Rect(start, y, end, y+1))
		}
		if len(m.distinctLabels) > maxObjectCount+1 {
			return nil, fmt.Errorf("%s has over %d values; a mask has one value for each object", path, maxObjectCount)
		}
	}
	return m, nil
}

func (m *labelMask) getLabel(x, y int) int64 { return m.Labels[y*m.Size.X+x] }

func (m *labelMask) hasLabel(label int64) bool { return slices.Contains(m.distinctLabels, label) }

// formatLabel returns label as the setting background accepts it.
func (m *labelMask) formatLabel(label int64) string {
	if m.IsNumeric {
		return fmt.Sprint(label)
	}
	c := m.GetColor(label)
	return fmt.Sprintf(`"#%02x%02x%02x"`, c.R, c.G, c.B)
}

// validateNotInterpolated returns an error if most labels fill no block of 3 x 3 pixels, as after anti-aliasing, resizing or JPEG compression.
func (m *labelMask) validateNotInterpolated() error {
	solidLabels, width, previous := map[int64]bool{}, m.Size.X, int64(imageio.TransparentLabel)
	for i := width + 1; i < len(m.Labels)-width-1; i++ {
		if label := m.Labels[i]; label != previous {
			isUniform := func(offset int) bool { return m.Labels[i-offset] == label && m.Labels[i+offset] == label }
			if isUniform(1) && isUniform(width) && isUniform(width-1) && isUniform(width+1) {
				solidLabels[label], previous = true, label
			}
		}
	}
	if m.hasLabel(imageio.TransparentLabel) {
		solidLabels[imageio.TransparentLabel] = true
	}
	if count := len(m.distinctLabels); 2*len(solidLabels) < count {
		return fmt.Errorf("%s has %d values, of which %d occur only in thin fragments, as after anti-aliasing or JPEG compression; "+
			"a mask has one value for each object", m.path, count, count-len(solidLabels))
	}
	return nil
}

// extractObject returns the pixels of label, within m.bounds[label].
func (m *labelMask) extractObject(label int64) geom.Mask {
	bounds := m.bounds[label]
	object := geom.NewMask(bounds.Dx(), bounds.Dy())
	for i := range object.Pix {
		object.Pix[i] = m.getLabel(bounds.Min.X+i%object.Width, bounds.Min.Y+i/object.Width) == label
	}
	return object
}

// traceObject returns the boundaries of the pixels of label.
func (m *labelMask) traceObject(label int64) []geom.Ring {
	corner := m.bounds[label].Min
	return geom.MapRings(m.extractObject(label).Trace(traceTolerance), geom.Pt(float64(corner.X), float64(corner.Y)).Add)
}
