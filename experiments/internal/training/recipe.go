package training

import (
	"cmp"
	"fmt"
	"maps"

	"xilab/experiments/internal/cache"
	"xilab/experiments/internal/config"
	"xilab/experiments/internal/yamlconfig"
	"xilab/model"
)

// recipeFile holds the keys of a file in yaml/models.
type recipeFile struct {
	About string `json:"about"` // a description
	// Data describes the required contents of the --data directory. The paths in Train are relative to that directory.
	Data string `json:"data"`
	// Base is another recipe, from which this one inherits its missing keys.
	Base string `json:"base"`
	// From is a trained model to continue from, instead of a network and its initial weights.
	From string `json:"from"`
	networkChoice
	Init      model.Init `json:"init"`                                                  // paper or fast
	InitScale float64    `json:"init_scale" jsonschema:"minimum=0.000001,maximum=1000"` // multiplies the hidden filters' initial values
	Seed      uint64     `json:"seed"`                                                  // of the initial weights, the stimuli and their order
	// Train has the keys of stageSettings. It is the only stage or, if it has "stages", the defaults of each stage.
	Train *yamlconfig.Node `json:"train"`
}

func (r *recipeFile) SetDefaults() { r.Init, r.Seed = model.InitPaper, 1 }

// Recipe is a validated specification of how to train a model.
type Recipe struct {
	Architecture      model.Architecture
	ClassNames        []string // by class; nil unless the user named the classes
	init              model.Init
	initScale         float64
	InitialCheckpoint *InitialCheckpoint // nil unless it continues from a trained model
	Seed              uint64
	Stages            []*Stage
	Text              string // the recipe, resolved
}

// NewRecipe decodes the recipe n, with the experiment's factors at the levels in c.
func NewRecipe(n *yamlconfig.Node, c config.Cell) (*Recipe, error) {
	d := c.NewDecoder(nil)
	n, err := resolveBase(d, n, config.MaxBaseDepth)
	if err != nil {
		return nil, err
	}
	var file recipeFile
	if err := cmp.Or(checkExclusiveKeys(n), d.Decode("the recipe", n, &file)); err != nil {
		return nil, err
	}
	r := &Recipe{init: file.Init, initScale: cmp.Or(file.InitScale, 1), Seed: file.Seed}
	if file.From == "" {
		r.Architecture, err = file.getArchitecture(n)
	} else if r.InitialCheckpoint, err = openInitialCheckpoint(d, n.Get("from")); err == nil {
		r.Architecture, *n = r.InitialCheckpoint.Architecture, *n.Without("init") // a default that decoding recorded
	}
	if err != nil {
		return nil, n.Wrap(err)
	}
	if file.Data != "" { // config.ResolveDataPaths removes the key
		return nil, n.Get("data").Errorf("this recipe needs data; name it with --model, or as an experiment's model, "+
			"and add --data DIR, where the directory has %s", file.Data)
	}
	if file.Train == nil {
		return nil, n.Errorf(`the recipe needs the key "train"`)
	}
	nodes, err := listStageNodes(d, file.Train)
	if err != nil {
		return nil, err
	}
	for _, node := range nodes {
		s, err := newStage(d, node, r.Architecture)
		if err != nil {
			return nil, err
		}
		if err := r.addStage(s); err != nil {
			return nil, s.position.Wrap(err)
		}
	}
	if err := r.assignClasses(); err != nil {
		return nil, err
	}
	for name, value := range d.Variables {
		n = config.Substitute(n, name, value)
	}
	text, err := yamlconfig.Format(n)
	r.Text = string(text)
	return r, err
}

// addStage appends s, and returns an error if it is incompatible with the first stage or the initial checkpoint.
func (r *Recipe) addStage(s *Stage) error {
	r.Stages = append(r.Stages, s)
	switch first := r.Stages[0]; {
	case s.Design.Info.HasDots != first.Design.Info.HasDots:
		return fmt.Errorf("stimuli of stage %d have dots=%t, but stage 1 has dots=%t; all stages must agree",
			len(r.Stages), s.Design.Info.HasDots, first.Design.Info.HasDots)
	case r.Architecture.IsFeedForward() && s.ImageSize != first.ImageSize:
		return fmt.Errorf("size is %d px, but a feed-forward network's weights fit only the first stage's %d", s.ImageSize, first.ImageSize)
	case r.InitialCheckpoint != nil:
		return r.InitialCheckpoint.checkStimuli(s.Design.Info)
	}
	return nil
}

// listInitialWeightInputs returns every value that determines the initial weights, for a cache key. Optional settings at their defaults are
// omitted, so that adding a setting changes no existing key.
func (r *Recipe) listInitialWeightInputs() []any {
	a := r.Architecture
	inputs := []any{a.Cell, a.Channels, a.Kernel, a.Classes, r.init, r.Seed}
	if a.Variant != (model.Variant{}) || r.initScale != 1 {
		inputs = append(inputs, a.Variant, r.initScale)
	}
	if r.InitialCheckpoint != nil {
		inputs = append(inputs, r.InitialCheckpoint.Digest())
	}
	return inputs
}

// newInitialModel returns the model that the first stage starts from.
func (r *Recipe) newInitialModel() (*model.Model, error) {
	if r.InitialCheckpoint != nil {
		m := *r.InitialCheckpoint.Model
		m.Provenance = model.Provenance{Seed: r.Seed}
		return &m, nil
	}
	first, architecture := r.Stages[0], r.Architecture
	architecture.Steps = first.StepCount
	m, err := model.New(architecture, first.getInput(), r.init, r.Seed)
	if err != nil {
		return nil, first.position.Wrap(err)
	}
	return m.ScaleHiddenWeights(r.initScale), nil
}

// HashInputs returns the SHA-256 of each file that the recipe reads.
func (r *Recipe) HashInputs() (hashByPath map[string]string, err error) {
	hashByPath = map[string]string{}
	if checkpoint := r.InitialCheckpoint; checkpoint != nil && checkpoint.Path != "" {
		if hashByPath[checkpoint.Path], err = cache.HashFile(checkpoint.Path); err != nil {
			return nil, err
		}
	}
	for _, s := range r.Stages {
		stageHashes, err := s.Design.HashInputs()
		if err != nil {
			return nil, err
		}
		maps.Copy(hashByPath, stageHashes)
	}
	return hashByPath, nil
}
