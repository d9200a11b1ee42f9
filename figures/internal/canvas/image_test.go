package canvas

import (
	"bytes"
	"image"
	"image/color"
	"image/png"
	"math/rand/v2"
	"testing"

	"golang.org/x/image/draw"
)

func TestEnlargedImageEqualsNearestNeighborScaling(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, colorCount := range []int{1, 2, 17, 256, 257, 600} {
		source := image.NewRGBA(image.Rect(3, 5, 33, 25))
		for i, index := range random.Perm(600) {
			index %= colorCount
			source.SetRGBA(3+i%30, 5+i/30, color.RGBA{byte(index), byte(index >> 8), 7, 255})
		}
		source.SetRGBA(4, 5, color.RGBA{}) // transparent
		factorX, factorY := 1+random.IntN(4), 1+random.IntN(4)
		expected := image.NewRGBA(image.Rect(0, 0, 30*factorX, 20*factorY))
		draw.NearestNeighbor.Scale(expected, expected.Rect, source, source.Rect, draw.Src, nil)

		enlarged := newEnlargedImage(source, Rect{W: float64(expected.Rect.Dx()) / PixelsPerMM, H: float64(expected.Rect.Dy()) / PixelsPerMM})
		decoded, err := png.Decode(bytes.NewReader(enlarged.getPNG()))
		if err != nil {
			t.Fatal(err)
		}
		for name, img := range map[string]image.Image{"RGBA": enlarged.getRGBA(), "PNG": decoded} {
			actual := image.NewRGBA(img.Bounds())
			draw.Draw(actual, actual.Rect, img, image.Point{}, draw.Src)
			if actual.Rect != expected.Rect || !bytes.Equal(actual.Pix, expected.Pix) {
				t.Errorf("%d colors, factors %d x %d: the %s image differs", colorCount, factorX, factorY, name)
			}
		}
	}
}
