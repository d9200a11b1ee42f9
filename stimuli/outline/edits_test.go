package outline_test

import (
	"math"
	"slices"
	"testing"

	"xilab/internal/must"
	"xilab/stimuli"
	. "xilab/stimuli/internal/stimulitest"
)

const rectangleSource = `polygons {"objects": [{"points": [[20.5, 50.5], [120.5, 50.5], [120.5, 90.5], [20.5, 90.5]]}]}; line {"width": 1};`

// rectangleWithDots has the fixation at (40, 70) and the cue at (92, 57).
const rectangleWithDots = rectangleSource + `dots {"among": {"grid": 5, "fix": [40, 70]}, "where": {"cue_x": 92, "cue_y": 57}};`

func TestGapErasesOnlyNearestLine(t *testing.T) {
	set := BuildSet(t, rectangleWithDots+`gap {"near": "cue", "length": $}`, "0", "8")
	whole, _ := RenderPlanes(set, 0)
	open, _ := RenderPlanes(set, 1)
	must.Near(t, "whole line", SumPixels(whole), 280, 1e-3)
	must.Near(t, "line intensity removed", SumPixels(whole)-SumPixels(open), 8, 1e-3)
	must.Near(t, "line intensity above the cue", SumPixels(open[50*150+89:][:7]), 0, 0)
	if a, b := set.Stimuli[0], set.Stimuli[1]; !slices.Equal(a.Dots, b.Dots) || a.Item != b.Item || b.Label != 1 {
		t.Errorf("%+v and %+v are not paired", a, b)
	}
}

func TestTransformMovesDotsWithTheScene(t *testing.T) {
	set := BuildSet(t, rectangleWithDots+`transform $`, `{}`, `{"flip": "horizontal"}`, `{"rotate": 90}`, `{"scale": 0.5}`)
	plain, _ := RenderPlanes(set, 0)
	flipped, _ := RenderPlanes(set, 1)
	rotated, _ := RenderPlanes(set, 2)
	for i, v := range plain {
		x, y := i%150, i/150
		must.Near(t, "flipped", float64(flipped[y*150+149-x]), float64(v), 1e-5)
		must.Near(t, "rotated", float64(rotated[x*150+149-y]), float64(v), 1e-5)
	}
	for i, expected := range []stimuli.Dot{{X: 40, Y: 70, Side: 1}, {X: 109, Y: 70, Side: 1}, {X: 79, Y: 40, Side: 1}, {X: 57, Y: 72, Side: 1}} {
		if actual := set.Stimuli[i].Dots[0]; actual != expected {
			t.Errorf("fixation %d is %v, expected %v", i, actual, expected)
		}
	}
}

func TestOccluderSplitsItsObject(t *testing.T) {
	for i, s := range BuildSet(t, rectangleSource+`occlude {"width": $};
		dots {"among": {"grid": 5, "fix": [40, 70]}, "where": {"cue_x": 102, "cue_y": 72}}`, "0", "14").Stimuli {
		must.Near(t, "occluded", s.Measures["occluded"], float64(i), 0)
		if s.Label != 1 || math.IsNaN(s.Measures["geodesic"]) != (i == 1) {
			t.Errorf("%+v", s)
		}
	}
	set := BuildSet(t, rectangleWithDots+`occlude {}`)
	if pixels, _ := RenderPlanes(set, 0); IsConnected(pixels, 150, set.Stimuli[0].Dots, false) {
		t.Error("a bar after the dots does not part them")
	}
}

func TestLineLuminanceAndNoise(t *testing.T) {
	set := BuildSet(t, rectangleSource+`$`, `line {"width": 3}`, `luminance {"background": 0.5, "contrast": -0.25}`,
		`luminance {"background": 0.5, "contrast": 0}; noise {"sd": 0.1}`)
	thick, _ := RenderPlanes(set, 0)
	must.Near(t, "line intensity", SumPixels(thick), 3*280, 5)
	gray, _ := RenderPlanes(set, 1)
	must.Near(t, "background", float64(slices.Max(gray)), 0.5, 0)
	must.Near(t, "line", float64(slices.Min(gray)), 0.25, 0)
	noisy, _ := RenderPlanes(set, 2)
	for i, v := range noisy {
		noisy[i] = (v - 0.5) * (v - 0.5)
	}
	must.Near(t, "sd", math.Sqrt(SumPixels(noisy)/22500), 0.1, 0.002)
}

func TestBlurIsIndependentOfResolution(t *testing.T) {
	scene := BuildSet(t, rectangleSource+`blur {"sd": 2}`).Stimuli[0].Scene
	for _, scale := range []int{1, 3} {
		p, light, variance := must.Get(scene.Render(150*scale, 150*scale)), 0.0, 0.0
		for y := 40 * scale; y < 61*scale; y++ { // across the top side, at y = 50.5
			v, offset := float64(p.Pix[y*p.Width+70*scale])/float64(scale), (float64(y)+0.5)/float64(scale)-50.5
			light, variance = light+v, variance+v*offset*offset
		}
		must.Near(t, "light", light, 1, 1e-3)
		must.Near(t, "variance", variance, 4, 1.0/12) // which is that of the line itself
	}
}
