package imageio

import (
	"image"
	"image/color"
	"path/filepath"
	"testing"

	"xilab/internal/must"
)

// Pillow 12.3 wrote the files, and its exif_transpose converts each to upright.bmp.
func TestExifOrientationIsApplied(t *testing.T) {
	expected, paths := must.Get(ReadImage("testdata/turned/upright.bmp")), must.Get(filepath.Glob("testdata/turned/[2-8].*"))
	must.Near(t, "file count", float64(len(paths)), 10, 0)
	getLuma := func(img image.Image, x, y int) float64 {
		return float64(color.Gray16Model.Convert(img.At(x, y)).(color.Gray16).Y) / 0xffff
	}
	for _, path := range paths {
		img := must.Get(ReadImage(path))
		if size := must.Get(ReadImageSize(path)); size != image.Pt(24, 16) || img.Bounds().Size() != size {
			t.Fatalf("%s has the size %v and the bounds %v", path, size, img.Bounds())
		}
		for i := 0; i < 24*16; i += 7 {
			must.Near(t, path, getLuma(img, i%24, i/24), getLuma(expected, i%24, i/24), 0.01)
		}
	}
}

// Pillow 12.3 wrote the files, and reads their thirds as white, black and (200, 40, 40), to within 2 levels.
func TestLossyWebPHasFullRange(t *testing.T) {
	for _, path := range []string{"testdata/lossy.webp", "testdata/lossy-alpha.webp"} {
		img := must.Get(ReadImage(path))
		for third, expected := range [][3]float64{{255, 255, 255}, {0, 0, 0}, {200, 40, 40}} {
			r, g, b, _ := img.At(16*third+8, 8).RGBA()
			for i, actual := range []uint32{r, g, b} {
				must.Near(t, path, float64(actual)/0x101, expected[i], 2)
			}
		}
	}
}
