// Package rank ranks numbers, and correlates them by value or by rank.
package rank

import (
	"cmp"
	"math"
	"slices"
	"sync"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
)

// tieTolerance is the relative difference below which two values tie. It covers the rounding error of sums and differences,
// even of numbers saved with 15 digits, yet separates Unix timestamps that are 1 ms apart.
const tieTolerance = 1e-13

// IsTie reports whether a and b are equal up to the rounding error of computing them from numbers of the given magnitude.
// The test is relative, so it does not depend on the unit.
func IsTie(a, b, magnitude float64) bool { return a == b || math.Abs(a-b) < tieTolerance*magnitude }

// Compute returns the ranks of x, starting at 1. Values that tie (see [IsTie]) get their mean rank. magnitudes[i] is the largest
// absolute value from which x[i] was computed; if magnitudes is nil, it is |x[i]|. tieCorrection is Σ(t³ - t) over runs of t tied values.
func Compute(x, magnitudes []float64) (ranks []float64, tieCorrection float64) {
	type entry struct {
		value float64
		index int
	}
	sorted := make([]entry, len(x))
	for i, v := range x {
		sorted[i] = entry{v, i}
	}
	slices.SortFunc(sorted, func(a, b entry) int { return cmp.Compare(a.value, b.value) })
	isTie := func(a, b entry) bool {
		if magnitudes == nil {
			return IsTie(a.value, b.value, max(math.Abs(a.value), math.Abs(b.value)))
		}
		return IsTie(a.value, b.value, max(magnitudes[a.index], magnitudes[b.index]))
	}
	ranks = make([]float64, len(x))
	for lo, hi := 0, 0; lo < len(x); lo = hi {
		for hi = lo + 1; hi < len(x) && isTie(sorted[lo], sorted[hi]); {
			hi++
		}
		for _, e := range sorted[lo:hi] {
			ranks[e.index] = float64(lo+hi+1) / 2
		}
		t := float64(hi - lo)
		tieCorrection += t*t*t - t
	}
	return ranks, tieCorrection
}

// Correlate returns Pearson's r of x and y, or Spearman's if byRank. It is NaN if x or y is constant.
func Correlate(x, y []float64, byRank bool) float64 {
	if len(x) < 2 || floats.Min(x) == floats.Max(x) || floats.Min(y) == floats.Max(y) {
		return math.NaN()
	}
	if byRank {
		var group sync.WaitGroup // two RDMs have millions of distances to sort
		group.Go(func() { x, _ = Compute(x, nil) })
		y, _ = Compute(y, nil)
		group.Wait()
	}
	return max(-1, min(1, stat.Correlation(x, y, nil)))
}

// ComputeQuantile interpolates the p-quantile of sorted at rank 1 + (n − 1)p, as R and NumPy do by default and gonum does not.
func ComputeQuantile(sorted []float64, p float64) float64 {
	integer, fraction := math.Modf(p * float64(len(sorted)-1))
	i := int(integer)
	return sorted[i] + fraction*(sorted[min(i+1, len(sorted)-1)]-sorted[i])
}
