package backprop

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/stat"

	"xilab/internal/must"
	"xilab/model/internal/dataset"
	"xilab/model/internal/graph"
	"xilab/model/internal/nn"
)

func TestCrossEntropyWithLargeLogits(t *testing.T) {
	shape := graph.Shape{N: 2, C: 2, H: 1, W: 1}
	logits, targets := graph.Input(shape), graph.Input(shape)
	env := graph.Env{
		logits:  &graph.Tensor{Shape: shape, Data: []float64{5000, -5000, 900, 900}},
		targets: &graph.Tensor{Shape: shape, Data: []float64{0, 1, 1, 0}},
	}
	loss := graph.Interpreter{}.Compile([]*graph.Node{crossEntropy(logits, targets)}).Run(env)[0].(*graph.Tensor)
	must.Near(t, "loss", loss.Data[0], (10000+math.Ln2)/2, 1e-12)
}

func TestDropoutMaskHasMeanOne(t *testing.T) {
	mask := sampleDropoutMask(graph.Shape{N: 1, C: 100, H: 10, W: 10}, 0.2, rand.New(rand.NewPCG(1, 2))).Data
	must.Near(t, "mean", stat.Mean(mask, nil), 1, 0.02)
	if slices.Min(mask) != 0 || slices.Max(mask) != 1.25 {
		t.Errorf("the mask ranges from %g to %g; expected 0 to 1.25", slices.Min(mask), slices.Max(mask))
	}
}

func TestLoadInputRejectsLabelOutOfRange(t *testing.T) {
	network := nn.Config{Input: dataset.Layout{Height: 2, Width: 2, CopyCount: 1}, ClassCount: 1}
	_, err := LoadInput(t.Context(), network, dataset.Subset{Source: dataset.Noise{Count: 4}, Indexes: []int{0, 3}}, 1)
	must.Fail(t, err, "stimulus 4 has label 1", "classes 0 to 0")
}
