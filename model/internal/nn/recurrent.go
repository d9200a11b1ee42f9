package nn

import (
	"math"

	"xilab/metrics"
	g "xilab/model/internal/graph"
)

// frontEndKernelSize is the side of the front end's filters in pixels.
const frontEndKernelSize = 7

// NewStateInputs returns an input node for each tensor of the cell's state.
func (n *Network) NewStateInputs(batchSize int) []*g.Node {
	return n.buildState(batchSize, g.Input)
}

func (n *Network) buildState(batchSize int, build func(g.Shape) *g.Node) []*g.Node {
	state, shape := make([]*g.Node, n.StateCount), n.StateShape(batchSize)
	for i := range state {
		if state[i] = build(shape); n.IsPyramid {
			shape = shape.Halved()
		}
	}
	return state
}

// BuildInitialState returns h₀ = 0. The authors start from weak noise; zero changes ξ by less than 2e-4 and makes it reproducible.
func (n *Network) BuildInitialState(batchSize int) []*g.Node {
	return n.buildState(batchSize, func(s g.Shape) *g.Node { return g.Broadcast(g.Const(0), s) })
}

// BuildDrive returns the feed-forward input z = (conv(images) + b)². The paper does not mention the square.
func (n *Network) BuildDrive(images *g.Node) *g.Node {
	initialize := initUniformByFanIn(images.Shape.C * frontEndKernelSize * frontEndKernelSize)
	filtered := n.conv("conv0.weight", images, n.ChannelCount, frontEndKernelSize, initialize)
	return g.Square(g.Add(filtered, n.declareVector("conv0.bias", n.ChannelCount, initialize)))
}

// BuildStep returns the cell's state after one time step.
func (n *Network) BuildStep(drive *g.Node, state []*g.Node) []*g.Node { return n.step(n, drive, state) }

// BuildReadout returns the logits.
func (n *Network) BuildReadout(h *g.Node) *g.Node {
	if n.ReadsMaximum {
		return n.buildMaximumReadout(h)
	}
	return n.buildMeanReadout(h)
}

// buildMaximumReadout is linear in each channel's ln max − ln mean over pixels. Evidence that arises at a few pixels is then
// not diluted by the image size, and a uniform state gives none. The weights start at zero.
func (n *Network) buildMaximumReadout(h *g.Node) *g.Node {
	const minArgument = 0.01 // of the logarithms, since h₀ = 0
	log := func(x *g.Node) *g.Node { return g.Log(g.Shift(x, minArgument-n.MinState)) }
	contrast := g.Sub(log(g.Max(h, h.Shape.Pooled())), log(g.Mean(h, h.Shape.Pooled())))
	weights, bias := n.declareMatrix("readout.weight", n.ClassCount, h.Shape.C, initConstant(0)), n.declareVector("readout.bias", n.ClassCount, initConstant(0))
	return g.Scale(metrics.LogitScale, g.Add(g.Conv(contrast, weights), bias))
}

// buildMeanReadout is the paper's: linear(mean over pixels(norm(conv1x1(h) + b))).
func (n *Network) buildMeanReadout(h *g.Node) *g.Node {
	k := n.ClassCount
	if !n.isTraining { // the norm is then affine and commutes with the mean, which saves a convolution over all pixels
		h = g.Mean(h, h.Shape.Pooled())
	}
	projected := g.Add(n.conv("conv6.weight", h, k, 1, initXavier), n.declareVector("conv6.bias", k, initConstant(math.Log(99))))
	pooled := g.Mean(n.batchNorm("bn", projected, 1, recurrentEpsilon), projected.Shape.Pooled())
	return g.Add(g.Conv(pooled, n.declareMatrix("fc.weight", k, k, initXavier)), n.declareVector("fc.bias", k, initUniformByFanIn(k)))
}

// declareGain declares a per-channel multiplier of a cell, such as the hGRU's α.
func (n *Network) declareGain(name string, initialValue float64) *g.Node {
	return n.declareWeight(name, perChannelShape(n.ChannelCount), initConstant(initialValue), n.ChannelCount, 1, 1).Node
}

// conv is a convolution of a field, with no bias, that preserves its size.
func (n *Network) conv(name string, x *g.Node, outputCount, kernelSize int, initialize initializer) *g.Node {
	return g.Conv(x, n.declareKernel(name, outputCount, x.Shape.C, kernelSize, initialize))
}
