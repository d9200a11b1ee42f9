package experiments

import (
	"bytes"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"xilab/experiments/internal/cache"
	"xilab/experiments/internal/config"
	"xilab/experiments/internal/experimenttest"
	"xilab/experiments/internal/training"
	"xilab/internal/must"
	"xilab/stimuli"
)

// newLab returns a lab with an empty cache, whose messages takeLog can read.
func newLab(t *testing.T) Lab { return Lab{Cache: t.TempDir(), Log: &strings.Builder{}} }

// takeLog returns the lab's messages since the last call.
func takeLog(l Lab) string { return experimenttest.TakeLog(l.Log) }

func readRecipe(text string) *training.Recipe {
	return must.Get(training.NewRecipe(experimenttest.ParseYAML(text), config.Cell{}))
}

func loadTrials(nameOrPath string, options RunOptions) *TrialExperiment {
	return must.Get(RequireTrials(Load(nameOrPath, options)))
}

// hashFiles returns the hash of each file under dir.
func hashFiles(dir string) map[string]string {
	hashes := map[string]string{}
	_ = fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error { // dir may be absent
		if err == nil && entry.Type().IsRegular() {
			hashes[name] = must.Get(cache.HashFile(filepath.Join(dir, name)))
		}
		return err
	})
	return hashes
}

func assertSameDirectories(t *testing.T, when, expectedDirectory, actualDirectory string) {
	t.Helper()
	expected, got := hashFiles(expectedDirectory), hashFiles(actualDirectory)
	if !maps.Equal(expected, got) || len(expected) == 0 {
		maps.DeleteFunc(got, func(name, hash string) bool { return expected[name] == hash })
		t.Errorf("%s: of %d files, these differ or are new: %v", when, len(expected), slices.Sorted(maps.Keys(got)))
	}
}

// A logHook is a log that calls callback for each line that contains text.
type logHook struct {
	text     string
	callback func()
}

func (w logHook) Write(line []byte) (int, error) {
	if bytes.Contains(line, []byte(w.text)) {
		w.callback()
	}
	return len(line), nil
}

// skipIfShort skips a test in the run with the race detector, under which it would be slow or exceed a limit on memory or time.
func skipIfShort(t *testing.T) {
	if testing.Short() {
		t.Skip("skipped under -short")
	}
}

// buildBriefStimuli returns the stimuli of BriefExperiment.
func buildBriefStimuli(t *testing.T) *stimuli.Set {
	design := loadTrials(must.Write(t, "brief.yaml", experimenttest.BriefExperiment), RunOptions{}).Trials.Design
	return must.Get(config.BuildStimuli(t.Context(), newLab(t).Env(), design))
}
