package figures

import (
	"slices"
	"strings"
	"testing"
)

func TestTicks(t *testing.T) {
	limited := func(a axis, low, high float64) axis {
		a, err := a.applyLimits([2]float64{low, high})
		if err != nil {
			t.Fatal(err)
		}
		return a
	}
	for expected, a := range map[string]axis{
		"0.00 0.05 0.10 0.15 0.20":      newZeroBasedAxis("", interval{0.01, 0.18}),
		"0.0 0.2 0.4 0.6 0.8 1.0":       newZeroBasedAxis("", interval{0.5, 1}),
		"−4 −2 0 2 4 6":                 newZeroBasedAxis("", interval{-3, 5}),
		"2.0126250 2.0126255 2.0126260": newLinearAxis("", interval{2.0126247, 2.0126264}),
		"0 2e−7 4e−7 6e−7":              newLinearAxis("", interval{0, 7e-7}),
		"0 2 4 6 8 10":                  limited(newPaddedAxis("", interval{3, 4}), 0, 10),
		"0 5 10 15 20":                  limited(newPaddedAxis("", interval{3, 21}), 0, 10),
		"0.1 1 10 100":                  limited(newLogAxis("", interval{3, 4}), 0.1, 100),
	} {
		var got []string
		for _, tick := range a.ticks {
			got = append(got, tick.label)
		}
		if strings.Join(got, " ") != expected {
			t.Errorf("got %q, expected %s", got, expected)
		}
	}
}

func TestUncertaintyAxisFitsCurves(t *testing.T) {
	low := []float64{0, 0.18, 0.05}
	for _, drawer := range []Drawer{Curves{Uncertainty: [][]float64{low}}, Trials{Trials: []Trial{{Image: drawSampleStimulus(0), Uncertainty: low}}}} {
		if got := extractTexts(t, drawer); !slices.Contains(got, "0.20") || slices.Contains(got, "1.0") {
			t.Errorf("%T has %q", drawer, got)
		}
	}
	if got := extractTexts(t, Curves{Frame: Frame{YLimits: &[2]float64{0, 1}}, Uncertainty: [][]float64{low}}); !slices.Contains(got, "1.0") {
		t.Errorf("with limits, the curves have %q", got)
	}
}
