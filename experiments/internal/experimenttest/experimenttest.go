// Package experimenttest has the fixtures that the tests of the experiments packages share.
package experimenttest

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"image"
	"image/png"
	"io"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"xilab/experiments/internal/env"
	"xilab/experiments/internal/yamlconfig"
	"xilab/internal/must"
	"xilab/model"
	"xilab/stats/table"
)

// BriefExperiment trains for two stages and runs the model, in about a tenth of a second.
const BriefExperiment = `
factors: {answer: [true, false]}
stimuli: &pairs
  - shapes: {count: 12, canvas: 32, objects: 2}
  - dots: {where: {same: $answer}}
model:
  hgru: {channels: 2, kernel: 3}
  init: fast
  train:
    stimuli: {factors: {answer: [true, false]}, stimuli: *pairs}
    size: 8
    steps: 2
    batch: 2
    validation: 2
    crbp: {terms: 2}
    stages: [{count: 24, epochs: 2, evaluations: 3}, {count: 12, steps: 3}]
`

// WriteUntrainedModel saves an hGRU of 2 channels, 24 px and 4 steps, and returns its path.
func WriteUntrainedModel(t testing.TB, hasDots bool, seed uint64) string {
	m := must.Get(model.New(model.Architecture{Cell: "hgru", Channels: 2, Kernel: 3, Steps: 4, Classes: 2},
		model.Input{Height: 24, Width: 24, Copies: 1, Dots: hasDots}, model.InitPaper, seed))
	path := filepath.Join(t.TempDir(), "model.safetensors")
	must.Succeed(t, m.Save(path))
	return path
}

// WriteTracedExperiment writes an experiment of four trials, and its model of 2 channels, 24 px and 4 steps.
func WriteTracedExperiment(t testing.TB) string {
	path := filepath.Join(t.TempDir(), "traced.yaml")
	must.Succeed(t, os.WriteFile(path, []byte(`
factors: {answer: [true, false]}
stimuli:
  - shapes: {count: 2}
  - dots: {where: {same: $answer}}
model: tiny.safetensors
figures:
  - panels: {of: [trajectories: {color: answer}, steps: {of: state}, activity: {at: [3], count: 1}]}
`), 0o666))
	must.Succeed(t, os.Rename(WriteUntrainedModel(t, true, 1), filepath.Join(filepath.Dir(path), "tiny.safetensors")))
	return path
}

// SmallRecovery recovers two families of two models each.
const SmallRecovery = `factors:
  channels: [2, 3]
  run: [1, 2]
  answer: [true, false]
stimuli: &pairs
  - shapes: {count: 8, canvas: 48}
  - dots: {where: {same: $answer}}
model:
  hgru: {channels: $channels, kernel: 3}
  seed: $run
  train: {size: 12, steps: 2, count: 4, validation: 2, batch: 4, stimuli: {factors: {answer: [true, false]}, stimuli: *pairs}}
recovery: {among: channels, noise: [0, 1], stimuli: [10, 16], draws: 2, grid: 2, accuracy: 1}
analyses:
  - regress: score ~ noise
    where: {measure: cka}
`

// TinyExperiment runs TinyRecipe with two seeds, on ten stimuli.
var TinyExperiment = `
factors:
  run: [1, 2]
  apart: {near: 6, far: {min: 12, max: 14}}
stimuli:
  - shapes: {count: 5, canvas: 48, objects: 2}
  - dots: {where: {same: true, distance: $apart}}
analyses:
  - regress: xi ~ distance
    each: run
model:
  seed: $run` + strings.ReplaceAll(TinyRecipe, "\n", "\n  ")

// WriteGratings creates train/ and test/ with three classes of gratings, each at its own angle. One test image is mislabeled.
func WriteGratings(t *testing.T) (dir string) {
	dir = t.TempDir()
	for n := range 15 {
		class, angle := n%3, float64(n%3)
		classDirectory := filepath.Join(dir, []string{"train", "train", "train", "test", "test"}[n/3], string(rune('a'+class)))
		if n == 14 {
			angle = 0
		}
		img := image.NewGray(image.Rect(0, 0, 32, 32))
		for i := range img.Pix {
			img.Pix[i] = uint8(128 + 100*math.Sin(float64(n)+float64(i%32)*math.Cos(angle)+float64(i/32)*math.Sin(angle)))
		}
		var data strings.Builder
		if err := cmp.Or(png.Encode(&data, img), os.MkdirAll(classDirectory, 0o700)); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(filepath.Join(classDirectory, fmt.Sprintf("%d.png", n)), []byte(data.String()), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

// SmallSweep trains four students.
const SmallSweep = `factors:
  rho: [0.1, 1]
  run: [1, 2]
stimuli:
  - gaussian: {dimensions: 3, count: 40, novel: 1}
teacher:
  mlp: {hidden: 2, scale: 0.5}
model:
  mlp: {hidden: 8, scale: $rho}
  seed: $run
  train: {holdout: 0.5, sgd: {rate: 0.3}, until: 0.05, epochs: 300}
analyses:
  - regress: score ~ rho
    where: {measure: cka}
`

// SelectColumn returns the named column in the rows that meet conditions.
func SelectColumn(t *table.Table, name string, conditions ...table.Condition) []float64 {
	return must.Get(must.Get(t.Where(conditions...)).Floats(name))
}

// TinyRecipe has two short stages.
const TinyRecipe = `
hgru: {channels: 2, kernel: 3}
init: fast
train:
  stimuli:
    factors: {answer: [true, false]}
    stimuli:
      - shapes: {count: 100, canvas: 48, objects: 2}
      - dots: {where: {same: $answer}, match: {distance: 1}}
  size: 16
  steps: 3
  batch: 4
  validation: 8
  adam: {clip: 1}
  stages:
    - {count: 120, adam: {rate: 0.003}}
    - {count: 8, steps: 4, freeze_norms: true}
`

// NewEnv returns an environment with an empty cache, whose log TakeLog can read.
func NewEnv(t testing.TB) env.Env {
	return env.Env{CacheDirectory: t.TempDir(), Log: &strings.Builder{}}
}

// TakeLog returns the messages that log, a *strings.Builder, has received since the last call.
func TakeLog(log io.Writer) string {
	defer log.(*strings.Builder).Reset()
	return log.(*strings.Builder).String()
}

// ParseYAML parses text, which must be valid, as the file r.yaml.
func ParseYAML(text string) *yamlconfig.Node {
	return must.Get(yamlconfig.Parse(strings.NewReader(text), yamlconfig.Position{File: "r.yaml"}))
}

// FormatArrayHeader returns the header of a NumPy array of float64 with that shape.
func FormatArrayHeader(shape string) string {
	header := "{'descr': '<f8', 'fortran_order': False, 'shape': (" + shape + "), }\n"
	return string(binary.LittleEndian.AppendUint16([]byte("\x93NUMPY\x01\x00"), uint16(len(header)))) + header
}
