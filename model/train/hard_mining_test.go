package train

import (
	"slices"
	"testing"

	"xilab/internal/must"
	"xilab/model"
	"xilab/model/internal/dataset"
	"xilab/model/internal/modeltest"
)

func TestSelectHardExamplesTakesHardestOfEachClass(t *testing.T) {
	m := must.Get(model.New(modeltest.Recurrent("hgru", 3, 3, 3, 2), modeltest.NewInput(9, 9, true), model.InitFast, 1))
	candidates := dataset.Subset{Source: dataset.Noise{Count: 24}}
	for i := 4; i < 24; i++ {
		candidates.Indexes = append(candidates.Indexes, i)
	}
	selected := must.Get(selectHardExamples(t.Context(), m, candidates, 6, model.Options{}))
	responses, classCounts := must.Get(m.Respond(t.Context(), candidates.Source, model.Options{})), [2]int{}
	for _, index := range selected {
		label := index % 2
		classCounts[label]++
		for _, other := range candidates.Indexes {
			if other%2 != label || slices.Contains(selected, other) {
				continue
			}
			a, b := responses[index], responses[other]
			isCorrect, isOtherCorrect, isMoreConfident := a.Choice == label, b.Choice == label, a.Uncertainty[3] < b.Uncertainty[3]
			if isCorrect && !isOtherCorrect || isCorrect == isOtherCorrect && isCorrect == isMoreConfident {
				t.Errorf("selected stimulus %d, %+v, instead of the harder %d, %+v", index, a, other, b)
			}
		}
	}
	if classCounts != [2]int{3, 3} {
		t.Errorf("selected %v of the two classes; expected 3 of each", classCounts)
	}
}
