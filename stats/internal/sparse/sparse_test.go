package sparse

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// generateGraph adds rowCount cliques, each of one random node from each family. Family i has levelCounts[i] nodes.
func generateGraph(rng *rand.Rand, levelCounts []int, rowCount int) (nodes []Node, cliques [][]int) {
	cliques = make([][]int, rowCount)
	for family, n := range levelCounts {
		for r := range cliques {
			cliques[r] = append(cliques[r], len(nodes)+rng.IntN(n))
		}
		nodes = append(nodes, slices.Repeat([]Node{{Size: 1 + family%2, Family: family}}, n)...)
	}
	for _, clique := range cliques {
		for _, v := range clique {
			for _, w := range clique {
				if v != w && !slices.Contains(nodes[v].Neighbors, int32(w)) {
					nodes[v].Neighbors = append(nodes[v].Neighbors, int32(w))
				}
			}
		}
	}
	return nodes, cliques
}

func TestCholeskyMatchesDense(t *testing.T) {
	rng := rand.New(rand.NewPCG(2, 2))
	for _, shape := range []struct {
		levels []int
		rows   int
	}{{[]int{9}, 30}, {[]int{130, 32}, 3000}, {[]int{90, 60}, 200}, {[]int{80, 55, 20}, 400}, {[]int{40, 3, 2, 5}, 100}} {
		nodes, cliques := generateGraph(rng, shape.levels, shape.rows)
		c, err := New(nodes)
		if err != nil {
			t.Fatal(err)
		}
		n := c.headRowCount + c.unpaddedTailRowCount
		dense, pattern := mat.NewSymDense(n, nil), map[[2]int]bool{}
		x, rows := make([]float64, n), make([]int32, n)
		for i := range n {
			dense.SetSym(i, i, 1)
			x[i], rows[i] = rng.NormFloat64(), int32(i)
		}
		for _, clique := range cliques {
			var indices []int
			var z []float64
			for _, v := range clique {
				for i := range nodes[v].Size {
					indices, z = append(indices, c.Row(v, i)), append(z, rng.NormFloat64())
				}
			}
			for a, i := range indices {
				for b, j := range indices[:a+1] {
					dense.SetSym(i, j, dense.At(i, j)+z[a]*z[b])
					c.Values[c.Index(i, j)] += z[a] * z[b]
					pattern[[2]int{i, j}] = true
				}
			}
		}
		var expected mat.Cholesky
		expected.Factorize(dense)
		if actual := c.Factor(); !(math.Abs(actual-expected.LogDet()) <= 1e-9) {
			t.Errorf("%v: log determinant %v, expected %v", shape, actual, expected.LogDet())
		}
		var solution mat.VecDense
		var inverse mat.SymDense
		_, _ = expected.SolveVecTo(&solution, mat.NewVecDense(n, x)), expected.InverseTo(&inverse)
		if c.Solve(x, rows); !floats.EqualApprox(x, solution.RawVector().Data, 1e-10) {
			t.Errorf("%v: solutions differ", shape)
		}
		c.Invert()
		for e := range pattern {
			if actual := c.Inverse[c.Index(e[0], e[1])]; !(math.Abs(actual-inverse.At(e[0], e[1])) <= 1e-10) {
				t.Fatalf("%v: inverse at %v is %v, expected %v", shape, e, actual, inverse.At(e[0], e[1]))
			}
		}
	}
}
