// Package model defines, stores and runs the recurrent networks of Goetschalckx et al. (2023), and their feed-forward controls.
// docs/model.md gives the equations.
//
// Package train trains a model, package pretrained opens one by name, and package diagnostics checks and times a device.
package model

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"gonum.org/v1/gonum/floats"

	"xilab/internal/validate"
	"xilab/model/internal/cpu"
	"xilab/model/internal/nn"
)

// Limits on a network. They are far above the paper's values, and keep a mistyped setting or a damaged file from exhausting memory.
const (
	MaxChannels = 256
	MaxKernel   = cpu.MaxKernel
	MaxSteps    = 10_000
	MaxClasses  = 1000
	MaxSize     = 2048 // px
	MaxBatch    = 4096

	MaxPatches    = 1024
	MaxParameters = 200_000_000
)

// Provenance records how a model was trained.
type Provenance struct {
	Recipe          string  `json:"recipe"` // YAML
	Seed            uint64  `json:"seed"`
	Accuracy        float64 `json:"accuracy"`          // fraction correct on held-out stimuli, in evaluation mode
	ValidationCount int     `json:"validated"`         // number of those stimuli; 0 if unknown
	TrainingCount   int     `json:"seen"`              // number of training stimuli, including repeats; 0 if unknown
	Devices         string  `json:"devices,omitempty"` // the devices that trained it, in order
	// ClassNames has the label of each class. It is empty unless the training stimuli named their classes.
	ClassNames []string `json:"class_names,omitempty"`
	// Calibration has the counts at steps 0 to T on the held-out stimuli. It is empty if they were not measured.
	Calibration []StepCalibration `json:"calibration,omitempty"`
}

// Model is a network with its weights. Its methods do not modify it, so they may run concurrently.
type Model struct {
	Architecture
	Input      Input
	Provenance Provenance
	// Weights holds the parameters and the running statistics by name. Models share tensors, so a tensor must not be modified.
	Weights nn.Tensors `json:"-"`
}

// Init names a weight initialization.
type Init string

const (
	// InitPaper is the authors' initialization.
	InitPaper Init = "paper"
	// InitFast starts with zero gate biases, amplified dot filters and a large readout gain. It learns in hundreds of
	// steps what takes thousands from InitPaper. In a feed-forward network it changes only the dot filters.
	InitFast Init = "fast"
)

// Validate returns an error if i is unknown.
func (i Init) Validate() error {
	return validate.OneOf("init", string(i), string(InitPaper), string(InitFast))
}

// New returns an untrained model.
func New(architecture Architecture, input Input, init Init, seed uint64) (*Model, error) {
	m := &Model{Architecture: architecture, Input: input, Provenance: Provenance{Seed: seed}}
	if err := cmp.Or(m.CheckInput(input), init.Validate()); err != nil {
		return nil, err
	}
	m.Weights = nn.New(m.GetNetworkConfig()).NewWeights(seed, init == InitFast)
	return m, nil
}

// GetNetworkConfig returns the settings in the form that the internal packages take.
func (m *Model) GetNetworkConfig() nn.Config {
	return nn.Config{
		Definition: nn.Definitions[m.Cell], Input: m.getLayout(), ClassCount: m.Classes,
		StepCount: m.Steps, ChannelCount: m.Channels, KernelSize: m.Kernel, GroupCount: m.Groups, ReadsMaximum: m.ReadsMaximum, IsSymmetric: m.IsSymmetric,
		WidthFraction: m.Width, DropoutRate: m.Dropout, PatchSize: m.Patch,
	}
}

// Clone returns a copy of m with its own map of weights. The tensors are shared.
func (m *Model) Clone() *Model {
	clone := *m
	clone.Weights = maps.Clone(m.Weights)
	return &clone
}

// WithSteps returns a recurrent model that runs for stepCount time steps, with the same weights and provenance.
func (m *Model) WithSteps(stepCount int) (*Model, error) {
	if err := cmp.Or(m.CheckRecurrent(), validate.Range("steps", stepCount, 1, MaxSteps)); err != nil {
		return nil, err
	}
	changed := m.Clone()
	changed.Steps = stepCount
	return changed, nil
}

// ScaleHiddenWeights returns a copy of m in which all convolution kernels and matrices before the readout are multiplied by factor.
func (m *Model) ScaleHiddenWeights(factor float64) *Model {
	scaled := m.Clone()
	for _, name := range nn.New(m.GetNetworkConfig()).HiddenWeightNames {
		t := m.Weights[name].Clone()
		floats.Scale(factor, t.Data)
		nn.RoundInPlace(t.Data)
		scaled.Weights[name] = t
	}
	return scaled
}

// CountParameters returns the number of trainable values.
func (m *Model) CountParameters() int {
	count := 0
	for _, w := range nn.New(m.GetNetworkConfig()).ListParameters() {
		count += w.CountFreeValues()
	}
	return count
}

// Digest returns a hash of everything that determines the model's responses.
// It keys cached results and seeds stimuli, so the hashed text is fixed, and independent of Go field names.
func (m *Model) Digest() string {
	hash := sha256.New()
	fmt.Fprintf(hash, "{Cell:%s Channels:%d Kernel:%d Steps:%d Classes:%d}", m.Cell, m.Channels, m.Kernel, m.Steps, m.Classes)
	if m.Variant != (Variant{}) {
		variant, _ := json.Marshal(m.Variant) // fails only for NaN, which Validate rejects
		hash.Write(variant)
	}
	fmt.Fprintf(hash, " {Height:%d Width:%d Copies:%d Dots:%t}", m.Input.Height, m.Input.Width, m.Input.Copies, m.Input.Dots)
	for _, name := range slices.Sorted(maps.Keys(m.Weights)) {
		hash.Write([]byte(name))
		hash.Write(nn.EncodeFloat32(m.Weights[name]))
	}
	return fmt.Sprintf("%x", hash.Sum(nil))
}
