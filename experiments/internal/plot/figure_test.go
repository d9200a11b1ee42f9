package plot

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"xilab/experiments/internal/config"
	"xilab/experiments/internal/experimenttest"
	"xilab/experiments/internal/trials"
	"xilab/experiments/internal/trials/trialstest"
	"xilab/figures"
	"xilab/internal/must"
	"xilab/stats/table"
)

func buildFourTrials() *Data {
	return &Data{Rows: []*trials.Row{{}, {}, {}, {}}, Table: must.Get(table.New(
		table.Strings("side", []string{"a", "b", "a", "b"}), table.Ints("outline", []int{1, 1, 2, 2}), table.Numbers("xi", []float64{1, 2, 10, 13})))}
}

var xiBySide = levelsFigure{X: config.Column{Value: "side"}, Y: config.Column{Value: "xi"}, Brackets: true}

func TestBracketsArePairedByTheLink(t *testing.T) {
	f := &boxFigure{Link: config.Column{Value: "outline"}, levelsFigure: xiBySide}
	brackets := must.Get(f.newDrawer(buildFourTrials(), figures.Frame{})).(annotatedDrawer).Drawer.(figures.Box).Brackets
	// Differences of 1 and 3 give t = 2 on 1 degree of freedom, for which t has the Cauchy distribution.
	if expected := 1 - 2*math.Atan(2)/math.Pi; len(brackets) != 1 || !(math.Abs(brackets[0].P-expected) <= 1e-12) {
		t.Errorf("got %v, expected one with p = %v", brackets, expected)
	}
}

func TestFacetsAreTestedSeparately(t *testing.T) {
	data := buildFourTrials().SelectRows([]int{0, 1, 2, 3, 0, 1, 2, 3})
	data.Table = data.Table.Replace(table.Numbers("xi", []float64{1, 2, 10, 13, 1, 3, 10, 13}))
	data.Table = data.Table.Replace(table.Ints("size", []int{1, 1, 1, 1, 2, 2, 2, 2}))
	f := &boxFigure{Link: config.Column{Value: "outline"}, Facet: config.Column{Value: "size"}, levelsFigure: xiBySide}
	brackets := must.Get(f.newDrawer(data, figures.Frame{})).(annotatedDrawer).Drawer.(figures.Box).Brackets
	for i, tValue := range []float64{2, 5} { // from differences of 1 and 3, and of 2 and 3
		expected := 1 - 2*math.Atan(tValue)/math.Pi
		if len(brackets) != 2 || brackets[i].Facet != "12"[i:i+1] || !(math.Abs(brackets[i].P-expected) <= 1e-12) {
			t.Errorf("got %v, expected p = %v in panel %d", brackets, expected, i+1)
		}
	}
}

func TestHighestTrialsComeFirst(t *testing.T) {
	f := &exampleFigure{exampleSelector: exampleSelector{Highest: config.Column{Value: "xi"}, Count: 3}}
	selected, _, err := f.selectExamples(buildFourTrials(), 6, 6)
	if err != nil {
		t.Fatal(err)
	}
	if got := must.Get(selected.Table.Floats("xi")); !slices.Equal(got, []float64{13, 10, 2}) {
		t.Errorf("got %v", got)
	}
}

func TestSpreadSelectsAscendingRanks(t *testing.T) {
	for count, expected := range map[int][]int{1: {2}, 2: {0, 3}, 9: {0, 1, 2, 3}} {
		got, _, err := (&exampleSelector{Spread: config.Column{Value: "xi"}, Count: count}).selectByRank(buildFourTrials(), 6)
		if err != nil || !slices.Equal(got, expected) {
			t.Errorf("%d: got %v, %v; expected %v", count, got, err, expected)
		}
	}
}

func TestBins(t *testing.T) {
	values := []float64{4, 1, 2, math.NaN(), 3, 20, 10}
	edges := computeQuantileEdges(values, 3)
	if got, expected := labelBins(values, edges), []string{"3.5", "1.5", "1.5", "", "3.5", "15", "15"}; !slices.Equal(got, expected) {
		t.Errorf("got %q, expected %q", got, expected)
	}
	if got, expected := labelBins(values, []float64{1, 3, 5, 6, 10}), []string{"4", "2.0", "2.0", "", "2.0", "", "10"}; !slices.Equal(got, expected) {
		t.Errorf("got %q, expected %q", got, expected)
	}
}

func TestCriterionUsesOnlyFilteredRows(t *testing.T) {
	f := &barsFigure{Points: config.Column{Value: "outline"}, levelsFigure: levelsFigure{X: config.Column{Value: "outline"}, Y: config.Column{Value: "xi"}}}
	// The first outline's mean over both sides would pass.
	f.Criterion = &criterion{Where: config.Filter{{Value: table.Equal("side", "a")}}, Min: 1.2}
	if got := must.Get(f.findFailedRows(buildFourTrials())); !slices.Equal(got, []bool{true, true, false, false}) {
		t.Errorf("got %v", got)
	}
}

func TestPoolingModelsIsRejectedOrCaptioned(t *testing.T) {
	rows, xi, side := buildFourTrials(), config.Column{Value: "xi"}, config.Column{Value: "side"}
	rows.ModelFactors = []string{"side"}
	_, err := Figure{settings: &pointsFigure{X: config.Column{Value: "outline"}, Y: xi}}.Draw(rows)
	must.Fail(t, err, "cannot pool")
	for x, pools := range map[config.Column]bool{side: false, {Value: "outline"}: true} {
		caption := must.Get(Figure{settings: &boxFigure{levelsFigure: levelsFigure{X: x, Y: xi}}, kind: "box"}.Draw(rows)).Caption
		if strings.Contains(caption, "pools the models at all levels of side") != pools {
			t.Errorf("by %s, the caption is: %s", x.Value, caption)
		}
	}
}

func TestChoicesAreNamedByTheTask(t *testing.T) {
	env := experimenttest.NewEnv(t)
	pending := trialstest.Prepare(t, fmt.Sprintf("{stimuli: [maze: {count: 1}, dots], model: %q}", experimenttest.WriteUntrainedModel(t, true, 1)))
	pending = must.Get(pending.NewTrials(pending.Set, must.Get(trials.OpenModels(t.Context(), env, pending.Design, pending.Models...))))
	f, data := Figure{settings: &trialsFigure{}}, NewData(&must.Get(pending.Complete(t.Context(), env)).Trials, nil)
	data.Traces = must.Get(trials.ComputeTraces(t.Context(), env, must.Get(ListTraceRequests([]Figure{f}, data))))
	drawer := must.Get(f.newDrawer(data, figures.Frame{})).(annotatedDrawer).Drawer.(figures.Trials)
	if !slices.Equal(drawer.Classes, []string{"not connected", "connected"}) || len(drawer.Trials[0].Uncertainty) != 5 {
		t.Errorf("got the classes %q, and %+v", drawer.Classes, drawer.Trials[0].Uncertainty)
	}
}
