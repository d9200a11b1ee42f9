package model_test

import (
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	gg "gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"xilab/internal/must"
	"xilab/model"
	"xilab/model/internal/backprop"
	"xilab/model/internal/cpu"
	"xilab/model/internal/graph"
	"xilab/model/internal/modeltest"
)

// reference builds the network in gorgonia, from the equations and without package graph. Pixels are rows and channels are
// columns. A convolution is gorgonia's own, on a reshaped copy.
type reference struct {
	g         *gg.ExprGraph
	m         *model.Model
	batchSize int
	weights   map[string]*gg.Node
}

func (r *reference) newTensor(name string, data []float64, shape ...int) *gg.Node {
	v := tensor.New(tensor.WithShape(shape...), tensor.WithBacking(slices.Clone(data)))
	return gg.NewTensor(r.g, gg.Float64, len(shape), gg.WithName(name), gg.WithShape(shape...), gg.WithValue(v))
}

func (r *reference) newWeight(name string, shape ...int) *gg.Node {
	r.weights[name] = r.newTensor(name, r.m.Weights[name].Data, shape...)
	return r.weights[name]
}

func (r *reference) countPixels() int { return r.batchSize * r.m.Input.Height * r.m.Input.Width }

// newOnesColumn returns a column of ones, whose product with a row repeats that row.
func (r *reference) newOnesColumn(name string, rowCount int) *gg.Node {
	return r.newTensor(name+" ones", slices.Repeat([]float64{1}, rowCount), rowCount, 1)
}

// newChannelWeight returns a per-channel weight, repeated for every pixel.
func (r *reference) newChannelWeight(name string) *gg.Node {
	return must.Get(gg.Mul(r.newOnesColumn(name, r.countPixels()), r.newWeight(name, 1, len(r.m.Weights[name].Data))))
}

func (r *reference) toRows(x *gg.Node) *gg.Node {
	return must.Get(gg.Reshape(must.Get(gg.Transpose(x, 0, 2, 3, 1)), tensor.Shape{r.countPixels(), x.Shape()[1]}))
}

func (r *reference) conv(name string, rows *gg.Node) *gg.Node {
	s := r.m.Weights[name].Shape
	x := must.Get(gg.Transpose(must.Get(gg.Reshape(rows, tensor.Shape{r.batchSize, r.m.Input.Height, r.m.Input.Width, s.C})), 0, 3, 1, 2))
	padding := []int{s.H / 2, s.H / 2}
	return r.toRows(must.Get(gg.Conv2d(x, r.newWeight(name, s.N, s.C, s.H, s.W), tensor.Shape{s.H, s.W}, padding, []int{1, 1}, []int{1, 1})))
}

func add(a, b *gg.Node) *gg.Node      { return must.Get(gg.Add(a, b)) }
func subtract(a, b *gg.Node) *gg.Node { return must.Get(gg.Sub(a, b)) }
func multiply(a, b *gg.Node) *gg.Node { return must.Get(gg.HadamardProd(a, b)) }
func softplus(x *gg.Node) *gg.Node    { return must.Get(gg.Softplus(x)) }

func (r *reference) affine(name string, x *gg.Node) *gg.Node {
	return add(r.conv(name+".weight", x), r.newChannelWeight(name+".bias"))
}

// norm uses the batch's statistics.
func (r *reference) norm(name string, x *gg.Node) *gg.Node {
	n := r.countPixels()
	averaging := r.newTensor(name+" averaging", slices.Repeat([]float64{1 / float64(n)}, n*n), n, n)
	centered := subtract(x, must.Get(gg.Mul(averaging, x)))
	deviation := must.Get(gg.Sqrt(add(must.Get(gg.Mul(averaging, must.Get(gg.Square(centered)))), gg.NewConstant(1e-3))))
	return add(multiply(must.Get(gg.HadamardDiv(centered, deviation)), r.newChannelWeight(name+".weight")), r.newChannelWeight(name+".bias"))
}

