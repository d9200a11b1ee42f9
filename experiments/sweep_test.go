package experiments

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"xilab/experiments/internal/config"
	"xilab/experiments/internal/experimenttest"
	"xilab/experiments/internal/sweep"
	"xilab/internal/must"
	"xilab/stats/table"
)

func TestSweepIsDeterministic(t *testing.T) {
	lab, first, second, third := newLab(t), t.TempDir(), t.TempDir(), t.TempDir()
	file := must.Write(t, "sweep.yaml", experimenttest.SmallSweep+
		"compare: {noise: 0.5}\nrival: {teacher: {correlation: 0}}\nfigures:\n  - line: {x: epoch, y: error, facet: curve}\n")
	r := must.Get(lab.Run(t.Context(), file, RunOptions{Out: first}))
	if *r.Students != (sweep.StudentCounts{Trained: 8}) || r.Trials.Len() != 4 || r.Analyses[0].Headline()["n"] != 4 {
		t.Errorf("%+v, in %d rows", r.Students, r.Trials.Len())
	}
	scores := must.Get(table.ReadFile(filepath.Join(first, "scores.csv")))
	if verdicts := experimenttest.SelectColumn(scores, "verdict", table.Equal("measure", "output_error")); floats.Sum(verdicts) != 4 {
		t.Errorf("the student of an unrelated teacher came closer: %v", verdicts)
	}
	must.Get(lab.Run(t.Context(), file, RunOptions{Out: second})) // from the cache
	must.Get(Lab{Cache: t.TempDir(), Threads: 1}.Run(t.Context(), filepath.Join(first, config.ResolvedFile), RunOptions{Out: third}))
	for _, name := range []string{config.TrialsFile, "scores.csv", "learning.csv", config.ResultsFile} {
		for _, dir := range []string{second, third} {
			if !bytes.Equal(must.Get(os.ReadFile(filepath.Join(first, name))), must.Get(os.ReadFile(filepath.Join(dir, name)))) {
				t.Errorf("%s differs", name)
			}
		}
	}
}

func TestUnconvergedStudentsAreMarkedAndCounted(t *testing.T) {
	r := must.Get(newLab(t).Run(t.Context(), must.Write(t, "sweep.yaml", experimenttest.SmallSweep),
		RunOptions{Out: t.TempDir(), Set: []string{"factors.most=[2, 300]", "model.train.epochs=$most"}}))
	actual := experimenttest.SelectColumn(r.Trials, "most", table.Equal("converged", "false"))
	if !slices.Equal(actual, []float64{2, 2, 2, 2}) || r.Students.Unconverged != 4 {
		t.Errorf("those with %v epochs are marked, and %d counted", actual, r.Students.Unconverged)
	}
	if !bytes.Contains(must.Get(os.ReadFile(r.Report)), []byte("4 of 8 (50.0%) students did not converge")) {
		t.Error("the report has no warning")
	}
}

// The four corners of the paper's Fig. 1B and C.
func TestFunctionAndRepresentationDissociate(t *testing.T) {
	r := must.Get(newLab(t).Run(t.Context(), "comparison-dissociation", RunOptions{Out: t.TempDir(),
		Set: []string{"factors.rho=[0.01, 1]", "factors.units=[16, 512]", "factors.run=[1, 2]", "figures=[]"}}))
	for _, c := range []struct {
		tasks, units, rho string
		similar           bool
	}{{"same", "16", "0.01", true}, {"same", "16", "1", false}, {"different", "512", "0.01", false}, {"different", "512", "1", true}} {
		mean := func(name string) float64 {
			return stat.Mean(experimenttest.SelectColumn(r.Trials, name, table.Equal("tasks", c.tasks), table.Equal("units", c.units), table.Equal("rho", c.rho)), nil)
		}
		if (mean("cka") > 0.9) != c.similar || (mean("output_error") < 1e-4) != (c.tasks == "same") {
			t.Errorf("%+v: CKA is %.3f and the output error %.3g", c, mean("cka"), mean("output_error"))
		}
	}
}

func TestSweepErrors(t *testing.T) {
	file := must.Write(t, "sweep.yaml", experimenttest.SmallSweep)
	for overrides, expected := range map[string]string{
		"model.mlp.activation=relo":                             `did you mean "relu"`,
		"model.mlp.hidden=0":                                    "from 1 to 4096 units",
		"model.mlp={hidden: 4, scale: 1}":                       "factor rho is never used",
		"model.mlp.init=orthogonal;model.mlp.hidden=4":          "needs 5 hidden units",
		"model.train.holdout=0.01":                              "holds out 0 of the 40",
		"teacher.task=xor":                                      "either mlp or task",
		"teacher={task: tree}":                                  "power of 2 of stimuli, not 40",
		"compare.measures=[cak]":                                `did you mean "cka"`,
		"compare.measures=[xi_correlation]":                     "does not apply here",
		"stimuli=[{shapes: {count: 3}}]":                        "gaussian",
		"factors.epoch=[1];teacher.seed=$epoch":                 "factor epoch has the name",
		"figures=[curves]":                                      "the rows here are not trials",
		"figures=[{line: {x: epoch, y: rsa}}]":                  "columns of learning.csv",
		"analyses.0.where={rho: 0.2}":                           "0.2",
		"rival={mlp: {hidden: [4096, 4096, 4096, 4096, 4096]}}": "weights in all",
	} {
		_, err := newLab(t).Run(t.Context(), file, RunOptions{Out: t.TempDir(), Set: strings.Split(overrides, ";")})
		if err == nil || !strings.Contains(err.Error(), expected) {
			t.Errorf("%s: got %v, expected %q", overrides, err, expected)
		}
	}
	if _, err := newLab(t).Preview(t.Context(), file, RunOptions{Out: t.TempDir()}); err == nil || !strings.Contains(err.Error(), "has no images") {
		t.Errorf("a preview gives %v", err)
	}
}
