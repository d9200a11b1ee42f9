package gemm

import (
	"math/rand/v2"
	"runtime"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

func sampleNormal(rng *rand.Rand, count int) []float64 {
	values := make([]float64, count)
	for i := range values {
		values[i] = rng.NormFloat64()
	}
	return values
}

func TestSubtractMatchesNaiveLoops(t *testing.T) {
	const stride = 211
	rng, fastest := rand.New(rand.NewPCG(1, 1)), subtractTile
	defer func() { subtractTile = fastest }()
	for offset, size := range [][3]int{{4, 8, 1}, {12, 24, 7}, {8, 200, tileDepth + 1}, {4, 16, tileDepth}} {
		a, b, c := sampleNormal(rng, stride*stride), sampleNormal(rng, stride*stride), sampleNormal(rng, stride*stride)
		expected := slices.Clone(c) // elements outside the product must not change
		for i := range size[0] {
			for j := range size[1] {
				for k := range size[2] {
					expected[offset+i*stride+j] -= a[i+k*stride] * b[k*stride+j]
				}
			}
		}
		for _, subtractTile = range []tileKernel{subtractTileGeneric, fastest} {
			actual := slices.Clone(c)
			Subtract(size[0], size[1], size[2], actual[offset:], a, 1, stride, b, stride)
			if !floats.EqualApprox(actual, expected, 1e-12) {
				t.Errorf("the product of size %v differs from the naive loops", size)
			}
		}
	}
}

func TestSubtractIsIndependentOfThreadCount(t *testing.T) {
	const rowCount, n, workerCount = 96, 520, 3 // the last worker gets fewer columns
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(workerCount))
	if actual := countWorkers(rowCount, n, n); actual != workerCount {
		t.Fatalf("the product uses %d workers, expected %d", actual, workerCount)
	}
	a := sampleNormal(rand.New(rand.NewPCG(3, 3)), n*n)
	actual, expected := make([]float64, rowCount*n), make([]float64, rowCount*n)
	Subtract(rowCount, n, n, actual, a, n, 1, a, n)
	subtractSerial(rowCount, n, n, expected, a, n, 1, a, n)
	if !slices.Equal(actual, expected) {
		t.Error("the parallel product differs from the serial one")
	}
}

func TestMatrixProductsMatchGonum(t *testing.T) {
	rng := rand.New(rand.NewPCG(2, 2))
	for _, size := range [][3]int{{1, 1, 1}, {5, blockRowCount, 9}, {131, 2*blockRowCount + 3, 7}} {
		depth, rowCount, columnCount := size[0], size[1], size[2]
		a := mat.NewDense(depth, rowCount, sampleNormal(rng, depth*rowCount))
		b := mat.NewDense(depth, columnCount, sampleNormal(rng, depth*columnCount))
		var product, gram mat.Dense
		product.Mul(a.T(), b)
		gram.Mul(a.T(), a)
		if !mat.EqualApprox(MultiplyTransposed(a, b), &product, 1e-12) || !mat.EqualApprox(ComputeGram(a), &gram, 1e-12) {
			t.Errorf("AᵀB or AᵀA of size %v differs from gonum's", size)
		}
	}
}
