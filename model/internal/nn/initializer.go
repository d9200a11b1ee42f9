package nn

import (
	"math"
	"math/rand/v2"
	"strings"

	"gonum.org/v1/gonum/floats"

	"xilab/model/internal/graph"
)

// NewWeights returns the authors' initial weights, or those of model.InitFast if useFastInit is set.
func (n *Network) NewWeights(seed uint64, useFastInit bool) Tensors {
	weights, random := Tensors{}, rand.New(rand.NewPCG(seed, 0))
	for _, w := range n.Weights {
		weights[w.Name] = graph.Zeros(w.Node.Shape)
		if w.initialize(weights[w.Name], random); w.IsSymmetric {
			Symmetrize(weights[w.Name])
		}
	}
	if useFastInit {
		n.applyFastInit(weights)
	}
	for _, t := range weights {
		RoundInPlace(t.Data)
	}
	return weights
}

// applyFastInit amplifies the first layer's weights on the dot channel. In a recurrent network it also zeroes the gate biases, and
// sets the mean readout's matrix to a multiple of the identity.
func (n *Network) applyFastInit(weights Tensors) {
	const dotGain, readoutGain = 10, 60
	if n.Input.HasDots {
		first := weights[n.HiddenWeightNames[0]]
		area := first.Shape.H * first.Shape.W
		for filter := range first.Shape.N {
			floats.Scale(dotGain, first.Data[((filter+1)*first.Shape.C-1)*area:][:area])
		}
	}
	if n.IsFeedForward() {
		return
	}
	for name, t := range weights {
		if strings.HasSuffix(name, "_gate.bias") {
			clear(t.Data)
		}
	}
	if n.ReadsMaximum {
		return
	}
	readout := weights["fc.weight"].Data
	clear(readout)
	for class := range n.ClassCount {
		readout[class*n.ClassCount+class] = readoutGain
	}
}

// initializer fills a tensor with its initial values.
type initializer func(*graph.Tensor, *rand.Rand)

func initElementwise(sample func(*rand.Rand) float64) initializer {
	return func(t *graph.Tensor, r *rand.Rand) {
		for i := range t.Data {
			t.Data[i] = sample(r)
		}
	}
}

func initConstant(v float64) initializer {
	return initElementwise(func(*rand.Rand) float64 { return v })
}

func initUniform(low, high float64) initializer {
	return initElementwise(func(r *rand.Rand) float64 { return low + (high-low)*r.Float64() })
}

// initUniformByFanIn is PyTorch's default: uniform in ±1 / √fanIn.
func initUniformByFanIn(fanIn int) initializer {
	bound := 1 / math.Sqrt(float64(fanIn))
	return initUniform(-bound, bound)
}

func initNormal(standardDeviation float64) initializer {
	return initElementwise(func(r *rand.Rand) float64 { return standardDeviation * r.NormFloat64() })
}

// initXavier is normal, with variance 2 / (fan in + fan out).
func initXavier(t *graph.Tensor, r *rand.Rand) {
	s := t.Shape
	initNormal(math.Sqrt(2/float64((s.N+s.C)*s.H*s.W)))(t, r)
}

// initHe is normal, with variance 2 / fan in, which preserves the scale of activations through ReLUs.
func initHe(t *graph.Tensor, r *rand.Rand) {
	s := t.Shape
	initNormal(math.Sqrt(2/float64(s.C*s.H*s.W)))(t, r)
}

// initOrthogonal makes the filters orthonormal, by Gram-Schmidt on normal samples. The number of filters must not exceed the length of one.
func initOrthogonal(t *graph.Tensor, r *rand.Rand) {
	initElementwise((*rand.Rand).NormFloat64)(t, r)
	length := len(t.Data) / t.Shape.N
	for i := range t.Shape.N {
		filter := t.Data[i*length:][:length]
		for j := range i {
			previous := t.Data[j*length:][:length]
			floats.AddScaled(filter, -floats.Dot(filter, previous), previous)
		}
		floats.Scale(1/floats.Norm(filter, 2), filter)
	}
}

// initNegatedPair returns an initializer equal to initialize, and one that gives the negative of the first one's latest values.
func initNegatedPair(initialize initializer) (first, second initializer) {
	var sampled *graph.Tensor
	return func(t *graph.Tensor, r *rand.Rand) { initialize(t, r); sampled = t },
		func(t *graph.Tensor, _ *rand.Rand) { floats.ScaleTo(t.Data, -1, sampled.Data) }
}
