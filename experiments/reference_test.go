package experiments

import (
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"xilab/internal/must"
	"xilab/internal/sharedtest"
)

// The expected values here are from the authors' code: serre-lab/rnn_rts at bc02834, on PyTorch 2.13.

// One maze misses the tolerance of 0.002. From step 40 its run amplifies rounding errors, so that in float32
// PyTorch itself gives 20.96601 (the expected value) with channels last, and 20.86000 in its default layout.
// In float64 it gives 20.96206, so even exact arithmetic misses the expected value by 0.004.
const (
	chaoticMaze   = "37.png"
	pyTorchSpread = 20.96601 - 20.86000
)

// getAuthorsModelPath returns the path of a published checkpoint.
func getAuthorsModelPath(t *testing.T, task string) string {
	t.Helper()
	if testing.Short() {
		t.Skip("runs the authors' model at its full size")
	}
	return must.Get(filepath.Glob(filepath.Join(sharedtest.GetPublicPath(t, "authors/hgru_"+task), "saved_models", "*.pth.tar")))[0]
}

func TestXiMatchesTheAuthorsCode(t *testing.T) {
	t.Run("grouping", func(t *testing.T) { assertAuthorsXi(t, "grouping", 2) })
	t.Run("mazes", func(t *testing.T) { assertAuthorsXi(t, "mazes", 2) })
}

// assertAuthorsXi compares the first rows of a task's reference stimuli.
func assertAuthorsXi(t *testing.T, task string, rows int) {
	weights, dir := getAuthorsModelPath(t, task), t.TempDir()
	if err := os.CopyFS(dir, os.DirFS(sharedtest.GetPublicPath(t, "expected/"+task))); err != nil {
		t.Fatal(err)
	}
	index := filepath.Join(dir, "index.csv")
	lines := slices.Collect(strings.Lines(string(must.Get(os.ReadFile(index)))))
	if err := os.WriteFile(index, []byte(strings.Join(lines[:1+rows], "")), 0o666); err != nil {
		t.Fatal(err)
	}
	got := must.Get(newLab(t).Xi(t.Context(), index, XiOptions{Model: weights}))
	if got.Len() != rows {
		t.Fatalf("%d rows, expected %d", got.Len(), rows)
	}
	for name, defaultTolerance := range map[string]float64{"xi": 0.002, "choice": 0} {
		actual, expected := must.Get(got.Floats(name)), must.Get(got.Floats("expected_"+name))
		for i := range actual {
			tolerance := defaultTolerance
			if name == "xi" && task == "mazes" && must.Get(got.Column("file")).Text(i) == chaoticMaze {
				t.Logf("known miss: %s has ξ = %.5f, and %.5f in the authors' code", chaoticMaze, actual[i], expected[i])
				tolerance = pyTorchSpread
			}
			if !(math.Abs(actual[i]-expected[i]) <= tolerance) {
				t.Errorf("%s: %s is %v, expected %v", got.Origin(i), name, actual[i], expected[i])
			}
		}
	}
}
