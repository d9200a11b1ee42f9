package experiments

import (
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"xilab/experiments/internal/config"
	"xilab/experiments/internal/training"
	"xilab/experiments/internal/trials"
	"xilab/internal/must"
	"xilab/model"
	"xilab/stats/table"
)

// These files have format 1, and every later release must open them. Never write them again: a new format gets a new directory.
const (
	samples          = "testdata/format-1/"
	sampleCheckpoint = samples + "recurrent.safetensors"
)

func TestCheckpointsOfFormat1Open(t *testing.T) {
	for name, expected := range map[string]string{
		"recurrent.safetensors":    "fa8fb472b09dd0b5290b8b3998799bc41a8b8361e27952dc9863face42a04b60",
		"feed-forward.safetensors": "ecd52374998fb0629006d1977a601034fc17842e29432f5aa7d746a13c0c1ac0",
		"mid-stage.checkpoint":     "fb67d5c2dbc54c3eb0877186894774c407ffb446922998bd891fc88461505173",
	} {
		if m := must.Get(model.Load(samples + name)); m.Digest() != expected || m.Provenance.Seed != 1 || m.Provenance.TrainingCount == 0 {
			t.Errorf("%s has the digest %s, and %+v", name, m.Digest(), m.Provenance)
		}
	}
}

func TestMidStageCheckpointOfFormat1Resumes(t *testing.T) {
	lab := newLab(t)
	r := readRecipe(must.Get(model.Load(sampleCheckpoint)).Provenance.Recipe)
	path := lab.Env().GetCache().Path(must.Get(training.ComputeCommonKeys(t.Context(), lab.Env(), r))[0], training.CheckpointSuffix)
	must.Succeed(t, os.MkdirAll(filepath.Dir(path), 0o777))
	must.Succeed(t, os.WriteFile(path, must.Get(os.ReadFile(samples+"mid-stage.checkpoint")), 0o666))
	if _, logs, err := training.Train(t.Context(), lab.Env(), r); err != nil || logs[0][0].Step != 17 || !strings.Contains(takeLog(lab), "Resuming") {
		t.Errorf("expected it to go on after step 16; got %v, and %v", err, logs)
	}
}

func TestRunDirectoryOfFormat1IsReproducedInPlace(t *testing.T) {
	dir := t.TempDir()
	must.Succeed(t, os.CopyFS(dir, os.DirFS(samples+"run")))
	expected := must.Get(must.Get(table.ReadFile(filepath.Join(dir, config.TrialsFile))).Floats("xi"))
	p, lab := readProvenance(filepath.Join(dir, config.ManifestFile)), newLab(t)
	got := must.Get(must.Get(lab.Run(t.Context(), filepath.Join(dir, config.ResolvedFile), RunOptions{Out: dir})).Trials.Floats("xi"))
	if strings.Contains(takeLog(lab), "edited") || len(p.Models) != 1 || len(got) != len(expected) {
		t.Errorf("the directory was not recognized, or has %d trials for %d; its record is %+v", len(got), len(expected), p)
	}
	unchanged := training.CacheStage.Version == 1 && trials.ResponseStage.Version == 1
	if unchanged && !slices.EqualFunc(got, expected, func(a, b float64) bool { return math.Abs(a-b) <= 1e-4 }) {
		t.Errorf("ξ is %v, and was %v", got, expected)
	}
}
