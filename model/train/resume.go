package train

import (
	"errors"
	"fmt"
	"io/fs"
	"os"

	"xilab/internal/atomicfile"
	"xilab/model"
	"xilab/model/internal/backend"
	"xilab/model/internal/nn"
)

// saveCheckpoint writes t.current to the checkpoint file, if there is one.
// A state that has overflowed does not replace the previous checkpoint; the next step reports it.
func (t *trainer) saveCheckpoint() error {
	if t.options.CheckpointPath == "" {
		return nil
	}
	if t.options.BeforeSave != nil {
		if err := t.options.BeforeSave(); err != nil {
			return err
		}
	}
	s := t.current
	state := model.ResumeState{Fingerprint: t.fingerprint, StepCount: s.optimizerState.StepCount, Best: s.best}
	if err := backend.Guard(func() error {
		t.downloadParameters(s)
		state.FirstMoments = t.optimizer.Download(s.optimizerState.FirstMoments)
		state.SecondMoments = t.optimizer.Download(s.optimizerState.SecondMoments)
		return nil
	}); err != nil {
		return fmt.Errorf("the steps since the last checkpoint are lost: %w", err)
	}
	if !nn.IsFinite(s.model.Weights.Norm() + state.FirstMoments.Norm() + state.SecondMoments.Norm()) {
		return nil
	}
	data, err := s.model.EncodeResumable(state)
	if err != nil {
		return err
	}
	return atomicfile.Write(t.options.CheckpointPath, data)
}

// restoreCheckpoint copies the weights and the training history of the checkpoint at path to m, and returns the rest of its state.
// If there is no such file, it returns the zero state.
func restoreCheckpoint(m *model.Model, path, fingerprint string) (*model.ResumeState, error) {
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return &model.ResumeState{}, nil
	} else if err != nil {
		return nil, err
	}
	saved, state, err := model.DecodeResumable(data)
	if err != nil {
		return nil, err
	}
	if state == nil || state.Fingerprint != fingerprint {
		return nil, errors.New("it is not a checkpoint of this stage")
	}
	m.Weights, m.Provenance.TrainingCount, m.Provenance.Devices = saved.Weights, saved.Provenance.TrainingCount, saved.Provenance.Devices
	return state, nil
}
