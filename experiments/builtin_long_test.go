//go:build long

package experiments

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"xilab/experiments/internal/config"
	"xilab/experiments/internal/experimenttest"
	"xilab/internal/must"
	"xilab/stats/table"
	"xilab/stimuli"
)

// These need data, or train models, and have tests of their own.
var testedElsewhere = regexp.MustCompile(`-humans$|^(scene|planko|comparison|grouping-generalization)`)

// TestBuiltInExperiments runs the stimuli, analyses and figures of each with a tiny untrained model.
func TestBuiltInExperiments(t *testing.T) {
	// The minimum outline and stimulus counts: the paper's, where it gives them.
	sizes := map[string][2]int{
		"grouping-narrow": {23, 46}, "grouping-curved": {23, 46}, "grouping-occlusion": {38, 76},
		"grouping-conditions": {22, 88}, "grouping-growth-cone": {22, 66}, "grouping-su-map": {1, 900},
		"maze-path-length": {237, 474}, "maze-junctions": {237, 237},
	}
	options := RunOptions{Model: experimenttest.WriteUntrainedModel(t, true, 1)}
	env, built := newLab(t).Env(), map[string]*stimuli.Set{} // by file, as some experiments share their stimuli
	for _, name := range config.Experiments.ListNames() {
		if testedElsewhere.MatchString(name) {
			continue
		}
		t.Run(name, func(t *testing.T) {
			e := loadTrials(name, options)
			if built[e.Trials.Stimuli.File] == nil {
				built[e.Trials.Stimuli.File] = must.Get(config.BuildStimuli(t.Context(), env, e.Trials.Design))
			}
			e.Stimuli = built[e.Trials.Stimuli.File]
			if expected := sizes[name]; e.Stimuli.AcceptedSceneCount < expected[0] || e.Stimuli.Len() < expected[1] {
				t.Errorf("%d outlines and %d stimuli, expected at least %v", e.Stimuli.AcceptedSceneCount, e.Stimuli.Len(), expected)
			}
			tables := must.Get(e.buildTables(t.Context(), env))
			for _, f := range must.Get(e.runAnalyses(t.Context(), env, tables)) {
				if df, ok := f.Paper["df"]; ok && f.Headline()["df"] != df {
					t.Errorf("%s has %v degrees of freedom, and the paper %v", f.Title, f.Headline()["df"], df)
				}
			}
			for _, f := range must.Get(e.bindFigures(t.Context(), env, tables)) {
				must.Get(f.Draw(f.Data))
			}
		})
	}
}

func TestGeneralizationUsesFarPairsAndMarksUntrainedModels(t *testing.T) {
	set := []string{"factors.run=[1]", "stimuli.shapes.count=12", "model.train.count=2", "model.train.batch=2", "model.train.validation=2"}
	out := t.TempDir()
	results := must.Get(newLab(t).Run(t.Context(), "grouping-generalization", RunOptions{Out: out, Set: set}))
	if len(results.Accuracy) != 6 || len(results.Analyses) != 12 {
		t.Errorf("%d models and %d findings", len(results.Accuracy), len(results.Analyses))
	}
	distances := func(test string) []float64 {
		return must.Get(must.Get(results.Trials.Where(table.Equal("test", test))).Floats("distance"))
	}
	if easy, hard := slices.Max(distances("easy")), slices.Min(distances("hard")); easy > 14 || hard < 23.5 {
		t.Errorf("easy pairs reach %v, and hard ones start at %v", easy, hard)
	}
	if figure := string(must.Get(os.ReadFile(filepath.Join(out, config.FiguresDirectory, "fig-s1.svg")))); !strings.Contains(figure, "learn") {
		t.Error("the figure does not say that these untrained models never learned")
	}
}
