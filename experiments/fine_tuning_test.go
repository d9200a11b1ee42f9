package experiments

import (
	"fmt"
	"math"
	"path/filepath"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"

	"xilab/experiments/internal/training"
	"xilab/experiments/internal/trials"
	"xilab/internal/must"
	"xilab/model"
)

const fineTuningRecipe = "{from: %q, train: {stimuli: grouping-train, size: 24, count: 4, batch: 4, validation: 2, freeze_norms: true, adam: {rate: %g}}}"

func TestRecipeStartsFromCheckpoint(t *testing.T) {
	lab, path := newLab(t), filepath.Join(t.TempDir(), "start.safetensors")
	shown := buildBriefStimuli(t).Stimuli[:1]
	// Not ξ, which also moves with the running statistics of the readout's norm.
	state := func(m *model.Model) (last []float64) {
		must.Succeed(t, m.Trace(t.Context(), trials.NewFrames(m.Input, shown), 0, m.Steps, 1, func(now model.StepState) { last = now.Activity() }))
		return last
	}
	fineTune := func(rate float64) *model.Model {
		return must.Get(lab.Train(t.Context(), must.Write(t, "further.yaml", fmt.Sprintf(fineTuningRecipe, path, rate)), TrainOptions{Out: t.TempDir()})).Model
	}
	for seed := range uint64(2) { // under one path, so that a stale stage would show
		start := must.Get(model.New(model.Architecture{Cell: "hgru", Channels: 2, Kernel: 3, Steps: 3, Classes: 2},
			model.Input{Height: 24, Width: 24, Copies: 3, Dots: true}, model.InitPaper, seed))
		must.Succeed(t, start.Save(path))
		barelyChanged, changed := fineTune(1e-9), fineTune(0.1)
		gap := func(m *model.Model) float64 { return floats.Distance(state(m), state(start), math.Inf(1)) }
		if !(gap(barelyChanged) <= 1e-4) || gap(changed) <= 1e-4 {
			t.Errorf("a tiny step moves the hidden state by %v, and a large one by %v", gap(barelyChanged), gap(changed))
		}
		if method := (&training.Model{Network: changed}).DescribeTraining(); !strings.Contains(method, "began with the weights of start.safetensors") {
			t.Errorf("the methods say: %s", method)
		}
	}
}

func TestFineTuningPreservesCheckpointAndUsesNewOutlines(t *testing.T) {
	lab, out := newLab(t), TrainOptions{Out: t.TempDir()}
	const stage = "train: {stimuli: grouping-train, size: 16, steps: 2, count: 4, batch: 4, validation: 2}"
	first := "hgru: {channels: 2, kernel: 3}\n" + stage
	fineTune := fmt.Sprintf("from: %q\n%s", must.Get(lab.Train(t.Context(), must.Write(t, "r.yaml", first), out)).Path, stage)
	_, err := lab.Train(t.Context(), must.Write(t, "r.yaml", fineTune), out)
	must.Fail(t, err, "would replace")

	outline := func(recipe string) string {
		train, _, err := training.OpenStageStimuli(t.Context(), lab.Env(), readRecipe(recipe), 0)
		must.Succeed(t, err)
		return must.Get(must.Get(train.At(0)).Scene.Digest())
	}
	if outline(first) == outline(fineTune) {
		t.Error("it trains on its origin's outlines again")
	}
}
