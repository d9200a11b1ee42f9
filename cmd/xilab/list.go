package main

import (
	"fmt"
	"os"
	"text/tabwriter"

	"xilab/experiments"
)

func newTabWriter() *tabwriter.Writer { return tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0) }

type listCommand struct{}

func (listCommand) Help() string {
	return `Any of the names can be used in place of a file. 'xilab new' copies an experiment or a recipe for you to edit.

Example:

	xilab list`
}

func (listCommand) Run() error {
	builtIn, err := experiments.ListBuiltInFiles()
	if err != nil {
		return err
	}
	w := newTabWriter()
	printSection := func(heading string, files []experiments.BuiltInFile) {
		fmt.Fprintln(w, heading)
		for _, file := range files {
			fmt.Fprintf(w, "  %s\t%s\n", file.Name, file.About)
		}
	}
	printSection("Experiments (xilab run NAME)", builtIn.Experiments)
	printSection("\nRecipes (xilab train NAME)", builtIn.Recipes)
	printSection("\nStimuli (stimuli: NAME, in a file)", builtIn.Stimuli)
	return w.Flush()
}
