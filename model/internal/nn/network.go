package nn

import (
	"slices"

	g "xilab/model/internal/graph"
)

// Weight is a named tensor of a network. Names and dimensions are those of the authors' checkpoints.
type Weight struct {
	Name        string
	Dimensions  []int // in a file
	Node        *g.Node
	IsStatistic bool // a norm's running mean or variance, which the optimizer does not update
	IsSymmetric bool // Symmetrize does not change it

	initialize initializer
}

// Network builds the graphs of one configuration. A weight is declared by its first use, and all graphs of a Network share its node.
type Network struct {
	Config
	Weights           []*Weight
	HiddenWeightNames []string  // the convolution kernels and matrices before the readout, first layer first
	DropoutMasks      []*g.Node // inputs of the training graphs built so far

	isTraining bool
	updates    StatisticUpdates // of the graph being built
}

// StatisticUpdates lists the running statistics that a graph changes, and their new values.
type StatisticUpdates struct {
	Weights []*Weight
	Values  []*g.Node
}

// New returns a network with all its weights declared.
func New(config Config) *Network {
	n := &Network{Config: config}
	if n.IsFeedForward() {
		n.BuildForward(1)
		return n
	}
	state := n.BuildStep(n.BuildDrive(g.Input(n.Input.BatchShape(1))), n.NewStateInputs(1))
	for _, w := range n.Weights {
		if len(w.Dimensions) == 4 {
			n.markHidden(w.Name)
			w.IsSymmetric = n.IsSymmetric && w.Node.Shape.H > 1
		}
	}
	n.BuildReadout(state[0])
	return n
}

// BuildInMode calls build with norms and dropout in training mode if isTraining is set, and otherwise in evaluation mode.
func (n *Network) BuildInMode(isTraining bool, build func()) StatisticUpdates {
	n.isTraining = isTraining
	build()
	updates := n.updates
	n.isTraining, n.updates = false, StatisticUpdates{}
	return updates
}

// ListParameters returns the weights that the optimizer updates.
func (n *Network) ListParameters() []*Weight {
	return slices.DeleteFunc(slices.Clone(n.Weights), func(w *Weight) bool { return w.IsStatistic })
}

// GetNodes returns the node of each of weights.
func GetNodes(weights []*Weight) []*g.Node {
	nodes := make([]*g.Node, len(weights))
	for i, w := range weights {
		nodes[i] = w.Node
	}
	return nodes
}

// UploadWeights uploads the value of every weight to b, and binds it in env.
func (n *Network) UploadWeights(env g.Env, b g.Backend, values Tensors) {
	for _, w := range n.Weights {
		env[w.Node] = b.Upload(values[w.Name])
	}
}

func (n *Network) markHidden(name string) {
	if !slices.Contains(n.HiddenWeightNames, name) {
		n.HiddenWeightNames = append(n.HiddenWeightNames, name)
	}
}

// declareWeight returns the weight with the given name, and creates it on first use.
func (n *Network) declareWeight(name string, shape g.Shape, initialize initializer, dimensions ...int) *Weight {
	if i := slices.IndexFunc(n.Weights, func(w *Weight) bool { return w.Name == name }); i >= 0 {
		return n.Weights[i]
	}
	w := &Weight{Name: name, Dimensions: dimensions, Node: g.Input(shape), initialize: initialize}
	n.Weights = append(n.Weights, w)
	return w
}

func perChannelShape(channelCount int) g.Shape { return g.Shape{N: 1, C: channelCount, H: 1, W: 1} }

func (n *Network) declareVector(name string, channelCount int, initialize initializer) *g.Node {
	return n.declareWeight(name, perChannelShape(channelCount), initialize, channelCount).Node
}

func (n *Network) declareMatrix(name string, outputCount, inputCount int, initialize initializer) *g.Node {
	return n.declareWeight(name, g.Shape{N: outputCount, C: inputCount, H: 1, W: 1}, initialize, outputCount, inputCount).Node
}

func (n *Network) declareKernel(name string, outputCount, inputCount, size int, initialize initializer) *g.Node {
	return n.declareWeight(name, g.Shape{N: outputCount, C: inputCount, H: size, W: size}, initialize, outputCount, inputCount, size, size).Node
}
