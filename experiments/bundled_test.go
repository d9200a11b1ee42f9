package experiments

import (
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"

	"xilab/experiments/internal/config"
	"xilab/experiments/internal/training"
	"xilab/experiments/internal/yamlconfig"
	"xilab/internal/must"
	"xilab/model/pretrained"
)

// A model as good as docs/model.md says would miss each of these thresholds in under 1% of samples; one at chance would reach it in under 6%.
func TestBundledModelAccuracy(t *testing.T) {
	if testing.Short() {
		t.Skip("runs the bundled models")
	}
	t.Run("grouping", func(t *testing.T) { assertAccuracy(t, "grouping", formatTrainingExperiment("grouping", 8), 16, 87) })
	t.Run("mazes", func(t *testing.T) { assertAccuracy(t, "mazes", formatTrainingExperiment("mazes", 8), 16, 81) })
	t.Run("planko", func(t *testing.T) { assertAccuracy(t, "planko", "stimuli: [{planko: {count: 32}}]", 32, 65) })
}

// formatTrainingExperiment is an experiment on a task's training stimuli. An experiment's seeds never occur in training or validation.
func formatTrainingExperiment(task string, outlines int) string {
	text := must.Get(os.ReadFile("../yaml/stimuli/" + task + "-train.yaml"))
	return regexp.MustCompile(`count: \d+`).ReplaceAllString(string(text), fmt.Sprint("count: ", outlines))
}

func assertAccuracy(t *testing.T, name, file string, trials, percent int) {
	t.Helper()
	a := must.Get(newLab(t).Run(t.Context(), must.Write(t, "fresh.yaml", file), RunOptions{Out: t.TempDir(), Model: name})).Accuracy[0]
	t.Log(a.FormatScore())
	if a.TrialCount != trials || 100*a.CorrectCount < percent*trials {
		t.Errorf("expected %d%% of %d", percent, trials)
	}
}

func TestBundledModelsMatchBuiltInRecipes(t *testing.T) {
	for _, e := range pretrained.List() {
		for seed := 1; seed <= e.SeedCount; seed++ {
			r := must.Get(training.NewRecipe(must.Get(config.Recipes.Read(e.Name, yamlconfig.Position{})), config.Cell{}))
			name, expected := e.GetSeedName(seed), strings.Replace(r.Text, "\nseed: 1\n", fmt.Sprintf("\nseed: %d\n", seed), 1)
			if p := must.Get(pretrained.Open(t.Context(), name, "")).Provenance; p.Recipe != expected || p.Seed != uint64(seed) {
				t.Errorf("%s records seed %d and this recipe:\n%s\nbut the built-in one is:\n%s", name, p.Seed, p.Recipe, expected)
			}
		}
	}
}
