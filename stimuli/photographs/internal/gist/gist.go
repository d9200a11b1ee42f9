// Package gist describes an image by its oriented energy (Oliva and Torralba, 2001),
// and fits the linear classifiers that Sofer et al. (2015) apply to those features.
package gist

import (
	"math"
	"math/cmplx"
	"slices"
	"sync"

	"gonum.org/v1/gonum/dsp/fourier"
)

const (
	// Side is the width and height of the input, in pixels.
	Side = 112
	// FeatureCount is the length of the result of ComputeFeatures.
	FeatureCount = scaleCount * orientationCount * blockCount * blockCount

	scaleCount, orientationCount = 4, 8
	blockCount                   = 4 // along each side
	margin                       = 8 // reflected pixels on each side, which separate opposite borders in the circular convolution
	paddedSide                   = Side + 2*margin
)

// sampleTransferFunction samples gain, a function of frequencies in cycles per pixel, in the order of the Fourier transform.
func sampleTransferFunction(gain func(fx, fy float64) float64) []float64 {
	getFrequency := func(i int) float64 { return float64((i+paddedSide/2)%paddedSide-paddedSide/2) / paddedSide }
	gains := make([]float64, paddedSide*paddedSide)
	for i := range gains {
		gains[i] = gain(getFrequency(i%paddedSide), getFrequency(i/paddedSide))
	}
	return gains
}

// getFilters returns a Gaussian whose gain is 1/2 at 4 cycles per padded image, and the Gabor filters, finest first:
//
//	exp(−3.5 (f / f₀ − 1)² − 2π (θ + θ₀)²),  f₀ = 0.3 / 1.85ˢ,  θ₀ = π o / 8
var getFilters = sync.OnceValues(func() (blur []float64, gabors [][]float64) {
	const cutoff = 4.0 / paddedSide
	blur = sampleTransferFunction(func(fx, fy float64) float64 { return math.Exp2(-(fx*fx + fy*fy) / (cutoff * cutoff)) })
	for s := range scaleCount {
		for o := range orientationCount {
			gabors = append(gabors, sampleTransferFunction(func(fx, fy float64) float64 {
				radial := math.Hypot(fx, fy)/(0.3/math.Pow(1.85, float64(s))) - 1
				angular := math.Remainder(math.Atan2(fy, fx)+math.Pi*float64(o)/orientationCount, 2*math.Pi)
				return math.Exp(-3.5*radial*radial - 2*math.Pi*angular*angular)
			}))
		}
	}
	return blur, gabors
})

// ComputeFeatures returns the mean magnitude of each Gabor filter's response in each block of pixels,
// which has Side × Side values from 0 to 1. The image is first whitened:
// with x = ln(1 + 255 v) and d = x − blur(x), it becomes d / (0.2 + √blur(d²)).
func ComputeFeatures(pixels []float32) []float64 {
	blur, gabors := getFilters()
	f := &convolver{fourier.NewCmplxFFT(paddedSide), make([]complex128, paddedSide*paddedSide)}
	reflectIndex := func(i int) int { return min(max(i-margin, margin-1-i), 2*Side+margin-1-i) }
	x, squares := make([]complex128, paddedSide*paddedSide), make([]complex128, paddedSide*paddedSide)
	for i := range x {
		x[i] = complex(math.Log1p(255*float64(pixels[reflectIndex(i/paddedSide)*Side+reflectIndex(i%paddedSide)])), 0)
	}
	for i, mean := range f.apply(f.computeSpectrum(x), blur) {
		x[i] = complex(real(x[i]-mean), 0)
		squares[i] = x[i] * x[i]
	}
	for i, variance := range f.apply(f.computeSpectrum(squares), blur) {
		x[i] /= complex(0.2+math.Sqrt(cmplx.Abs(variance)), 0)
	}

	const blockSide = Side / blockCount
	features, spectrum := make([]float64, FeatureCount), f.computeSpectrum(x)
	for k, gabor := range gabors {
		response := f.apply(spectrum, gabor)
		for y := range Side {
			for x, v := range response[(y+margin)*paddedSide+margin:][:Side] {
				features[(k*blockCount+y/blockSide)*blockCount+x/blockSide] += math.Sqrt(real(v)*real(v)+imag(v)*imag(v)) / (blockSide * blockSide)
			}
		}
	}
	return features
}

// convolver convolves padded images.
type convolver struct {
	fft      *fourier.CmplxFFT
	response []complex128
}

func (f *convolver) computeSpectrum(x []complex128) []complex128 {
	return transformBothAxes(slices.Clone(x), f.fft.Coefficients)
}

// apply returns the image with the given spectrum, filtered by gains. The next call overwrites it.
func (f *convolver) apply(spectrum []complex128, gains []float64) []complex128 {
	for i, v := range spectrum {
		gain := gains[i] / (paddedSide * paddedSide) // gonum's inverse is not normalized
		f.response[i] = complex(real(v)*gain, imag(v)*gain)
	}
	return transformBothAxes(f.response, f.fft.Sequence)
}

// transformBothAxes transforms the rows of x and then its columns, in place.
func transformBothAxes(x []complex128, transform func(dst, src []complex128) []complex128) []complex128 {
	for range 2 {
		for row := range slices.Chunk(x, paddedSide) {
			transform(row, row)
		}
		for i := range paddedSide {
			for j := range i {
				x[i*paddedSide+j], x[j*paddedSide+i] = x[j*paddedSide+i], x[i*paddedSide+j]
			}
		}
	}
	return x
}
