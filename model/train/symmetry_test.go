package train

import (
	"math"
	"testing"

	"xilab/internal/must"
	"xilab/model"
	"xilab/model/internal/modeltest"
)

// The classes of Stripes are orientations, so the gradient is far from symmetric.
func TestTrainingKeepsKernelsSymmetric(t *testing.T) {
	adam, sgd := smallStage, smallStage
	adam.UseMuon, sgd.UseSGD = false, true
	for name, stage := range map[string]Stage{"Muon": smallStage, "Adam": adam, "SGD": sgd} {
		architecture := modeltest.Recurrent("hgru", 4, 3, 3, 3)
		architecture.IsSymmetric = true
		initial := must.Get(model.New(architecture, modeltest.NewInput(10, 10, false), model.InitFast, 7))
		m := must.Get(Run(t.Context(), initial, stage, newStripes(48, 1), newStripes(3, 2), Options{}))
		for _, weight := range []string{"conv0.weight", "unit1.w_gate_inh", "unit1.w_gate_exc"} {
			data, size, asymmetry, change := m.Weights[weight].Data, m.Weights[weight].Shape.H, 0.0, 0.0
			for i, v := range data {
				kernel, y, x := data[i-i%(size*size):], i/size%size, i%size
				asymmetry = max(asymmetry, math.Abs(v-kernel[x*size+y]), math.Abs(v-kernel[y*size+size-1-x]))
				change = max(change, math.Abs(v-initial.Weights[weight].Data[i]))
			}
			if !(asymmetry < 1e-3*change) {
				t.Errorf("%s changed %s by up to %g, and left it asymmetric by %g", name, weight, change, asymmetry)
			}
		}
	}
}
