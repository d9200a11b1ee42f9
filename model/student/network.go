// Package student trains small feed-forward networks, the students, on the outputs of teachers, and predicts
// what linear ones learn. It is the idealized setting of Grant, Poggio, Cheung and Saxe, "Use case determines
// the validity of neural systems comparisons". The networks run on gorgonia. docs/comparisons.md gives the equations.
//
// In every matrix of inputs, activity or outputs, a row is a stimulus.
package student

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/mat"

	"xilab/internal/validate"
)

// Limits on a network, so that a mistyped setting cannot exhaust memory.
const (
	MaxLayers = 100
	MaxUnits  = 4096 // in a layer
	MaxScale  = 100
)

// Activation is the non-linearity of the hidden layers.
type Activation string

// The activations.
const (
	Linear Activation = "linear"
	Tanh   Activation = "tanh"
	ReLU   Activation = "relu"
)

// Init is a weight initialization scheme, for a scale ρ and a first hidden layer of N units.
type Init string

const (
	// Gaussian weights are independent, with variance ρ².
	Gaussian Init = "gaussian"
	// Orthogonal is the limit of Gaussian for one hidden layer as N grows: the weight vectors from each input and to each output
	// have length ρ√N, and all are orthogonal.
	Orthogonal Init = "orthogonal"
	// Aligned weights have the task's singular vectors, and singular values of ρ√N in every layer (Saxe et al., 2019).
	Aligned Init = "aligned"
)

// Widths are the numbers of units in successive layers.
type Widths []int

// A Design is the architecture and the initialization of a network.
type Design struct {
	Hidden     Widths     `json:"hidden" jsonschema:"required"`
	Activation Activation `json:"activation" jsonschema:"enum=linear,enum=tanh,enum=relu"`
	Scale      float64    `json:"scale" jsonschema:"required"` // ρ
	Init       Init       `json:"init" jsonschema:"enum=gaussian,enum=orthogonal,enum=aligned"`
}

// SetDefaults chooses tanh and Gaussian weights, as in the paper's simulations.
func (d *Design) SetDefaults() { d.Activation, d.Init = Tanh, Gaussian }

// Validate reports the first setting that is out of range.
func (d Design) Validate() error {
	switch {
	case len(d.Hidden) == 0 || len(d.Hidden) > MaxLayers:
		return validate.Errorf("hidden", d.Hidden, "; it must have from 1 to %d layers", MaxLayers)
	case slices.Min(d.Hidden) < 1 || slices.Max(d.Hidden) > MaxUnits:
		return validate.Errorf("hidden", d.Hidden, "; a layer must have from 1 to %d units", MaxUnits)
	case !(d.Scale > 0 && d.Scale <= MaxScale):
		return validate.Errorf("scale", d.Scale, "; it must be above 0 and at most %d", MaxScale)
	case d.Init == Orthogonal && len(d.Hidden) > 1:
		return validate.Errorf("init", d.Init, ", which requires one hidden layer, but hidden has %d", len(d.Hidden))
	}
	return cmp.Or(
		validate.OneOf("activation", string(d.Activation), string(Linear), string(Tanh), string(ReLU)),
		validate.OneOf("init", string(d.Init), string(Gaussian), string(Orthogonal), string(Aligned)),
	)
}

// CheckDimensions returns an error unless d is valid, and its hidden layers are wide enough for d.Init with inputCount inputs and outputCount outputs.
func (d Design) CheckDimensions(inputCount, outputCount int) error {
	if err := d.Validate(); err != nil {
		return err
	}
	minUnitCount := map[Init]int{Orthogonal: inputCount + outputCount, Aligned: min(inputCount, outputCount)}[d.Init]
	if slices.Min(d.Hidden) < minUnitCount {
		return validate.Errorf("hidden", d.Hidden, ", but init %s needs %d hidden units for %d inputs and %d outputs",
			d.Init, minUnitCount, inputCount, outputCount)
	}
	return nil
}

