package planko_test

import (
	"slices"
	"strings"
	"testing"

	"xilab/internal/must"
	"xilab/stimuli"
	. "xilab/stimuli/internal/stimulitest"
	"xilab/stimuli/planko"
)

func TestBoardLabelsAlternateAndMatchSimulation(t *testing.T) {
	set := BuildSet(t, `planko {"count":12}; mirror {"chance":$}`, "0", "1")
	if slices.Contains(set.MeasureNames, "jitter") || !slices.Equal(set.OnDemandMeasureNames, []string{"jitter"}) {
		t.Errorf("measures %v, costly %v", set.MeasureNames, set.OnDemandMeasureNames)
	}
	for i, s := range set.Stimuli {
		if fall := planko.SimulateFall(s.Scene); s.Label != (i/2+i)%2 || int(fall.Outcome) != s.Label || s.Measures["right"] != float64(s.Label) ||
			fall.HitPlankCount == 0 {
			t.Errorf("stimulus %d has label %d and measures %v, but falls as %+v", i, s.Label, s.Measures, fall)
		}
	}
	pixels, _ := RenderPlanes(set, 0)
	mirrored, _ := RenderPlanes(set, 1)
	for i, v := range pixels {
		must.Near(t, "a mirrored pixel", float64(mirrored[i/64*64+63-i%64]), float64(v), 1e-6)
	}
	if stream := must.Get(stimuli.NewStream(ParseDesign(t, `planko {"count":1000000}`))); must.Get(stream.At(999_999)).Label != 1 {
		t.Error("a stream's last board is not of the right basket")
	}
	AssertBuildError(t, "dots does not apply to Planko boards", `planko {}; dots {}`)
}

func TestBoardsFileRoundTrip(t *testing.T) {
	set, directory := BuildSet(t, `planko {"count":4,"planks":$}`, "3", "5"), t.TempDir()
	saved := string(planko.Task.OutputFiles[0].Encode(set))
	reloaded := BuildSet(t, `planko {"file":`+WriteFile(t, directory, "boards.csv", saved)+`}`)
	for i := range set.Stimuli {
		expected, _ := RenderPlanes(set, i)
		if actual, _ := RenderPlanes(reloaded, i); !slices.Equal(actual, expected) {
			t.Errorf("board %d differs", i)
		}
	}
	if actual := string(planko.Task.OutputFiles[0].Encode(reloaded)); actual != saved {
		t.Errorf("got\n%s\nwant\n%s", actual, saved)
	}

	const leftwards = "x1,y1,angle1,right\n0,-2,0.3,"
	file := func(text string) string { return `planko {"file":` + WriteFile(t, directory, "one.csv", text) + `}` }
	if set := BuildSet(t, file(leftwards+"true\n")); set.Stimuli[0].Label != 1 || len(set.Omitted) != 1 {
		t.Errorf("a stored outcome must stand, and a conflict be counted; got %d and %v", set.Stimuli[0].Label, set.Omitted)
	}
	AssertBuildError(t, `right is "left"`, file(leftwards+"left\n"))
	AssertBuildError(t, "angles in radians", file(strings.Replace(leftwards, "0.3", "30", 1)+"0\n"))
	AssertBuildError(t, "the ball reaches no basket", file("x1,y1,angle1\n0,0,0\n"))
	AssertBuildError(t, "x0 is out of sequence", file("x0,y0,angle0,x1,y1,angle1\n0,0,1,2,2,1\n"))
	AssertBuildError(t, "y1 is missing", file("x1,y1,angle1\n0,,1\n"))
	AssertBuildError(t, "angle1", file("x1,y1\n0,0\n"))
}

func TestJitterOfNearlyHorizontalPlank(t *testing.T) {
	// A jitter of ±5° turns a plank at 1° the other way 40% of the time, and one at 17° never.
	set := BuildSet(t, `planko {"file":`+WriteFile(t, t.TempDir(), "two.csv", "x1,y1,angle1,right\n0,-4,0.0175,0\n0,-4,0.3,0\n")+`}`)
	fractions := must.Get(set.ComputeMeasure(t.Context(), "jitter", nil))
	if !(fractions[0] > 0.1 && fractions[0] < 0.45) || fractions[1] != 0 { // some of those balls are too slow to arrive
		t.Errorf("got %v", fractions)
	}
}

func TestRejectedBoardsAreCountedForEachSourceOnce(t *testing.T) {
	countRejected := func(text string, levels ...string) int {
		return BuildSet(t, text, levels...).Omitted["boards on which the ball hit no plank or reached no basket"]
	}
	const boards = `planko {"count": 6, "planks": $}`
	few, many := countRejected(boards, "3"), countRejected(boards, "10")
	if both, mirrored := countRejected(boards, "3", "10"), countRejected(`planko {"count": 6}; mirror {"chance": $}`, "0", "1"); few == 0 ||
		both != few+many || mirrored != many {
		t.Errorf("%d and %d boards are rejected alone, %d together, and %d with mirror images", few, many, both, mirrored)
	}
}
