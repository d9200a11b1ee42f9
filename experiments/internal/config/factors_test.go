package config

import (
	"strings"
	"testing"

	"xilab/experiments/internal/yamlconfig"
	"xilab/internal/must"
)

func TestRangesIncludeBothEnds(t *testing.T) {
	for text, expected := range map[string]string{
		"{from: 0.1, to: 0.3, step: 0.1}": "0.1 0.2 0.3", "{from: 14, to: 50, step: 14}": "14 28 42", "{from: 3, to: 1, step: -1}": "3 2 1",
	} {
		f := Factor{node: must.Get(yamlconfig.Parse(strings.NewReader(text), yamlconfig.Position{}))}
		if err := f.readLevels(); err != nil || strings.Join(f.Labels, " ") != expected {
			t.Errorf("%s gives %v, %v; expected %s", text, f.Labels, err, expected)
		}
	}
}
