package experiments

import (
	"path/filepath"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"

	"xilab/experiments/internal/experimenttest"
	"xilab/internal/must"
	"xilab/stats/table"
)

func TestRecoveryFromRecipes(t *testing.T) {
	lab, dir := newLab(t), t.TempDir()
	file := must.Write(t, "recovery.yaml", experimenttest.SmallRecovery)
	r := must.Get(lab.Run(t.Context(), file, RunOptions{Out: dir}))
	confusions := must.Get(table.ReadFile(filepath.Join(dir, "confusions.csv")))
	const studies = 4 * 2 * 2 // participants, levels of noise and numbers of stimuli
	if chosen := experimenttest.SelectColumn(confusions, "chosen", table.Equal("measure", "rsa")); len(chosen) != 2*studies || floats.Sum(chosen) != studies {
		t.Errorf("each study must choose one family: %v", chosen)
	}
	if r.Analyses[0].Headline()["b"] >= 0 || !strings.Contains(strings.Join(r.Warnings, ""), "recovery.accuracy asks for 100%") {
		t.Errorf("noise does not lower CKA (%v), or untrained models pass: %q", r.Analyses[0].Headline(), r.Warnings)
	}
	if log := takeLog(lab); !strings.Contains(log, "Share recovered with 16 stimuli, at noise of [0 1]; chance is 0.50\n  rsa ") {
		t.Errorf("no summary in %q", log)
	}
	for override, expected := range map[string]string{
		"recovery.among=chanels": `did you mean "channels"`,
		"factors.run=[1]":        "two models or more of each",
		"recovery.stimuli=[17]":  "the experiment has 16",
		"recovery.step=3":        "has 2 time steps",
	} {
		if _, err := lab.Run(t.Context(), file, RunOptions{Out: dir, Set: []string{override}}); err == nil || !strings.Contains(err.Error(), expected) {
			t.Errorf("%s: got %v, expected %q", override, err, expected)
		}
	}
}