// gain is ρ√N.
func (d Design) gain() float64 { return d.Scale * math.Sqrt(float64(d.Hidden[0])) }

// A Network computes σ(… σ(X W₁) …) W_L. It has no biases.
type Network struct {
	Activation Activation
	Weights    []*mat.Dense // by layer; each has a row for every unit of the previous layer
}

// New returns an untrained network for task. Unless d.Init is Aligned, it uses only the task's numbers of inputs and outputs.
func New(d Design, task Task, random *rand.Rand) (*Network, error) {
	_, inputCount := task.Inputs.Dims()
	_, outputCount := task.Targets.Dims()
	if err := d.CheckDimensions(inputCount, outputCount); err != nil {
		return nil, err
	}
	n := &Network{Activation: d.Activation}
	switch d.Init {
	case Gaussian:
		n = NewTeacher(d, inputCount, outputCount, random)
	case Orthogonal:
		basis := sampleOrthonormal(d.Hidden[0], inputCount+outputCount, random)
		basis.Scale(d.gain(), basis)
		n.Weights = []*mat.Dense{
			mat.DenseCopyOf(basis.Slice(0, d.Hidden[0], 0, inputCount).T()),
			mat.DenseCopyOf(basis.Slice(0, d.Hidden[0], inputCount, inputCount+outputCount)),
		}
	case Aligned:
		m := task.computeModes()
		bases := []*mat.Dense{m.input}
		for _, unitCount := range d.Hidden {
			bases = append(bases, sampleOrthonormal(unitCount, len(m.strengths), random))
		}
		for i, next := range append(bases[1:], m.output) {
			w := multiply(bases[i], next.T())
			w.Scale(d.gain(), w)
			n.Weights = append(n.Weights, w)
		}
	}
	return n, nil
}

// NewTeacher returns a network with Gaussian weights, regardless of d.Init. d must be valid.
func NewTeacher(d Design, inputCount, outputCount int, random *rand.Rand) *Network {
	n := &Network{Activation: d.Activation}
	widths := slices.Concat([]int{inputCount}, d.Hidden, []int{outputCount})
	for i, unitCount := range widths[1:] {
		w := SampleNormal(widths[i], unitCount, random)
		w.Scale(d.Scale, w)
		n.Weights = append(n.Weights, w)
	}
	return n
}

// Blend returns the network with weights c W + √(1 − c²) W′. If n and other are independent teachers of one design,
// it is a teacher of that design too, whose weights correlate with n's at c. Two such blends of n correlate at c².
func (n *Network) Blend(other *Network, c float64) *Network {
	blend := n.clone()
	for i, w := range blend.Weights {
		w.Apply(func(row, column int, v float64) float64 {
			return c*v + math.Sqrt(1-c*c)*other.Weights[i].At(row, column)
		}, w)
	}
	return blend
}

func (n *Network) clone() *Network {
	c := &Network{Activation: n.Activation}
	for _, w := range n.Weights {
		c.Weights = append(c.Weights, mat.DenseCopyOf(w))
	}
	return c
}

// sampleOrthonormal returns a matrix with random orthonormal columns: U Vᵀ, from the singular vectors of a Gaussian matrix.
func sampleOrthonormal(rows, columns int, random *rand.Rand) *mat.Dense {
	u, _, v := computeThinSVD(SampleNormal(rows, columns, random))
	return multiply(u, v.T())
}

func computeThinSVD(m mat.Matrix) (u *mat.Dense, values []float64, v *mat.Dense) {
	var svd mat.SVD
	if !svd.Factorize(m, mat.SVDThin) {
		panic("student: the SVD failed; the matrix may not be finite")
	}
	u, v = &mat.Dense{}, &mat.Dense{}
	svd.UTo(u)
	svd.VTo(v)
	return u, svd.Values(nil), v
}

func multiply(a, b mat.Matrix) *mat.Dense {
	var product mat.Dense
	product.Mul(a, b)
	return &product
}
