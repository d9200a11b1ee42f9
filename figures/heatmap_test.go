package figures

import (
	"slices"
	"testing"
)

func TestHeatmapRowOrder(t *testing.T) {
	f := mustDraw(t, Heatmap{X: buildCyclicFactor("x", 3, "a", "b"), Y: buildCyclicFactor("y", 3, "c", "c", "d"), Value: Variable{"v", []float64{-2, 2, 0}}})
	images := slices.DeleteFunc(parseAndCheckSVG(t, f).Children, func(e svgElement) bool { return e.XMLName.Local != "image" })
	img, position := f.canvas.Rasterize(2), func(name string) float64 { return 2 * parseNumber(images[1].getAttribute(name)) }
	for i, expected := range []uint32{0x2166ac, 0xb2182b, 0xf7f7f7, 0x999999} {
		got := img.RGBAAt(int(position("x")+position("width")*(0.1+0.8*float64(i%2))), int(position("y")+position("height")*(0.1+0.8*float64(i/2))))
		if w := rgb(expected); got.R != w.R || got.G != w.G || got.B != w.B {
			t.Errorf("cell %d is %v, expected %06x", i, got, expected)
		}
	}
}
