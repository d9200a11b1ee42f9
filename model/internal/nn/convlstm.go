package nn

import g "xilab/model/internal/graph"

// stepConvLSTM is the convolutional LSTM of Shi et al. (2015), the paper's second cell (SI B.2, J). The front end has already
// filtered the drive z, so z enters through 1 x 1 kernels. A peephole has one weight per channel, so the weights do not depend
// on the image size.
func stepConvLSTM(n *Network, z *g.Node, state []*g.Node) []*g.Node {
	h, c := state[0], state[1]
	preactivation := func(name string) *g.Node {
		return g.Add(
			n.conv("lstm."+name+".drive", z, n.ChannelCount, 1, initOrthogonal),
			n.conv("lstm."+name+".lateral", h, n.ChannelCount, n.KernelSize, initOrthogonal),
			n.declareVector("lstm."+name+".bias", n.ChannelCount, initConstant(0)))
	}
	gate := func(name string, c *g.Node) *g.Node {
		return g.Sigmoid(g.Add(preactivation(name), g.Mul(n.declareGain("lstm."+name+".peephole", 0), c)))
	}

	// c' = f ⊙ c + i ⊙ tanh(…),  h' = o ⊙ tanh(c')
	c = g.Add(g.Mul(gate("forget", c), c), g.Mul(gate("input", c), g.Tanh(preactivation("candidate"))))
	return []*g.Node{g.Mul(gate("output", c), g.Tanh(c)), c}
}
