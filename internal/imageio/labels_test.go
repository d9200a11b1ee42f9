package imageio

import (
	"encoding/binary"
	"image"
	"image/color"
	"image/png"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"xilab/internal/must"
)

// testdata/labels/generate.py wrote the files, with Pillow 12.3 and tifffile 2026.9.20.
func TestLabelEncodings(t *testing.T) {
	expectedErrors := map[string]string{
		"invalid-fraction.tif": "has the value 0.25 at (1, 0)", "invalid-nan.tif": "has the value NaN at (0, 0)", "invalid-half.tif": "16-bit samples",
	}
	paths := must.Get(filepath.Glob("testdata/labels/*.[tp][in][fg]"))
	must.Near(t, "file count", float64(len(paths)), 20, 0)
	for _, path := range paths {
		labels, err := ReadLabels(path)
		if expected, isInvalid := expectedErrors[filepath.Base(path)]; isInvalid {
			must.Fail(t, err, expected)
			continue
		}
		if err != nil || labels.Size != image.Pt(40, 20) || must.Get(ReadImageSize(path)) != labels.Size || !labels.IsNumeric {
			t.Errorf("%s: %v, %+v", path, err, labels)
			continue
		}
		for i, label := range labels.Labels {
			if x, y := i%40, i/40; label != int64((x*x+3*y)%7) {
				t.Errorf("%s has %d at (%d, %d)", path, label, x, y)
				break
			}
		}
	}
}

func TestStackOfMasksIsRejected(t *testing.T) {
	data := must.Get(os.ReadFile("testdata/labels/i4.tif")) // little-endian
	start := binary.LittleEndian.Uint32(data[4:])
	end := start + 2 + 12*uint32(binary.LittleEndian.Uint16(data[start:]))
	stack := append(slices.Clone(data), data[start:end+4]...) // a copy of the directory is the second page
	binary.LittleEndian.PutUint32(stack[end:], uint32(len(data)))
	_, err := ReadLabels(must.Write(t, "stack.tif", string(stack)))
	must.Fail(t, err, "has several pages")
}

func TestLabelsAndImagesHaveTheSameOrientation(t *testing.T) {
	for _, path := range must.Get(filepath.Glob("testdata/turned/[2-8].jpg")) {
		labels, img := must.Get(ReadLabels(path)), must.Get(ReadImage(path))
		for i, label := range labels.Labels {
			_, green, _, _ := img.At(i%labels.Size.X, i/labels.Size.X).RGBA()
			must.Near(t, path, float64(labels.GetColor(label).G), float64(green>>8), 1)
		}
	}
}

// A file is rejected, or gives one label for each pixel.
func FuzzReadLabels(f *testing.F) {
	for _, name := range []string{"i4.tif", "tiled.tif", "float-predictor.tif"} {
		data := must.Get(os.ReadFile("testdata/labels/" + name))
		f.Add(data)
		f.Add(data[:len(data)/2])
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		path := must.Write(t, "mask.tif", string(data))
		labels, err := ReadLabels(path)
		if err != nil && !strings.Contains(err.Error(), path) {
			t.Errorf("the error does not name the file: %v", err)
		} else if err == nil && len(labels.Labels) != labels.Size.X*labels.Size.Y {
			t.Errorf("%d labels for the size %v", len(labels.Labels), labels.Size)
		}
	})
}

func TestLabelsInTheAlphaChannelAreRejected(t *testing.T) {
	read := func(getOpacity func(x int) uint8) error {
		img := image.NewNRGBA(image.Rect(0, 0, 12, 8))
		for i := range 12 * 8 {
			img.SetNRGBA(i%12, i/12, color.NRGBA{R: 255, A: getOpacity(i % 12)})
		}
		var data strings.Builder
		must.Succeed(t, png.Encode(&data, img))
		_, err := ReadLabels(must.Write(t, "mask.png", data.String()))
		return err
	}
	must.Fail(t, read(func(x int) uint8 { return []uint8{0, 200, 255}[x/4] }), "opacities 200 and 255")
	if err := read(func(x int) uint8 { return uint8(min(255, 60*x)) }); err != nil {
		t.Errorf("a soft edge was rejected: %v", err)
	}
}
