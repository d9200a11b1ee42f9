//go:build long

package train

import (
	"path/filepath"
	"testing"

	"xilab/internal/must"
	"xilab/model"
	"xilab/model/internal/modeltest"
)

func TestRunTrainsFeedForwardNetwork(t *testing.T) {
	architecture := modeltest.FeedForward("vit", model.Variant{Width: 1.0 / 64, Dropout: 0.05, Patch: 5}, 3)
	initial := must.Get(model.New(architecture, modeltest.NewInput(10, 10, false), model.InitFast, 1))
	stage := Stage{ImageSize: 10, StepCount: 1, BatchSize: 30, EpochCount: 1, LearningRate: 0.003, DecayFraction: 0.5, CrossEntropy: true}
	m := must.Get(Run(t.Context(), initial, stage, newStripes(3000, 1), newStripes(150, 2), Options{}))
	if m.Provenance.Accuracy < 0.9 {
		t.Errorf("accuracy is %g; expected at least 0.9", m.Provenance.Accuracy)
	}
	path := filepath.Join(t.TempDir(), "m.safetensors")
	if must.Succeed(t, m.Save(path)); must.Get(model.Load(path)).Digest() != m.Digest() {
		t.Error("the digest changed after saving and loading")
	}
	stage.ImageSize = 20
	_, err := Run(t.Context(), m, stage, newStripes(30, 1), newStripes(30, 2), Options{})
	must.Fail(t, err, "fit only its initial 10 x 10")
}
