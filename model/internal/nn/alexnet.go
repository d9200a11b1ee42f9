package nn

import g "xilab/model/internal/graph"

// forwardAlexNet is the network of Krizhevsky et al. (2012), with its two towers. As in the implementation that the paper used
// (SI B.2), batch norm replaces local response norm.
func forwardAlexNet(n *Network, x featureMap) *g.Node {
	const towerCount = 2
	convolve := func(name string, x featureMap, channelCount int, w window, groupCount int) featureMap {
		return relu(n.convLayer(name, x, towerCount*n.scaleWidth(channelCount/towerCount), w, groupCount, initHe))
	}
	pool := window{size: 3, stride: 2}
	x = maxPool(n.batchNormLayer("layers.2", convolve("layers.0", x, 96, window{11, 4, 4}, 1)), pool)
	x = maxPool(n.batchNormLayer("layers.6", convolve("layers.4", x, 256, window{5, 1, 2}, towerCount)), pool)
	x = convolve("layers.8", x, 384, window{3, 1, 1}, 1)
	x = convolve("layers.10", x, 384, window{3, 1, 1}, towerCount)
	x = maxPool(convolve("layers.12", x, 256, window{3, 1, 1}, towerCount), pool)

	h := flatten(x.Node)
	for _, name := range []string{"layers.17", "layers.20"} {
		h = g.Relu(n.hiddenLinear(name, n.dropout(h), n.scaleWidth(4096), initHe))
	}
	return n.linear("layers.23", n.dropout(h), n.ClassCount, initUniformByFanIn(h.Shape.C))
}
