package training

import (
	"reflect"

	"xilab/experiments/internal/yamlconfig"
	"xilab/model"
)

// AddSchemas registers the schemas of a recipe's keys with d, and returns the schema of a recipe. d must come from config.NewDescriber.
func AddSchemas(d *yamlconfig.SchemaGenerator) *yamlconfig.Schema {
	d.TypeSchemas[reflect.TypeFor[model.Init]()] = yamlconfig.Enum(string(model.InitPaper), string(model.InitFast))
	stage := &yamlconfig.Schema{}
	d.NodeSchemas["train"] = d.Define("stage", stage)
	d.NodeSchemas["stages"] = yamlconfig.ListOf(d.NodeSchemas["train"])
	*stage = *d.Describe(&stageSettings{})
	stage.Required = nil // a stage may inherit any key
	return d.Describe(&recipeFile{})
}
