package train

import (
	"cmp"
	"context"
	"slices"

	"xilab/model"
	"xilab/model/internal/dataset"
)

// selectHardExamples returns the indexes in candidates.Source of the count candidates on which m performs worst. It takes
// the classes round-robin, so that they stay balanced. The other candidates would add little to the gradient, and under BPTT
// evaluating a stimulus costs a fifth of training on it.
func selectHardExamples(ctx context.Context, m *model.Model, candidates dataset.Subset, count int, options model.Options) ([]int, error) {
	responses, labels, err := m.Evaluate(ctx, candidates, options)
	if err != nil {
		return nil, err
	}
	// The difficulty is 0 for a confident correct prediction, 1 for maximal uncertainty, and 2 for a confident error.
	difficulties, order := make([]float64, len(responses)), make([]int, len(responses))
	for i, r := range responses {
		difficulties[i], order[i] = r.Uncertainty[len(r.Uncertainty)-1], i
		if r.Choice != labels[i] {
			difficulties[i] = 2 - difficulties[i]
		}
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(difficulties[b], difficulties[a]) })
	rankInClass, classCounts := make([]int, len(order)), map[int]int{}
	for _, i := range order {
		rankInClass[i] = classCounts[labels[i]]
		classCounts[labels[i]]++
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(rankInClass[a], rankInClass[b]) })
	for rank, i := range order {
		order[rank] = candidates.Indexes[i]
	}
	return order[:count], nil
}
