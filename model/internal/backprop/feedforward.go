package backprop

import (
	"context"
	"math/rand/v2"
	"slices"

	g "xilab/model/internal/graph"
	"xilab/model/internal/nn"
)

// feedForwardPasses computes a feed-forward network's loss and gradients in one program.
type feedForwardPasses struct {
	*Computer
	images     *g.Node
	statistics []*nn.Weight
	program    g.Program
}

func newFeedForwardPasses(c *Computer) *feedForwardPasses {
	p := &feedForwardPasses{Computer: c}
	var logits *g.Node
	updates := c.network.BuildInMode(true, func() { p.images, logits = c.network.BuildForward(c.config.BatchSize) })
	loss, seed := c.buildLoss(logits, 1)
	gradients := g.Gradient([]*g.Node{logits}, []*g.Node{seed}, c.parameters)
	slices.Reverse(gradients) // the last layer first, so that each layer's activations are freed early
	p.statistics, p.program = updates.Weights, c.backend.Compile(slices.Concat([]*g.Node{logits, loss}, updates.Values, gradients))
	return p
}

func (p *feedForwardPasses) run(_ context.Context, input Input) Result {
	b, masks := p.backend, p.network.DropoutMasks
	p.env[p.images] = b.Upload(&g.Tensor{Shape: p.images.Shape, Data: input.Images.Data})
	for _, mask := range masks {
		p.env[mask] = b.Upload(sampleDropoutMask(mask.Shape, p.network.DropoutRate, input.Random))
	}
	outputs := g.ValueQueue(p.program.Run(p.env))
	for _, node := range append([]*g.Node{p.images}, masks...) {
		b.Free(p.env[node])
	}
	result := Result{Logits: outputs.DownloadNext(b), Loss: outputs.DownloadNext(b).Data[0], Statistics: nn.Tensors{}}
	for _, w := range p.statistics {
		result.Statistics[w.Name] = outputs.DownloadNext(b)
	}
	slices.Reverse(outputs)
	result.Gradients = outputs
	return result
}

// sampleDropoutMask returns elements that are 0 with probability rate, and otherwise 1 / (1 − rate), so that their mean is 1.
func sampleDropoutMask(shape g.Shape, rate float64, random *rand.Rand) *g.Tensor {
	mask := g.Zeros(shape)
	for i := range mask.Data {
		if random.Float64() >= rate {
			mask.Data[i] = 1 / (1 - rate)
		}
	}
	return mask
}
