package train

import (
	"context"
	"math/rand/v2"
	"slices"

	"xilab/model"
	"xilab/model/internal/backprop"
	"xilab/model/internal/dataset"
	"xilab/model/internal/nn"
)

// batchLoader divides a training set into batches. It shuffles each epoch in adjacent pairs, which keeps the positive and
// negative trials of one outline in the same batch. The last batch of an epoch is completed from the next, so no stimulus is skipped.
type batchLoader struct {
	network     nn.Config
	stage       Stage
	data        model.Dataset
	seed        uint64
	threadCount int

	epoch int
	order []int // of that epoch
}

func (l *batchLoader) countBatches() int {
	candidateCount := l.stage.countCandidates()
	return (l.stage.EpochCount*l.data.Len() + candidateCount - 1) / candidateCount
}

// getStimulusIndex returns the index in data of the stimulus at position, which counts over all epochs.
func (l *batchLoader) getStimulusIndex(position int) int {
	count := l.data.Len()
	if epoch := position / count; l.order == nil || epoch != l.epoch {
		l.epoch, l.order = epoch, make([]int, 0, count)
		for _, pair := range rand.New(rand.NewPCG(l.seed, uint64(epoch)+1)).Perm(count / 2) {
			l.order = append(l.order, 2*pair, 2*pair+1)
		}
		if count%2 == 1 {
			l.order = append(l.order, count-1)
		}
	}
	return l.order[position%count]
}

// getCandidates returns the stimuli that optimizer step number step consumes. Steps are counted from 1.
func (l *batchLoader) getCandidates(step int) dataset.Subset {
	indexes := make([]int, l.stage.countCandidates())
	for i := range indexes {
		indexes[i] = l.getStimulusIndex((step-1)*len(indexes) + i)
	}
	return dataset.Subset{Source: l.data, Indexes: indexes}
}

// loadMicroBatches renders the stimuli at indexes.
func (l *batchLoader) loadMicroBatches(ctx context.Context, indexes []int) (inputs []backprop.Input, err error) {
	for chunk := range slices.Chunk(indexes, l.stage.getMicroBatchSize()) {
		input, err := backprop.LoadInput(ctx, l.network, dataset.Subset{Source: l.data, Indexes: chunk}, l.threadCount)
		if err != nil {
			return nil, err
		}
		inputs = append(inputs, input)
	}
	return inputs, nil
}
