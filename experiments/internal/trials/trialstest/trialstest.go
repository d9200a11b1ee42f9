// Package trialstest builds trials from YAML, for tests.
package trialstest

import (
	"testing"

	"xilab/experiments/internal/config"
	"xilab/experiments/internal/experimenttest"
	"xilab/experiments/internal/trials"
	"xilab/experiments/internal/yamlconfig"
	"xilab/internal/must"
)

// Load returns the experiment in text, which may have the keys factors, stimuli and model. Its seed is 1.
func Load(t testing.TB, text string) *trials.Experiment {
	t.Helper()
	var file struct {
		Factors config.Factors `json:"factors"`
		trials.Settings
	}
	root := experimenttest.ParseYAML(text)
	must.Succeed(t, new(yamlconfig.Decoder).Decode("the experiment", root, &file))
	return must.Get(trials.NewExperiment(root, file.Settings, file.Factors, 1))
}

// Prepare returns the trials of the experiment in text, before any model is opened.
func Prepare(t testing.TB, text string) *trials.Trials {
	t.Helper()
	e := Load(t, text)
	return must.Get(e.NewTrials(must.Get(config.BuildStimuli(t.Context(), experimenttest.NewEnv(t), e.Design)), e.ModelSpecs))
}
