package stimuli_test

import (
	"fmt"
	"reflect"
	"runtime"
	"slices"
	"testing"

	"xilab/internal/must"
	"xilab/stimuli"
	. "xilab/stimuli/internal/stimulitest"
)

func TestItemsAreIndependentOfCountAndThreads(t *testing.T) {
	listDigests := func(count, threads int) (digests []string) {
		defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(threads))
		for _, s := range BuildSet(t, fmt.Sprintf(`shapes {"count": %d}; %s; noise {"sd": 0.1}`, count, MatchedDots), "true", "false").Stimuli {
			digests = append(digests, fmt.Sprint(must.Get(s.Scene.Digest()), s.Dots, s.Outline, s.Item))
		}
		return digests
	}
	if few, many := listDigests(5, 1), listDigests(11, 3); !slices.Equal(few, many[:10]) {
		t.Errorf("%v\n%v", few, many)
	}
	d := ParseDesign(t, `shapes {"count": 90};`+MatchedDots, "true", "false")
	forward, direct := must.Get(stimuli.NewStream(d)), must.Get(stimuli.NewStream(d))
	for i := range forward.Len() {
		must.Get(forward.At(i))
	}
	if a, b := must.Get(forward.At(7)), must.Get(direct.At(7)); !reflect.DeepEqual(a, b) {
		t.Errorf("%v differs from %v", a, b)
	}
}

func TestInvalidDesigns(t *testing.T) {
	const shapes = `shapes {"count": 2, "canvas": 48};`
	for _, c := range [][]string{
		{"canvas is 100000; it must be from 24 to 2048", `shapes {"count": 1, "canvas": 100000}`},
		{"count is 1000000000", `shapes {"count": 1000000000}`},
		{"the limit is 1000000", `shapes {"count": 2000000}`},
		{"the limit is 1000000", `shapes {"count": 900000, "canvas": 24}; dots {"among": {"grid": 2}}`},
		{"must be odd", `maze {"count": 1, "size": 20}`},
		{`"animal"`, `shapes {"count": 1, "kind": "animl"}`},
		{`"distance"`, shapes + `dots {"where": {"distanse": 3}}`},
		{"no pair where distance is at least 500", shapes + `dots {"where": {"distance": {"min": 500}}}`},
		{"no pair where fix_edge is at least 90, given same", shapes + `dots {"where": {"same": true, "fix_edge": {"min": 90}}}`},
		{"no pair where same is true, given distance", `wedge {"radius": 30}; dots {"where": {"same": true, "distance": 50}}`},
		{"100 mazes in a row gave no stimuli", `maze {"count": 1, "size": 5}; dots {"where": {"distance": 90}}`},
		{"count is missing", `shapes {}`},
		{"never below 1", shapes + `dots {"where": {"detour": 0.5}}`},
		{"cone cannot be matched within 0.1: it is 1 in one condition and 3 in another", shapes + `dots {"where": {"cone": $}, "match": {"cone": 0.1}}`,
			"2", "3", "1"},
		{"false: geodesic cannot be", shapes + `dots {"where": {"same": $}, "match": {"geodesic": 1}}`, "true", "false"},
		{`unknown measure "junctions"`, shapes + `dots {"where": {"junctions": 1}}`},
		{"gap does not apply to mazes", `maze {"count": 1}; gap {"length": 3}`},
		{"must come after the dots", shapes + `gap {"near": "cue", "length": 3}; dots {}`},
		{"fixation [60 5] is off the scene", shapes + `dots {"among": {"grid": 5, "fix": [60, 5]}}`},
		{"needs a source that gives dots", shapes + `dots {"among": "given"}`},
		{"transform moves a dot off the canvas", `wedge {}; dots {"where": {"distance": 90}}; transform {"scale": 9}`},
		{"does not fit", `wedge {"radius": 200}`},
		{"object 1: a polygon needs 3 points", `polygons {"objects": [{"points": [[1, 1], [5, 5]]}]}`},
		{"contrast is 0.8", shapes + `luminance {"background": 0.5, "contrast": 0.8}`},
	} {
		AssertBuildError(t, c[0], c[1], c[2:]...)
	}
}
