package metrics

import (
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/lapack/lapack64"
	"gonum.org/v1/gonum/mat"

	"xilab/internal/gemm"
)

// computeFactor returns the centered responses X, scaled to norm 1. If there are more units than conditions, it returns a square F with F
// Fᵀ = X Xᵀ instead. F is a rotation of X, and every measure in this file is invariant to rotation.
func (r *Responses) computeFactor() *mat.Dense {
	x := r.center()
	x.Scale(1/computeFrobeniusNorm(x), x)
	n, unitCount := x.Dims()
	if unitCount <= n {
		return x
	}
	pivots := make([]int, n)
	u, rank, _ := lapack64.Pstrf(gemm.ComputeGram(x.T()).RawSymmetric(), pivots, -1, make([]float64, 2*n)) // pivoted: centering makes it singular
	f := mat.NewDense(n, n, nil)
	for k := range rank {
		for i := k; i < n; i++ {
			f.Set(pivots[i], k, u.Data[k*u.Stride+i])
		}
	}
	return f
}

// CKA is linear centered kernel alignment (Kornblith et al., 2019): ‖XᵀY‖² / (‖XᵀX‖ ‖YᵀY‖) for centered X and Y,
// in Frobenius norms. It ranges from 0 to 1, and is invariant to rotation, translation and overall scale.
func CKA(reference, candidate *Responses) (float64, error) {
	if err := checkComparable(reference, candidate); err != nil {
		return 0, err
	}
	x, y := reference.cachedFactor(), candidate.cachedFactor()
	crossNorm := computeFrobeniusNorm(gemm.MultiplyTransposed(x, y))
	return min(1, crossNorm*crossNorm/(mat.Norm(gemm.ComputeGram(x), 2)*mat.Norm(gemm.ComputeGram(y), 2))), nil
}

// Procrustes is the minimum of ‖X − Y Q‖ over rotations and reflections Q, for centered X and Y of norm 1, the narrower
// padded with zeros. That is √(2 − 2 Σσ), summing the singular values of XᵀY. It is a distance, from 0 to √2.
func Procrustes(reference, candidate *Responses) (float64, error) {
	if err := checkComparable(reference, candidate); err != nil {
		return 0, err
	}
	var svd mat.SVD
	if !svd.Factorize(gemm.MultiplyTransposed(reference.cachedFactor(), candidate.cachedFactor()), mat.SVDNone) {
		return 0, newUndefinedError("the singular values did not converge")
	}
	return math.Sqrt(max(0, 2-2*floats.Sum(svd.Values(nil)))), nil
}

// The parameters of [Probe].
const (
	ProbeFoldCount = 5
	ProbeRidge     = 0.01
)

// Probe is the fraction of the variance of reference that a ridge regression on candidate predicts in held-out conditions: R² = 1 − Σ(y −
// ŷ)² / Σ(y − ȳ)², summed over units. It is at most 1, and negative if the mean predicts better.
//
// Conditions are assigned round-robin, in label order, to ProbeFoldCount folds. Each regression has an intercept. Its penalty is ProbeRidge
// times the candidate's centered sum of squares, divided by min(units, conditions), so it is scale-invariant.
func Probe(reference, candidate *Responses) (float64, error) {
	if err := checkComparable(reference, candidate); err != nil {
		return 0, err
	}
	x, y := candidate.cachedFactor(), reference.cachedFactor()
	n, unitCount := x.Dims()
	if n < 2*ProbeFoldCount {
		return 0, newUndefinedError("its %d folds need %d conditions, and there are %d", ProbeFoldCount, 2*ProbeFoldCount, n)
	}
	allXX, allXY, residualSS := gemm.ComputeGram(x), gemm.MultiplyTransposed(x, y), 0.0
	for fold := range ProbeFoldCount {
		testX, testY := copyStridedRows(x, fold, ProbeFoldCount), copyStridedRows(y, fold, ProbeFoldCount)
		testCount, _ := testX.Dims()
		trainCount := float64(n - testCount)
		// x and y are centered, so the mean and centered cross-products of the training rows follow from those of the test rows.
		meanX, meanY := newVector(computeMeanRow(testX)), newVector(computeMeanRow(testY))
		meanX.ScaleVec(-float64(testCount)/trainCount, meanX)
		meanY.ScaleVec(-float64(testCount)/trainCount, meanY)
		xx, weights := gemm.ComputeGram(testX), gemm.MultiplyTransposed(testX, testY)
		xx.ScaleSym(-1, xx)
		xx.AddSym(xx, allXX)
		xx.SymRankOne(xx, -trainCount, meanX)
		weights.Sub(allXY, weights)
		weights.RankOne(weights, -trainCount, meanX, meanY)
		for i := range unitCount {
			xx.SetSym(i, i, xx.At(i, i)+ProbeRidge/float64(unitCount))
		}
		u, _ := lapack64.Potrf(xx.RawSymmetric()) // the penalty makes it positive definite
		lapack64.Potrs(u, weights.RawMatrix())

		subtractRow(testX, meanX.RawVector().Data)
		subtractRow(testY, meanY.RawVector().Data)
		testY.Sub(testY, gemm.MultiplyTransposed(testX.T(), weights))
		residualSS += math.Pow(computeFrobeniusNorm(testY), 2)
	}
	return 1 - residualSS, nil // y has a norm of 1
}

func newVector(x []float64) *mat.VecDense { return mat.NewVecDense(len(x), x) }

// copyStridedRows copies the rows first, first + stride, first + 2 stride and so on.
func copyStridedRows(m *mat.Dense, first, stride int) *mat.Dense {
	rowCount, columnCount := m.Dims()
	var data []float64
	for i := first; i < rowCount; i += stride {
		data = append(data, m.RawRowView(i)...)
	}
	return mat.NewDense(len(data)/columnCount, columnCount, data)
}
