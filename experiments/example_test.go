package experiments_test

import (
	"context"
	"fmt"
	"log"
	"os"

	"xilab/experiments"
)

// A built-in experiment, on fewer outlines and with a model that is quick to train.
func ExampleLab_Run() {
	dir, err := os.MkdirTemp("", "example")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(dir)
	lab := experiments.Lab{Cache: dir}
	results, err := lab.Run(context.Background(), "grouping-distance", experiments.RunOptions{Out: dir, Set: []string{
		"stimuli.shapes.count=4",
		"model={hgru: {channels: 2, steps: 4}, train: {stimuli: grouping-train, size: 24, count: 8, batch: 8, validation: 8}}",
	}})
	if err != nil {
		panic(err)
	}
	fmt.Println(results.Analyses[0].Title)
	fmt.Println("flagged as at chance:", results.Accuracy[0].Warning != "")
	// Output:
	// xi ~ distance + (1 | outline)
	// flagged as at chance: true
}
