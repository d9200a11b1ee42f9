package diagnostics

import (
	"fmt"
	"testing"
	"time"

	"xilab/internal/must"
	"xilab/model"
	"xilab/model/internal/backprop"
	"xilab/model/internal/cpu"
	"xilab/model/internal/graph"
	"xilab/model/internal/modeltest"
)

// countingBackend counts the floating-point operations of the convolutions and matrix products that it runs: two for each
// multiply-add in their definitions.
type countingBackend struct {
	graph.Backend
	operationCount *float64
}

type countedProgram struct {
	graph.Program
	countPerRun float64
	total       *float64
}

func (c countingBackend) Compile(outputs []*graph.Node, given ...*graph.Node) graph.Program {
	productCount, supplied := 0, graph.NewNodeSet(given)
	for _, n := range graph.SortTopologically(outputs, supplied) {
		switch {
		case supplied[n]:
		case n.Op == graph.OpConv:
			productCount += n.Shape.Len() * n.Args[1].Shape.Len() / n.Shape.C
		case n.Op == graph.OpConvWeightGrad:
			productCount += n.Shape.Len() * n.Args[0].Shape.Len() / n.Shape.C
		case n.Op == graph.OpMatMul:
			productCount += n.Shape.Len() * n.Args[0].Shape.W
		}
	}
	return countedProgram{c.Backend.Compile(outputs, given...), 2 * float64(productCount), c.operationCount}
}

func (p countedProgram) Run(env graph.Env) []graph.Value {
	*p.total += p.countPerRun
	return p.Program.Run(env)
}

// BenchmarkNetworks times a gradient of each network on one thread, and reports its rate of floating-point operations.
func BenchmarkNetworks(b *testing.B) {
	for _, c := range []struct {
		model.Architecture
		size, batchSize int
	}{
		{modeltest.Recurrent("hgru", 16, 5, 10, 2), 24, 16},
		{modeltest.Recurrent("convlstm", 16, 5, 10, 2), 24, 16},
		{modeltest.Recurrent("hgru", 25, 5, 40, 2), 150, 2},
		{modeltest.Recurrent("convlstm", 25, 5, 40, 2), 150, 2},
		{modeltest.FeedForward("alexnet", model.Variant{Width: 0.25}, 2), 64, 32},
		{modeltest.FeedForward("vgg19", model.Variant{Width: 0.125}, 2), 32, 32},
		{modeltest.FeedForward("vit", model.Variant{Width: 0.0625, Patch: 10}, 2), 40, 32},
	} {
		b.Run(fmt.Sprintf("%s/%dpx", c.Cell, c.size), func(b *testing.B) {
			m, operationCount := must.Get(model.New(c.Architecture, modeltest.NewInput(c.size, c.size, true), model.InitPaper, 1)), 0.0
			config := backprop.Config{BatchSize: c.batchSize, PenaltyWeight: 100, JacobianBound: 0.9, MaxNeumannTerms: 15, FreezeNorms: true}
			backend := countingBackend{cpu.New(cpu.Options{ThreadCount: 1}), &operationCount}
			computeGradients := must.Get(backprop.NewBenchmark(b.Context(), m.GetNetworkConfig(), m.Weights, backend, config))
			must.Get(computeGradients())
			perBatch, minSeconds := operationCount, 0.0
			for b.Loop() {
				start := time.Now()
				must.Get(computeGradients())
				if seconds := time.Since(start).Seconds(); minSeconds == 0 || seconds < minSeconds {
					minSeconds = seconds
				}
			}
			b.ReportMetric(1000*minSeconds/float64(c.batchSize), "ms/stimulus")
			b.ReportMetric(perBatch/minSeconds/1e9, "GFLOP/s")
		})
	}
}
