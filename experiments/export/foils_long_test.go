//go:build long

package export

import (
	"math"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"xilab/experiments"
	"xilab/experiments/internal/config"
	"xilab/internal/must"
	"xilab/stats/table"
)

// computeBestThresholdAccuracy returns the accuracy of the best rule that predicts labels from a threshold on values.
func computeBestThresholdAccuracy(values, labels []float64) (best float64) {
	for _, threshold := range values {
		correctCount := 0
		for i, value := range values {
			if (value <= threshold) == (labels[i] == 1) {
				correctCount++
			}
		}
		best = max(best, float64(max(correctCount, len(values)-correctCount))/float64(len(values)))
	}
	return best
}

func TestNoCovariateRevealsFoils(t *testing.T) {
	for name, sceneCount := range map[string]string{"grouping-narrow": "23", "grouping-gap": "8", "grouping-distance": "8", "grouping-occlusion": "12"} {
		o := Options{RunOptions: experiments.RunOptions{Out: t.TempDir(), Set: []string{"stimuli.shapes.count=" + sceneCount}}, Display: Display{Pixels: 16}}
		if name == "grouping-gap" || name == "grouping-occlusion" {
			o.Set = append(o.Set, "stimuli.shapes.objects=2")
		}
		exported := must.Get(table.ReadFile(filepath.Join(must.Get(WriteStudy(t.Context(), newLab(t), name, o)).Directory, config.StimuliFile)))
		labels := must.Get(exported.Floats("same"))
		count := slices.Index(labels, 0)
		if 10*(len(labels)-count) < 9*count || slices.Max(must.Get(exported.Floats("background"))) != 0 {
			t.Errorf("%s: expected a foil for 90%% of %d stimuli, all on objects:\n%s", name, count, exported.CSV())
		}
		// This accuracy is (1 + D)/2, where D is the Kolmogorov–Smirnov statistic. For two samples of n, its 5% critical value is 1.36 √(2/n).
		// Conditions may share their dots, so n counts the distinct pairs.
		pairs := map[[2]float64]bool{}
		for row := range count {
			pairs[[2]float64{must.Get(exported.Floats("width"))[row], must.Get(exported.Floats("distance"))[row]}] = true
		}
		maxAccuracy := (1 + 1.36*math.Sqrt(2/float64(len(pairs)))) / 2
		for _, measure := range []string{"distance", "fix_edge", "cue_edge", "width", "pair_angle", "fix_x", "fix_y", "cue_x", "cue_y"} {
			if name == "grouping-distance" && strings.HasSuffix(measure, "_edge") {
				continue // its near dots are far from any line, which dots on two objects cannot be
			}
			if accuracy := computeBestThresholdAccuracy(must.Get(exported.Floats(measure)), labels); accuracy > maxAccuracy {
				t.Errorf("%s: %s predicts the answer with an accuracy of %.2f; expected at most %.2f", name, measure, accuracy, maxAccuracy)
			}
		}
	}
}
