package backprop

import (
	"xilab/metrics"
	g "xilab/model/internal/graph"
)

// buildLoss returns the loss of logits, averaged over the micro-batch, and its gradient with respect to logits, multiplied by
// stepWeight and by the micro-batch's fraction of the batch.
func (c *Computer) buildLoss(logits *g.Node, stepWeight float64) (loss, gradient *g.Node) {
	targets, weight := c.targets, c.config.getLossScale()*stepWeight
	differentiate := func(wrt *g.Node) *g.Node {
		return g.Gradient([]*g.Node{loss}, []*g.Node{g.Const(weight)}, []*g.Node{wrt})[0]
	}
	if c.config.CrossEntropy {
		loss = crossEntropy(logits, targets)
		return loss, differentiate(logits)
	}
	clipped := g.Clip(g.Scale(1.0/metrics.LogitScale, logits), metrics.LogitLimit)
	alpha, risk := g.Shift(g.Exp(clipped), 1), squaredErrorRisk
	if c.config.LogLikelihood {
		risk = negativeLogLikelihood
	}
	loss = g.Mean(g.Add(risk(alpha, targets), g.Mul(c.klWeight, misleadingEvidenceKL(alpha, targets))), g.Scalar)
	if !c.config.LogLikelihood && c.config.StepLossWeight == 0 { // the paper's loss
		return loss, differentiate(logits)
	}
	// The gradient skips the clip (a straight-through estimator). Otherwise a wrong prediction beyond it is never corrected.
	return loss, g.Scale(1.0/metrics.LogitScale, differentiate(clipped))
}

// getStepWeights returns the weights of the losses at one step before T and at step T. They implement
//
//	loss = w · mean of L(t) over t = 0 … T  +  (1 − w) · L(T),     w = StepLossWeight
func (c *Computer) getStepWeights() (earlier, last float64) {
	earlier = c.config.StepLossWeight / float64(c.network.StepCount+1)
	return earlier, earlier + (1 - c.config.StepLossWeight)
}

func sumClasses(x *g.Node) *g.Node { return g.Sum(x, x.Shape.PerItem()) }

func complement(x *g.Node) *g.Node { return g.Sub(g.Const(1), x) }

// crossEntropy is ln Σ exp(logits) − Σ y logits, averaged over the batch.
func crossEntropy(logits, y *g.Node) *g.Node {
	logits = g.Sub(logits, g.Max(logits, logits.Shape.PerItem())) // prevents overflow in exp
	return g.Mean(g.Sub(g.Log(sumClasses(g.Exp(logits))), sumClasses(g.Mul(y, logits))), g.Scalar)
}

// squaredErrorRisk is the paper's risk (SI A.2; Sensoy et al. 2018, equation 5). With S = Σ alpha and p = alpha / S:
//
//	Σ (y − p)² + p (1 − p) / (S + 1)
func squaredErrorRisk(alpha, y *g.Node) *g.Node {
	strength := sumClasses(alpha)
	p := g.Div(alpha, strength)
	return sumClasses(g.Add(g.Square(g.Sub(y, p)), g.Div(g.Mul(p, complement(p)), g.Shift(strength, 1))))
}

// negativeLogLikelihood is that of the label under the Dirichlet distribution: ln Σ alpha − ln alpha[label].
func negativeLogLikelihood(alpha, y *g.Node) *g.Node {
	return g.Sub(g.Log(sumClasses(alpha)), sumClasses(g.Mul(y, g.Log(alpha))))
}

// misleadingEvidenceKL is KL(Dir(ã) ‖ Dir(1)), where ã = y + (1 − y) alpha keeps only the evidence for wrong classes:
//
//	ln Γ(Σ ã) − ln Γ(K) − Σ ln Γ(ã) + Σ (ã − 1) (ψ(ã) − ψ(Σ ã))
func misleadingEvidenceKL(alpha, y *g.Node) *g.Node {
	misleading := g.Add(y, g.Mul(complement(y), alpha))
	sum := sumClasses(misleading)
	normalizer := g.Sub(g.LogGamma(sum), g.LogGamma(g.Const(float64(alpha.Shape.C))))
	terms := g.Sub(g.Mul(g.Shift(misleading, -1), g.Sub(g.Digamma(misleading), g.Digamma(sum))), g.LogGamma(misleading))
	return g.Add(normalizer, sumClasses(terms))
}
