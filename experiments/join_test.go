package experiments

import (
	"fmt"
	"math"
	"math/rand/v2"
	"path/filepath"
	"testing"

	"xilab/internal/must"
	"xilab/internal/sharedtest"
	"xilab/model"
	"xilab/stats/human"
)

func TestJoinedMeansDoNotDependOnOrderOrFiles(t *testing.T) {
	stimuli := must.Write(t, "xi.csv", "stimulus,xi\n0,1\n1,2\n2,3\n3,4\n")
	for seed := range uint64(20) {
		random := rand.New(rand.NewPCG(seed, 0))
		var sums, counts [5]float64 // the last stimulus does not exist
		files := []string{"stimulus,rt\n0,-1\n", "RT,Stimulus\nnull,0\n"}
		for range 100 {
			stimulus, rt := random.IntN(5), 100+random.IntN(900)
			if rt >= 200 {
				sums[stimulus], counts[stimulus] = sums[stimulus]+float64(rt), counts[stimulus]+1
			}
			file := random.IntN(2)
			files[file] += fmt.Sprintf([]string{"%d,%d\n", "%[2]d,%[1]d\n"}[file], stimulus, rt)
		}
		results := must.Get(Lab{}.Analyze(t.Context(), []string{stimuli}, []Setting{
			{Key: []string{"join", "file"}, Values: []string{must.Write(t, "a.csv", files[0]), must.Write(t, "b.csv", files[1])}},
			{Key: []string{"join", "by"}, Values: []string{"stimulus"}},
			{Key: []string{"join", "mean"}, Values: []string{"rt"}},
			{Key: []string{"join", "min"}, Values: []string{"200"}},
		}))
		for i, mean := range must.Get(results.Trials.Floats("rt")) {
			if expected := sums[i] / counts[i]; !(math.Abs(mean-expected) <= 1e-9) {
				t.Errorf("seed %d: stimulus %d has mean %v, expected %v", seed, i, mean, expected)
			}
		}
		if r := results.Join; r.KeptCount+r.DroppedCount != 102 || r.Unmatched[0] != (human.KeyCount{Key: "4", Count: int(counts[4])}) {
			t.Errorf("seed %d: %s %v", seed, r.APA(), r.Unmatched)
		}
	}
}

// The expected means are those that the data set publishes for each condition.
func TestGroupingHumans(t *testing.T) {
	if testing.Short() {
		t.Skip("traces and measures 127 masks")
	}
	o := RunOptions{Out: t.TempDir(), Data: sharedtest.GetPublicPath(t, "two_dot_humans"), Model: filepath.Join(t.TempDir(), "tiny.safetensors")}
	tiny := must.Get(model.New(model.Architecture{Cell: "hgru", Channels: 2, Kernel: 3, Steps: 3, Classes: 2},
		model.Input{Height: 24, Width: 24, Copies: 1, Dots: true}, model.InitPaper, 1))
	must.Succeed(t, tiny.Save(o.Model))
	results := must.Get(newLab(t).Run(t.Context(), "grouping-humans", o))
	published := must.Get(results.Trials.Floats("mean_rt_ms"))
	for i, mean := range must.Get(results.Trials.Floats("rt_ms")) {
		if !(math.Abs(mean-published[i]) <= 1e-9) {
			t.Errorf("row %d has a mean of %v ms, expected %v", i, mean, published[i])
		}
	}
	a := results.Analyses[0].Result.(*human.Alignment)
	if a.StimulusCount != 508 || a.TrialCount != 7710 || a.SubjectCount != 72 || !(math.Abs(a.Baselines[0].R-0.14) <= 0.005) {
		t.Errorf("%d stimuli, %d trials and %d participants, with r = %v for distance; expected 508, 7710, 72 and 0.14",
			a.StimulusCount, a.TrialCount, a.SubjectCount, a.Baselines[0].R)
	}
}
