package maze_test

import (
	"math"
	"slices"
	"testing"

	"xilab/internal/must"
	"xilab/stimuli/dots"
	"xilab/stimuli/geom"
	. "xilab/stimuli/internal/stimulitest"
	"xilab/stimuli/maze"
)

func TestRouteAgreesWithMeasures(t *testing.T) {
	set := BuildSet(t, `maze {"count": 20}; dots {"where": {"same": true}}`)
	for _, s := range set.Stimuli {
		route, at, junctionCount := must.Get(maze.FindRoute(s)), s.Dots[1], 0.0
		for _, next := range append(route.Path, s.Dots[0]) {
			must.Near(t, "step", math.Hypot(next.X-at.X, next.Y-at.Y), 6, 0)
			at, junctionCount = next, junctionCount+geom.Indicator(next != s.Dots[0] && slices.Contains(route.Junctions, next))
		}
		must.Near(t, "path_length", float64(len(route.Path)+1), s.Measures["path_length"], 0)
		must.Near(t, "junctions", junctionCount, s.Measures["junctions"], 0)
		must.Near(t, "region_junctions", float64(len(route.Junctions)), s.Measures["region_junctions"], 0)
	}
}

func TestMazeMeasures(t *testing.T) {
	open := geom.NewMask(5, 5)
	for i, square := range "....." + ".#.#." + ".#.#." + "##.##" + "...#." {
		open.Pix[i] = square == '.'
	}
	l := must.Get(maze.BuildLayout(open))
	compute := func(name string, fix, cue int) float64 {
		return FindDotMeasure(maze.Task, name).Compute(l, dots.Pair{Fixation: fix, Cue: cue})
	}
	for name, expected := range map[string]float64{"same": 1, "path_length": 10, "geodesic": 60, "distance": 12, "detour": 5,
		"junctions": 1, "region_junctions": 1, "region_length": 15} {
		must.Near(t, name, compute(name, 10, 20), expected, 0)
	}
	must.Near(t, "region_length of two segments", compute("region_length", 10, 24), 8, 0)
	if steps := compute("path_length", 10, 24); !math.IsNaN(steps) || compute("same", 10, 24) != 0 {
		t.Errorf("separate segments are %v steps apart", steps)
	}
}
