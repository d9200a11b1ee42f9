//go:build linux

package main

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
)

// A seed other than the built-in files' gives stimuli that nothing was tuned on.
const (
	outlines = "grouping-distance --set seed=7 --set stimuli.shapes.count=#"
	recipe   = `
hgru: {channels: 11}
init: fast
train: {stimuli: grouping-train, size: 44, steps: 18, batch: 8, count: %d, validation: 20}`
)

var jobs = []job{
	{name: "`run`, grouping", sizes: newDecadeSizes(30, "outlines"), command: "run " + outlines},
	{name: "the same, cached", sizes: newDecadeSizes(30, "outlines"), setupCommand: "run " + outlines, command: "run " + outlines},
	{name: "`run`, mazes", sizes: newDecadeSizes(200, "mazes"), command: "run maze-path-length --set seed=7 --set stimuli.maze.count=#"},
	{name: "`run`, Planko with `jitter`", sizes: newDecadeSizes(100, "boards"),
		command: "run planko-uncertainty --set seed=7 --set stimuli.planko.count=#"},
	{name: "`run`, a sweep", sizes: newDecadeSizes(20, "seeds of 30 students"), command: "run comparison-xor --set factors.run.to=#"},
	{name: "`run --slurm --dry-run`", sizes: newDecadeSizes(300, "outlines"), command: "run --slurm --dry-run " + outlines},
	{name: "`preview`", sizes: newDecadeSizes(300, "outlines"), command: "preview " + outlines},
	{name: "`map`", sizes: inputSizes{[]int{19, 6, 2}, "625 cues (the largest has 9 times as many)"}, command: "map --seed 7 --step #"},
	{name: "`train`", sizes: newDecadeSizes(1000, "stimuli"), writeInput: writeRecipe, command: "train recipe.yaml"},
	{name: "`xi`", sizes: newDecadeSizes(200, "images"),
		setupCommand: "export grouping-train --training --count # --out set", command: "xi set/train.csv"},
	{name: "`export`", sizes: newDecadeSizes(30, "outlines"), command: "export " + outlines},
	{name: "`export --training`", sizes: newDecadeSizes(2000, "stimuli"), command: "export grouping-train --training --count #"},
	{name: "`stats`, crossed, with a slope", sizes: newDecadeSizes(100_000, "rows"), writeInput: writeTrials,
		command: "stats trials.csv --regress rt~load+(1+load|subject)+(1|item)"},
	{name: "`stats`, repeated measures", sizes: newDecadeSizes(100_000, "rows"), writeInput: writeTrials,
		command: "stats trials.csv --anova rt~cue --within subject"},
	{name: "`plot`, within subjects", sizes: newDecadeSizes(100_000, "rows"), writeInput: writeTrials,
		command: `plot trials.csv {"bars":{"x":"cue","y":"rt","within":"subject"}}`},
	{name: "`compare`, tables of 200 units", sizes: newDecadeSizes(500, "conditions"), writeInput: writeActivity, command: "compare a.csv b.csv"},
	{name: "`compare`, models", sizes: newDecadeSizes(10, "outlines"), command: "compare grouping grouping --stimuli " + outlines},
	{name: "`cache prune`", sizes: newDecadeSizes(10_000, "entries"), writeInput: writeEntries, command: "cache prune --all"},
	{name: "`paper --estimate`", command: "paper --estimate"},
	{name: "`paper 2`", command: "paper 2"},
	{name: "`doctor`", command: "doctor"},
	{name: "`list`", command: "list"},
	{name: "`new`", command: "new mine"},
	{name: "`models grouping`", command: "models grouping"},
	{name: "`schema`", command: "schema"},
}

// writeFile streams contents to a file, because a child process's peak memory starts at its parent's.
func writeFile(dir, name string, contents func(w io.Writer)) error {
	path := filepath.Join(dir, name)
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	w := bufio.NewWriter(file)
	contents(w)
	return errors.Join(w.Flush(), file.Close())
}

func writeRecipe(dir string, n int) error {
	return writeFile(dir, "recipe.yaml", func(w io.Writer) { fmt.Fprintf(w, recipe, n) })
}

// writeTrials writes n trials, 500 per subject, on items sampled from 400.
func writeTrials(dir string, n int) error {
	random := rand.New(rand.NewPCG(7, 1))
	return writeFile(dir, "trials.csv", func(w io.Writer) {
		fmt.Fprintln(w, "subject,item,cue,load,rt")
		for i := range n {
			subject, item, cue, load := i/500, random.IntN(400), random.IntN(3), random.Float64()
			subjectRandom := rand.New(rand.NewPCG(uint64(subject), 2))
			rt := 600 + 50*subjectRandom.NormFloat64() + (40+15*subjectRandom.NormFloat64())*load +
				30*math.Sin(float64(item)) + 10*float64(cue) + 80*random.NormFloat64()
			fmt.Fprintf(w, "s%d,i%d,%c,%.3f,%.1f\n", subject, item, 'a'+cue, load, rt)
		}
	})
}

func writeActivity(dir string, n int) error {
	const unitCount = 200
	random := rand.New(rand.NewPCG(7, 1))
	writeTable := func(w io.Writer) {
		fmt.Fprint(w, "label")
		for unit := range unitCount {
			fmt.Fprint(w, ",u", unit)
		}
		for i := range n {
			fmt.Fprint(w, "\nc", i)
			for unit := range unitCount {
				fmt.Fprintf(w, ",%.4f", math.Sin(float64(i*unit))+random.NormFloat64())
			}
		}
	}
	return errors.Join(writeFile(dir, "a.csv", writeTable), writeFile(dir, "b.csv", writeTable))
}

func writeEntries(dir string, n int) error {
	for i := range n {
		if err := writeFile(dir, fmt.Sprintf("cache/responses/%02x/%062x.entry", i%256, i), func(w io.Writer) { fmt.Fprint(w, i) }); err != nil {
			return err
		}
	}
	return nil
}
