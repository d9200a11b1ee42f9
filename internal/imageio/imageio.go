// Package imageio reads image files as a viewer displays them.
package imageio

import (
	"cmp"
	"fmt"
	"image"
	"image/color"
	_ "image/gif" // the formats that image.Decode reads
	_ "image/jpeg"
	_ "image/png"
	"io"
	"math"
	"os"
	"slices"
	"strings"

	"github.com/bep/imagemeta"
	"github.com/disintegration/imaging"
	_ "golang.org/x/image/bmp"
	_ "golang.org/x/image/tiff"
	_ "golang.org/x/image/webp"

	"xilab/internal/validate"
)

// MaxSide is the largest width or height, in pixels, of an image that is read or rendered.
const MaxSide = 8192

// ValidateSize returns an error unless width and height are from 1 to MaxSide.
func ValidateSize(width, height int) error {
	return cmp.Or(validate.Range("the width in pixels", width, 1, MaxSide), validate.Range("the height in pixels", height, 1, MaxSide))
}

// IsHidden reports whether name is that of a file or directory that an operating system or a file server created.
func IsHidden(name string) bool {
	return strings.HasPrefix(name, ".") || name == "__MACOSX" || name == "@eaDir"
}

// exifTransforms map an EXIF orientation to the transform that undoes it. Orientations 5 to 8 swap width and height.
var exifTransforms = map[uint16]func(image.Image) *image.NRGBA{
	2: imaging.FlipH, 3: imaging.Rotate180, 4: imaging.FlipV,
	5: imaging.Transpose, 6: imaging.Rotate270, 7: imaging.Transverse, 8: imaging.Rotate90,
}

// header is what is known of a file before its pixels are decoded.
type header struct {
	path, format string
	size         image.Point // before the orientation is applied
	orientation  uint16
	numeric      *numericTIFF // nil for other files
}

func readHeader(path string) (header, error) {
	file, err := os.Open(path)
	if err != nil {
		return header{}, err
	}
	defer file.Close()
	h := header{path: path, format: "tiff", numeric: readNumericTIFF(file)}
	if h.numeric != nil {
		h.size = h.numeric.getSize()
	} else {
		var config image.Config
		config, h.format, err = image.DecodeConfig(file)
		h.size = image.Pt(config.Width, config.Height)
	}
	if err = cmp.Or(err, ValidateSize(h.size.X, h.size.Y)); err != nil {
		return h, wrapDecodeError(path, err)
	}
	h.orientation = readOrientation(file, h.format)
	return h, nil
}

// readSamples returns the values of a numericTIFF, in row-major order.
func (h header) readSamples() ([]float64, error) {
	data, err := os.ReadFile(h.path)
	if err != nil {
		return nil, err
	}
	samples, err := h.numeric.decode(data)
	if err != nil {
		return nil, wrapDecodeError(h.path, err)
	}
	if i := slices.IndexFunc(samples, func(sample float64) bool { return math.IsNaN(sample) || math.IsInf(sample, 0) }); i >= 0 {
		return nil, fmt.Errorf("%s has the value %v at (%d, %d)", h.path, samples[i], i%h.size.X, i/h.size.X)
	}
	return samples, nil
}

// decode returns the pixels as they are stored. The samples of a numericTIFF have no
// standard range: they are mapped to black and white from [0, 1], widened to include every sample.
func (h header) decode() (image.Image, error) {
	if h.numeric != nil {
		samples, err := h.readSamples()
		if err != nil {
			return nil, err
		}
		gray, low, high := image.NewGray16(image.Rectangle{Max: h.size}), min(0, slices.Min(samples)), max(1, slices.Max(samples))
		for i, sample := range samples {
			gray.SetGray16(i%h.size.X, i/h.size.X, color.Gray16{uint16((sample-low)/(high-low)*0xffff + 0.5)})
		}
		return gray, nil
	}
	img, err := imaging.Open(h.path)
	if err != nil {
		return nil, wrapDecodeError(h.path, err)
	}
	if h.format == "webp" {
		expandVideoRange(img)
	}
	return img, nil
}

// ReadImageSize returns the size of ReadImage(path), without decoding the pixels.
func ReadImageSize(path string) (image.Point, error) {
	h, err := readHeader(path)
	if 5 <= h.orientation && h.orientation <= 8 {
		return image.Pt(h.size.Y, h.size.X), err
	}
	return h.size, err
}

// ReadImage decodes a PNG, JPEG, GIF, BMP, TIFF or WebP file and applies its EXIF orientation. It checks the size before it decodes the pixels.
func ReadImage(path string) (image.Image, error) {
	h, err := readHeader(path)
	if err != nil {
		return nil, err
	}
	img, err := h.decode()
	if transform := exifTransforms[h.orientation]; err == nil && transform != nil {
		return transform(img), nil
	}
	return img, err
}

// expandVideoRange corrects a lossy WebP image in place. Its luma is from 16 to 235 and its chroma from 16 to 240 (ITU-R BT.601),
// but the decoder returns those values in a type whose range is 0 to 255.
func expandVideoRange(img image.Image) {
	planes, isLossy := img.(*image.YCbCr)
	if withAlpha, ok := img.(*image.NYCbCrA); ok {
		planes, isLossy = &withAlpha.YCbCr, true
	}
	if !isLossy {
		return
	}
	expand := func(levels []uint8, zero, span, newZero float64) {
		for i, level := range levels {
			levels[i] = uint8(max(0, min(255, (float64(level)-zero)*255/span+newZero+0.5)))
		}
	}
	expand(planes.Y, 16, 219, 0)
	expand(planes.Cb, 128, 224, 128)
	expand(planes.Cr, 128, 224, 128)
}

func wrapDecodeError(path string, err error) error {
	return fmt.Errorf("%s cannot be read as an image: %w", path, err)
}

var metadataFormats = map[string]imagemeta.ImageFormat{"jpeg": imagemeta.JPEG, "png": imagemeta.PNG, "tiff": imagemeta.TIFF, "webp": imagemeta.WebP}

// readOrientation returns the EXIF orientation of file, or 0. As in viewers, corrupt metadata counts as none.
func readOrientation(file *os.File, format string) (orientation uint16) {
	metadataFormat, ok := metadataFormats[format]
	if _, err := file.Seek(0, io.SeekStart); err != nil || !ok {
		return 0
	}
	_, _ = imagemeta.Decode(imagemeta.Options{
		R: file, ImageFormat: metadataFormat, Sources: imagemeta.EXIF,
		ShouldHandleTag: func(tag imagemeta.TagInfo) bool { return tag.Tag == "Orientation" && tag.Namespace == "IFD0" },
		HandleTag: func(tag imagemeta.TagInfo) error {
			orientation, _ = tag.Value.(uint16)
			return imagemeta.ErrStopWalking
		},
	})
	return orientation
}
