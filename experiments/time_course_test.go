package experiments

import (
	"bytes"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"codeberg.org/sbinet/npyio/npy"

	"xilab/experiments/internal/config"
	"xilab/experiments/internal/trials"
	"xilab/internal/must"
	"xilab/model"
)

const twoLabelExperiment = `
factors: {answer: [true, false]}
stimuli: [{shapes: {count: 3, canvas: 32, objects: 2}}, {dots: {where: {same: $answer}}}]
`

func readNumPyFile[T float32 | float64](path string) (shape []int, values []T) {
	reader := must.Get(npy.NewReader(bytes.NewReader(must.Get(os.ReadFile(path)))))
	if err := reader.Read(&values); err != nil {
		panic(err)
	}
	return reader.Header.Descr.Shape, values
}

// ε, the decision step and the calibration are derived here from evidence.npy, by their definitions.
func TestEvidenceAgreesWithTheTrialsAtAnyStepCount(t *testing.T) {
	lab, file := newLab(t), must.Write(t, "two.yaml", twoLabelExperiment)
	var shorter []float64
	for _, stepCount := range []int{1, 7} {
		directory := t.TempDir()
		results := must.Get(lab.Run(t.Context(), file, RunOptions{Out: directory, Model: sampleCheckpoint, Steps: stepCount}))
		shape, alpha := readNumPyFile[float32](filepath.Join(directory, config.EvidenceFile))
		_, curves := readNumPyFile[float64](filepath.Join(directory, config.CurvesFile))
		if !slices.Equal(shape, []int{6, stepCount + 1, 2}) || len(alpha) != 2*len(curves) {
			t.Fatalf("steps = %d: the shape is %v, with %d values", stepCount, shape, len(alpha))
		}
		labels, calibration := must.Get(results.Trials.Floats("same")), make([]model.StepCalibration, stepCount+1)
		for trial, decisionStep := range must.Get(results.Trials.Floats(trials.DecisionColumn)) {
			expected, previous := 0, false
			for step := range stepCount + 1 {
				i := trial*(stepCount+1) + step
				uncertainty, same := 2/float64(alpha[2*i]+alpha[2*i+1]), alpha[2*i+1] > alpha[2*i]
				if !(math.Abs(uncertainty-curves[i]) <= 1e-6) {
					t.Errorf("trial %d, step %d: K / Σα is %v, and ε is %v", trial, step, uncertainty, curves[i])
				}
				if same != previous {
					expected, previous = step, same
				}
				if uncertainty < 0.2 {
					calibration[step].ConfidentCount++
					if same != (labels[trial] == 1) {
						calibration[step].ErrorCount++
					}
				}
			}
			if decisionStep != float64(expected) {
				t.Errorf("trial %d: the decision step is %v, expected %d", trial, decisionStep, expected)
			}
		}
		if !slices.Equal(results.Accuracy[0].Calibration, calibration) {
			t.Errorf("the calibration is %v, expected %v", results.Accuracy[0].Calibration, calibration)
		}
		if shorter != nil && !slices.Equal(shorter, curves[:len(shorter)]) {
			t.Errorf("the first curve starts with %v, and with fewer steps is %v", curves[:len(shorter)], shorter)
		}
		shorter = curves[:stepCount+1]
	}
}

func TestRerunWithOtherBundledWeightsWarns(t *testing.T) {
	lab, directory := newLab(t), t.TempDir()
	resolved, digest := filepath.Join(directory, config.ResolvedFile), must.Get(lab.Env().OpenModel(t.Context(), "grouping")).Digest()
	run := func(file string) string {
		return strings.Join(must.Get(lab.Run(t.Context(), file, RunOptions{Out: directory, Steps: 1})).Warnings, "")
	}
	replace := func(path, old, replacement string) {
		must.Succeed(t, os.WriteFile(path, []byte(strings.ReplaceAll(string(must.Get(os.ReadFile(path))), old, replacement)), 0o666))
	}
	if warning := run(must.Write(t, "two.yaml", twoLabelExperiment)) + run(resolved); warning != "" {
		t.Errorf("the same weights give the warning %q", warning)
	}
	replace(resolved, digest, "0123abc")
	if warning := run(resolved); !strings.Contains(warning, "other weights for model grouping (SHA-256 0123abc)") {
		t.Errorf("with model_digests, the warning is %q", warning)
	}
	replace(resolved, "model_digests:\n  grouping: "+digest+"\n", "")
	replace(filepath.Join(directory, config.ManifestFile), digest, "4567def")
	if warning := run(resolved); !strings.Contains(warning, "4567def") {
		t.Errorf("with only run.json, the warning is %q", warning)
	}
}
