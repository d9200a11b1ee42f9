package protocol

import (
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"pgregory.net/rapid"
)

func TestSpanIsMatchedAndOrdered(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		candidates := rapid.SliceOfN(rapid.Custom(func(t *rapid.T) Candidate {
			xi, measure := rapid.Float64Range(0, 9).Draw(t, "xi"), rapid.IntRange(0, 8).Draw(t, "measure")
			return Candidate{xi, float64(measure), rapid.IntRange(0, 1).Draw(t, "answer")}
		}), 0, 60).Draw(t, "candidates")
		levels, used := rapid.IntRange(2, 5).Draw(t, "levels"), map[int]bool{}
		for _, set := range SelectMatchedSets(candidates, 5, levels, 2) {
			for k, i := range set {
				c, previous := candidates[i], candidates[set[max(0, k-1)]]
				isUnmatched := func(j int) bool { return !(math.Abs(candidates[j].Measure-c.Measure) <= 2) }
				if len(set) != levels || used[i] || c.Xi < previous.Xi || c.Answer != previous.Answer || slices.ContainsFunc(set, isUnmatched) {
					t.Fatalf("the set %v is short, used before, out of order or unmatched", set)
				}
				used[i] = true
			}
		}
	})
}

func TestSpanTakesTheWidestRangeOfEachAnswer(t *testing.T) {
	candidates := []Candidate{
		{1, 10, 1}, {2, 10, 1}, {3, 11, 1},
		{20, 50, 1}, {11, 51, 1}, {10, 52, 1}, {14, 50, 1}, {19, 50, 1},
		{99, 90, 1}, // alone at its distance
		{5, 10, 0}, {5.2, 10, 0}, {5.1, 10, 0},
	}
	expected := [][]int{{9, 11, 10}, {5, 6, 3}, {0, 1, 2}}
	if actual := SelectMatchedSets(candidates, 9, 3, 2); !slices.EqualFunc(actual, expected, slices.Equal) {
		t.Errorf("got %v; expected %v", actual, expected)
	}
}

func TestDisagreementIgnoresTheUnitOfTime(t *testing.T) {
	// Both have a mean of 3 and a variance of 2.5 in their own units; the second swaps two stimuli.
	actual := ComputeDisagreement([]float64{1, 2, 3, 4, 5}, []float64{10, 50, 30, 40, 20})
	if z := 3 / math.Sqrt(2.5); !floats.EqualApprox(actual, []float64{0, -z, 0, 0, z}, 1e-12) {
		t.Errorf("got %v", actual)
	}
	if selected := SelectExtremes(actual, 2); !slices.Equal(selected, []int{1, 4}) {
		t.Errorf("chose %v", selected)
	}
}
