package similarity

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"xilab/experiments/internal/config"
	"xilab/experiments/internal/sliceutil"
	"xilab/experiments/internal/trials/trialstest"
	"xilab/internal/must"
	"xilab/metrics"
	"xilab/model/student"
)

// Families with no shared component must be recovered at chance, although each participant matches itself perfectly.
func TestRecoveryRequiresSharedComponent(t *testing.T) {
	e := trialstest.Load(t, `
factors: {channels: [2, 3, 4, 5], run: [1, 2, 3]}
stimuli: [wedge, dots]
model: {hgru: {channels: $channels}, seed: $run, train: {stimuli: grouping-train}}`)
	settings := RecoverySettings{Among: "channels", MeasureNames: []MeasureName{"cka", "procrustes"}, Noise: []float64{0}, Stimuli: []int{16}, Draws: 40}
	v := must.Get(NewRecovery(settings, nil, e))
	for _, sharedWeight := range []float64{0, 2} {
		draws := make([]StoredMatrix, v.Draws)
		for i := range draws {
			systems := sliceutil.Map(v.Cells, func(c config.Cell) metrics.System {
				x := student.SampleNormal(16, 3, NewRandom("own", i, e.ModelFactors.Describe(c)))
				floats.AddScaled(x.RawMatrix().Data, sharedWeight, student.SampleNormal(16, 3, NewRandom("family", i, c[v.family])).RawMatrix().Data)
				return metrics.System{Activity: must.Get(metrics.NewResponses(NewNumberedLabels(16), x))}
			})
			draws[i].Dense = must.Get(v.Draw(t.Context(), systems, 1, i))
		}
		tables, _ := v.buildTables(draws)
		expected := map[float64]float64{0: 0.25, 2: 1}[sharedWeight]
		if actual := stat.Mean(must.Get(tables[v.summary].Floats("recovered")), nil); !(math.Abs(actual-expected) <= 0.07) {
			t.Errorf("with a shared weight of %v, recovery is %.3f, expected %v", sharedWeight, actual, expected)
		}
	}
}
