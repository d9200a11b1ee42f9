package slurm

import (
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

var _ = flag.Set("rapid.seed", "1")

// listPrerequisites returns the tasks that Slurm would make a task wait for.
func listPrerequisites(arrays []Array[int], array, index int) (tasks []*Task[int]) {
	after := arrays[array].After
	for _, a := range after.Arrays {
		for i, t := range arrays[a].Tasks {
			i += arrays[a].FirstIndex
			if after.Kind == "aftercorr" && i == arrays[array].FirstIndex+index ||
				after.Kind == "afterok" && (after.Task == "" || after.Task == fmt.Sprint("_", i)) {
				tasks = append(tasks, t)
			}
		}
	}
	return tasks
}

func TestArrangeDependencies(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		all, parents := []*Task[int]{{}}, map[*Task[int]]*Task[int]{} // the first is the parent of the roots
		for i := range rapid.IntRange(0, 40).Draw(t, "tasks") {
			task := &Task[int]{Step: rapid.SampledFrom([]Step{Training, Responses}).Draw(t, "step"), Work: i}
			parent := rapid.SampledFrom(all).Draw(t, "parent")
			all, parents[task], parent.Dependents = append(all, task), parent, append(parent.Dependents, task)
		}
		for range rapid.IntRange(0, 25).Draw(t, "chains") {
			parent := all[0]
			for range 3 {
				task := &Task[int]{Step: Training}
				parents[task], parent.Dependents = parent, append(parent.Dependents, task)
				parent = task
			}
		}
		size := rapid.IntRange(1, 30).Draw(t, "size")
		arrays := PackArrays(all[0].Dependents, &Task[int]{Step: Final}, size)
		last := len(arrays) - 1
		for a, array := range arrays[:last] {
			if len(array.Tasks) > size || array.After.Kind == "aftercorr" && len(array.Tasks) > 10 ||
				slices.ContainsFunc(array.After.Arrays, func(earlier int) bool { return earlier >= a }) {
				t.Fatalf("%s is too large, or comes before what it needs", array.Name)
			}
			for i, task := range array.Tasks {
				expected := slices.DeleteFunc([]*Task[int]{parents[task]}, func(p *Task[int]) bool { return p == all[0] })
				if actual := listPrerequisites(arrays, a, i); !slices.Equal(actual, expected) || task.Step != array.Step() {
					t.Fatalf("task %d of %s waits for %v, expected %v", i, array.Name, actual, expected)
				}
				if len(task.Dependents) == 0 && !slices.Contains(listPrerequisites(arrays, last, 0), task) {
					t.Fatalf("the last job does not wait for task %d of %s", i, array.Name)
				}
				delete(parents, task)
			}
		}
		if len(parents) > 0 {
			t.Fatalf("%d tasks are in no array", len(parents))
		}
	})
}

func TestQuoteRoundTripsThroughShell(t *testing.T) {
	if _, err := exec.LookPath("sh"); err != nil {
		t.Skip(err)
	}
	args := []string{"plain", "", "a b", `it's "so"`, "$HOME", "`true`", "100%a", `back\slash`, "*", "~", "two\nlines", "ξ;#"}
	output, err := exec.Command("sh", "-c", `printf '%s|' `+Quote(args...)).Output()
	if expected := strings.Join(args, "|") + "|"; err != nil || string(output) != expected {
		t.Errorf("got %q (%v), expected %q", output, err, expected)
	}
}

func TestReadProfileErrors(t *testing.T) {
	for text, expected := range map[string]string{
		"partiton: gpu":                      `did you mean "partition"`,
		"gpus: 4":                            "at most one GPU",
		"\nslice: 0":                         "profile.yaml:2:8: slice must be at least 1",
		"training: {gpus: 1}":                `"gpus"`,
		"options: [--qos high]":              "--name=value",
		"final: {options: [--output=x.log]}": "--output conflicts",
	} {
		path := filepath.Join(t.TempDir(), "profile.yaml")
		if err := os.WriteFile(path, []byte(text), 0o666); err != nil {
			t.Fatal(err)
		}
		if _, err := ReadProfile(path); err == nil || !strings.Contains(err.Error(), expected) {
			t.Errorf("%q gives %v, expected %q", text, err, expected)
		}
	}
}
