package geom

// Mask is a set of pixels in a grid.
type Mask struct {
	Width, Height int
	Pix           []bool // row-major
}

// NewMask returns an empty mask.
func NewMask(width, height int) Mask { return Mask{width, height, make([]bool, width*height)} }

// At reports whether pixel (x, y) is in the mask. It is false beyond the grid.
func (m Mask) At(x, y int) bool {
	return uint(x) < uint(m.Width) && uint(y) < uint(m.Height) && m.Pix[y*m.Width+x]
}

// Paint sets the pixels inside rings to isSet.
func (m Mask) Paint(rings []Ring, isSet bool) {
	ScanInterior(rings, m.Width, m.Height, func(start, end int) { FillSlice(m.Pix[start:end], isSet) })
}

// FillSlice assigns value to every element of slice.
func FillSlice[T any](slice []T, value T) {
	for i := range slice {
		slice[i] = value
	}
}

// LabelComponents numbers the 4-connected components of m from 1, in row-major order.
// It returns the component of each pixel, 0 outside the mask, and the area of each component.
func (m Mask) LabelComponents() (components []int32, areas []int) {
	components, areas = make([]int32, len(m.Pix)), []int{0}
	var stack []int
	for seed, isSet := range m.Pix {
		if !isSet || components[seed] != 0 {
			continue
		}
		component, area := int32(len(areas)), 0
		for stack = append(stack, seed); len(stack) > 0; {
			start := stack[len(stack)-1]
			stack = stack[:len(stack)-1]
			if components[start] != 0 {
				continue
			}
			rowStart, end := start-start%m.Width, start
			for start > rowStart && m.Pix[start-1] {
				start--
			}
			for end < rowStart+m.Width && m.Pix[end] {
				end++
			}
			FillSlice(components[start:end], component)
			area += end - start
			for _, rowOffset := range [2]int{-m.Width, m.Width} {
				if rowStart+rowOffset < 0 || rowStart+rowOffset >= len(m.Pix) {
					continue
				}
				wasSet := false
				for i, isSet := range m.Pix[start+rowOffset : end+rowOffset] {
					if isSet && !wasSet && components[start+rowOffset+i] == 0 {
						stack = append(stack, start+rowOffset+i)
					}
					wasSet = isSet
				}
			}
		}
		areas = append(areas, area)
	}
	return components, areas
}

// Indicator returns 1 if condition is true, and otherwise 0.
func Indicator(condition bool) float64 {
	if condition {
		return 1
	}
	return 0
}

// CountPixels returns the number of pixels in m.
func (m Mask) CountPixels() (count int) {
	for _, isSet := range m.Pix {
		if isSet {
			count++
		}
	}
	return count
}
