package experiments

import (
	"testing"

	"xilab/internal/must"
)

// The column truth comes from the connected components of each image. The expected ξ are those of the
// same drawings in the models' convention, with no preparation: zero-one with the values 0 and 255, and circle on a square.
// They belong to one set of weights, so the test does not use the bundled model.
func TestPreparedDrawingsGiveTheCorrectChoice(t *testing.T) {
	options := XiOptions{Model: "testdata/grouping-04daa7d.safetensors"}
	lab, reference := newLab(t), []float64{0.903, 0.289, 4.637, 2.238}
	for name, expectedXi := range map[string][]float64{
		"light-lines": reference, "dark-lines": reference, "twelve-bit": reference, "wide-margins": reference,
		"zero-one": {0.864, 0.311, 3.677, 1.804}, "circle": {1.62, 1.82, 1.62, 1.82}, "thick-lines": nil, "line-widths": nil,
	} {
		result := must.Get(lab.Xi(t.Context(), "../stimuli/outline/testdata/drawings/"+name+"/index.csv", options))
		for row, expected := range expectedXi {
			must.Near(t, name+": ξ", must.Get(result.Floats("xi"))[row], expected, 0.005)
		}
		if !result.Has("truth") {
			continue
		}
		for row, truth := range must.Get(result.Floats("truth")) {
			must.Near(t, result.Origin(row)+": choice", must.Get(result.Floats("choice"))[row], truth, 0)
		}
	}
}
