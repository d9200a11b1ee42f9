//go:build long

package experiments

import (
	"fmt"
	"testing"

	"gonum.org/v1/gonum/stat"

	"xilab/experiments/internal/sliceutil"
	"xilab/internal/must"
	"xilab/internal/sharedtest"
	"xilab/stats/table"
)

const cocoDots = "authors/coco_dots_0_0_val2017_mini.json"

func TestXiMatchesTheAuthorsCodeOnEveryReferenceStimulus(t *testing.T) {
	t.Run("grouping", func(t *testing.T) { assertAuthorsXi(t, "grouping", 116) })
	t.Run("mazes", func(t *testing.T) { assertAuthorsXi(t, "mazes", 44) })
}

func TestCOCODotsRendering(t *testing.T) {
	file := must.Write(t, "dots.yaml", fmt.Sprintf("stimuli:\n  - coco: {file: %q}\n", sharedtest.GetPublicPath(t, cocoDots)))
	results := must.Get(newLab(t).Run(t.Context(), file, RunOptions{Out: t.TempDir(), Model: getAuthorsModelPath(t, "grouping")}))
	byTrial := map[float64]float64{}
	xi := must.Get(results.Trials.Floats("xi"))
	for i, trial := range must.Get(results.Trials.Floats("source_trial")) {
		byTrial[trial-1] = xi[i]
	}
	expected := must.Get(table.ReadFile(sharedtest.GetPublicPath(t, "expected/grouping/index.csv")))
	actual := sliceutil.Map(must.Get(expected.Floats("annotation")), func(trial float64) float64 { return byTrial[trial] })
	a, r := results.Accuracy[0], stat.Correlation(actual, must.Get(expected.Floats("expected_xi")), nil)
	t.Logf("%s; r = %.4f", a.FormatScore(), r)
	if a.TrialCount != 156 || a.CorrectCount < 153 || !(r >= 0.98) {
		t.Error("expected 153 or more of 156 right, and r of 0.98 or more")
	}
}

// On these outlines the authors' code gives b = 1.46 (SE 0.12).
func TestDistanceEffectOnRealOutlines(t *testing.T) {
	o := RunOptions{Out: t.TempDir(), Model: getAuthorsModelPath(t, "grouping"), Outlines: sharedtest.GetPublicPath(t, cocoDots)}
	finding := must.Get(newLab(t).Run(t.Context(), "grouping-distance", o)).Analyses[0]
	t.Log(finding.APA())
	if fit := finding.Headline(); !(1.1 <= fit["b"] && fit["b"] <= 1.8 && fit["p"] < 0.001) {
		t.Error("expected a slope from 1.1 to 1.8, at p < .001")
	}
}
