package export

import (
	"math"
	"path/filepath"
	"slices"
	"testing"

	"xilab/experiments/internal/training"
	"xilab/internal/must"
	"xilab/stimuli"
	"xilab/stimuli/outline"
)

func TestExportTrainingMatchesModelInput(t *testing.T) {
	for name, source := range map[string]string{
		"outlines": "{factors: {answer: [true, false]}, stimuli: [shapes: {count: 9}, dots: {where: {same: $answer}}]}",
		"mazes":    "[maze: {count: 9, size: 7}, dots]",
		"boards":   "[planko: {count: 9}]",
	} {
		lab, file := newLab(t), must.Write(t, "recipe.yaml", "hgru: {}\ntrain: {size: 30, count: 8, validation: 2, stimuli: "+source+"}")
		dir := must.Get(WriteTrainingSet(t.Context(), lab, file, TrainingOptions{OutputDirectory: t.TempDir(), Count: 6})).Directory
		r := must.Get(loadTraining(file, TrainingOptions{}))
		train, validation, err := training.OpenStageStimuli(t.Context(), lab.Env(), r, 0)
		if err != nil {
			t.Fatal(err)
		}
		train.Count = 6
		for part, original := range map[string]training.Prefix{"train.csv": train, "validation.csv": validation} {
			images := &outline.Images{Index: filepath.Join(dir, part), Label: map[string]string{"boards": "label"}[name], Prepare: new(false)}
			read := must.Get(stimuli.Build(t.Context(), stimuli.Design{Conditions: []stimuli.Condition{{Source: images}}}, nil))
			if read.Len() != original.Len() {
				t.Fatalf("%s: %s has %d stimuli; expected %d", name, part, read.Len(), original.Len())
			}
			for i := range read.Len() {
				actual, expected := make([]float32, 1800), make([]float32, 1800)
				actualLabel := must.Get(stimuli.NewFrames(read, 30, 30).Fill(i, actual[:900], actual[900:]))
				expectedLabel := must.Get(stimuli.NewFrames(original, 30, 30).Fill(i, expected[:900], expected[900:]))
				if actualLabel != expectedLabel || !slices.EqualFunc(actual, expected, func(a, b float32) bool { return math.Abs(float64(a-b)) <= 0.501/255 }) {
					t.Errorf("%s: row %d of %s differs by more than rounding to 8 bits", name, i+1, part)
				}
			}
		}
	}
}
