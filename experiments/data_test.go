package experiments

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"xilab/experiments/internal/experimenttest"
	"xilab/experiments/internal/sliceutil"
	"xilab/experiments/internal/training"
	"xilab/internal/must"
)

func TestDataReachesRecipesThatAreLevelsOfAFactor(t *testing.T) {
	dir := experimenttest.WriteGratings(t)
	for _, choice := range []string{
		"factors: {network: [scenes, scenes-convlstm]}\nmodel: $network",
		"factors: {network: {scenes: scenes, scenes-convlstm: {base: scenes-convlstm}}}\nmodel: {base: $network, seed: 2}",
	} {
		file := must.Write(t, "e.yaml", choice+"\nstimuli: [{scenes: {folder: '"+filepath.Join(dir, "train")+"'}}]")
		got := sliceutil.Map(loadTrials(file, RunOptions{Data: dir}).Trials.ModelSpecs,
			func(s *training.Model) string { return s.Levels + ": " + s.Recipe.Architecture.Cell })
		if expected := []string{"network = scenes: hgru", "network = scenes-convlstm: convlstm"}; !slices.Equal(got, expected) {
			t.Errorf("%s\ngave %q", choice, got)
		}
		if _, err := Load(file, RunOptions{}); err == nil || !strings.Contains(err.Error(), "this needs data; add --data") {
			t.Errorf("without the folder: %v", err)
		}
	}
}
