package student

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"runtime"
	"sync"
	"testing"
	"time"

	"gonum.org/v1/gonum/diff/fd"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"xilab/internal/must"
)

func newRandom(seed uint64) *rand.Rand { return rand.New(rand.NewPCG(seed, 0)) }

func relativeError(actual, expected mat.Matrix) float64 {
	var difference mat.Dense
	difference.Sub(actual, expected)
	return mat.Norm(&difference, 2) / mat.Norm(expected, 2)
}

// forwardReference computes the forward pass without gorgonia.
func forwardReference(n *Network, x *mat.Dense) (hidden, outputs *mat.Dense) {
	sigma := map[Activation]func(float64) float64{
		Linear: func(v float64) float64 { return v },
		Tanh:   math.Tanh,
		ReLU:   func(v float64) float64 { return max(v, 0) },
	}
	hidden = x
	for _, w := range n.Weights[:len(n.Weights)-1] {
		hidden = multiply(hidden, w)
		hidden.Apply(func(_, _ int, v float64) float64 { return sigma[n.Activation](v) }, hidden)
	}
	return hidden, multiply(hidden, n.Weights[len(n.Weights)-1])
}

// Some gorgonia operations treat a matrix with one row or column as a vector, so the sizes include 1.
func TestGradientMatchesFiniteDifferences(t *testing.T) {
	random := newRandom(1)
	for i := range 60 {
		size := func() int { return 1 + random.IntN(3) }
		d := Design{Widths{size(), size(), size()}[:size()], []Activation{Linear, Tanh, ReLU}[i%3], 0.8, Gaussian}
		count := size()
		task := Task{SampleNormal(count, size(), random), SampleNormal(count, size(), random)}
		n := must.Get(New(d, task, random))
		hidden, outputs := n.Forward(task.Inputs)
		if h, y := forwardReference(n, task.Inputs); !mat.EqualApprox(hidden, h, 1e-12) || !mat.EqualApprox(outputs, y, 1e-12) {
			t.Fatalf("%+v: the forward pass differs from the reference", d)
		}
		const rate = 1e-4
		stepped, _, err := n.Train(t.Context(), task, Descent{Rate: rate, Epochs: 1}, nil)
		if err != nil {
			t.Fatal(err)
		}
		for layer, w := range n.Weights {
			expected := fd.Gradient(nil, func(values []float64) float64 {
				perturbed := n.clone()
				copy(perturbed.Weights[layer].RawMatrix().Data, values)
				_, y := forwardReference(perturbed, task.Inputs)
				y.Sub(y, task.Targets)
				return math.Pow(mat.Norm(y, 2), 2) / float64(2*count)
			}, w.RawMatrix().Data, &fd.Settings{Formula: fd.Central})
			actual := floats.SubTo(make([]float64, len(expected)), w.RawMatrix().Data, stepped.Weights[layer].RawMatrix().Data)
			if floats.Scale(1/rate, actual); !floats.EqualApprox(actual, expected, 1e-6) {
				t.Fatalf("%+v, %d stimuli: layer %d has gradient %v, expected %v", d, count, layer, actual, expected)
			}
		}
	}
}

func newTreeTask() Task { return Task{Items(4), Tree([]int{0, 1, 2, 3})} }

func TestTheoryMatchesGradientDescent(t *testing.T) {
	random := newRandom(2)
	corners := Task{Corners(3), SampleNormal(8, 2, random)} // fewer outputs than inputs, and no exact solution
	for _, c := range []struct {
		Design
		task       Task
		rate, time float64
	}{
		{Design{Widths{5}, Linear, 0.05, Aligned}, newTreeTask(), 0.004, 8},
		{Design{Widths{4, 6, 5}, Linear, 0.25, Aligned}, newTreeTask(), 0.004, 8},
		{Design{Widths{12}, Linear, 0.03, Orthogonal}, newTreeTask(), 0.004, 8},
		{Design{Widths{12}, Linear, 1, Orthogonal}, newTreeTask(), 0.0004, 0.3},
		{Design{Widths{6}, Linear, 0.2, Orthogonal}, corners, 0.01, 10},
	} {
		theory := must.Get(NewTheory(c.Design, c.task))
		var initialError, maxError float64
		descent := Descent{Rate: c.rate, Epochs: int(c.time / c.rate)}
		_, end, err := must.Get(New(c.Design, c.task, random)).Train(t.Context(), c.task, descent, func(n *Network, p Progress) {
			if initialError = max(initialError, p.Error); p.Epoch%50 == 1 {
				hidden, outputs := forwardReference(n, c.task.Inputs)
				outputs.Sub(outputs, theory.Outputs(p.Time))
				kernelError := relativeError(multiply(hidden, hidden.T()), theory.Kernel(p.Time))
				maxError = max(maxError, kernelError, mat.Norm(outputs, 2)/mat.Norm(c.task.Targets, 2))
			}
		})
		t.Logf("%+v: %.2f%%", c.Design, 100*maxError)
		if err != nil || !(maxError <= 0.01) || !(end.Error < 0.8*initialError) {
			t.Errorf("%+v: relative error of %.2f%% as the error falls from %.3f to %.3f (%v)", c.Design, 100*maxError, initialError, end.Error, err)
		}
	}
}

// Equation 6 of Saxe et al. (2019): u(t) = s e^(2st) / (e^(2st) − 1 + s / u₀).
func TestAlignedModesAreSigmoids(t *testing.T) {
	const s, start = 1.7, 0.01
	theory := Theory{design: Design{Widths{1}, Linear, math.Sqrt(start), Aligned}}
	for _, time := range []float64{0, 0.5, 1.5, 3, 100} {
		expected := s / (1 + (s/start-1)*math.Exp(-2*s*time))
		actual, _ := theory.predictMode(s, time)
		stepped := math.Pow(integrateDeepMode(math.Sqrt(start), s, 2, time), 2)
		if !(math.Abs(actual-expected) <= 1e-12 && math.Abs(stepped-expected) <= 1e-6) {
			t.Errorf("at %v: %v, and %v by integration; expected %v", time, actual, stepped, expected)
		}
	}
}

