package nn

import g "xilab/model/internal/graph"

const (
	recurrentEpsilon = 1e-3 // as in the authors' code
	normMomentum     = 0.1  // PyTorch's default
)

// cellNorm is group norm if GroupCount is positive, and otherwise batch norm.
func (n *Network) cellNorm(name string, x *g.Node, initialScale float64) *g.Node {
	if n.GroupCount > 0 {
		return n.groupNorm(name, x, initialScale)
	}
	return n.batchNorm(name, x, initialScale, recurrentEpsilon)
}

// standardize returns scale (x − mean) / √variance + bias, with a learned scale and bias for each channel.
func (n *Network) standardize(name string, x, mean, variance *g.Node, initialScale float64) *g.Node {
	scale := g.Mul(n.declareVector(name+".weight", x.Shape.C, initConstant(initialScale)), g.Pow(variance, -0.5))
	return g.Add(g.Mul(scale, g.Sub(x, mean)), n.declareVector(name+".bias", x.Shape.C, initConstant(0)))
}

// batchNorm standardizes each channel over the batch. As in PyTorch, it normalizes with the biased variance, and updates the
// running average with the unbiased variance.
func (n *Network) batchNorm(name string, x *g.Node, initialScale, epsilon float64) *g.Node {
	channelCount := x.Shape.C
	declareStatistic := func(statistic string, initialValue float64) *Weight {
		w := n.declareWeight(name+statistic, perChannelShape(channelCount), initConstant(initialValue), channelCount)
		w.IsStatistic = true
		return w
	}
	addUpdate := func(w *Weight, observed *g.Node) {
		n.updates.Weights = append(n.updates.Weights, w)
		n.updates.Values = append(n.updates.Values, g.Add(g.Scale(1-normMomentum, w.Node), g.Scale(normMomentum, observed)))
	}
	runningMean, runningVariance := declareStatistic(".running_mean", 0), declareStatistic(".running_var", 1)
	mean, variance := runningMean.Node, runningVariance.Node
	if n.isTraining {
		mean = g.Mean(x, x.Shape.PerChannel())
		variance = g.Mean(g.Square(g.Sub(x, mean)), x.Shape.PerChannel())
		count := float64(x.Shape.Len() / channelCount)
		addUpdate(runningMean, mean)
		addUpdate(runningVariance, g.Scale(count/max(count-1, 1), variance))
	}
	return n.standardize(name, x, mean, g.Shift(variance, epsilon), initialScale)
}

// groupNorm standardizes each group of consecutive channels over the pixels of one stimulus (Wu and He 2018). It is the same in
// training and in evaluation.
func (n *Network) groupNorm(name string, x *g.Node, initialScale float64) *g.Node {
	pooled := x.Shape.Pooled()
	grouped := g.Shape{N: pooled.N, C: n.GroupCount, H: pooled.C / n.GroupCount, W: 1}
	meanOverGroup := func(x *g.Node) *g.Node {
		mean := g.Mean(g.Reshape(g.Mean(x, pooled), grouped), grouped.Pooled())
		return g.Reshape(g.Broadcast(mean, grouped), pooled)
	}
	mean := meanOverGroup(x)
	return n.standardize(name, x, mean, g.Shift(meanOverGroup(g.Square(g.Sub(x, mean))), recurrentEpsilon), initialScale)
}
