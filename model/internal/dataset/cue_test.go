package dataset

import (
	"image"
	"slices"
	"testing"

	"xilab/internal/must"
)

// dotPairs has, for each stimulus, the columns of the fixation dot and the cue in an image of one row.
type dotPairs [][2]int

func (p dotPairs) Len() int { return len(p) }

func (p dotPairs) Fill(index int, _, dots []float32) (int, error) {
	dots[p[index][0]], dots[p[index][1]] = 1, 1
	return 0, nil
}

func (p dotPairs) LocateCue(index int) (image.Rectangle, error) {
	return image.Rect(p[index][1], 0, p[index][1]+1, 1), nil
}

func TestSignedDotsNegateTheCue(t *testing.T) {
	layout, source := Layout{Height: 1, Width: 4, HasSignedDots: true}, Subset{dotPairs{{3, 3}, {0, 0}, {2, 0}}, []int{2, 1, 0}}
	planes := layout.NewPlanes()
	for i, expected := range []Planes{{-1, 0, 1, 0}, {-1, 1, 0, 0}, {0, 0, 1, -1}} {
		if must.Get(layout.ReadStimulus(planes, source, i)); !slices.Equal(planes[4:], expected) {
			t.Errorf("stimulus %d has the dots %v; expected %v", i, planes[4:], expected)
		}
	}
	_, err := layout.ReadStimulus(planes, struct{ Source }{source}, 0)
	must.Fail(t, err, "model.CueLocator")
}
