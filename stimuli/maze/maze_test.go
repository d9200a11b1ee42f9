package maze_test

import (
	"encoding/binary"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"xilab/internal/must"
	"xilab/stimuli"
	"xilab/stimuli/dots"
	"xilab/stimuli/geom"
	. "xilab/stimuli/internal/stimulitest"
)

func TestPerfectMazeAndItsCuts(t *testing.T) {
	for _, algorithm := range []string{"depth-first", "wilson"} {
		for cuts, s := range BuildSet(t, `maze {"count": 1, "margin": 0, "cuts": $, "algorithm": "`+algorithm+`"}`, "0", "1", "2", "3").Stimuli {
			pixels := must.Get(s.Scene.Render(144, 144))
			must.Near(t, "open squares", SumPixels(pixels.Pix)/36, float64(2*11*11-1-cuts), 0)
			must.Near(t, "segments", float64(len(must.Get(dots.BuildLayout(s.Scene)).ComponentAreas)-1), float64(cuts+1), 0)
		}
	}
}

// encodeMazeArray returns a maze of 9 squares as Bansal et al.'s generator saves it (aks2203/easy-to-hard-data at ce62261): float64,
// in 24 x 24 pixels, since the outer wall of 2 has a margin of 1. The first square is marked red.
func encodeMazeArray(pixels []float32) string {
	array := fmt.Appendf(nil, "\x93NUMPY\x01\x00\x76\x00%-117s\n", "{'descr': '<f8', 'fortran_order': False, 'shape': (1, 3, 24, 24), }")
	for i := range 3 * 24 * 24 {
		x, y := i%24, i/24%24
		isMarked := i >= 24*24 && x < 5 && y < 5
		array = binary.LittleEndian.AppendUint64(array, math.Float64bits(geom.Indicator(pixels[3*y*72+3*x] == 1 && !isMarked)))
	}
	return string(array)
}

func TestMazeFile(t *testing.T) {
	expected, _ := RenderPlanes(BuildSet(t, `maze {"count": 1, "size": 9}`), 0)
	array := encodeMazeArray(expected)
	maze := func(data string) string {
		return `maze {"cuts": 0, "file": ` + WriteFile(t, t.TempDir(), "inputs.npy", data) + `}`
	}
	if actual, _ := RenderPlanes(BuildSet(t, maze(array)), 0); !slices.Equal(actual, expected) {
		t.Error("the maze that was read differs from the one written")
	}
	AssertBuildError(t, "truncated after 0 of its 1 mazes", maze(array[:1000]))
	AssertBuildError(t, "has shape [3 1 24 24]", maze(strings.Replace(array, "(1, 3,", "(3, 1,", 1)))
	AssertBuildError(t, "Fortran order", maze(strings.NewReplacer("False", "True", "}", "} ").Replace(array)))
	AssertBuildError(t, "not made of squares", maze(array[:len(array)-1]+"\x3f"))
	AssertBuildError(t, "header is damaged", maze(strings.Replace(array, "}", " ", 1)))
	AssertBuildError(t, "not a NumPy array", maze("maze"))
}

// A file is rejected, or gives a maze that can be drawn.
func FuzzMazeFile(f *testing.F) {
	pixels, _ := RenderPlanes(BuildSet(f, `maze {"count": 1, "size": 9}`), 0)
	f.Add(encodeMazeArray(pixels))
	f.Add(fmt.Sprintf("\x93NUMPY\x01\x00\x46\x00%-69s\n", "{'descr': '|b1', 'fortran_order': False, 'shape': (1, 3, 16, 16), }") + strings.Repeat("\x00",
		3*16*16))
	f.Fuzz(func(t *testing.T, array string) {
		if set, err := stimuli.Build(t.Context(), ParseDesign(t, `maze {"count": 1, "file": `+WriteFile(t, t.TempDir(), "a.npy", array)+`}`), nil); err == nil {
			must.Get(set.Stimuli[0].Scene.Digest())
		}
	})
}
