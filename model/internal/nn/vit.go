package nn

import (
	"fmt"
	"math"

	g "xilab/model/internal/graph"
)

const vitLayerCount, vitHeadCount, vitHeadSize, vitExpansion = 12, 12, 64, 4

// forwardViT is the vision transformer ViT-B (Dosovitskiy et al. 2021), with the weight names of torchvision's vit_b_16.
// Positions are tokens, and the first is the class token. WidthFraction scales the size of each head, not the number of heads.
func forwardViT(n *Network, images featureMap) *g.Node {
	size, batchSize := vitHeadCount*n.scaleWidth(vitHeadSize), images.Shape.W
	fanIn := float64(images.Shape.C * n.PatchSize * n.PatchSize)
	patches := n.convLayer("conv_proj", images, size, window{size: n.PatchSize, stride: n.PatchSize}, 1, initNormal(math.Pow(fanIn, -0.5)))
	tokenCount := 1 + patches.Shape.H
	classToken := n.declareWeight("class_token", perChannelShape(size), initConstant(0), 1, 1, size).Node
	positionEmbedding := n.declareWeight("encoder.pos_embedding", activationShape(1, tokenCount, size), initNormal(0.02), 1, tokenCount, size).Node
	perStimulus := activationShape(size, tokenCount, 1)
	embeddings := g.Add(g.Scatter(classToken, selectRuns(0, 1, tokenCount, 1), perStimulus), transposeTo(positionEmbedding, tokenCount, perStimulus))
	patchTokens := g.Scatter(patches.Node, selectRuns(1, tokenCount-1, tokenCount, batchSize), activationShape(size, tokenCount, batchSize))
	x := n.dropout(g.Add(patchTokens, embeddings))

	for layer := range vitLayerCount {
		name := fmt.Sprintf("encoder.layers.encoder_layer_%d.", layer)
		x = g.Add(x, n.dropout(n.attention(name+"self_attention.", n.layerNorm(name+"ln_1", x))))
		expanded := n.dropout(gelu(n.hiddenLinear(name+"mlp.0", n.layerNorm(name+"ln_2", x), vitExpansion*size, initXavier)))
		x = g.Add(x, n.dropout(n.hiddenLinear(name+"mlp.3", expanded, size, initXavier)))
	}
	x = g.Gather(x, selectRuns(0, 1, tokenCount, batchSize), activationShape(size, 1, batchSize))
	return n.linear("heads.head", n.layerNorm("encoder.ln", x), n.ClassCount, initConstant(0))
}

// selectRuns selects count runs, starting at first, from each period runs. A run has runLength elements.
func selectRuns(first, count, period, runLength int) *g.Selection {
	return &g.Selection{RunLength: runLength, Source: func(i int) int { return i/count*period + first + i%count }}
}

// attention is softmax(QᵀK / √d) applied to V, for each stimulus and head, and then a linear layer.
func (n *Network) attention(name string, x *g.Node) *g.Node {
	size, tokenCount, batchSize := x.Shape.C, x.Shape.H, x.Shape.W
	weights := n.declareMatrix(name+"in_proj_weight", 3*size, size, initXavier)
	biases := n.declareVector(name+"in_proj_bias", 3*size, initConstant(0))
	n.markHidden(name + "in_proj_weight")
	headShape := g.Shape{N: batchSize, C: vitHeadCount, H: size / vitHeadCount, W: tokenCount}
	project := func(part int) *g.Node {
		selectThird := func(x *g.Node, s g.Shape) *g.Node { return g.Gather(x, selectRuns(part, 1, 3, s.Len()), s) }
		projected := mixChannels(selectThird(weights, activationShape(1, size, size)), x, size, 1)
		return transposeTo(g.Add(projected, selectThird(biases, perChannelShape(size))), size*tokenCount, headShape)
	}
	scores := g.MatMul(g.Transpose(g.Scale(1/math.Sqrt(float64(headShape.H)), project(0))), project(1))

	// With one row per key, the softmax operates on long contiguous rows.
	queryCount := batchSize * vitHeadCount * tokenCount
	byKey, perQuery := transposeTo(scores, queryCount, activationShape(1, tokenCount, queryCount)), activationShape(1, 1, queryCount)
	e := g.Exp(g.Sub(byKey, g.Max(byKey, perQuery)))
	attentionWeights := transposeTo(n.dropout(g.Div(e, g.Sum(e, perQuery))), tokenCount, scores.Shape)

	attended := transposeTo(g.MatMul(project(2), g.Transpose(attentionWeights)), batchSize, x.Shape)
	return n.hiddenLinear(name+"out_proj", attended, size, initUniformByFanIn(size))
}

// layerNorm standardizes each token over its channels.
func (n *Network) layerNorm(name string, x *g.Node) *g.Node {
	const epsilon = 1e-6
	perToken := activationShape(1, x.Shape.H, x.Shape.W)
	mean := g.Mean(x, perToken)
	return n.standardize(name, x, mean, g.Shift(g.Mean(g.Square(g.Sub(x, mean)), perToken), epsilon), 1)
}

// gelu is x σ(2 √(2/π) (x + 0.044715 x³)), the tanh form of Hendrycks and Gimpel (2016).
// It is within 0.0005 of x Φ(x), which torchvision uses.
func gelu(x *g.Node) *g.Node {
	k := 2 * math.Sqrt(2/math.Pi)
	return g.Mul(x, g.Sigmoid(g.Mul(x, g.Shift(g.Scale(0.044715*k, g.Square(x)), k))))
}
