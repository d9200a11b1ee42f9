//go:build long

package experiments

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"xilab/experiments/internal/sliceutil"
	"xilab/internal/must"
	"xilab/internal/sharedtest"
)

// effect is the interval in which one statistic of an experiment's analysis must lie.
type effect struct {
	analysisIndex    int
	statistic        string
	minimum, maximum float64
}

func assertEffects(t *testing.T, name string, options RunOptions, effects ...effect) *Results {
	t.Helper()
	options.Out = t.TempDir()
	results := must.Get(newLab(t).Run(t.Context(), name, options))
	for _, e := range effects {
		result := results.Analyses[e.analysisIndex]
		t.Log(result.APA())
		statistics := result.Headline()
		if value, found := statistics[e.statistic]; !found || !(value >= e.minimum && value <= e.maximum) || !(statistics["p"] < 0.05) {
			t.Errorf("analysis %d gave %v; expected %s from %g to %g, at p < .05", e.analysisIndex, statistics, e.statistic, e.minimum, e.maximum)
		}
	}
	return results
}

// Each interval has the sign of the paper's effect, and starts at about half its size. docs/replication.md has both values.
func TestBundledModelsReplicateEffects(t *testing.T) {
	unbounded := math.Inf(1)
	for name, effects := range map[string][]effect{
		"grouping-curved":     {{0, "d", 0.5, unbounded}},
		"grouping-occlusion":  {{0, "d", 1.4, unbounded}, {1, "d", 0.5, unbounded}},
		"grouping-conditions": {{0, "f", 30, unbounded}, {2, "d", -unbounded, -1}, {3, "d", -unbounded, -0.35}},
		"grouping-ambiguous":  {{0, "r", 0.4, 1}},
		"curve-tracing":       {{0, "b", 0.25, unbounded}}, // arc length; not in the paper
		"grouping-su-map":     {{0, "r", 0.4, 1}},
	} {
		t.Run(name, func(t *testing.T) { assertEffects(t, name, RunOptions{}, effects...) })
	}
}

// The main effect of each bundled model, with its accuracy. The lower bounds are half the paper's effects, or more.
func TestBundledModelsGiveReactionTimes(t *testing.T) {
	for _, c := range []struct {
		name       string
		overrides  []string
		minPercent int
		effects    []effect
	}{
		{"grouping-distance", nil, 95, []effect{{0, "b", 0.9, 3}}},
		{"maze-path-length", nil, 96, []effect{{0, "r", 0.65, 1}, {1, "r", 0.48, 1}}},
		{"planko-uncertainty", []string{"stimuli.planko.count=800"}, 81, []effect{{0, "r", 0.2, 1}}},
	} {
		t.Run(c.name, func(t *testing.T) {
			results := assertEffects(t, c.name, RunOptions{Set: c.overrides}, c.effects...)
			if a := results.Accuracy[0]; a.TrialCount < 200 || 100*a.CorrectCount < c.minPercent*a.TrialCount || a.Warning != "" {
				t.Errorf("%s, with the warning %q; expected %d%% of 200 or more, and no warning", a.FormatScore(), a.Warning, c.minPercent)
			}
			times := sliceutil.Map(sliceutil.Indices(results.Trials.Len()), must.Get(results.Trials.Column("time_to_threshold")).Float)
			slices.Sort(times)
			if lower, upper := times[len(times)/10], times[len(times)*9/10]; !(upper-lower >= 2) {
				t.Errorf("the middle 80%% of time_to_threshold is %g to %g, expected a range of 2 steps or more", lower, upper)
			}
		})
	}
}

// getSeedEffects runs one analysis on every bundled seed, and returns the seeds' values of statistic in ascending order.
// The effect over the seeds must be significant.
func getSeedEffects(t *testing.T, name, dataDirectory, analysis, statistic string) (values []float64) {
	t.Helper()
	options := RunOptions{Out: t.TempDir(), Data: dataDirectory, Set: []string{"model_seeds=all", "analyses=[" + analysis + "]", "figures=[]"}}
	results := must.Get(newLab(t).Run(t.Context(), name, options)).Analyses
	if t.Log(results[0].APA()); len(results) != 1+5 || !(results[0].Headline()["p"] < 0.05) {
		t.Fatalf("got %d results; expected one over the seeds at p < .05, and one for each of 5 seeds", len(results))
	}
	for _, result := range results[1:] {
		values = append(values, result.Headline()[statistic])
	}
	slices.Sort(values)
	return values
}

func TestEverySeedIsSlowerInNarrowRegions(t *testing.T) {
	if d := getSeedEffects(t, "grouping-narrow", "", "{ttest: xi ~ region, within: outline}", "d"); !(d[0] >= 0.35) {
		t.Errorf("d is %.2f; expected 0.35 or more, half the paper's, for every seed", d)
	}
}

// The advantage of the growth cone over distance does not hold in every seed (docs/replication.md), so this tests only the correlation.
func TestEverySeedFollowsGrowthConeDistance(t *testing.T) {
	if r := getSeedEffects(t, "grouping-growth-cone", "", "{correlate: xi ~ cone, where: {same: true}}", "r"); !(r[0] >= 0.4) {
		t.Errorf("r is %.2f; expected 0.4 or more, half the paper's, for every seed", r)
	}
}

// The authors' weights have .28 on one object. Over all conditions they have .32, which the bundled seeds do not reach (docs/human-data.md).
func TestBundledGroupingModelPredictsReactionTimesOnOneObject(t *testing.T) {
	data := sharedtest.GetPublicPath(t, "two_dot_humans")
	if r := getSeedEffects(t, "grouping-humans", data, "{correlate: rt_ms ~ xi, method: spearman, where: {same: true}}", "r"); !(r[2] >= 0.29) {
		t.Errorf("r is %.2f; expected a median of .29 or more", r)
	}
}

// docs/model.md has these figures.
func TestBundledModelAccuracyOnLargeSamples(t *testing.T) {
	t.Run("grouping", func(t *testing.T) {
		assertAccuracy(t, "grouping", formatTrainingExperiment("grouping", 1000), 2000, 97)
	})
	t.Run("mazes", func(t *testing.T) { assertAccuracy(t, "mazes", formatTrainingExperiment("mazes", 1000), 2000, 95) })
	t.Run("curves", func(t *testing.T) { assertAccuracy(t, "curves", formatTrainingExperiment("curves", 500), 1000, 95) })
	t.Run("planko", func(t *testing.T) { assertAccuracy(t, "planko", "stimuli: [{planko: {count: 300}}]", 300, 75) })
}

func TestBundledModelOnCOCOOutlines(t *testing.T) {
	assertAccuracy(t, "grouping", fmt.Sprintf("stimuli: [{coco: {file: %q}}]", sharedtest.GetPublicPath(t, cocoDots)), 156, 90)
}
