package export

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"xilab/experiments"
	"xilab/internal/must"
)

func TestFoilsThatOnlyADividingLineSeparatesAreRefused(t *testing.T) {
	o := Options{RunOptions: experiments.RunOptions{Out: t.TempDir(), Set: []string{"stimuli.shapes.count=2"}}, Display: Display{Pixels: 16}}
	if _, err := WriteStudy(t.Context(), newLab(t), "grouping-scale", o); err == nil || !strings.Contains(err.Error(), "--set stimuli.shapes.objects=2") {
		t.Errorf("scenes of one object gave the error %v", err)
	}
}

func TestExportExcludesClippedDots(t *testing.T) {
	const experiment = "stimuli: [shapes: {count: 2, twins: true}, dots: {among: {grid: 10}, where: {same: %t}}]"
	for _, same := range []bool{false, true} {
		dir, exported := exportExperiment(t, fmt.Sprintf(experiment, same), Options{Display: Display{Pixels: 16, Dot: 20}, NoFoils: !same})
		for _, name := range []string{"fix_x", "fix_y", "cue_x", "cue_y"} {
			if values := must.Get(exported.Floats(name)); slices.Min(values)+0.5 < 10 || slices.Max(values)+0.5 > 140 {
				t.Errorf("%s ranges from %v to %v, so a dot of radius 10 leaves the canvas", name, slices.Min(values), slices.Max(values))
			}
		}
		expected := map[bool]string{false: "Excluded: ", true: "Foils: "}[same]
		if manifest := string(must.Get(os.ReadFile(filepath.Join(dir, exportManifest)))); !strings.Contains(manifest, expected) {
			t.Errorf("the summary lacks %q:\n%.900s", expected, manifest)
		}
	}
}
