package metrics

import (
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"xilab/internal/gemm"
	"xilab/internal/rank"
	"xilab/internal/validate"
)

// An RDM is a representational dissimilarity matrix: a distance for each pair of labeled conditions.
type RDM struct {
	labels    []string  // ascending
	distances []float64 // the upper triangle, by rows
}

// NewRDM copies square, a symmetric matrix whose rows and columns are in the order of labels. Its diagonal is ignored.
func NewRDM(labels []string, square mat.Matrix) (*RDM, error) {
	rowCount, columnCount := square.Dims()
	if rowCount != columnCount {
		return nil, fmt.Errorf("an RDM must be square, not %d x %d", rowCount, columnCount)
	}
	order, err := sortLabelIndices(labels, rowCount)
	if err != nil {
		return nil, err
	}
	d := &RDM{slices.Sorted(slices.Values(labels)), make([]float64, 0, rowCount*(rowCount-1)/2)}
	var maxDistance, maxAsymmetry float64
	var asymmetricPair [2]int
	for k, i := range order {
		for _, j := range order[k+1:] {
			v, transposed := square.At(i, j), square.At(j, i)
			if !(max(math.Abs(v), math.Abs(transposed)) <= maxMagnitude) {
				return nil, fmt.Errorf("the distance between %q and %q is %g; it must be a finite number", labels[i], labels[j], v+transposed)
			}
			if math.Abs(v-transposed) > maxAsymmetry {
				maxAsymmetry, asymmetricPair = math.Abs(v-transposed), [2]int{i, j}
			}
			maxDistance, d.distances = max(maxDistance, math.Abs(v)), append(d.distances, (v+transposed)/2)
		}
	}
	if i, j := asymmetricPair[0], asymmetricPair[1]; maxAsymmetry > 1e-5*maxDistance { // more than float32 rounding error
		return nil, fmt.Errorf("an RDM must be symmetric, but %q to %q is %g, and the reverse %g",
			labels[i], labels[j], square.At(i, j), square.At(j, i))
	}
	return d, nil
}

// ComputeKernel returns the matrix of inner products of the conditions' responses, K = X Xᵀ, in the order of [Responses.Labels].
func (r *Responses) ComputeKernel() *mat.SymDense { return gemm.ComputeGram(r.values.T()) }

// RDM returns the squared Euclidean distances between conditions, divided by the number of units.
func (r *Responses) RDM() *RDM { return r.cachedRDM() }

func (r *Responses) computeEuclideanRDM() *RDM {
	return &RDM{r.labels, computeSquaredDistances(r.center(), 1/float64(r.UnitCount()))}
}

// ComputeCorrelationRDM returns 1 − r for each pair of conditions, where r is the correlation over units.
func (r *Responses) ComputeCorrelationRDM() (*RDM, error) {
	patterns := mat.DenseCopyOf(r.values)
	for i, label := range r.labels {
		if !standardize(patterns.RawRowView(i)) {
			return nil, fmt.Errorf("the correlation distance is %w", newUndefinedError("all units are equal in condition %q", label))
		}
	}
	return &RDM{r.labels, computeSquaredDistances(patterns, 0.5)}, nil // |a − b|² = 2 − 2r
}

// standardize scales x in place to mean 0 and norm 1, unless it is constant.
func standardize(x []float64) (varies bool) {
	if floats.Min(x) == floats.Max(x) {
		return false
	}
	floats.AddConst(-floats.Sum(x)/float64(len(x)), x)
	floats.Scale(1/floats.Norm(x, 2), x)
	return true
}

// computeSquaredDistances returns scale × |xᵢ − xⱼ|² for the rows i < j.
func computeSquaredDistances(x *mat.Dense, scale float64) []float64 {
	n, _ := x.Dims()
	squares, distances := make([]float64, n), make([]float64, n*(n-1)/2)
	for i := range squares {
		squares[i] = floats.Dot(x.RawRowView(i), x.RawRowView(i))
	}
	gemm.ForEachRow(x.T(), nil, func(i int, products []float64) {
		row := distances[i*(2*n-i-1)/2:]
		for j := i + 1; j < n; j++ {
			row[j-i-1] = scale * subtractRounded(squares[i]+squares[j], 2*products[j])
		}
	})
	return distances
}

// subtractRounded returns a − b rounded to about 11 digits, so that equal distances, which are common between spike counts, tie when they
// are ranked.
func subtractRounded(a, b float64) float64 {
	const droppedBits = 1<<16 - 1 // of the 52-bit mantissa
	if a-b <= 1e-14*a {
		return 0
	}
	return math.Float64frombits((math.Float64bits(a-b) + droppedBits/2) &^ droppedBits)
}

// A Method is a similarity function for two RDMs.
type Method string

// The methods of [RSA].
const (
	Pearson  Method = "pearson"
	Spearman Method = "spearman" // tied distances get their mean rank
	Cosine   Method = "cosine"
)

// RSA compares the distances of two RDMs, each pair of conditions once (Kriegeskorte et al., 2008).
func RSA(reference, candidate *RDM, method Method) (float64, error) {
	if err := validate.OneOf("method", string(method), string(Pearson), string(Spearman), string(Cosine)); err != nil {
		return 0, err
	}
	if err := CheckSameConditions(reference.labels, candidate.labels); err != nil {
		return 0, err
	}
	x, y := reference.distances, candidate.distances
	for i, d := range [][]float64{x, y} {
		low, high := floats.Min(d), floats.Max(d)
		// Distances that differ only by rounding error would give an arbitrary correlation.
		if high-low <= 1e-10*math.Abs(high) && (method != Cosine || high == 0) {
			return 0, newUndefinedError("all distances of the %s are equal", ordinals[i])
		}
	}
	if method == Cosine {
		return min(1, floats.Dot(x, y)/floats.Norm(x, 2)/floats.Norm(y, 2)), nil
	}
	return rank.Correlate(x, y, method == Spearman), nil
}
