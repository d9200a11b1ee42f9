package student

import (
	"fmt"
	"sync"

	"gonum.org/v1/gonum/graph"
	"gonum.org/v1/gonum/mat"
	gg "gorgonia.org/gorgonia"
	"gorgonia.org/tensor"
)

// graphLock serializes graph construction, which gorgonia does not document as safe for concurrent use.
var graphLock sync.Mutex

// An executor runs a network as a gorgonia graph on fixed inputs. It shares the network's weight storage, so it sees weight updates.
type executor struct {
	order           []*step // in topological order
	hidden, outputs *step
	loss            *step   // Σ(y − ŷ)²
	gradients       []*step // of the loss, by layer
}

// A step is a node of the graph, with its latest value.
type step struct {
	op     gg.Op
	inputs []*step
	value  gg.Value
}

// compile returns an executor that computes the loss and its gradients if task has targets, and otherwise the hidden activity
// and the outputs. Like gorgonia, it panics on incompatible shapes.
func (n *Network) compile(task Task) *executor {
	graphLock.Lock()
	defer graphLock.Unlock()
	g, e := gg.NewGraph(), &executor{}
	addMatrix := func(name string, values *mat.Dense) *gg.Node {
		rows, columns := values.Dims()
		backing := tensor.New(tensor.WithShape(rows, columns), tensor.WithBacking(values.RawMatrix().Data))
		return gg.NewMatrix(g, gg.Float64, gg.WithName(name), gg.WithShape(rows, columns), gg.WithValue(backing))
	}
	var weights gg.Nodes
	for i, w := range n.Weights {
		weights = append(weights, addMatrix(fmt.Sprint("W", i), w))
	}
	hidden, last := addMatrix("X", mat.DenseCopyOf(task.Inputs)), len(weights)-1
	for _, w := range weights[:last] {
		switch hidden = gg.Must(gg.Mul(hidden, w)); n.Activation {
		case Tanh:
			hidden = gg.Must(gg.Tanh(hidden))
		case ReLU:
			hidden = gg.Must(gg.Rectify(hidden))
		}
	}
	outputs := gg.Must(gg.Mul(hidden, weights[last]))
	steps := map[*gg.Node]*step{}
	if task.Targets == nil {
		e.hidden, e.outputs = e.schedule(hidden, steps), e.schedule(outputs, steps)
		return e
	}
	loss := gg.Must(gg.Sum(gg.Must(gg.Square(gg.Must(gg.Sub(outputs, addMatrix("Y", mat.DenseCopyOf(task.Targets))))))))
	gradients, err := gg.Grad(loss, weights...)
	if err != nil {
		panic(err)
	}
	e.loss = e.schedule(loss, steps)
	for _, gradient := range gradients {
		e.gradients = append(e.gradients, e.schedule(gradient, steps))
	}
	return e
}

// schedule returns the step of n, and appends it and its dependencies to the order unless they are already in steps.
func (e *executor) schedule(n *gg.Node, steps map[*gg.Node]*step) *step {
	if steps[n] == nil {
		s := &step{op: n.Op(), value: n.Value()}
		for _, input := range graph.NodesOf(n.Graph().From(n.ID())) {
			s.inputs = append(s.inputs, e.schedule(input.(*gg.Node), steps))
		}
		if steps[n] = s; s.inputs != nil {
			e.order = append(e.order, s)
		}
	}
	return steps[n]
}

// run applies the operations in order. Gorgonia's own VMs hand each run to another thread and wait, which takes longer than an
// epoch of a small network.
func (e *executor) run() {
	var inputs []gg.Value
	for _, s := range e.order {
		inputs = inputs[:0]
		for _, input := range s.inputs {
			inputs = append(inputs, input.value)
		}
		var err error
		if op, ok := s.op.(gg.UsePreallocDoer); ok && s.value != nil && !s.value.Shape().IsScalar() {
			s.value, err = op.UsePreallocDo(s.value, inputs...)
		} else {
			s.value, err = s.op.Do(inputs...)
		}
		if err != nil {
			panic(err)
		}
	}
}

// getElements returns the value of s as a slice. Gorgonia represents a 1 x 1 matrix as a scalar.
func getElements(s *step) []float64 {
	if x, isScalar := s.value.Data().(float64); isScalar {
		return []float64{x}
	}
	return s.value.Data().([]float64)
}

// Forward returns the activity of the last hidden layer, and the outputs, for each row of inputs.
func (n *Network) Forward(inputs *mat.Dense) (hidden, outputs *mat.Dense) {
	e := n.compile(Task{Inputs: inputs})
	e.run()
	stimulusCount, _ := inputs.Dims()
	unitCount, outputCount := n.Weights[len(n.Weights)-1].Dims()
	return mat.NewDense(stimulusCount, unitCount, getElements(e.hidden)), mat.NewDense(stimulusCount, outputCount, getElements(e.outputs))
}
