package optimizer

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/floats"

	"xilab/model/internal/graph"
	"xilab/model/internal/nn"
)

// runOptimizer starts two 2 x 2 parameters at zero, and applies each gradient to both at a rate of 0.1. The last is multiplied by lastScale.
func runOptimizer(config Config, lastScale float64, gradients ...[]float64) nn.Tensors {
	shape := graph.Shape{N: 2, C: 2, H: 1, W: 1}
	parameters := []*nn.Weight{{Name: "readout", Node: graph.Input(shape)}, {Name: "hidden", Node: graph.Input(shape)}}
	o := New(graph.Interpreter{}, config, parameters, []string{"hidden"})
	state := o.UploadState(0, nil, nil, nil)
	for i, data := range gradients {
		gradient, scale := &graph.Tensor{Shape: shape, Data: data}, 1.0
		if i == len(gradients)-1 {
			scale = lastScale
		}
		state = o.ApplyUpdate(state, []graph.Value{gradient, gradient}, scale, 0.1)
	}
	return o.Download(state.Parameters)
}

func TestOptimizerSteps(t *testing.T) {
	adam := runOptimizer(Config{UseMuon: true}, 1, []float64{0, 3, -0.01, 0}, []float64{0, 1, 0.02, 0})
	sgd := runOptimizer(Config{UseSGD: true, Momentum: 0.9}, 0.5, []float64{0, 3, -0.01, 0}, []float64{0, 2, 0.04, 0})
	for name, c := range map[string]struct{ actual, expected []float64 }{
		// From torch.optim.Adam, PyTorch 2.13.
		"Adam": {adam["readout"].Data, []float64{0, -0.187106394, 0.063389570, 0}},
		// With one element in each row and column, orthogonalizing leaves the signs, times 0.2 √2.
		"Muon": {adam["hidden"].Data, []float64{0, -2 * 0.1 * 0.2 * math.Sqrt2, 0, 0}},
		// Velocities 3 and 0.9 · 3 + 1, or −0.01 and −0.009 + 0.02, with the second gradient clipped to half.
		"SGD": {sgd["readout"].Data, []float64{0, -0.67, -0.0001, 0}},
	} {
		if !floats.EqualApprox(c.actual, c.expected, 1e-7) {
			t.Errorf("%s gave %v, expected %v", name, c.actual, c.expected)
		}
	}
}
