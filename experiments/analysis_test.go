package experiments

import (
	"strings"
	"testing"

	"xilab/experiments/internal/experimenttest"
	"xilab/internal/must"
)

func TestSeveralModelsAreNotPooled(t *testing.T) {
	file := must.Write(t, "tiny.yaml", experimenttest.TinyExperiment)
	for analysis, isRejected := range map[string]bool{
		"{ttest: xi ~ 1, where: {run: 1}}":       false,
		"{ttest: xi ~ 1, where: {run: [1, 2]}}":  true,
		"{ttest: xi ~ 1, levels: {run: [2, 1]}}": true,
		"{ttest: xi ~ run, within: stimulus}":    false,
	} {
		_, err := Load(file, RunOptions{Set: []string{"analyses.0=" + analysis}})
		if (err != nil) != isRejected || isRejected && !strings.Contains(err.Error(), "cannot be pooled") {
			t.Errorf("%s: got %v", analysis, err)
		}
	}
}
