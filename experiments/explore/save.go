package explore

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"image"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"

	"xilab/internal/atomicfile"
)

// saveResponse holds the path and contents of the saved experiment file.
type saveResponse struct {
	Path string `json:"path"`
	Text string `json:"text"`
}

// experimentFile is the part of an experiment file that a scene needs.
type experimentFile struct {
	About   string           `json:"about"`
	Seed    uint32           `json:"seed"`
	Stimuli []map[string]any `json:"stimuli"` // each maps a source or step name to its settings
	Model   string           `json:"model"`
	Figures []string         `json:"figures"`
}

// handleSave writes s as an experiment file, with a copy of its image if it was uploaded.
func (e *Explorer) handleSave(ctx context.Context, s *scene, send messageSender) error {
	if _, err := s.buildDisplayedStimulus(ctx); err != nil {
		return err
	}
	stem := findUnusedStem(e.outputDirectory)
	if s.imagePath != "" {
		img, err := os.ReadFile(s.imagePath)
		if err != nil {
			return err
		}
		_, format, _ := image.DecodeConfig(bytes.NewReader(img)) // which names the format even of a TIFF file that it cannot decode
		if err := atomicfile.Create(stem+"."+format, img); err != nil {
			return err
		}
		s.imagePath = filepath.Base(stem) + "." + format
	}
	text, err := s.encodeExperiment()
	if err != nil {
		return err
	}
	if err := atomicfile.Create(stem+".yaml", text); err != nil {
		return err
	}
	return send(saveResponse{stem + ".yaml", string(text)})
}

// findUnusedStem returns the first of dir/scene-1, dir/scene-2 and so on that is the stem of no file.
func findUnusedStem(dir string) string {
	entries, _ := os.ReadDir(dir) // it may not exist yet
	for n := 1; ; n++ {
		stem := fmt.Sprint("scene-", n)
		if !slices.ContainsFunc(entries, func(entry os.DirEntry) bool { return strings.HasPrefix(entry.Name(), stem+".") }) {
			return filepath.Join(dir, stem)
		}
	}
}

// encodeExperiment returns the YAML experiment file of the settings from which s is built.
func (s *scene) encodeExperiment() ([]byte, error) {
	name, source := s.buildSource()
	file := experimentFile{
		About: "A scene from xilab explore.", Seed: s.Seed, Model: s.Model, Figures: []string{"curves"},
		Stimuli: []map[string]any{{name: source}},
	}
	sampler, err := s.newPairSampler()
	if err != nil {
		return nil, err
	}
	if name, step := s.buildStep(sampler); step != nil {
		file.Stimuli = append(file.Stimuli, map[string]any{name: step})
	}
	// The settings marshal to JSON, which is valid YAML and needs only reformatting.
	settings, err := json.Marshal(file)
	if err != nil {
		return nil, err
	}
	var root yaml.Node
	if err := yaml.Unmarshal(settings, &root); err != nil {
		return nil, err
	}
	setBlockStyle(&root, 0)
	var text bytes.Buffer
	encoder := yaml.NewEncoder(&text)
	encoder.SetIndent(2)
	err = errors.Join(encoder.Encode(&root), encoder.Close())
	return text.Bytes(), err
}

// setBlockStyle puts each setting of a step on its own line, and removes unnecessary quotes. depth is that of n in the document.
func setBlockStyle(n *yaml.Node, depth int) {
	const stepSettingsDepth = 4 // the document, its mapping, the stimuli list, and one item
	if n.Kind == yaml.ScalarNode || depth <= stepSettingsDepth {
		n.Style = 0
	}
	for _, child := range n.Content {
		setBlockStyle(child, depth+1)
	}
}
