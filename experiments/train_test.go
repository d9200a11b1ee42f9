package experiments

import (
	"bytes"
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"xilab/experiments/internal/experimenttest"
	"xilab/internal/must"
)

func TestEditRetrainsOnlyFromItsStage(t *testing.T) {
	lab, file, out := newLab(t), must.Write(t, "tiny.yaml", experimenttest.TinyRecipe), t.TempDir()
	for _, c := range []struct {
		set    string
		cached int
	}{
		{"seed=1", 0}, {"about=other words", 2}, {"train.stages.1.adam.rate=0.01", 1}, {"train.stages.0.count=8", 0}, {"seed=2", 0},
		{"train.stages=[{count: 120, adam: {rate: 0.003}}, {count: 8, steps: 4, freeze_norms: true}, {count: 4}]", 2},
	} {
		must.Get(lab.Train(t.Context(), file, TrainOptions{Out: out, Set: []string{c.set}}))
		if log := takeLog(lab); strings.Count(log, "(cached)") != c.cached {
			t.Errorf("%s: expected %d stages from the cache, got:\n%s", c.set, c.cached, log)
		}
	}
}

// cancelingLog cancels at the first line of progress.
type cancelingLog struct{ cancel func() }

func (i cancelingLog) Write(line []byte) (int, error) {
	if bytes.Contains(line, []byte("loss")) {
		i.cancel()
	}
	return len(line), nil
}

func TestInterruptedOrCorruptTrainingGivesSameModel(t *testing.T) {
	file, whole := must.Write(t, "tiny.yaml", experimenttest.TinyRecipe), t.TempDir()
	must.Get(newLab(t).Train(t.Context(), file, TrainOptions{Out: whole}))
	lab := newLab(t)
	finish := func(expectedLog string) {
		t.Helper()
		out := t.TempDir()
		must.Get(lab.Train(t.Context(), file, TrainOptions{Out: out}))
		if log := takeLog(lab); !strings.Contains(log, expectedLog) {
			t.Errorf("expected %q in:\n%s", expectedLog, log)
		}
		assertSameFiles(t, whole, out, modelFile, trainingLogFile)
	}

	ctx, cancel := context.WithCancel(t.Context())
	if _, err := (Lab{Cache: lab.Cache, Log: cancelingLog{cancel}}).Train(ctx, file, TrainOptions{Out: t.TempDir()}); !errors.Is(err, context.Canceled) {
		t.Fatalf("got %v, expected an interruption", err)
	}
	finish("Resuming")
	corruptFiles(t, lab, "*/*/*.safetensors", corruptions["a bit is flipped"])
	finish("step 30 of 30")
}

func assertSameFiles(t *testing.T, a, b string, names ...string) {
	t.Helper()
	for _, name := range names {
		if !bytes.Equal(must.Get(os.ReadFile(filepath.Join(a, name))), must.Get(os.ReadFile(filepath.Join(b, name)))) {
			t.Errorf("%s differs", name)
		}
	}
}
