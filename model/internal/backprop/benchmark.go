package backprop

import (
	"context"
	"math/rand/v2"

	"xilab/model/internal/dataset"
	g "xilab/model/internal/graph"
	"xilab/model/internal/nn"
)

// NewBenchmark returns a function that computes the gradients of one batch of noise, with every term of a Neumann series.
func NewBenchmark(ctx context.Context, network nn.Config, weights nn.Tensors, b g.Backend, config Config) (func() (nn.Tensors, error), error) {
	config.ComputeAllTerms = true
	stimuli := dataset.Subset{Source: dataset.Noise{Count: config.BatchSize}}
	for i := range config.BatchSize {
		stimuli.Indexes = append(stimuli.Indexes, i)
	}
	input, err := LoadInput(ctx, network, stimuli, 0)
	if err != nil {
		return nil, err
	}
	input.KLWeight, input.Random = 1, rand.New(rand.NewPCG(0, 0))
	computer := New(network, b, config)
	return func() (nn.Tensors, error) {
		copies := nn.Tensors{} // new tensors, as after an optimizer step, so that the back end reuses nothing derived from them
		for name, t := range weights {
			copies[name] = new(*t)
		}
		result, err := computer.ComputeFromHost(ctx, copies, input)
		return result.HostGradients, err
	}, nil
}
