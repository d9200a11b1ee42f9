package train

import (
	"bytes"
	"context"
	"errors"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"testing"
	"time"

	"xilab/internal/must"
	"xilab/model"
	"xilab/model/internal/modeltest"
)

func newCheckpointPath(t *testing.T) string {
	return filepath.Join(t.TempDir(), "checkpoint.safetensors")
}

func TestResumedTrainingIsBitIdentical(t *testing.T) {
	trainingData, validationData, path := newStripes(101, 1), newStripes(30, 2), newCheckpointPath(t)
	expected := must.Get(Run(t.Context(), modeltest.NewSmallModel(), smallStage, trainingData, validationData, Options{ThreadCount: 1}))

	var steps []int
	var actual *model.Model
	for actual == nil {
		ctx, cancel := context.WithCancel(t.Context())
		options := Options{ThreadCount: 3, CheckpointPath: path, Progress: func(r Report) {
			if steps = append(steps, r.Step); r.Step%3 == 0 {
				cancel()
			}
		}}
		var err error
		actual, err = Run(ctx, modeltest.NewSmallModel(), smallStage, trainingData, validationData, options)
		if cancel(); !errors.Is(err, context.Canceled) {
			must.Succeed(t, err)
		}
	}
	if !reflect.DeepEqual(actual, expected) {
		t.Errorf("model is %+v; expected %+v", actual, expected)
	}
	if len(steps) != 17 || !slices.IsSorted(steps) {
		t.Errorf("steps are %v; expected each of 17 once", steps)
	}

	otherStage := smallStage
	otherStage.LearningRate /= 2
	_, err := Run(t.Context(), modeltest.NewSmallModel(), otherStage, trainingData, validationData, Options{CheckpointPath: path})
	must.Fail(t, err, "not a checkpoint of this stage")
}

// The first release wrote the file after step 9 of this stage.
func TestResumeFormat1Checkpoint(t *testing.T) {
	var steps []int
	options := Options{
		CheckpointPath: must.Write(t, "checkpoint", must.Get(os.ReadFile("testdata/format-1.safetensors"))),
		Progress:       func(r Report) { steps = append(steps, r.Step) },
	}
	must.Get(Run(t.Context(), modeltest.NewSmallModel(), smallStage, newStripes(101, 1), newStripes(30, 2), options))
	if len(steps) != 8 || steps[0] != 10 {
		t.Errorf("steps are %v; expected 10 to 17", steps)
	}
}

// overflowing is Stripes, except that the stimulus at index overflows float32 in the network.
type overflowing struct {
	modeltest.Stripes
	index int
}

func (o overflowing) Fill(index int, image, dots []float32) (int, error) {
	label, err := o.Stripes.Fill(index, image, dots)
	if index == o.index {
		image[0] = 1e38
	}
	return label, err
}

// newOverflowing returns a data set that overflows in the batch of step, when the small model trains with smallStage.
func newOverflowing(step int) overflowing {
	data := newStripes(48, 1)
	loader := &batchLoader{stage: smallStage, data: data, seed: modeltest.NewSmallModel().Provenance.Seed}
	return overflowing{data, loader.getCandidates(step).Indexes[0]}
}

func TestDivergenceAtFirstStepKeepsInitialModel(t *testing.T) {
	m, path, data := modeltest.NewSmallModel(), newCheckpointPath(t), newOverflowing(1)
	_, err := Run(t.Context(), m, smallStage, data, data, Options{CheckpointPath: path})
	must.Fail(t, err, "diverged at step 1")
	if must.Get(model.Load(path)).Digest() != m.Digest() {
		t.Error("the checkpoint is not the initial model")
	}
	_, err = m.Respond(t.Context(), data, model.Options{})
	must.Fail(t, err, "overflowed")
}

func TestDivergenceKeepsCheckpointWithFiniteLoss(t *testing.T) {
	path, data, stage := newCheckpointPath(t), newOverflowing(4), smallStage
	stage.EpochCount, stage.EvaluationCount = 1, 1
	runUntilDivergence := func() (checkpoint []byte, stepCount int) {
		options := Options{CheckpointPath: path, CheckpointInterval: time.Nanosecond, Progress: func(Report) { stepCount++ }}
		_, err := Run(t.Context(), modeltest.NewSmallModel(), stage, data, data.Stripes, options)
		must.Fail(t, err, "diverged at step 4", "The last good checkpoint is "+path)
		return must.Get(os.ReadFile(path)), stepCount
	}
	first, _ := runUntilDivergence()
	if second, stepCount := runUntilDivergence(); !bytes.Equal(second, first) || stepCount != 1 {
		t.Errorf("resuming took %d steps; expected one step with a finite loss, and an unchanged checkpoint", stepCount)
	}
}

func TestCheckpointChecksumDetectsDamage(t *testing.T) {
	data, options := newStripes(24, 1), Options{CheckpointPath: newCheckpointPath(t), CheckpointInterval: time.Nanosecond}
	must.Get(Run(t.Context(), modeltest.NewSmallModel(), smallStage, data, data, options))
	original := must.Get(os.ReadFile(options.CheckpointPath))
	must.Get(model.Decode(original))
	// The saved step depends on timing. Flipping the lowest bit of a last digit leaves the header valid for any step.
	findLastDigit := func(key string) int { return regexp.MustCompile(key + `\\":\d+`).FindIndex(original)[1] - 1 }
	for _, index := range []int{findLastDigit("step"), findLastDigit("seen"), len(original) - 4} {
		damaged := bytes.Clone(original)
		damaged[index] ^= 1
		_, err := model.Decode(damaged)
		must.Fail(t, err, "checksum")
	}
}

func TestBeforeSaveErrorPreventsCheckpoint(t *testing.T) {
	data, diskFull := newStripes(24, 1), errors.New("the disk is full")
	options := Options{CheckpointPath: newCheckpointPath(t), CheckpointInterval: time.Nanosecond, BeforeSave: func() error { return diskFull }}
	_, err := Run(t.Context(), modeltest.NewSmallModel(), smallStage, data, data, options)
	if _, statErr := os.Stat(options.CheckpointPath); !errors.Is(err, diskFull) || statErr == nil {
		t.Errorf("error is %v and checkpoint exists=%t; expected %v and no checkpoint", err, statErr == nil, diskFull)
	}
}
