package stats

import (
	"math"

	"gonum.org/v1/gonum/stat"

	"xilab/internal/rank"
)

// bootstrapStatistics maps a name to a function that returns NaN where the statistic is undefined. For a difference, x is the level's
// index.
var bootstrapStatistics = map[string]func(moments) float64{
	"mean":       func(m moments) float64 { return m.y / m.n },
	"difference": func(m moments) float64 { return -m.computeSlope() },
	"slope":      moments.computeSlope,
	"pearson":    moments.computeCorrelation,
	"spearman":   moments.computeCorrelation,
}

// moments holds a row count and the sums of x, y, their squares and their products.
type moments struct{ n, x, y, xx, xy, yy float64 }

func newMoments(x, y float64) moments { return moments{1, x, y, x * x, x * y, y * y} }

func (m *moments) add(weight float64, other moments) {
	*m = moments{m.n + weight*other.n, m.x + weight*other.x, m.y + weight*other.y, m.xx + weight*other.xx, m.xy + weight*other.xy, m.yy + weight*other.yy}
}

// computeCenteredSS returns the sum of squares about the mean, or NaN if that is only rounding error.
func (m moments) computeCenteredSS(sum, sumOfSquares float64) float64 {
	if centeredSS := sumOfSquares - sum*sum/m.n; centeredSS > 1e-10*sumOfSquares {
		return centeredSS
	}
	return math.NaN()
}

func (m moments) computeSlope() float64 { return (m.xy - m.x*m.y/m.n) / m.computeCenteredSS(m.x, m.xx) }

func (m moments) computeCorrelation() float64 {
	return clampCorrelation(m.computeSlope() * math.Sqrt(m.computeCenteredSS(m.x, m.xx)/m.computeCenteredSS(m.y, m.yy)))
}

// newClusterStatistic returns the named statistic as a function of how often each cluster was drawn. Except for spearman, a call costs
// O(clusters), not O(rows).
func newClusterStatistic(name string, x, y []float64, clusters factor) func(drawCounts []float64) float64 {
	if name == "spearman" {
		return newClusterSpearman(x, y, clusters)
	}
	meanX, meanY := stat.Mean(x, nil), stat.Mean(y, nil) // subtracted, to avoid cancellation in the sums of squares
	if name == "mean" {
		meanY = 0
	}
	clusterMoments, statistic := make([]moments, len(clusters.levels)), bootstrapStatistics[name]
	for row, cluster := range clusters.codes {
		clusterMoments[cluster].add(1, newMoments(x[row]-meanX, y[row]-meanY))
	}
	return func(drawCounts []float64) float64 {
		var total moments
		for cluster, drawCount := range drawCounts {
			total.add(drawCount, clusterMoments[cluster])
		}
		return statistic(total)
	}
}

func newClusterSpearman(x, y []float64, clusters factor) func(drawCounts []float64) float64 {
	rankX, rankY := newRanker(x), newRanker(y)
	return func(drawCounts []float64) float64 {
		rankX.updateRanks(drawCounts, clusters)
		rankY.updateRanks(drawCounts, clusters)
		var total moments
		for row, cluster := range clusters.codes {
			total.add(drawCounts[cluster], newMoments(rankX.getRank(row), rankY.getRank(row)))
		}
		return total.computeCorrelation()
	}
}

// ranker ranks bootstrap samples by counting, so that the rows are sorted only once.
type ranker struct {
	sortIndices []int     // each row's index in sorted order; tied rows have the same index
	ranks       []float64 // the rank of each sort index in the latest sample
}

func newRanker(values []float64) ranker {
	r := ranker{make([]int, len(values)), make([]float64, len(values))}
	ranks, _ := rank.Compute(values, nil)
	for row, v := range ranks {
		r.sortIndices[row] = int(v) - 1
	}
	return r
}

func (r ranker) updateRanks(drawCounts []float64, clusters factor) {
	clear(r.ranks)
	for row, cluster := range clusters.codes {
		r.ranks[r.sortIndices[row]] += drawCounts[cluster]
	}
	lowerCount := 0.0
	for index, tiedCount := range r.ranks {
		r.ranks[index], lowerCount = lowerCount+(tiedCount+1)/2, lowerCount+tiedCount
	}
}

func (r ranker) getRank(row int) float64 { return r.ranks[r.sortIndices[row]] }
