package experiments

import (
	"cmp"
	"context"
	"maps"
	"path/filepath"
	"slices"

	"xilab/experiments/internal/config"
	"xilab/experiments/internal/outputdir"
	"xilab/experiments/internal/plot"
	"xilab/experiments/internal/training"
	"xilab/model"
)

// The files that Train writes.
const (
	modelFile       = "model.safetensors"
	trainingLogFile = "training.csv"
)

// TrainOptions override parts of a recipe, and set its output directory.
type TrainOptions struct {
	Out  string   // the output directory; the default is runs/NAME
	Data string   // the data directory, for a recipe that has the key "data"
	Set  []string // overrides, KEY=VALUE
}

// A TrainResult is a trained model.
type TrainResult struct {
	Model *model.Model
	Path  string // of its checkpoint
}

// Train trains a recipe, given by name or path, and writes the model and its training log.
// Finished stages come from the cache, and an interrupted one resumes.
func (l Lab) Train(ctx context.Context, nameOrPath string, options TrainOptions) (*TrainResult, error) {
	root, err := config.Recipes.ReadWithOverrides(nameOrPath, options.Data, options.Set)
	if err != nil {
		return nil, err
	}
	recipe, err := training.NewRecipe(root, config.Cell{})
	if err != nil {
		return nil, err
	}
	output := outputdir.Directory{Path: cmp.Or(options.Out, GetDefaultDirectory(nameOrPath)), ManifestName: "training.json"}
	if err := output.Check(modelFile, trainingLogFile); err != nil {
		return nil, err
	}
	inputHashes, err := recipe.HashInputs()
	if err != nil {
		return nil, err
	}
	if err := output.CheckInputsNotOverwritten(slices.Collect(maps.Keys(inputHashes)), modelFile); err != nil {
		return nil, err
	}
	m, logs, err := training.Train(ctx, l.Env(), recipe)
	if err != nil {
		return nil, err
	}
	files, err := plot.RenderTrainingCurves(config.GetStem(nameOrPath), logs)
	if err != nil {
		return nil, err
	}
	files[trainingLogFile] = training.BuildLogTable(logs).CSV()
	if files[modelFile], err = m.Encode(); err != nil {
		return nil, err
	}
	provenance := map[string]any{"version": Version(), "seed": recipe.Seed, "devices": m.Provenance.Devices, "model_sha256": m.Digest(), "inputs": inputHashes}
	return &TrainResult{m, filepath.Join(output.Path, modelFile)}, l.Env().WriteDirectory(output, files, provenance)
}
