package outline_test

import (
	"fmt"
	"slices"
	"testing"

	"xilab/internal/must"
	"xilab/stimuli/dots"
	"xilab/stimuli/geom"
	. "xilab/stimuli/internal/stimulitest"
	"xilab/stimuli/outline"
)

// computeMeasure returns a measure of two points in a scene of one polygon, all rotated about the center.
func computeMeasure(name string, ring geom.Ring, fix, cue geom.Point, degrees float64) (value float64, snapped [2]geom.Point) {
	center := geom.Pt(75, 75)
	rotation := geom.Polar(1, geom.ToRadians(degrees))
	transform := func(p geom.Point) geom.Point { return p.MulComplex(rotation).Add(center) }
	l := outline.BuildLayout(geom.MapRings([]geom.Ring{ring}, transform))
	var p dots.Pair
	p.Fixation, _ = l.FindCell(transform(fix))
	p.Cue, _ = l.FindCell(transform(cue))
	for i, at := range []int{p.Fixation, p.Cue} {
		snapped[i] = l.GetCenter(at).Sub(center).MulComplex(geom.Pt(rotation.X, -rotation.Y))
	}
	return FindDotMeasure(outline.Task, name).Compute(l, p), snapped
}

func newRing(xy ...float64) (ring geom.Ring) {
	for p := range slices.Chunk(xy, 2) {
		ring = append(ring, geom.Pt(p[0], p[1]))
	}
	return ring
}

func TestGeodesicIsRotationInvariant(t *testing.T) {
	u := newRing(-50, -50, -15, -50, -15, 20, 15, 20, 15, -50, 50, -50, 50, 50, -50, 50)
	for degrees := 0.0; degrees < 360; degrees += 7 {
		actual, at := computeMeasure("geodesic", u, geom.Pt(-35, -40), geom.Pt(35, -30), degrees)
		expected := at[0].Sub(geom.Pt(-15, 20)).Len() + 30 + at[1].Sub(geom.Pt(15, 20)).Len()
		must.Near(t, fmt.Sprint("around a U at ", degrees), actual, expected, expected/100)

		actual, at = computeMeasure("geodesic", u, geom.Pt(-40, 35), geom.Pt(40, 30), degrees)
		must.Near(t, "in plain sight", actual, at[0].Sub(at[1]).Len(), 1e-9)
	}
}

func TestConeDistanceOfCorridor(t *testing.T) {
	for _, w := range []float64{5, 10, 20} {
		for _, degrees := range []float64{0, 30, 45, 90} {
			corridor := newRing(-3.5*w, -w/2, 3.5*w, -w/2, 3.5*w, w/2, -3.5*w, w/2)
			compute := func(name string) float64 {
				value, _ := computeMeasure(name, corridor, geom.Pt(-2.5*w, 0), geom.Pt(2.5*w, 0), degrees)
				return value
			}
			name := fmt.Sprintf(" of width %v at %v degrees", w, degrees)
			must.Near(t, "width"+name, compute("width"), w, 1)
			// An 8-connected path is up to 8% longer than a straight one, and a diameter is good to half a pixel.
			must.Near(t, "cone"+name, compute("cone"), 5, 5*(0.083+0.6/w))
			must.Near(t, "cone_discs"+name, compute("cone_discs"), 6, 1)
		}
	}
}

func TestWidthUsesCoveringDisc(t *testing.T) {
	paddle := newRing(-60, -4, 0, -4, 0, -30, 60, -30, 60, 30, 0, 30, 0, 4, -60, 4)
	wide, _ := computeMeasure("width", paddle, geom.Pt(30, -27), geom.Pt(30, 0), 0)
	narrow, _ := computeMeasure("width", paddle, geom.Pt(30, 0), geom.Pt(-40, 2), 0)
	must.Near(t, "beside the blade's edge", wide, 60, 1)
	must.Near(t, "with one dot in the handle", narrow, 8, 1)
}
