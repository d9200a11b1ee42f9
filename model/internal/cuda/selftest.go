package cuda

import (
	"fmt"
	"math/rand/v2"

	"gonum.org/v1/gonum/floats"

	g "xilab/model/internal/graph"
)

// selfTest is a graph with random inputs.
type selfTest struct {
	random  *rand.Rand
	inputs  []*g.Node
	values  []*g.Tensor
	outputs []*g.Node
}

func newSelfTest() *selfTest { return &selfTest{random: rand.New(rand.NewPCG(1, 0))} }

func (t *selfTest) addInput(s g.Shape, deviation float64) *g.Node {
	v := g.Zeros(s)
	for i := range v.Data {
		v.Data[i] = float64(float32(deviation * t.random.NormFloat64()))
	}
	t.inputs, t.values = append(t.inputs, g.Input(s)), append(t.values, v)
	return t.inputs[len(t.inputs)-1]
}

func (t *selfTest) addConvolution(x *g.Node, outputs, side int) *g.Node {
	return g.Conv(x, t.addInput(g.Shape{N: outputs, C: x.Shape.C, H: side, W: side}, 2/float64(side*x.Shape.C)))
}

func (t *selfTest) run(b g.Backend) (results [][]float64) {
	defer b.Close()
	env := g.Env{}
	for i, n := range t.inputs {
		env[n] = b.Upload(t.values[i])
	}
	for _, v := range b.Compile(t.outputs).Run(env) {
		results = append(results, b.Download(v).Data)
	}
	return results
}

// compareWithInterpreter returns an error if an output differs from the interpreter's by more than tolerance times its norm.
func (t *selfTest) compareWithInterpreter(b g.Backend, tolerance float64) (err error) {
	defer Catch(&err)
	actual := t.run(b)
	for i, expected := range t.run(g.Interpreter{}) {
		if distance, norm := floats.Distance(actual[i], expected, 2), floats.Norm(expected, 2); !(distance <= tolerance*norm) {
			return fmt.Errorf("result %d is off by %.2g of its norm; the tolerance is %g", i, distance/norm, tolerance)
		}
	}
	return nil
}

// getTolerance returns ten times the rounding error of one operand for TF32, and the CPU back end's tolerance for float32.
func getTolerance(tf32 bool) float64 {
	if tf32 {
		return 10.0 / 2048
	}
	return 1e-4
}

// RunSelfTest runs a small network and its gradient on an open GPU, and compares them with the interpreter's.
// The network has every kind of kernel, on an image that ends within a tile.
func (c *Device) RunSelfTest(tf32 bool) (err error) {
	defer Catch(&err)
	t := newSelfTest()
	x := g.Softplus(t.addConvolution(t.addInput(g.Shape{N: 2, C: 3, H: 9, W: 34, Field: true}, 1), 25, 5))
	gated := g.Mul(g.Sub(x, g.Mean(x, x.Shape.PerChannel())), g.Sigmoid(t.addConvolution(x, 25, 1)))
	pooled := g.Mean(g.Square(t.addConvolution(gated, 2, 3)), g.Shape{N: 2, C: 2, H: 1, W: 1})
	product := g.MatMul(g.Reshape(pooled, g.Shape{N: 1, C: 1, H: 2, W: 2}), t.addInput(g.Shape{N: 1, C: 1, H: 2, W: 600}, 1))
	loss := g.Mean(g.LogGamma(g.Shift(g.Exp(product), 2)), g.Scalar)
	t.outputs = append(g.Gradient([]*g.Node{loss}, []*g.Node{g.Const(1)}, t.inputs), gated, loss)
	return t.compareWithInterpreter(c.NewBackend(tf32), getTolerance(tf32))
}
