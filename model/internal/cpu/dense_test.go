package cpu

import (
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"

	g "xilab/model/internal/graph"
	"xilab/model/internal/kernel"
)

// newRandomDenseGraph draws a matrix product whose sizes cross tile boundaries, followed by random operations.
func newRandomDenseGraph(seed uint64) (s *randomGraph, last *g.Node) {
	s = &randomGraph{Rand: rand.New(rand.NewPCG(seed, 1))}
	sizes := []int{1 + s.IntN(20), 1 + s.IntN(7), []int{3, tileColumns + 1, tileRows + 5, 2*panelDepth + 3}[seed%4]}
	s.Shuffle(3, func(i, j int) { sizes[i], sizes[j] = sizes[j], sizes[i] })
	n, c := 1+s.IntN(2), 1+s.IntN(3)
	newMatrices := func(rows, columns int) *g.Node {
		if s.IntN(2) == 0 {
			return g.Transpose(s.addInput(g.Shape{N: n, C: c, H: columns, W: rows}, 0.3))
		}
		return s.addInput(g.Shape{N: n, C: c, H: rows, W: columns}, 0.3)
	}
	x := g.MatMul(newMatrices(sizes[0], sizes[1]), newMatrices(sizes[1], sizes[2]))
	for range 8 {
		reduced := x.Shape
		for _, axis := range []*int{&reduced.N, &reduced.C, &reduced.H, &reduced.W} {
			*axis = []int{1, *axis}[s.IntN(2)]
		}
		run := []int{1, x.Shape.W}[s.IntN(2)]
		count := x.Shape.Len() / run
		selection := &g.Selection{RunLength: run, Source: func(i int) int { return (i*i+1)%(count+1) - 1 }}
		x = []func() *g.Node{
			func() *g.Node { return g.Add(x, s.addInput(reduced, 1)) },
			func() *g.Node { return g.Mul(g.Sigmoid(x), g.Mean(x, reduced)) },
			func() *g.Node { return g.Exp(g.Sub(x, g.Max(g.Add(x, s.addInput(x.Shape, 1)), reduced))) },
			func() *g.Node { return g.Relu(g.Add(x, s.addInput(x.Shape, 1))) },
			func() *g.Node { return g.Log(g.Shift(g.Square(x), 2)) },
			func() *g.Node { return g.Add(x, g.Scatter(x, selection, x.Shape)) },
			func() *g.Node { return g.MatMul(newMatrices(1+s.IntN(9), x.Shape.H), g.Gather(x, selection, x.Shape)) },
			func() *g.Node { return g.Transpose(x) },
			func() *g.Node { return g.Reshape(x, g.Shape{N: n, C: c, H: x.Shape.W, W: x.Shape.H}) },
		}[s.IntN(9)]()
	}
	return s, x
}

func TestDenseGraphsMatchInterpreter(t *testing.T) {
	for seed := range getSeedCount(40) {
		s, last := newRandomDenseGraph(seed)
		outputs := append(g.Gradient([]*g.Node{last}, []*g.Node{s.addInput(last.Shape, 1)}, s.inputs), last)
		expected, actual := s.run(g.Interpreter{}, outputs), s.run(New(Options{ThreadCount: 1}), outputs)
		if !slices.EqualFunc(s.run(New(Options{ThreadCount: 3}), outputs), actual, slices.Equal) {
			t.Errorf("seed %d: three threads differ from one", seed)
		}
		if seed%8 == 0 {
			actual = s.run(New(Options{Kernels: &kernel.Plain}), outputs)
		}
		if i := findMismatch(actual, expected); i >= 0 {
			t.Errorf("seed %d, output %d of shape %v: error %g in a norm of %g", seed, i, outputs[i].Shape,
				floats.Distance(actual[i], expected[i], 2), floats.Norm(expected[i], 2))
		}
	}
}
