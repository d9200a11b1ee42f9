package trials_test

import (
	"bytes"
	"testing"

	"xilab/experiments/internal/experimenttest"
	"xilab/experiments/internal/trials/trialstest"
	"xilab/internal/must"
)

func TestDefaultModelIsThatOfTheTask(t *testing.T) {
	for list, expected := range map[string]string{"wedge, dots": "grouping", "maze: {count: 1}, dots": "mazes", "planko": "planko"} {
		if e := trialstest.Load(t, "stimuli: ["+list+"]"); e.Model.Text != expected || e.ModelSpecs[0].String() != expected {
			t.Errorf("[%s] gets the model %s; expected %s", list, e.Model.Text, expected)
		}
	}
}

func TestCompleteLeavesItsInputUnchanged(t *testing.T) {
	env := experimenttest.NewEnv(t)
	pending := trialstest.Prepare(t, experimenttest.BriefExperiment)
	before := pending.Table.CSV()
	result := must.Get(pending.Complete(t.Context(), env))
	if !result.Table.Has("xi") || result.Rows[0].Model.Network == nil || len(result.Rows[0].Uncertainty) != 4 {
		t.Errorf("the result lacks the responses:\n%s", result.Table.CSV())
	}
	if !bytes.Equal(before, pending.Table.CSV()) || pending.Models[0].Network != nil || pending.Rows[0].Uncertainty != nil {
		t.Error("Complete modified its receiver")
	}
}

func TestEachLevelInheritsFromItsOwnBase(t *testing.T) {
	e := trialstest.Load(t, `
factors:
  family:
    plain: {hgru: {channels: 2}, train: {stimuli: grouping-train}}
    strict: {convlstm: {channels: 3}, train: {stimuli: grouping-train, crbp: {penalty: 1000}}}
  run: [5, 6]
stimuli: [{shapes: {count: 1}}, dots]
model: {base: $family, seed: $run, train: {crbp: {terms: 3}}}`)
	for i, spec := range e.ModelSpecs {
		r := spec.Recipe
		if s := r.Stages[0]; r.Seed != uint64(5+i%2) || r.Architecture.Channels != 2+i/2 || s.MaxNeumannTerms != 3 || s.PenaltyWeight != []float64{100, 1000}[i/2] {
			t.Errorf("%s: seed %d, %+v, %+v", spec, r.Seed, r.Architecture, s.Stage)
		}
	}
}
