package stats

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/floats"

	"xilab/internal/plural"
	"xilab/internal/rank"
	"xilab/stats/internal/apa"
	"xilab/stats/table"
)

// minApproximateSize is the sample size from which R approximates p even without ties.
const minApproximateSize = 50

// Wilcoxon is [TTest] on ranks, with the same fields. The result is a [*SignedRank] for one sample or pairs, and a [*RankSum] for two
// independent groups.
type Wilcoxon TTest

// Columns implements [Analysis].
func (a Wilcoxon) Columns() ([]string, error) { return TTest(a).Columns() }

// Run implements [Analysis].
func (a Wilcoxon) Run(t *table.Table) (Result, error) {
	return TTest(a).compareLevels(t, runSignedRankTest, runRankSumTest)
}

// RankTestResult holds the statistics common to both rank tests. P is exact for samples under 50 with no ties or zeros, and otherwise a
// normal approximation with continuity correction.
type RankTestResult struct {
	HasTies            bool    `json:"has_ties"`
	Exact              bool    `json:"exact"`
	P                  float64 `json:"p"`
	PNormalCorrected   float64 `json:"p_normal_corrected"`
	PNormalUncorrected float64 `json:"p_normal_uncorrected"`
	RankBiserial       float64 `json:"rank_biserial"` // the effect size, from -1 to 1
}

// SignedRank is Wilcoxon's signed-rank test.
type SignedRank struct {
	Summary
	RankTestResult
	PairCount    int     `json:"n_pairs"`
	NonzeroCount int     `json:"n_nonzero"`
	V            float64 `json:"v"` // the sum of the positive ranks, excluding zero differences
}

// RankSum is the Wilcoxon-Mann-Whitney test.
type RankSum struct {
	Summary
	RankTestResult
	N1 int     `json:"n1"`
	N2 int     `json:"n2"`
	W  float64 `json:"w"` // Mann-Whitney U of the first group
}

func runSignedRankTest(s sample) (Result, error) {
	var signed, absolute, magnitudes []float64
	for i, d := range s.computeDifferences() {
		magnitude := max(s.xMagnitudes[i], math.Abs(s.mu))
		if s.y != nil {
			magnitude = max(magnitude, s.yMagnitudes[i])
		}
		if !rank.IsTie(d, s.mu, magnitude) {
			signed, absolute, magnitudes = append(signed, d-s.mu), append(absolute, math.Abs(d-s.mu)), append(magnitudes, magnitude)
		}
	}
	r := &SignedRank{Summary: s.summary, PairCount: len(s.x), NonzeroCount: len(signed)}
	if r.NonzeroCount == 0 {
		return nil, fmt.Errorf("%s is %g for every %s, so there is nothing to rank", s.name, s.mu, s.getObservationNoun())
	}
	ranks, tieCorrection := rank.Compute(absolute, magnitudes)
	for i, d := range signed {
		if d > 0 {
			r.V += ranks[i]
		}
	}
	n := float64(r.NonzeroCount)
	r.RankTestResult = approximateRankTest(r.V, n*(n+1)/4, n*(n+1)*(2*n+1)/24-tieCorrection/48, tieCorrection)
	if r.NonzeroCount < r.PairCount {
		r.Notef("Excluded %s of zero.", plural.FormatCount(r.PairCount-r.NonzeroCount, "difference"))
	} else if r.NonzeroCount < minApproximateSize && tieCorrection == 0 {
		counts := countSubsetSums(r.NonzeroCount, r.NonzeroCount)
		for _, countsOfSize := range counts[1:] {
			floats.Add(counts[0], countsOfSize)
		}
		r.setExactP(counts[0], int(r.V))
	}
	r.Kind = "wilcoxon_signed_rank"
	r.formatSummary(&r.Summary, "Wilcoxon signed-rank test", s, r.NonzeroCount, "V", r.V)
	return r, nil
}

func runRankSumTest(s sample) (Result, error) {
	r := &RankSum{Summary: s.summary, N1: len(s.x), N2: len(s.y)}
	pooled := slices.Concat(s.x, s.y)
	floats.AddConst(-s.mu, pooled[:r.N1])
	// A value that mu shifts to near 0 has the magnitude of mu, so the magnitudes of x cover the shift.
	ranks, tieCorrection := rank.Compute(pooled, slices.Concat(s.xMagnitudes, s.yMagnitudes))
	if floats.Min(ranks) == floats.Max(ranks) {
		return nil, fmt.Errorf("%s: every value is %g, so there is nothing to rank", s.name, pooled[0])
	}
	n1, n2, n := float64(r.N1), float64(r.N2), float64(len(pooled))
	rankSum := floats.Sum(ranks[:r.N1])
	r.W = rankSum - n1*(n1+1)/2
	r.RankTestResult = approximateRankTest(r.W, n1*n2/2, n1*n2/12*(n+1-tieCorrection/(n*(n-1))), tieCorrection)
	if max(r.N1, r.N2) < minApproximateSize && tieCorrection == 0 {
		r.setExactP(countSubsetSums(len(pooled), r.N1)[r.N1], int(rankSum))
	}
	r.Kind = "wilcoxon_rank_sum"
	r.formatSummary(&r.Summary, "Wilcoxon rank-sum test", s, len(pooled), "W", r.W)
	return r, nil
}

// approximateRankTest returns the normal approximation for a statistic that ranges from 0 to twice its mean.
func approximateRankTest(statistic, mean, variance, tieCorrection float64) RankTestResult {
	r, deviation := RankTestResult{HasTies: tieCorrection > 0, RankBiserial: statistic/mean - 1}, math.Abs(statistic-mean)
	r.PNormalUncorrected, _ = computeZPValue(deviation / math.Sqrt(variance))
	r.PNormalCorrected, _ = computeZPValue(max(0, deviation-0.5) / math.Sqrt(variance))
	r.P = r.PNormalCorrected
	return r
}

// countSubsetSums counts the subsets of 1..n, indexed by size (up to maxSize) and then by sum.
func countSubsetSums(n, maxSize int) [][]float64 {
	counts := make([][]float64, maxSize+1)
	for size := range counts {
		counts[size] = make([]float64, n*(n+1)/2+1)
	}
	counts[0][0] = 1
	for next := 1; next <= n; next++ {
		for size := maxSize; size > 0; size-- {
			floats.Add(counts[size][next:], counts[size-1][:len(counts[size])-next])
		}
	}
	return counts
}

// setExactP sets P from counts, the number of rank assignments that give each value of the statistic.
func (r *RankTestResult) setExactP(counts []float64, observed int) {
	r.Exact, r.P = true, min(1, 2*min(floats.Sum(counts[:observed+1]), floats.Sum(counts[observed:]))/floats.Sum(counts))
}

func (r RankTestResult) formatSummary(out *Summary, title string, s sample, n int, symbol string, statistic float64) {
	out.Tables = []TextTable{{title + ": " + out.Formula, []string{"Of", "n", symbol, "Rank-biserial r", "Exact", "p"},
		[][]string{{s.formatLabel(), fmt.Sprint(n), apa.FormatDF(statistic), apa.FormatFraction(r.RankBiserial), fmt.Sprint(r.Exact), apa.FormatP(r.P)}}}}
	out.Sentence = fmt.Sprintf("%s: %s = %s, n = %d, %s, rank-biserial r = %s.",
		s.formatLabel(), symbol, apa.FormatDF(statistic), n, apa.FormatPClause(r.P), apa.FormatFraction(r.RankBiserial))
	out.Statistics = map[string]float64{strings.ToLower(symbol): statistic, "p": r.P, "r": r.RankBiserial, "n": float64(n)}
}
