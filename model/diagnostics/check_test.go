package diagnostics

import (
	"testing"

	"xilab/internal/must"
	"xilab/model"
	"xilab/model/internal/modeltest"
)

func TestCPUPassesCheckDevice(t *testing.T) {
	modeltest.SkipIfShort(t)
	if result := must.Get(CheckDevice(t.Context(), model.Device{})); !result.WithinTolerance() || result.Gradient == 0 || result.Inference == 0 {
		t.Errorf("result is %+v; expected errors above 0 and within the tolerance", result)
	}
}
