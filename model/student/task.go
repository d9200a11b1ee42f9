package student

import (
	"math"
	"math/bits"
	"math/rand/v2"

	"gonum.org/v1/gonum/mat"
)

// A Task holds the input and the target output of each stimulus.
type Task struct{ Inputs, Targets *mat.Dense }

// Error returns Σ(y − ŷ)² / Σy² for a network's outputs ŷ: 0 if they are the targets y, and 1 if all are 0.
func (t Task) Error(outputs mat.Matrix) float64 {
	var difference mat.Dense
	difference.Sub(t.Targets, outputs)
	return math.Pow(mat.Norm(&difference, 2)/mat.Norm(t.Targets, 2), 2)
}

// modes are the singular value decomposition of a task's input-output correlation, XᵀY / P for P stimuli.
type modes struct {
	input, output *mat.Dense // a column for each mode
	strengths     []float64
}

func (t Task) computeModes() (m modes) {
	correlation := multiply(t.Inputs.T(), t.Targets)
	correlation.Scale(1/float64(t.Inputs.RawMatrix().Rows), correlation)
	m.input, m.strengths, m.output = computeThinSVD(correlation)
	return m
}

func generateMatrix(rows, columns int, value func(i, j int) float64) *mat.Dense {
	m := mat.NewDense(rows, columns, nil)
	m.Apply(func(i, j int, _ float64) float64 { return value(i, j) }, m)
	return m
}

// SampleNormal returns count stimuli whose dimensions are independent and standard normal.
func SampleNormal(count, dimensions int, random *rand.Rand) *mat.Dense {
	return generateMatrix(count, dimensions, func(int, int) float64 { return random.NormFloat64() })
}

// Items returns count one-hot stimuli, scaled by √count so that they are white: XᵀX / count = I.
func Items(count int) *mat.Dense {
	x := mat.NewDense(count, count, nil)
	for i := range count {
		x.Set(i, i, math.Sqrt(float64(count)))
	}
	return x
}

// Corners returns the corners of a hypercube, at ±1, which are white. An extra last input is always 1. It replaces the biases,
// without which a tanh network is an odd function and cannot learn XOR.
func Corners(dimensions int) *mat.Dense {
	return generateMatrix(1<<dimensions, dimensions+1, func(i, j int) float64 { return float64(1 - 2*(i>>j&1)) })
}

// XOR returns a target for each stimulus: 1 if its first two inputs differ in sign, and otherwise −1.
func XOR(inputs *mat.Dense) *mat.Dense {
	return generateMatrix(inputs.RawMatrix().Rows, 1, func(i, _ int) float64 { return math.Copysign(1, -inputs.At(i, 0)*inputs.At(i, 1)) })
}

// Tree returns the features of stimuli that are the leaves of a binary tree, as in Saxe et al. (2019). Each node has a feature,
// which is 1 for the leaves below it and otherwise 0. Stimulus i is leaf leaves[i], and len(leaves) must be a power of 2.
func Tree(leaves []int) *mat.Dense {
	n := len(leaves)
	if bits.OnesCount(uint(n)) != 1 {
		panic("student: the number of leaves is not a power of 2")
	}
	features := mat.NewDense(n, 2*n-1, nil)
	for i, leaf := range leaves {
		for node := n + leaf; node > 0; node /= 2 { // the root is 1, and the children of k are 2k and 2k + 1
			features.Set(i, node-1, 1)
		}
	}
	return features
}
