package protocol

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"
)

// A Candidate is a stimulus that SelectMatchedSets may select.
type Candidate struct {
	Xi, Measure float64
	Answer      int
}

// SelectMatchedSets returns up to setCount sets of levelCount candidate indices, each sorted by ξ. A set's members have the same Answer, differ in
// Measure by at most tolerance, and are as evenly spaced in ξ as possible. Each answer's candidates are partitioned into bins of width
// tolerance. The answers are visited round-robin, and each takes a set from the bin whose remaining candidates have the widest range of
// ξ.
func SelectMatchedSets(candidates []Candidate, setCount, levelCount int, tolerance float64) (selected [][]int) {
	xi := func(i int) float64 { return candidates[i].Xi }
	xiRange := func(bin []int) float64 {
		if len(bin) < levelCount {
			return 0
		}
		return xi(bin[len(bin)-1]) - xi(bin[0])
	}
	byAnswer := partitionIntoBins(candidates, tolerance)
	for previousCount := -1; len(selected) > previousCount; {
		previousCount = len(selected)
		for _, bins := range byAnswer {
			widest := &bins[0]
			for i, bin := range bins {
				if xiRange(bin) > xiRange(*widest) {
					widest = &bins[i]
				}
			}
			if xiRange(*widest) > 0 && len(selected) < setCount {
				set := selectEvenlySpaced(*widest, levelCount, xi)
				selected, *widest = append(selected, set), slices.DeleteFunc(*widest, func(i int) bool { return slices.Contains(set, i) })
			}
		}
	}
	return selected
}

// partitionIntoBins returns, for each answer, groups of candidates whose measures are within tolerance, each sorted by ξ.
func partitionIntoBins(candidates []Candidate, tolerance float64) (byAnswer [][][]int) {
	order := sortedIndices(len(candidates), func(i, j int) int {
		return cmp.Or(candidates[i].Answer-candidates[j].Answer, cmp.Compare(candidates[i].Measure, candidates[j].Measure))
	})
	for answer := math.MinInt; len(order) > 0; {
		first, n := candidates[order[0]], 1
		for n < len(order) && candidates[order[n]].Answer == first.Answer && candidates[order[n]].Measure-first.Measure <= tolerance {
			n++
		}
		if first.Answer != answer {
			answer, byAnswer = first.Answer, append(byAnswer, nil)
		}
		slices.SortStableFunc(order[:n], func(i, j int) int { return cmp.Compare(candidates[i].Xi, candidates[j].Xi) })
		byAnswer[len(byAnswer)-1], order = append(byAnswer[len(byAnswer)-1], order[:n:n]), order[n:]
	}
	return byAnswer
}

// selectEvenlySpaced returns n of the sorted items: both ends, and the items nearest to equal steps of value between them.
func selectEvenlySpaced(sorted []int, n int, value func(int) float64) []int {
	last := len(sorted) - 1
	set, low, high := []int{sorted[0]}, value(sorted[0]), value(sorted[last])
	for from := 1; len(set) < n-1; {
		target := low + (high-low)*float64(len(set))/float64(n-1)
		nearest := slices.MinFunc(sorted[from:last-(n-2-len(set))], func(i, j int) int { // leave enough items for the later steps
			return cmp.Compare(math.Abs(value(i)-target), math.Abs(value(j)-target))
		})
		set, from = append(set, nearest), slices.Index(sorted, nearest)+1
	}
	return append(set, sorted[last])
}

// ComputeDisagreement returns z(a) − z(b) for each stimulus, where z standardizes one model's ξ over the stimuli, because the models' time
// scales may differ. The result is NaN if either model's ξ is constant.
func ComputeDisagreement(a, b []float64) []float64 {
	meanA, sdA := stat.MeanStdDev(a, nil)
	meanB, sdB := stat.MeanStdDev(b, nil)
	differences := make([]float64, len(a))
	for i := range differences {
		differences[i] = (a[i]-meanA)/sdA - (b[i]-meanB)/sdB
	}
	return differences
}

// SelectExtremes returns the indices of n of the values: half of them the lowest, and the rest the highest.
func SelectExtremes(values []float64, n int) []int {
	order := sortedIndices(len(values), func(i, j int) int { return cmp.Compare(values[i], values[j]) })
	return slices.Concat(order[:n/2], order[len(order)-(n-n/2):])
}

func sortedIndices(n int, compare func(i, j int) int) []int {
	order := make([]int, n)
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, compare)
	return order
}
