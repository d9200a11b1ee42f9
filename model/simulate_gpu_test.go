//go:build linux && (amd64 || arm64) && !nocuda

package model_test

import (
	"testing"

	"xilab/internal/must"
	"xilab/model"
	"xilab/model/internal/dataset"
	"xilab/model/internal/modeltest"
)

// The GPU runs the trials as one batch, and the CPU one at a time.
func TestGPUSimulationMatchesCPU(t *testing.T) {
	modeltest.SkipIfShort(t)
	m, data := newHGRU(2, 3, 3, 6, 5), dataset.Noise{Count: 4}
	actual := simulateLogits(t, m, data, 1, model.Options{Device: openGPU(t, false)})
	for i, steps := range simulateLogits(t, m, data, 1, model.Options{}) {
		if len(actual[i]) != len(steps) {
			t.Fatalf("trial %d ran for %d steps; expected %d", i, len(actual[i]), len(steps))
		}
		must.Near(t, "the last logit", actual[i][len(steps)-1][0], steps[len(steps)-1][0], 1e-4)
	}
}
