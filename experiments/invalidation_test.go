package experiments

import (
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"xilab/experiments/internal/config"
	"xilab/experiments/internal/experimenttest"
	"xilab/experiments/internal/training"
	"xilab/experiments/internal/trials"
	"xilab/internal/must"
	"xilab/model"
)

// scenesExperiment trains first on Planko and then on the data directory, and tests the model on that directory's test images.
const scenesExperiment = `
data: pictures
stimuli: [{scenes: {folder: test, part: all}}]
model:
  data: pictures
  hgru: {channels: 2, kernel: 3}
  train:
    size: 8
    steps: 2
    batch: 2
    stages:
      - {stimuli: [{planko: {count: 4}}], validation: 2}
      - {stimuli: [{scenes: {folder: train, count: 24}}], holdout: 0.34}
analyses: [{regress: xi ~ 1}]
`

// countAddedItems counts by kind the items that work adds to the cache.
func countAddedItems(lab Lab, work func()) map[string]int {
	counts := map[string]int{}
	for _, sign := range []int{-1, 1} {
		usages, _, _ := lab.GetCacheUsage()
		for _, h := range usages {
			counts[h.Kind] += sign * h.ItemCount
		}
		if sign < 0 {
			work()
		}
	}
	maps.DeleteFunc(counts, func(_ string, n int) bool { return n == 0 })
	return counts
}

// replaceImage gives one image the contents of another, with one more byte so that the two files differ.
func replaceImage(t *testing.T, dir, name, with string) {
	must.Succeed(t, os.WriteFile(filepath.Join(dir, name), append(must.Get(os.ReadFile(filepath.Join(dir, with))), 0), 0o666))
}

func TestOnlyAffectedStagesAreRecomputed(t *testing.T) {
	lab, file, dir := newLab(t), must.Write(t, "scenes.yaml", scenesExperiment), experimenttest.WriteGratings(t)
	o := RunOptions{Out: t.TempDir(), Data: dir}
	checkpoint := filepath.Join(t.TempDir(), "mine.safetensors")
	saveModel := func(seed uint64) {
		m := must.Get(model.New(model.Architecture{Cell: "hgru", Channels: 2, Kernel: 3, Steps: 2, Classes: 3},
			model.Input{Height: 8, Width: 8, Copies: 1}, model.InitPaper, seed))
		must.Succeed(t, m.Save(checkpoint))
		o.Model = checkpoint
	}
	raise := func(version *int) func() {
		return func() {
			*version++
			t.Cleanup(func() { *version-- })
		}
	}
	for _, c := range []struct {
		change              string
		make                func()
		training, responses int
	}{
		{"nothing is cached", func() {}, 2, 6},
		{"a formula", func() { o.Set = []string{"analyses.0.regress=final_uncertainty ~ 1"} }, 0, 0},
		{"a file's time", func() { setAge(t, Lab{Cache: dir}, 3) }, 0, 0},
		{"training images", func() { // three, as some are held out
			replaceImage(t, dir, "train/a/0.png", "test/a/9.png")
			replaceImage(t, dir, "train/a/3.png", "test/a/12.png")
			replaceImage(t, dir, "train/a/6.png", "test/b/10.png")
		}, 1, 6},
		{"a test image", func() { replaceImage(t, dir, "test/a/9.png", "train/b/1.png") }, 0, 1},
		{"the code of inference", raise(&trials.ResponseStage.Version), 0, 6},
		{"the code of training, with the same outcome", raise(&training.CacheStage.Version), 2, 0},
		{"the model", func() { saveModel(1) }, 0, 6},
		{"the weights in its file", func() { saveModel(2) }, 0, 6},
		{"nothing", func() { saveModel(2) }, 0, 0},
	} {
		c.make()
		got := countAddedItems(lab, func() { must.Get(lab.Run(t.Context(), file, o)) })
		if got["training"] != c.training || got["responses"] != c.responses {
			t.Errorf("%s: it made %v; expected %d stages and %d responses", c.change, got, c.training, c.responses)
		}
	}
}

func TestStageWithChangedInputsIsNotCached(t *testing.T) {
	dir, lab := experimenttest.WriteGratings(t), newLab(t)
	lab.Log = logHook{"step 12 of 12", func() { replaceImage(t, dir, "train/a/0.png", "test/a/9.png") }}
	got := countAddedItems(lab, func() {
		if _, err := lab.Run(t.Context(), must.Write(t, "scenes.yaml", scenesExperiment),
			RunOptions{Out: t.TempDir(), Data: dir}); !errors.Is(err, training.ErrInputsChanged) {
			t.Errorf("got %v", err)
		}
	})
	if entries := must.Get(filepath.Glob(filepath.Join(lab.Cache, "training/*/*.entry"))); len(entries) != 1 || got[unfinishedKind] != 0 {
		t.Errorf("expected the first stage alone, and nothing to resume from; got %v and %v", entries, got)
	}
}

func TestRunWithDataRecordsInputsAndIsReproduced(t *testing.T) {
	dir, first, again := experimenttest.WriteGratings(t), t.TempDir(), t.TempDir()
	must.Get(newLab(t).Run(t.Context(), must.Write(t, config.ResolvedFile, scenesExperiment),
		RunOptions{Out: first, Data: dir, Set: []string{"seed=7", "model.seed=8"}}))
	p, expected := readProvenance(filepath.Join(first, config.ManifestFile)), map[string]string{}
	for name, hash := range hashFiles(dir) {
		expected[filepath.Join(dir, name)] = hash
	}
	if !maps.Equal(p.Inputs, expected) || p.Version != Version() || !strings.HasPrefix(p.Device, "cpu") || p.Seed != 7 ||
		!slices.Equal(slices.Collect(maps.Values(p.Seeds)), []uint64{8}) || len(p.Models) != 1 {
		t.Errorf("the run records %+v", p)
	}
	t.Chdir(t.TempDir())
	must.Get(newLab(t).Run(t.Context(), filepath.Join(first, config.ResolvedFile), RunOptions{Out: again}))
	assertSameDirectories(t, "without --data", first, again)
}
