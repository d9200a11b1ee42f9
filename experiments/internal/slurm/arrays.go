package slurm

import (
	"fmt"
	"slices"
)

// A Task is a unit of work, which W describes to the program that runs it.
type Task[W any] struct {
	Step       Step
	Name       string // for display
	Work       W
	Dependents []*Task[W] `json:"-"` // the tasks that depend on this one
}

// getChainKey returns the steps of the unbranched chain that starts at t. Tasks with equal keys can share a series of arrays.
func (t *Task[W]) getChainKey() string {
	if len(t.Dependents) != 1 {
		return string(t.Step)
	}
	return string(t.Step) + " " + t.Dependents[0].getChainKey()
}

// An Array is one job array.
type Array[W any] struct {
	Name       string // such as training-2
	Tasks      []*Task[W]
	FirstIndex int `json:",omitzero"` // Slurm's index of Tasks[0]
	After      Dependency
	ID         string // Slurm's job ID, set at submission
}

// Step returns the step of all the array's tasks.
func (a Array[W]) Step() Step { return a.Tasks[0].Step }

// TaskID returns the ID by which Slurm's commands refer to task i.
func (a Array[W]) TaskID(i int) string { return fmt.Sprintf("%s_%d", a.ID, a.FirstIndex+i) }

// A Dependency lists the jobs that must succeed before an array's tasks start.
type Dependency struct {
	Kind   string // afterok; or aftercorr, where each task waits for the task with the same index
	Arrays []int  // indices into the submission's arrays
	Task   string // a suffix such as _3, to wait for that task only
}

// maxCorrespondingTasks limits the size of an array with an aftercorr dependency. Slurm checks that dependency for only this many
// pending tasks of an array (correspond_after_task_cnt in slurm.conf). Later tasks wait behind them, and are canceled if their
// predecessor has been purged by then and another task of its array has failed.
const maxCorrespondingTasks = 10

// PackArrays packs the task trees roots, and a task last that follows them all, into arrays of at most maxSize tasks. Each task waits only
// for its parent, so a failure blocks no other branch.
func PackArrays[W any](roots []*Task[W], last *Task[W], maxSize int) []Array[W] {
	var arrays []Array[W]
	arrayCounts := map[Step]int{}
	addArray := func(tasks []*Task[W], firstIndex int, after Dependency) int {
		step := tasks[0].Step
		arrayCounts[step]++
		arrays = append(arrays, Array[W]{Name: fmt.Sprintf("%s-%d", step, arrayCounts[step]), Tasks: tasks, FirstIndex: firstIndex, After: after})
		return len(arrays) - 1
	}
	var addTasks func(tasks []*Task[W], after Dependency)
	var addDependents func(arrayIndex int)
	addDependents = func(arrayIndex int) {
		tasks, firstIndex := arrays[arrayIndex].Tasks, arrays[arrayIndex].FirstIndex
		if len(tasks[0].Dependents) != 1 {
			for i, t := range tasks {
				addTasks(t.Dependents, Dependency{"afterok", []int{arrayIndex}, fmt.Sprint("_", firstIndex+i)})
			}
			return
		}
		var next []*Task[W] // same chain key and count, so each can keep its parent's index
		for _, t := range tasks {
			next = append(next, t.Dependents[0])
		}
		for chunk := range slices.Chunk(next, maxCorrespondingTasks) {
			addDependents(addArray(chunk, firstIndex, Dependency{Kind: "aftercorr", Arrays: []int{arrayIndex}}))
			firstIndex += len(chunk)
		}
	}
	addTasks = func(tasks []*Task[W], after Dependency) {
		for _, group := range groupByChain(tasks) {
			for chunk := range slices.Chunk(group, maxSize) {
				addDependents(addArray(chunk, 0, after))
			}
		}
	}
	addTasks(roots, Dependency{})

	afterLeaves := Dependency{Kind: "afterok"}
	for i, a := range arrays {
		if slices.ContainsFunc(a.Tasks, func(t *Task[W]) bool { return len(t.Dependents) == 0 }) {
			afterLeaves.Arrays = append(afterLeaves.Arrays, i)
		}
	}
	addArray([]*Task[W]{last}, 0, afterLeaves)
	return arrays
}

// groupByChain groups tasks by chain key, preserving their order.
func groupByChain[W any](tasks []*Task[W]) (groups [][]*Task[W]) {
	groupIndices := map[string]int{}
	for _, t := range tasks {
		key := t.getChainKey()
		if _, known := groupIndices[key]; !known {
			groupIndices[key], groups = len(groups), append(groups, nil)
		}
		groups[groupIndices[key]] = append(groups[groupIndices[key]], t)
	}
	return groups
}