func TestGaussianInitConvergesToTheoryWithWidth(t *testing.T) {
	for _, units := range []int{16, 256, 4096} {
		d, task := Design{Widths{units}, Linear, 1 / math.Sqrt(float64(units)), Gaussian}, newTreeTask()
		n, p, _ := must.Get(New(d, task, newRandom(3))).Train(t.Context(), task, Descent{0.1, 500, 1e-6}, nil)
		hidden, _ := n.Forward(task.Inputs)
		kernelError := relativeError(multiply(hidden, hidden.T()), must.Get(NewTheory(d, task)).Kernel(p.Time))
		if !p.Converged || !(kernelError <= 3/math.Sqrt(float64(units))) {
			t.Errorf("%d units have a relative error of %.3f; %+v", units, kernelError, p)
		}
	}
}

func TestBlendCorrelation(t *testing.T) {
	teacher := func(seed uint64) *Network {
		return NewTeacher(Design{Widths{200}, Tanh, 0.5, Gaussian}, 100, 1, newRandom(seed))
	}
	weights := func(n *Network) []float64 { return n.Weights[0].RawMatrix().Data }
	base := teacher(1)
	a, b := weights(base.Blend(teacher(2), 0.8)), weights(base.Blend(teacher(3), 0.8))
	actual := []float64{stat.Correlation(weights(base), a, nil), stat.Correlation(a, b, nil), stat.StdDev(a, nil)}
	if expected := []float64{0.8, 0.64, 0.5}; !floats.EqualApprox(actual, expected, 0.015) {
		t.Errorf("got %v, expected %v", actual, expected)
	}
}

func TestConvergedFlag(t *testing.T) {
	xor := Task{Corners(2), XOR(Corners(2))}
	for activation, learnable := range map[Activation]bool{Linear: false, Tanh: true, ReLU: true} {
		start := must.Get(New(Design{Widths{32}, activation, 1, Gaussian}, xor, newRandom(4)))
		n, p, err := start.Train(t.Context(), xor, Descent{100, 500, 1e-4}, nil)
		_, outputs := n.Forward(xor.Inputs)
		if err != nil || p.Converged != learnable || p.HalvingCount == 0 || !(math.Abs(xor.Error(outputs)-p.Error) <= 1e-12) {
			t.Errorf("%s: %+v, %v", activation, p, err)
		}
	}
}

func TestConcurrentTrainingIsDeterministic(t *testing.T) {
	task := newTreeTask()
	start := must.Get(New(Design{Widths{8, 8}, Tanh, 0.5, Gaussian}, task, newRandom(5)))
	finalErrors := make([]float64, 8)
	var group sync.WaitGroup
	for i := range finalErrors {
		group.Go(func() {
			_, p, err := start.Train(t.Context(), task, Descent{Rate: 0.1, Epochs: 200}, func(n *Network, p Progress) {
				if p.Epoch%20 == 0 {
					n.Forward(task.Inputs)
				}
			})
			if finalErrors[i] = p.Error; err != nil || p.Epoch != 200 {
				t.Errorf("training stopped at epoch %d: %v", p.Epoch, err)
			}
		})
	}
	if group.Wait(); floats.Min(finalErrors) != floats.Max(finalErrors) {
		t.Errorf("concurrent runs ended with different errors: %v", finalErrors)
	}
}

func TestForwardDoesNotLeakMemory(t *testing.T) {
	n, x := NewTeacher(Design{Widths{1}, Linear, 1, Gaussian}, 1000, 1, newRandom(7)), SampleNormal(125, 1000, newRandom(7)) // 1 MB
	for range 60 {
		n.Forward(x)
	}
	var memory runtime.MemStats
	for range 100 { // finalizers run asynchronously
		runtime.GC()
		if runtime.ReadMemStats(&memory); memory.HeapAlloc < 30<<20 {
			return
		}
		time.Sleep(time.Millisecond)
	}
	t.Errorf("%d MB are still in use", memory.HeapAlloc>>20)
}

func TestNewTheoryErrors(t *testing.T) {
	for expected, c := range map[string]struct {
		Design
		Task
	}{
		"not tanh":     {Design{Widths{4}, Tanh, 1, Gaussian}, newTreeTask()},
		"init aligned": {Design{Widths{4, 4}, Linear, 1, Gaussian}, newTreeTask()},
		"white":        {Design{Widths{4}, Linear, 1, Gaussian}, Task{SampleNormal(4, 4, newRandom(6)), newTreeTask().Targets}},
	} {
		_, err := NewTheory(c.Design, c.Task)
		must.Fail(t, err, expected)
	}
}

// A linear student learns a hierarchy as the theory says.
func Example() {
	task := Task{Inputs: Items(4), Targets: Tree([]int{0, 1, 2, 3})}
	design := Design{Hidden: Widths{16}, Activation: Linear, Scale: 0.05, Init: Orthogonal}
	start, _ := New(design, task, rand.New(rand.NewPCG(1, 1)))
	_, end, _ := start.Train(context.Background(), task, Descent{Rate: 0.005, Epochs: 400}, nil)
	theory, _ := NewTheory(design, task)
	fmt.Printf("simulated %.2f, predicted %.2f\n", end.Error, task.Error(theory.Outputs(end.Time)))
	// Output: simulated 0.21, predicted 0.21
}
