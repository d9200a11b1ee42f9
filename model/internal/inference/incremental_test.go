package inference

import (
	"testing"

	"xilab/internal/must"
	"xilab/model/internal/dataset"
	"xilab/model/internal/nn"
)

func TestPlannerGroupsOnlySimilarStimuli(t *testing.T) {
	for _, c := range []struct {
		height, width, kernelSize int
		data                      dataset.Source
		isGroup                   bool
	}{
		{137, 150, 5, dataset.Noise{Count: 5}, false},
		{130, 140, 5, dataset.NoiseMap{Count: 16, Height: 130, Width: 140}, true},
		{164, 101, 3, dataset.NoiseMap{Count: 16, Height: 164, Width: 101}, true},
	} {
		network := nn.Config{
			Definition: nn.Definitions["hgru"], Input: dataset.Layout{Height: c.height, Width: c.width, CopyCount: 1, HasDots: true},
			ClassCount: 2, StepCount: 12, ChannelCount: 3, KernelSize: c.kernelSize,
		}
		stimuli := make([]dataset.Planes, c.data.Len())
		for i := range stimuli {
			stimuli[i] = network.Input.NewPlanes()
			must.Get(network.Input.ReadStimulus(stimuli[i], c.data, i))
		}
		planner := incrementalPlanner{runner: newCPURunner(network, nn.New(network).NewWeights(1, false), 0), maxStepCount: network.StepCount}
		if diffs := planner.planNextGroup(stimuli); (diffs[0].reference != nil) != c.isGroup || len(diffs) != len(stimuli) {
			t.Errorf("%+v: planned %d stimuli, with reference=%t", c, len(diffs), diffs[0].reference != nil)
		}
		planner.close()
	}
}
