package model

import (
	"bytes"
	"crypto/sha256"
	"encoding/json" // not v2, which would escape differently and so change the bytes of a checkpoint
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"xilab/internal/atomicfile"
	"xilab/model/internal/nn"
	"xilab/model/internal/torchfile"
)

const (
	// formatVersion is the version of the checkpoints that Save writes. Load opens it and all earlier ones.
	formatVersion = 1
	// maxCheckpointBytes is the size of the largest file that Load opens. A resumable checkpoint holds four numbers for each parameter.
	maxCheckpointBytes int64 = 4 << 30
	// headerKey is the entry of the safetensors metadata that holds a header, as JSON.
	headerKey = "xilab"

	// A resumable checkpoint has further tensors under these prefixes.
	firstMomentPrefix, secondMomentPrefix, bestPrefix = "adam.mean.", "adam.square.", "best."
)

// checksumPlaceholder replaces resumeHeader.SHA256 while the file is hashed.
var checksumPlaceholder = strings.Repeat("0", 2*sha256.Size)

type header struct {
	Format       int           `json:"format"`
	Architecture Architecture  `json:"architecture"`
	Input        Input         `json:"input"`
	Provenance   Provenance    `json:"provenance"`
	Resume       *resumeHeader `json:"unfinished,omitempty"`
}

type resumeHeader struct {
	Fingerprint string      `json:"purpose"`
	StepCount   int         `json:"step"`
	Best        *Provenance `json:"best,omitempty"`
	// SHA256 covers the whole file. Without it, damage would pass undetected into the trained model.
	SHA256 string `json:"sha256,omitempty"`
}

// ResumeState is what package train stores beside a model to resume a stage.
type ResumeState struct {
	Fingerprint                 string // identifies the stage and its initial model
	StepCount                   int    // optimizer steps taken
	FirstMoments, SecondMoments nn.Tensors
	Best                        *Model // by validation accuracy; nil before the first validation
}

// Encode returns the model as the contents of a safetensors file.
func (m *Model) Encode() ([]byte, error) { return m.encode(nil, map[string]nn.Tensors{"": m.Weights}) }

// EncodeResumable is Encode with state added. Load opens the result like any checkpoint.
func (m *Model) EncodeResumable(state ResumeState) ([]byte, error) {
	resume := &resumeHeader{Fingerprint: state.Fingerprint, StepCount: state.StepCount, SHA256: checksumPlaceholder}
	groups := map[string]nn.Tensors{"": m.Weights, firstMomentPrefix: state.FirstMoments, secondMomentPrefix: state.SecondMoments}
	if state.Best != nil {
		resume.Best, groups[bestPrefix] = &state.Best.Provenance, state.Best.Weights
	}
	data, err := m.encode(resume, groups)
	if err != nil {
		return nil, err
	}
	copy(data[bytes.Index(data, []byte(checksumPlaceholder)):], computeChecksum(data, checksumPlaceholder))
	return data, nil
}

// encode stores each group of tensors under its key as a prefix.
func (m *Model) encode(resume *resumeHeader, groups map[string]nn.Tensors) ([]byte, error) {
	text, err := json.Marshal(header{formatVersion, m.Architecture, m.Input, m.Provenance, resume})
	if err != nil {
		return nil, err
	}
	return nn.New(m.GetNetworkConfig()).EncodeSafetensors(groups, map[string]string{headerKey: string(text)})
}

// computeChecksum returns the SHA-256 of data, with the first occurrence of storedChecksum replaced by checksumPlaceholder.
func computeChecksum(data []byte, storedChecksum string) string {
	before, after, _ := bytes.Cut(data, []byte(storedChecksum))
	hash := sha256.New()
	for _, part := range [][]byte{before, []byte(checksumPlaceholder), after} {
		hash.Write(part)
	}
	return fmt.Sprintf("%x", hash.Sum(nil))
}

// Save atomically writes the model to path as a safetensors file.
func (m *Model) Save(path string) error {
	data, err := m.Encode()
	if err != nil {
		return err
	}
	return atomicfile.Write(path, data)
}

// Load reads a checkpoint written by Save, or a PyTorch checkpoint of the authors' hGRU with its opts.json one directory up.
// Nothing in either is executed.
func Load(path string) (*Model, error) {
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return nil, err
	case info.IsDir():
		return nil, fmt.Errorf("%s is a directory; name the model file in it", path)
	case info.Size() > maxCheckpointBytes:
		return nil, fmt.Errorf("%s has %d MB, and the limit for a model is %d", path, info.Size()>>20, maxCheckpointBytes>>20)
	}
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	var m *Model
	if torchfile.HasMagic(data) || slices.Contains([]string{".tar", ".pth", ".pt"}, filepath.Ext(path)) {
		m, err = decodePyTorchRun(data, filepath.Join(filepath.Dir(path), "..", "opts.json"))
	} else {
		m, err = Decode(data)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return m, nil
}

// Decode returns the model in data, which Encode or EncodeResumable wrote.
func Decode(data []byte) (*Model, error) {
	m, _, err := DecodeResumable(data)
	return m, err
}

// DecodeResumable is Decode, and also returns the state that EncodeResumable added, or nil if there is none.
func DecodeResumable(data []byte) (*Model, *ResumeState, error) {
	metadata, stored, err := nn.DecodeSafetensors(data)
	if err != nil {
		return nil, nil, err
	}
	var h header
	switch err := json.Unmarshal([]byte(metadata[headerKey]), &h); {
	case h.Format > formatVersion:
		return nil, nil, fmt.Errorf("the checkpoint has format %d, and this xilab reads up to %d; upgrade xilab", h.Format, formatVersion)
	case err != nil:
		return nil, nil, fmt.Errorf("the file has no readable xilab header (%w)", err)
	case h.Resume != nil && h.Resume.SHA256 != "" && h.Resume.SHA256 != computeChecksum(data, h.Resume.SHA256):
		return nil, nil, errors.New("the checkpoint is damaged: it does not match its checksum")
	}
	if err := h.Architecture.CheckInput(h.Input); err != nil {
		return nil, nil, err
	}
	m := &Model{Architecture: h.Architecture, Input: h.Input, Provenance: h.Provenance}
	network := nn.New(m.GetNetworkConfig())
	if m.Weights, err = stored.Select(network.Weights, ""); err != nil {
		return nil, nil, err
	}
	if h.Resume == nil {
		return m, nil, nil
	}
	state, err := h.decodeResumeState(stored, network)
	if err != nil {
		return nil, nil, err
	}
	return m, state, nil
}

func (h header) decodeResumeState(stored nn.StoredTensors, network *nn.Network) (state *ResumeState, err error) {
	state = &ResumeState{Fingerprint: h.Resume.Fingerprint, StepCount: h.Resume.StepCount}
	if state.FirstMoments, err = stored.Select(network.ListParameters(), firstMomentPrefix); err != nil {
		return nil, err
	}
	if state.SecondMoments, err = stored.Select(network.ListParameters(), secondMomentPrefix); err != nil || h.Resume.Best == nil {
		return state, err
	}
	state.Best = &Model{Architecture: h.Architecture, Input: h.Input, Provenance: *h.Resume.Best}
	state.Best.Weights, err = stored.Select(network.Weights, bestPrefix)
	return state, err
}
