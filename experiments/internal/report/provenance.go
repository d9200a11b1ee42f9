package report

import (
	"fmt"
	"maps"
	"path/filepath"
	"slices"

	"xilab/experiments/internal/config"
	"xilab/figures/html"
)

// Provenance records the inputs, besides experiment.yaml, that determine a run's results.
type Provenance struct {
	Version string            `json:"version"`
	Device  string            `json:"device"` // with its precision
	Seed    uint64            `json:"seed"`
	Models  map[string]string `json:"models"` // SHA-256 of the weights
	Seeds   map[string]uint64 `json:"model_seeds,omitempty"`
	Inputs  map[string]string `json:"inputs"` // SHA-256 by path
}

// ListProperties returns the entries of the report's provenance section.
func (p Provenance) ListProperties() []html.Property {
	facts := []html.Property{{Name: "xilab", Value: p.Version}, {Name: "Device", Value: p.Device}, {Name: "Seed", Value: fmt.Sprint(p.Seed)}}
	for _, name := range slices.Sorted(maps.Keys(p.Models)) {
		facts = append(facts, html.Property{Name: "Model " + name, Value: "SHA-256 " + p.Models[name]})
	}
	if len(p.Inputs) > maxListedCount/10 {
		return append(facts, html.Property{Name: "Inputs", Value: fmt.Sprintf("%d files, whose hashes are in %s", len(p.Inputs), config.ManifestFile)})
	}
	for _, path := range slices.Sorted(maps.Keys(p.Inputs)) {
		facts = append(facts, html.Property{Name: filepath.Base(path), Value: "SHA-256 " + p.Inputs[path]})
	}
	return facts
}
