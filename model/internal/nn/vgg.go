package nn

import (
	"fmt"

	g "xilab/model/internal/graph"
)

// forwardVGG19 is configuration E of Simonyan and Zisserman (2015) with batch norm, with the weight names of torchvision's
// vgg19_bn. torchvision resamples the last feature map to 7 x 7; here the classifier takes it at its own size.
func forwardVGG19(n *Network, x featureMap) *g.Node {
	layerIndex := 0 // torchvision also numbers norms, ReLUs and pools
	for _, block := range []struct{ convolutionCount, channelCount int }{{2, 64}, {2, 128}, {4, 256}, {4, 512}, {4, 512}} {
		for range block.convolutionCount {
			x = n.convLayer(fmt.Sprint("features.", layerIndex), x, n.scaleWidth(block.channelCount), window{3, 1, 1}, 1, initHe)
			x = relu(n.batchNormLayer(fmt.Sprint("features.", layerIndex+1), x))
			layerIndex += 3
		}
		x = maxPool(x, window{size: 2, stride: 2})
		layerIndex++
	}

	h := flatten(x.Node)
	for _, name := range []string{"classifier.0", "classifier.3"} {
		h = n.dropout(g.Relu(n.hiddenLinear(name, h, n.scaleWidth(4096), initUniformByFanIn(h.Shape.C))))
	}
	return n.linear("classifier.6", h, n.ClassCount, initUniformByFanIn(h.Shape.C))
}
