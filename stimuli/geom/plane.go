package geom

import (
	"image"
	"image/draw"
	"math"
)

// Plane is a row-major grayscale image, with values from 0 (black) to 1.
type Plane struct {
	Width, Height int
	Pix           []float32
}

// NewPlane returns a black plane.
func NewPlane(width, height int) Plane { return Plane{width, height, make([]float32, width*height)} }

// ToGray quantizes p to 256 levels.
func (p Plane) ToGray() *image.Gray {
	gray := image.NewGray(image.Rect(0, 0, p.Width, p.Height))
	for i, level := range p.Pix {
		gray.Pix[i] = uint8(level*255 + 0.5)
	}
	return gray
}

// A Filter gives the weight of a source pixel for a target pixel. offset is the distance
// between their centers, and ratio is the size of the target pixel, both in source pixels.
type Filter struct {
	radius float64 // in pixels of the coarser grid
	weight func(offset, ratio float64) float64
}

// Area weights each source pixel by its overlap with the target pixel.
var Area = Filter{1, func(offset, ratio float64) float64 {
	return max(0, min(offset+0.5, ratio/2)-max(offset-0.5, -ratio/2))
}}

// Bicubic is Keys' kernel with a = −1/2, widened when shrinking, as in Pillow.
var Bicubic = Filter{2, func(offset, ratio float64) float64 {
	t := math.Abs(offset) / max(ratio, 1)
	switch {
	case t < 1:
		return (1.5*t-2.5)*t*t + 1
	case t < 2:
		return ((-0.5*t+2.5)*t-4)*t + 2
	}
	return 0
}}

// getTaps returns, for target pixel i, the index of the first source pixel, and appends the normalized weights from there on.
func (f Filter) getTaps(i, targetCount, sourceCount int, weights []float32) (int, []float32) {
	ratio := float64(sourceCount) / float64(targetCount)
	center, radius := (float64(i)+0.5)*ratio, f.radius*max(ratio, 1)
	first, sum := findFirstCenter(center-radius, sourceCount), float32(0)
	for j, end := first, findFirstCenter(center+radius, sourceCount); j < end; j++ {
		weight := float32(f.weight(float64(j)+0.5-center, ratio))
		if weight == 0 && len(weights) == 0 {
			first++
			continue
		}
		weights = append(weights, weight)
		sum += weight
	}
	for weights[len(weights)-1] == 0 {
		weights = weights[:len(weights)-1]
	}
	for j := range weights {
		weights[j] /= sum
	}
	return first, weights
}

// Resize returns p resampled with f, or p itself if it already has that size.
func (p Plane) Resize(width, height int, f Filter) Plane {
	if p.Width == width && p.Height == height {
		return p
	}
	return p.resampleAndTranspose(height, f).resampleAndTranspose(width, f)
}

// Blur returns p convolved with a Gaussian. Near the border, the kernel is renormalized over the pixels within p.
func (p Plane) Blur(sdX, sdY float64) Plane {
	gaussian := func(sd float64) Filter {
		return Filter{4*sd + 0.5, func(offset, _ float64) float64 { return math.Exp(-offset * offset / (2 * sd * sd)) }}
	}
	return p.resampleAndTranspose(p.Height, gaussian(sdY)).resampleAndTranspose(p.Width, gaussian(sdX))
}

// resampleAndTranspose resamples the columns to height pixels, clips to [0, 1] and transposes.
func (p Plane) resampleAndTranspose(height int, f Filter) Plane {
	result, sums := NewPlane(height, p.Width), make([]float32, p.Width)
	var weights []float32
	for y := range height {
		var first int
		first, weights = f.getTaps(y, height, p.Height, weights[:0])
		clear(sums)
		for j, weight := range weights {
			for x, level := range p.Pix[(first+j)*p.Width:][:len(sums)] {
				sums[x] += weight * level
			}
		}
		for x, level := range sums {
			if level > 0 {
				result.Pix[x*height+y] = min(level, 1)
			}
		}
	}
	return result
}

// MaskBelow returns the pixels whose value is less than threshold.
func (p Plane) MaskBelow(threshold float32) Mask {
	mask := NewMask(p.Width, p.Height)
	for i, value := range p.Pix {
		mask.Pix[i] = value < threshold
	}
	return mask
}

// ConvertToPlane returns the luma of img, composited over black. If invert is true, it returns 1 − the luma of img composited over white.
func ConvertToPlane(img image.Image, invert bool) Plane {
	gray := image.NewGray16(img.Bounds())
	if invert {
		draw.Draw(gray, gray.Rect, image.White, image.Point{}, draw.Src)
	}
	draw.Draw(gray, gray.Rect, img, gray.Rect.Min, draw.Over)
	plane := NewPlane(gray.Rect.Dx(), gray.Rect.Dy())
	for i := range plane.Pix {
		if plane.Pix[i] = float32(int(gray.Pix[2*i])<<8|int(gray.Pix[2*i+1])) / 0xffff; invert {
			plane.Pix[i] = 1 - plane.Pix[i]
		}
	}
	return plane
}
