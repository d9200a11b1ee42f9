package main

import (
	"fmt"

	"xilab/experiments"
)

type newCommand struct {
	File string `arg:"" name:"file" help:"The file to write; .yaml is added if necessary."`
	From string `placeholder:"NAME" help:"A built-in experiment or recipe (default the one with the file's name, or else grouping-narrow)."`
}

func (newCommand) Help() string {
	return `Copies a built-in file, with its comments, and writes the schema for editors beside it. It replaces no file.

Examples:

	xilab new mine
	xilab new maze-junctions
	xilab new wider.yaml --from grouping`
}

func (c newCommand) Run() error {
	path, isRecipe, err := experiments.CreateFromTemplate(c.File, c.From)
	if err != nil {
		return err
	}
	fmt.Printf("Wrote %s. Once you have edited it:\n", path)
	if isRecipe {
		fmt.Println("  xilab train", path)
	} else {
		fmt.Printf("  xilab preview %s\n  xilab run %[1]s\n", path)
	}
	return nil
}
