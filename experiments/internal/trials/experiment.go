// Package trials runs models on stimuli, scores them, and builds the table that has one row for each stimulus and model.
//
// An Experiment is checked settings. NewTrials adds the stimuli, and Trials.Complete the responses. Each returns a new value.
package trials

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"xilab/experiments/internal/config"
	"xilab/experiments/internal/env"
	"xilab/experiments/internal/training"
	"xilab/experiments/internal/yamlconfig"
	"xilab/stimuli"
)

// Settings are the keys of an experiment file that determine its trials.
type Settings struct {
	Stimuli   *yamlconfig.Node `json:"stimuli" jsonschema:"required"`              // a source and its steps, or the name of a stimulus set
	Model     *yamlconfig.Node `json:"model"`                                      // a name, a recipe or a checkpoint
	Threshold *yamlconfig.Node `json:"threshold"`                                  // of ε, for the time to threshold
	Decision  *yamlconfig.Node `json:"decision"`                                   // package decision decodes it
	Steps     int              `json:"steps" jsonschema:"minimum=1,maximum=10000"` // T; 0 means the number that each model was trained with
	// InputScale multiplies the size in pixels at which each model sees the stimuli. 0 means 1.
	InputScale float64 `json:"input_scale" jsonschema:"minimum=0.01,maximum=100"`
}

// An Experiment is a design of stimuli and the models that see them.
type Experiment struct {
	Settings
	Factors          config.Factors
	Design           *config.Design
	ModelFactors     config.Factors    // those that change the model
	ModelOnlyFactors config.Factors    // those that change only the model, its threshold or its decisions, so that every level sees the same stimuli
	ModelSpecs       []*training.Model // not opened; one for each cell of ModelFactors.Cross()

	thresholdFactors config.Factors
	thresholds       map[string]float64 // by thresholdFactors.Describe
}

// NewExperiment decodes the stimuli and the models. If root, the file, names no model, it records the task's default there.
func NewExperiment(root *yamlconfig.Node, settings Settings, factors config.Factors, seed uint64) (*Experiment, error) {
	design, err := config.NewDesign(settings.Stimuli, factors, nil)
	if err != nil {
		return nil, err
	}
	design.Seed = seed
	if settings.Model == nil {
		settings.Model = yamlconfig.NewScalar(root.Position, design.Info.Task.DefaultModel)
		root.Put("model", settings.Model)
	}
	e := &Experiment{Settings: settings, Factors: factors, Design: design, ModelFactors: factors.SelectReferenced(settings.Model)}
	if err := e.decodeThresholds(root); err != nil {
		return nil, err
	}
	e.ModelOnlyFactors = slices.DeleteFunc(slices.Clone(factors), func(f *config.Factor) bool { return slices.Contains(design.Factors, f) })
	for _, cell := range e.ModelFactors.Cross() {
		m, err := training.NewModel(e.Model, factors.GetFirstCell().Merge(cell))
		if err != nil {
			return nil, err
		}
		m.Levels, m.StepCount, m.InputScale = e.ModelFactors.Describe(cell), e.Steps, e.InputScale
		e.ModelSpecs = append(e.ModelSpecs, m)
	}
	if err := factors.CheckUsed(e.Stimuli, e.Model, e.Threshold, cmp.Or(e.Decision, &yamlconfig.Node{})); err != nil {
		return nil, err
	}
	factors.PreserveLabels()
	if !design.Info.HasDots {
		return e, nil
	}
	return e, training.SetLineWidths(design.Conditions, e.ModelSpecs...)
}

// HashInputs returns, by path, the SHA-256 of each file that the stimuli or a recipe read.
func (e *Experiment) HashInputs() (map[string]string, error) {
	hashes, err := e.Design.HashInputs()
	if err != nil {
		return nil, err
	}
	for _, m := range e.ModelSpecs {
		if m.Recipe == nil {
			continue
		}
		recipeHashes, err := m.Recipe.HashInputs()
		if err != nil {
			return nil, err
		}
		maps.Copy(hashes, recipeHashes)
	}
	return hashes, nil
}

// OpenModels opens each of specs, and checks that it accepts the stimuli of design. It trains none.
func OpenModels(ctx context.Context, env env.Env, design *config.Design, specs ...*training.Model) (models []*training.Model, _ error) {
	for _, spec := range specs {
		m, err := spec.Open(ctx, env)
		if err != nil {
			return nil, err
		}
		if err := m.CheckInput(design.Info); err != nil {
			return nil, err
		}
		models = append(models, m)
	}
	return models, nil
}

// PrepareStimuli is config.BuildStimuli, and logs the stimulus count and what the source's reader excluded.
func PrepareStimuli(ctx context.Context, env env.Env, design *config.Design) (*stimuli.Set, error) {
	set, err := config.BuildStimuli(ctx, env, design)
	if err != nil {
		return nil, err
	}
	env.Logf("Stimuli: %s", design.DescribeCount(set))
	if set.Index != nil {
		for _, note := range set.Index.Notes() {
			env.Logf("Note: %s", note)
		}
	}
	if adjustments := set.DescribeAdjustments(); adjustments != "" {
		env.Logf("Prepared for the model: %s. --no-prepare turns this off", adjustments)
	}
	for _, cause := range slices.Sorted(maps.Keys(set.Omitted)) {
		env.Logf("Excluded: %s (%d)", cause, set.Omitted[cause])
	}
	return set, nil
}
