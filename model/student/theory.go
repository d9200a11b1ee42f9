package student

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"
)

// Theory predicts gradient descent in a linear network, in the limit of small steps (Saxe et al., 2019). With white
// inputs, the network learns each singular mode of the input-output correlation independently: its strength u rises to the mode's s.
//
// It is exact for Aligned and Orthogonal weights. Gaussian weights are treated as Orthogonal, with a relative error of order 1 / √N.
type Theory struct {
	design Design
	task   Task
	modes
}

// NewTheory returns the theory of a design on a task, or an error that names the assumption that fails.
func NewTheory(d Design, task Task) (*Theory, error) {
	stimulusCount, inputCount := task.Inputs.Dims()
	white := mat.NewDiagDense(inputCount, slices.Repeat([]float64{float64(stimulusCount)}, inputCount))
	switch err := d.Validate(); {
	case err != nil:
		return nil, err
	case d.Activation != Linear:
		return nil, fmt.Errorf("the theory requires activation linear, not %s", d.Activation)
	case d.Init != Aligned && len(d.Hidden) > 1:
		return nil, fmt.Errorf("the theory of %d hidden layers requires init %s, not %s", len(d.Hidden), Aligned, d.Init)
	case !mat.EqualApprox(multiply(task.Inputs.T(), task.Inputs), white, 1e-9):
		return nil, errors.New("the theory requires white inputs: uncorrelated, each with a mean square of 1")
	}
	return &Theory{d, task, task.computeModes()}, nil
}

// predictMode returns, at the given time, the strength u in the network's function of the mode with singular value s, and its
// strength q in the last hidden layer's kernel.
func (t *Theory) predictMode(s, time float64) (u, q float64) {
	gain, layerCount := t.design.gain(), float64(len(t.design.Hidden)+1)
	if layerCount > 2 {
		a := integrateDeepMode(gain, s, layerCount, time)
		return math.Pow(a, layerCount), math.Pow(a, 2*(layerCount-1))
	}
	// If a mode's weights into and out of the hidden layer are vectors a and b of equal length, then u = a·b and q = a·a obey
	// du/dt = 2 (s − u) q and dq/dt = 2 (s − u) u. So d = q² − u² is conserved, and w = q + u obeys dw/dt = d + 2 s w − w².
	w, d := gain*gain, math.Pow(gain, 4)
	if t.design.Init == Aligned {
		w, d = 2*gain*gain, 0
	}
	tau := time
	if r := math.Sqrt(s*s + d); r > 0 {
		tau = math.Tanh(r*time) / r
	}
	w = (w + (s*w+d)*tau) / (1 - s*tau + w*tau)
	return (w - d/w) / 2, (w + d/w) / 2
}

// integrateDeepMode integrates a mode's singular value a in each of L = layerCount aligned layers: da/dt = a^(L−1) (s − a^L).
// There is no closed form, so it takes Runge-Kutta steps, each a small fraction of the local time constant.
func integrateDeepMode(a, s, layerCount, time float64) float64 {
	slope := func(a float64) float64 { return math.Pow(a, layerCount-1) * (s - math.Pow(a, layerCount)) }
	for u := math.Pow(a, layerCount); time > 0 && math.Abs(s-u) > 1e-12*s; u = math.Pow(a, layerCount) {
		h := min(time, 0.05/(layerCount*math.Pow(a, layerCount-2)*(math.Abs(s-u)+u)))
		k1 := slope(a)
		k2 := slope(a + h/2*k1)
		k3 := slope(a + h/2*k2)
		a, time = a+h/6*(k1+2*k2+2*k3+slope(a+h*k3)), time-h
	}
	return a
}

// Outputs returns the network's outputs for the task's stimuli, at a finite time: X V diag(u) Uᵀ.
func (t *Theory) Outputs(time float64) *mat.Dense {
	return multiply(t.projectOnModes(func(s float64) float64 { u, _ := t.predictMode(s, time); return u }), t.output.T())
}

// Kernel returns H Hᵀ for the last hidden layer's activity H on the task's stimuli, at a finite time: X V diag(q) Vᵀ Xᵀ.
// With one hidden layer and weights that are not aligned, q tends to √(s² + N²ρ⁴). So the kernel is the task's own
// if Nρ² is small (rich learning), and that of the inputs, whatever the task, if it is large (lazy learning).
func (t *Theory) Kernel(time float64) *mat.Dense {
	baseline := math.Pow(t.design.gain(), 2) // q in the directions outside every mode
	if t.design.Init == Aligned {
		baseline = 0
	}
	x := t.task.Inputs
	kernel := multiply(x, x.T())
	kernel.Scale(baseline, kernel)
	learned := t.projectOnModes(func(s float64) float64 { _, q := t.predictMode(s, time); return q - baseline })
	kernel.Add(kernel, multiply(learned, multiply(x, t.input).T()))
	return kernel
}

// projectOnModes returns X V, with the column of each mode multiplied by getWeight of its singular value.
func (t *Theory) projectOnModes(getWeight func(s float64) float64) *mat.Dense {
	weights := make([]float64, len(t.strengths))
	for i, s := range t.strengths {
		weights[i] = getWeight(s)
	}
	return multiply(multiply(t.task.Inputs, t.input), mat.NewDiagDense(len(weights), weights))
}
