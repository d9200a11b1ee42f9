package canvas

import (
	"bytes"
	"image"
	"image/color"
	"image/png"
	"math"
	"slices"
	"sync"

	"golang.org/x/image/draw"
)

// enlargedImage is an image with each pixel repeated by integer factors, to about the print resolution. Viewers interpolate an image
// when they scale it, and would blur the edges of large pixels. Each representation is computed once, on first use.
type enlargedImage struct {
	getRGBA func() *image.RGBA
	getPNG  func() []byte
}

func newEnlargedImage(img image.Image, r Rect) *enlargedImage {
	getFactor := func(mm float64, pixelCount int) int {
		return max(1, int(math.Round(mm/float64(pixelCount)*PixelsPerMM)))
	}
	size := img.Bounds().Size()
	factors := image.Pt(getFactor(r.W, size.X), getFactor(r.H, size.Y))
	bounds := image.Rect(0, 0, size.X*factors.X, size.Y*factors.Y)
	getSource := sync.OnceValue(func() *image.RGBA {
		source := image.NewRGBA(image.Rectangle{Max: size})
		draw.Draw(source, source.Rect, img, img.Bounds().Min, draw.Src)
		return source
	})
	e := &enlargedImage{}
	e.getRGBA = sync.OnceValue(func() *image.RGBA {
		return &image.RGBA{Pix: repeatPixels(getSource().Pix, size.X, 4, factors), Stride: 4 * bounds.Dx(), Rect: bounds}
	})
	e.getPNG = sync.OnceValue(func() []byte {
		// With a palette, the encoder compresses a third of the bytes, and does not try five filters on each row.
		if indexes, palette := indexColors(getSource()); palette != nil {
			return encodePNG(&image.Paletted{Pix: repeatPixels(indexes, size.X, 1, factors), Stride: bounds.Dx(), Rect: bounds, Palette: palette})
		}
		return encodePNG(e.getRGBA())
	})
	return e
}

// repeatPixels repeats each pixel of an image by factors. A row of pixels has width pixels of pixelSize bytes.
func repeatPixels(pixels []byte, width, pixelSize int, factors image.Point) []byte {
	if factors == image.Pt(1, 1) {
		return pixels
	}
	repeated := make([]byte, 0, len(pixels)*factors.X*factors.Y)
	for row := range slices.Chunk(pixels, width*pixelSize) {
		start := len(repeated)
		for pixel := range slices.Chunk(row, pixelSize) {
			for range factors.X {
				repeated = append(repeated, pixel...)
			}
		}
		for range factors.Y - 1 {
			repeated = append(repeated, repeated[start:][:len(row)*factors.X]...)
		}
	}
	return repeated
}

// indexColors returns the colors of img and each pixel's index among them, or nil if there are more than 256.
func indexColors(img *image.RGBA) (indexes []byte, palette color.Palette) {
	indexByColor := map[color.RGBA]int{}
	indexes = make([]byte, len(img.Pix)/4)
	var previous color.RGBA
	for i := range indexes {
		c := color.RGBA{img.Pix[4*i], img.Pix[4*i+1], img.Pix[4*i+2], img.Pix[4*i+3]}
		if i > 0 && c == previous { // most pixels
			indexes[i] = indexes[i-1]
			continue
		}
		index, found := indexByColor[c]
		if !found {
			if index = len(palette); index > math.MaxUint8 {
				return nil, nil
			}
			indexByColor[c], palette = index, append(palette, c)
		}
		indexes[i], previous = byte(index), c
	}
	return indexes, palette
}

// encodePNG encodes img, which must not be empty. Writing to memory cannot fail.
func encodePNG(img image.Image) []byte {
	var b bytes.Buffer
	if err := (&png.Encoder{CompressionLevel: png.BestSpeed}).Encode(&b, img); err != nil {
		panic(err)
	}
	return b.Bytes()
}
