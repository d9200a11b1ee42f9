package main

import (
	"os"

	"xilab/experiments"
)

type schemaCommand struct {
	Kind string `arg:"" optional:"" enum:"experiment,recipe" default:"experiment" help:"experiment (the default) or recipe."`
}

func (schemaCommand) Help() string {
	return `An editor with a YAML language server completes keys and marks errors once a file names the schema in its first line.

Example:

	xilab schema > experiment.schema.json
	# yaml-language-server: $schema=experiment.schema.json`
}

func (c schemaCommand) Run() error {
	schema := experiments.GenerateExperimentSchema
	if c.Kind == "recipe" {
		schema = experiments.GenerateRecipeSchema
	}
	_, err := os.Stdout.Write(schema())
	return err
}