func (r *reference) step(images, h *gg.Node) *gg.Node {
	z := must.Get(gg.Square(r.affine("conv0", images)))
	cs := r.norm("unit1.bn.1", r.conv("unit1.w_gate_inh", multiply(h, must.Get(gg.Sigmoid(r.affine("unit1.u1_gate", h))))))
	s := softplus(subtract(z, softplus(multiply(cs, add(multiply(r.newChannelWeight("unit1.alpha"), h), r.newChannelWeight("unit1.mu"))))))
	gate := must.Get(gg.Sigmoid(r.affine("unit1.u2_gate", s)))
	cf := r.norm("unit1.bn.3", r.conv("unit1.w_gate_exc", s))
	linear := add(multiply(r.newChannelWeight("unit1.kappa"), s), multiply(r.newChannelWeight("unit1.gamma"), cf))
	candidate := softplus(add(linear, multiply(r.newChannelWeight("unit1.w"), multiply(s, cf))))
	return softplus(add(h, multiply(gate, subtract(candidate, h))))
}

// risk is the evidential loss at ρ = 0, since gorgonia has no digamma.
func (r *reference) risk(h *gg.Node, targets []float64) *gg.Node {
	k, area := r.m.Classes, r.countPixels()/r.batchSize
	pooling := make([]float64, r.batchSize*r.countPixels())
	for pixel := range r.countPixels() {
		pooling[pixel/area*r.countPixels()+pixel] = 1 / float64(area)
	}
	pooled := must.Get(gg.Mul(r.newTensor("pooling", pooling, r.batchSize, r.countPixels()), r.norm("bn", r.affine("conv6", h))))
	bias := must.Get(gg.Mul(r.newOnesColumn("fc", r.batchSize), r.newWeight("fc.bias", 1, k)))
	logits := add(must.Get(gg.Mul(pooled, must.Get(gg.Transpose(r.newWeight("fc.weight", k, k))))), bias)
	one := gg.NewConstant(1.0)
	a := add(must.Get(gg.Exp(multiply(logits, gg.NewConstant(0.1)))), one)
	strength := must.Get(gg.Mul(a, r.newTensor("summing", slices.Repeat([]float64{1}, k*k), k, k)))
	p := must.Get(gg.HadamardDiv(a, strength))
	variance := must.Get(gg.HadamardDiv(subtract(p, must.Get(gg.Square(p))), add(strength, one)))
	terms := add(must.Get(gg.Square(subtract(r.newTensor("targets", targets, r.batchSize, k), p))), variance)
	return multiply(must.Get(gg.Sum(terms)), gg.NewConstant(1/float64(r.batchSize)))
}

// With no Neumann terms and no penalty, C-RBP is the plain gradient of the loss through the last step.
func TestFirstOrderGradientsMatchGorgonia(t *testing.T) {
	modeltest.SkipIfShort(t)
	f := loadFixture(t, "crbp")
	batchSize := f.input.Images.Shape.N
	f.model.Steps, f.input.KLWeight = 2, 0
	actual := computeGradients(t, f.model, cpu.New(cpu.Options{}), backprop.Config{}, f.input).HostGradients

	// Gorgonia also computes the state after the first step, which the second step takes as a constant.
	state := graph.Zeros(f.model.GetNetworkConfig().StateShape(batchSize)).Data
	var r *reference
	var next *gg.Node
	for step := range 2 {
		r = &reference{gg.NewGraph(), f.model, batchSize, map[string]*gg.Node{}}
		s := f.input.Images.Shape
		next = r.step(r.toRows(r.newTensor("images", f.input.Images.Data, s.N, s.C, s.H, s.W)), r.newTensor("h", state, r.countPixels(), f.model.Channels))
		if step == 0 {
			if err := gg.NewTapeMachine(r.g).RunAll(); err != nil {
				t.Fatal(err)
			}
			state = next.Value().Data().([]float64)
		}
	}
	loss := r.risk(next, f.input.Targets.Data)
	var names []string
	var nodes gg.Nodes
	for name, n := range r.weights {
		names, nodes = append(names, name), append(nodes, n)
	}
	must.Get(gg.Grad(loss, nodes...))
	if err := gg.NewTapeMachine(r.g, gg.BindDualValues(nodes...)).RunAll(); err != nil {
		t.Fatal(err)
	}
	if len(names) != len(actual) {
		t.Fatalf("gorgonia has %d parameters and backprop has %d", len(names), len(actual))
	}
	for i, name := range names {
		expected := must.Get(nodes[i].Grad()).Data().([]float64)
		tolerance := 1e-4 * getErrorScale(name, expected, actual["conv6.weight"].Data)
		must.Near(t, "error of "+name, floats.Distance(actual[name].Data, expected, 2), 0, tolerance)
	}
}
