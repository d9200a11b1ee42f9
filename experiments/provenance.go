package experiments

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"

	"xilab/experiments/internal/cache"
	"xilab/experiments/internal/config"
	"xilab/experiments/internal/report"
	"xilab/experiments/internal/training"
	"xilab/experiments/internal/trials"
	"xilab/experiments/internal/yamlconfig"
	"xilab/model"
)

func newProvenance(result *trials.Result, device model.Device, inputHashes map[string]string) report.Provenance {
	p := report.Provenance{
		Version: Version(), Device: device.String(), Seed: result.Design.Seed, Models: map[string]string{}, Seeds: map[string]uint64{}, Inputs: inputHashes,
	}
	for _, m := range result.ListLoadedModels() {
		p.Models[m.String()] = m.Original.Digest()
		if m.Original.Provenance.Recipe != "" { // the seeds of the authors' checkpoints are unknown
			p.Seeds[m.String()] = m.Original.Provenance.Seed
		}
	}
	return p
}

// readProvenance returns the provenance in the run.json at path. It is the zero value if the file is absent or damaged.
func readProvenance(path string) report.Provenance {
	var manifest struct{ Provenance report.Provenance }
	if text, err := os.ReadFile(path); err != nil || json.Unmarshal(text, &manifest) != nil {
		return report.Provenance{}
	}
	return manifest.Provenance
}

// hashInputs returns, by path, the SHA-256 of each file of stimuli, of training stimuli and of human trials.
func (e *TrialExperiment) hashInputs() (map[string]string, error) {
	hashes, err := e.Trials.HashInputs()
	if err != nil || e.humanTrials == nil {
		return hashes, err
	}
	for _, path := range e.humanTrials.Paths() {
		if hashes[path], err = cache.HashFile(path); err != nil {
			return nil, err
		}
	}
	return hashes, nil
}

// getRecordedDigests returns model_digests. An experiment.yaml that lacks the key has them in the run.json beside it.
func (e *TrialExperiment) getRecordedDigests() map[string]string {
	if e.recordedDigests != nil || filepath.Base(e.Root.File) != config.ResolvedFile {
		return e.recordedDigests
	}
	digests, provenance := map[string]string{}, readProvenance(filepath.Join(e.Root.Dir, config.ManifestFile))
	for _, m := range e.Trials.ModelSpecs {
		digests[m.Name] = provenance.Models[m.String()]
	}
	return digests
}

// recordDigests returns the file with model_digests set to those of the bundled models among the opened models,
// and a warning for each whose digest differs from the one that the file recorded.
func (e *TrialExperiment) recordDigests(models []*training.Model) (resolved *yamlconfig.Node, warnings []string) {
	recorded, digests := e.getRecordedDigests(), config.NewMapNode(e.Root.Position)
	for _, m := range models {
		name, digest, isBundled := m.GetBundledDigest()
		if !isBundled || digests.Get(name) != nil {
			continue
		}
		digests.Put(name, yamlconfig.NewScalar(digests.Position, digest))
		if recorded[name] != "" && recorded[name] != digest {
			warnings = append(warnings, fmt.Sprintf("The file was run with other weights for model %s (SHA-256 %.12s) than this xilab bundles (%.12s), "+
				"so the results will differ. To reproduce them, pass the earlier weights with --model; CHANGELOG.md says where to get them.",
				name, recorded[name], digest))
		}
	}
	if resolved = e.Root.Without("model_digests"); len(digests.Entries) > 0 {
		resolved.Put("model_digests", digests)
	}
	return resolved, warnings
}
