package imageio

import (
	"fmt"
	"image"
	"image/color"
	"math"
	"slices"
)

// TransparentLabel is the label of pixels that are less than half opaque.
const TransparentLabel = math.MinInt64

// LabelImage is an image in which pixels have the same label if, and only if, they have the same stored value.
type LabelImage struct {
	Size   image.Point
	Labels []int64 // row-major
	// IsNumeric is true if the labels are palette indices or gray values. Otherwise they are packed colors.
	IsNumeric bool
	Palette   color.Palette // nil unless the labels are palette indices

	white int64 // the gray value of white
}

// ReadLabels reads the file at path as a LabelImage, and applies its EXIF orientation.
func ReadLabels(path string) (*LabelImage, error) {
	h, err := readHeader(path)
	if err != nil {
		return nil, err
	}
	if isTIFFStack(path) {
		return nil, fmt.Errorf("%s has several pages; a mask is one page, with one value for each object", path)
	}
	result := &LabelImage{Size: h.size, Labels: make([]int64, h.size.X*h.size.Y), IsNumeric: true}
	if h.numeric != nil {
		samples, err := h.readSamples()
		if err != nil {
			return nil, err
		}
		for i, sample := range samples {
			if sample != math.Trunc(sample) || math.Abs(sample) > 1<<53 {
				return nil, fmt.Errorf("%s has the value %.7g at (%d, %d); the labels of a mask must be integers", path, sample, i%h.size.X, i/h.size.X)
			}
			result.Labels[i] = int64(sample)
		}
	} else if img, err := h.decode(); err != nil {
		return nil, err
	} else if err := checkOpacity(img); err != nil {
		return nil, fmt.Errorf("%s %w", path, err)
	} else {
		result.setLabels(img)
	}
	if result.white = 0xff; slices.Max(result.Labels) > 0xff {
		result.white = 0xffff
	}
	result.applyOrientation(h.orientation)
	return result, nil
}

// checkOpacity returns an error if regions of one color differ only in opacity, which a label ignores.
// A region has a 3 x 3 block of equal pixels, which the soft edge of an object lacks.
func checkOpacity(img image.Image) error {
	if _, isPaletted := img.(*image.Paletted); isPaletted || img.(interface{ Opaque() bool }).Opaque() {
		return nil
	}
	opacityByColor, interior := map[color.NRGBA64]uint16{}, img.Bounds().Inset(1)
	for i := range interior.Dx() * interior.Dy() {
		x, y := interior.Min.X+i%interior.Dx(), interior.Min.Y+i/interior.Dx()
		pixel := getStraightColor(img, x, y)
		key := color.NRGBA64{R: pixel.R, G: pixel.G, B: pixel.B}
		isNewRegion := pixel.A != 0 && pixel.A != opacityByColor[key]
		for offset := 0; isNewRegion && offset < 9; offset++ {
			isNewRegion = getStraightColor(img, x+offset%3-1, y+offset/3-1) == pixel
		}
		if !isNewRegion {
			continue
		}
		if other, found := opacityByColor[key]; found {
			return fmt.Errorf("has regions of one color with opacities %d and %d of 255; save each object with its own gray value or color", other>>8, pixel.A>>8)
		}
		opacityByColor[key] = pixel.A
	}
	return nil
}

func (l *LabelImage) setLabels(img image.Image) {
	paletted, isPaletted := img.(*image.Paletted)
	if isPaletted {
		l.Palette = paletted.Palette
	}
	bounds, is8Bit := img.Bounds(), true
	l.Size, l.Labels = bounds.Size(), l.Labels[:bounds.Dx()*bounds.Dy()] // the frame of a GIF file may be smaller than its header
	for i := range l.Labels {
		x, y := bounds.Min.X+i%l.Size.X, bounds.Min.Y+i/l.Size.X
		switch pixel := getStraightColor(img, x, y); {
		case pixel.A < 0x8000:
			l.Labels[i] = TransparentLabel
		case isPaletted:
			l.Labels[i] = int64(paletted.ColorIndexAt(x, y))
		default:
			l.Labels[i] = int64(pixel.B)<<32 | int64(pixel.G)<<16 | int64(pixel.R)
			l.IsNumeric, is8Bit = l.IsNumeric && pixel.R == pixel.G && pixel.G == pixel.B, is8Bit && pixel.R%0x101 == 0
		}
	}
	if isPaletted || !l.IsNumeric {
		return
	}
	valueMask := int64(0xffff)
	if is8Bit {
		valueMask = 0xff
	}
	for i, label := range l.Labels {
		if label != TransparentLabel {
			l.Labels[i] = label & valueMask
		}
	}
}

// getStraightColor returns a pixel without premultiplied alpha, which would give the soft edge of an object many colors.
func getStraightColor(img image.Image, x, y int) color.NRGBA64 {
	pixel := img.(image.RGBA64Image).RGBA64At(x, y) // every decoder returns this interface; At would allocate
	if pixel.A == 0xffff || pixel.A == 0 {
		return color.NRGBA64(pixel)
	}
	if straight, ok := img.At(x, y).(color.NRGBA); ok {
		return color.NRGBA64{uint16(straight.R) * 0x101, uint16(straight.G) * 0x101, uint16(straight.B) * 0x101, pixel.A}
	}
	return color.NRGBA64Model.Convert(img.At(x, y)).(color.NRGBA64)
}

// applyOrientation does for the labels what exifTransforms do for colors.
func (l *LabelImage) applyOrientation(orientation uint16) {
	if exifTransforms[orientation] == nil {
		return
	}
	size, labels := l.Size, l.Labels
	if l.Labels = make([]int64, len(labels)); orientation >= 5 {
		l.Size = image.Pt(size.Y, size.X)
	}
	for i, label := range labels {
		x, y := i%size.X, i/size.X
		if slices.Contains([]uint16{2, 3, 7, 8}, orientation) {
			x = size.X - 1 - x
		}
		if slices.Contains([]uint16{3, 4, 6, 7}, orientation) {
			y = size.Y - 1 - y
		}
		if orientation >= 5 {
			x, y = y, x
		}
		l.Labels[y*l.Size.X+x] = label
	}
}

// GetColor returns the color in which label is displayed. Gray values of at most 255 count as 8-bit values, whatever the file's bit depth.
func (l *LabelImage) GetColor(label int64) color.NRGBA {
	switch {
	case label == TransparentLabel:
		return color.NRGBA{}
	case l.Palette != nil:
		straight := color.NRGBAModel.Convert(l.Palette[label]).(color.NRGBA)
		return color.NRGBA{straight.R, straight.G, straight.B, 0xff}
	case l.IsNumeric:
		level := uint8(max(0, min(label, l.white)) * 0xff / l.white)
		return color.NRGBA{level, level, level, 0xff}
	}
	return color.NRGBA{uint8(label >> 8), uint8(label >> 24), uint8(label >> 40), 0xff}
}
