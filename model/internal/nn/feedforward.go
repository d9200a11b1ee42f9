package nn

import (
	"math"

	g "xilab/model/internal/graph"
)

// These are the layers of the feed-forward networks. Activations have the shape channels x positions x batch, on the axes C, H
// and W. With the batch innermost, vector lanes are full however small the feature maps are, and a window is gathered in
// contiguous runs that hold one pixel of every stimulus.

// BuildForward returns an input for a batch of images, which is not a field, and their logits.
func (n *Network) BuildForward(batchSize int) (images, logits *g.Node) {
	s := n.Input.BatchShape(batchSize)
	s.Field = false
	images = g.Input(s)
	x := featureMap{transposeTo(images, batchSize, activationShape(s.C, s.H*s.W, batchSize)), s.H, s.W}
	return images, transposeTo(n.forward(n, x), n.ClassCount, n.LogitShape(batchSize))
}

// featureMap is an activation whose positions are the pixels of an image, in row-major order.
type featureMap struct {
	*g.Node
	height, width int
}

func (f featureMap) withNode(x *g.Node) featureMap { return featureMap{x, f.height, f.width} }

func activationShape(channelCount, positionCount, batchSize int) g.Shape {
	return g.Shape{N: 1, C: channelCount, H: positionCount, W: batchSize}
}

// transposeTo treats x as a matrix with rowCount rows, and reshapes its transpose to s.
func transposeTo(x *g.Node, rowCount int, s g.Shape) *g.Node {
	return g.Reshape(g.Transpose(g.Reshape(x, g.Shape{N: 1, C: 1, H: rowCount, W: x.Shape.Len() / rowCount})), s)
}

// flatten converts each position of x to a channel.
func flatten(x *g.Node) *g.Node {
	return g.Reshape(x, activationShape(x.Shape.C*x.Shape.H, 1, x.Shape.W))
}

// scaleWidth returns a published unitCount multiplied by WidthFraction, and at least 1.
func (n *Network) scaleWidth(unitCount int) int {
	return max(1, int(math.Round(float64(unitCount)*n.WidthFraction)))
}

// window is the geometry of a convolution or a pool, in pixels.
type window struct{ size, stride, padding int }

// extractPatches returns the contents of the windows (im2col): a channel for each channel of x and kernel tap, and a position for each window.
func (w window) extractPatches(x featureMap) featureMap {
	countWindows := func(length int) int { return (length+2*w.padding-w.size)/w.stride + 1 }
	height, width, tapCount := countWindows(x.height), countWindows(x.width), w.size*w.size
	selection := &g.Selection{RunLength: x.Shape.W, Source: func(i int) int {
		row, position := i/(height*width), i%(height*width)
		sourceY := position/width*w.stride + row%tapCount/w.size - w.padding
		sourceX := position%width*w.stride + row%w.size - w.padding
		if sourceY < 0 || sourceY >= x.height || sourceX < 0 || sourceX >= x.width {
			return -1
		}
		return (row/tapCount*x.height+sourceY)*x.width + sourceX
	}}
	return featureMap{g.Gather(x.Node, selection, activationShape(x.Shape.C*tapCount, height*width, x.Shape.W)), height, width}
}

func maxPool(x featureMap, w window) featureMap {
	p := w.extractPatches(x)
	s := g.Shape{N: 1, C: x.Shape.C, H: w.size * w.size, W: p.Shape.H * p.Shape.W}
	return p.withNode(g.Reshape(g.Max(g.Reshape(p.Node, s), activationShape(s.C, 1, s.W)), activationShape(s.C, p.Shape.H, p.Shape.W)))
}

// mixChannels multiplies the channels of x by a matrix. Each of groupCount groups of its rows reads only the matching group of channels.
func mixChannels(weights, x *g.Node, outputCount, groupCount int) *g.Node {
	inputCount := x.Shape.C / groupCount
	product := g.MatMul(
		g.Reshape(weights, g.Shape{N: 1, C: groupCount, H: outputCount / groupCount, W: inputCount}),
		g.Reshape(x, g.Shape{N: 1, C: groupCount, H: inputCount, W: x.Shape.H * x.Shape.W}))
	return g.Reshape(product, activationShape(outputCount, x.Shape.H, x.Shape.W))
}

// convLayer is a convolution with a bias.
func (n *Network) convLayer(name string, x featureMap, outputCount int, w window, groupCount int, initialize initializer) featureMap {
	p := w.extractPatches(x)
	weights := n.declareKernel(name+".weight", outputCount, x.Shape.C/groupCount, w.size, initialize)
	n.markHidden(name + ".weight")
	return p.withNode(g.Add(mixChannels(weights, p.Node, outputCount, groupCount), n.declareVector(name+".bias", outputCount, initConstant(0))))
}

// linear is a fully connected layer, at each position.
func (n *Network) linear(name string, x *g.Node, outputCount int, initialize initializer) *g.Node {
	weights := n.declareMatrix(name+".weight", outputCount, x.Shape.C, initialize)
	return g.Add(mixChannels(weights, x, outputCount, 1), n.declareVector(name+".bias", outputCount, initConstant(0)))
}

// hiddenLinear is a linear layer before the readout.
func (n *Network) hiddenLinear(name string, x *g.Node, outputCount int, initialize initializer) *g.Node {
	n.markHidden(name + ".weight")
	return n.linear(name, x, outputCount, initialize)
}

// batchNormLayer is batch norm with PyTorch's defaults.
func (n *Network) batchNormLayer(name string, x featureMap) featureMap {
	const epsilon = 1e-5
	return x.withNode(n.batchNorm(name, x.Node, 1, epsilon))
}

func relu(x featureMap) featureMap { return x.withNode(g.Relu(x.Node)) }

// dropout multiplies x by a mask that is sampled for each batch.
func (n *Network) dropout(x *g.Node) *g.Node {
	if !n.isTraining || n.DropoutRate == 0 {
		return x
	}
	n.DropoutMasks = append(n.DropoutMasks, g.Input(x.Shape))
	return g.Mul(x, n.DropoutMasks[len(n.DropoutMasks)-1])
}
