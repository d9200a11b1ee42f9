package experiments

import (
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"math"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"

	"xilab/experiments/internal/cache"
	"xilab/experiments/internal/config"
	"xilab/experiments/internal/experimenttest"
	"xilab/experiments/internal/similarity"
	"xilab/experiments/internal/sliceutil"
	"xilab/experiments/internal/sweep"
	"xilab/experiments/internal/training"
	"xilab/experiments/internal/trials"
	"xilab/internal/must"
	"xilab/metrics"
	"xilab/model"
	"xilab/model/student"
	"xilab/model/train"
	"xilab/stats/table"
	"xilab/stimuli"
)

var pin = flag.Bool("pin", false, "record in "+pinsFile+" the samples that are new, and those of stages whose version was incremented")

const pinsFile = "testdata/versions.json"

// A pinnedStage has digests of sample results of a stage at one version.
type pinnedStage struct {
	Version  int
	Products map[string]digest
}

// A digest summarizes numbers so that rounding barely changes it: their count, their root mean square, and three sums with
// random signs, divided by the root of the count. Processors differ by parts in a million; a change in the code, by far more.
type digest [5]float64

func computeDigest(values []float64) digest {
	n, signs := float64(len(values)), similarity.NewRandom("digest")
	d := digest{n, floats.Norm(values, 2) / math.Sqrt(n)}
	for _, v := range values {
		for i := range d[2:] {
			d[2+i] += v * float64(2*signs.IntN(2)-1) / math.Sqrt(n)
		}
	}
	return d
}

func (d digest) isNear(other digest) bool {
	return d[0] == other[0] && floats.Distance(d[1:], other[1:], 2) <= 1e-4*d[1]
}

// renderTrainingPixels returns the first stimuli that a stage would train on, with their labels.
func renderTrainingPixels(t *testing.T, list string) (values []float64) {
	const side = 24
	if strings.Contains(list, "$answer") {
		list = "{factors: {answer: [true, false]}, stimuli: " + list + "}"
	}
	r := readRecipe("hgru: {}\ntrain: {count: 4, validation: 2, holdout: 0.34, stimuli: " + list + "}")
	train, _, err := training.OpenStageStimuli(t.Context(), newLab(t).Env(), r, 0)
	must.Succeed(t, err)
	for i := range train.Len() {
		planes := make([]float32, 2*side*side)
		label := must.Get(stimuli.NewFrames(train, side, side).Fill(i, planes[:side*side], planes[side*side:]))
		values = append(append(values, float64(label)), sliceutil.Map(planes, func(v float32) float64 { return float64(v) })...)
	}
	return values
}

// computeLosses returns the loss at each of a few steps of training.
func computeLosses(t *testing.T, network, settings string) []float64 {
	_, logs, err := training.Train(t.Context(), newLab(t).Env(), readRecipe(fmt.Sprintf(`{%s, train: {%s, batch: 4, count: 12, validation: 2,
		stimuli: {factors: {answer: [true, false]}, stimuli: [{shapes: {count: 8, canvas: 32, objects: 2}}, {dots: {where: {same: $answer}}}]}}}`,
		network, settings)))
	must.Succeed(t, err)
	return sliceutil.Map(logs[0], func(r train.Report) float64 { return r.Loss })
}

// runForColumn runs an experiment, and returns a column of one of its tables, without the missing values.
func runForColumn(t *testing.T, experiment string, o RunOptions, file, name string) []float64 {
	o.Out = t.TempDir()
	must.Get(newLab(t).Run(t.Context(), must.Write(t, "pinned.yaml", experiment), o))
	return slices.DeleteFunc(must.Get(must.Get(table.ReadFile(filepath.Join(o.Out, file))).Floats(name)), math.IsNaN)
}

// sampleRecovery compares a model's activity at two steps, and draws a recovery among random systems. It trains none, as
// processors' rounding would then change the order of dissimilarities.
func sampleRecovery(t *testing.T, m *model.Model, set *stimuli.Set) map[string][]float64 {
	e := loadTrials(must.Write(t, "recovery.yaml", experimenttest.SmallRecovery), RunOptions{Set: []string{"recovery.measures=[cka, procrustes, rsa]"}})
	systems := sliceutil.Map(e.recovery.Cells, func(c config.Cell) metrics.System {
		return metrics.System{Activity: must.Get(metrics.NewResponses(similarity.NewNumberedLabels(16),
			student.SampleNormal(16, 3, similarity.NewRandom(e.Trials.ModelFactors.Describe(c)))))}
	})
	rows := sliceutil.Map(set.Stimuli, func(s *stimuli.Stimulus) *trials.Row { return &trials.Row{Stimulus: s} })
	at := func(step int) metrics.System {
		return must.Get(similarity.Record(t.Context(), Lab{}.Env(), m, rows, similarity.NewNumberedLabels(len(rows)), false,
			similarity.Recording{Grid: 2, Step: step}))
	}
	recorded, _, err := similarity.MeasureAll(e.recovery.Measures[:2], at(1), at(3))
	must.Succeed(t, err)
	return map[string][]float64{"activity": recorded, "draw": must.Get(e.recovery.Draw(t.Context(), systems, 1, 0)).RawMatrix().Data}
}

// computeSamples returns small sample results of each stage.
func computeSamples(t *testing.T) map[cache.Stage]map[string][]float64 {
	const dots, hgru, small = "{dots: {where: {same: $answer}, match: {distance: 1}}}", "hgru: {channels: 2, kernel: 3}", "size: 8, steps: 3"
	imageDirectory, sample := experimenttest.WriteGratings(t), must.Get(model.Load(sampleCheckpoint))
	set := buildBriefStimuli(t)
	responses, traced := must.Get(trials.ComputeResponses(t.Context(), newLab(t).Env(), sample, set.Stimuli, "")),
		must.Get(trials.ComputeTrace(t.Context(), sample, set.Stimuli[0], 4, nil))
	all := map[cache.Stage]map[string][]float64{
		training.CacheStage: {
			"shapes": renderTrainingPixels(t, "[{shapes: {count: 6, canvas: 64, clutter: 2}}, "+dots+"]"),
			"edits": renderTrainingPixels(t, "[{shapes: {count: 6, canvas: 64}}, {transform: {rotate: {min: 5, max: 40}}}, {occlude: {width: 4}}, "+dots+
				", {gap: {length: 4}}, {line: {width: 2}}, {luminance: {background: 0.2}}, {noise: {sd: 0.1}}]"),
			"mazes":    renderTrainingPixels(t, "[{maze: {count: 6, size: 9}}, "+dots+"]"),
			"scenes":   renderTrainingPixels(t, "[{scenes: {count: 6, folder: '"+filepath.Join(imageDirectory, "train")+"'}}, {mirror: {chance: 0.5}}]"),
			"c-rbp":    computeLosses(t, hgru, small+", adam: {rate: 0.02}"),
			"muon":     computeLosses(t, hgru+", init: fast", small+", adam: {rate: 0.02, orthogonalise: true, clip: 1, decay: 0.7}, freeze_norms: true"),
			"convlstm": computeLosses(t, "convlstm: {channels: 2, kernel: 3}", small+", bptt: {unroll: 2}, sgd: {rate: 0.1}"),
			"alexnet":  computeLosses(t, "alexnet: {width: 0.01}", "size: 64, sgd: {rate: 0.001}, loss: cross_entropy"),
			"vit":      computeLosses(t, "vit: {width: 0.02, patch: 4}", "size: 8, sgd: {rate: 0.01}"),
		},
		trials.ResponseStage: {"curves": slices.Concat(sliceutil.Map(responses,
			func(r model.Response) []float64 { return append(r.Uncertainty, r.Xi, float64(r.Choice)) })...)},
		trials.TraceStage: {"uncertainty": traced.Uncertainty, "means": slices.Concat(traced.Means...), "changes": traced.Changes},
		config.MeasureStage: {"discriminability": runForColumn(t, scenesExperiment,
			RunOptions{Data: imageDirectory, Set: []string{"labels.discriminability=d"}}, config.TrialsFile, "discriminability")},
		sweep.StudentStage:       {"errors": runForColumn(t, experimenttest.SmallSweep, RunOptions{}, "learning.csv", "error")},
		similarity.RecoveryStage: sampleRecovery(t, sample, set),
	}
	if runtime.GOARCH == "amd64" { // a ball's fall is chaotic
		all[training.CacheStage]["planko"] = renderTrainingPixels(t, "[{planko: {count: 6}}]")
		all[config.MeasureStage]["jitter"] = runForColumn(t, sampleExperiments["planko"],
			RunOptions{Set: []string{"stimuli.planko.planks=6"}}, config.TrialsFile, "jitter")
	}
	return all
}

// Other results under the same version would be mixed with the stale ones in users' caches.
func TestStageVersionsMatchResults(t *testing.T) {
	pins, samplesByStage := map[string]pinnedStage{}, computeSamples(t)
	must.Succeed(t, json.Unmarshal(must.Get(os.ReadFile(pinsFile)), &pins))
	for stage, samples := range samplesByStage {
		if *pin && stage.Version > pins[stage.Name].Version {
			pins[stage.Name] = pinnedStage{stage.Version, map[string]digest{}}
		}
		for _, name := range slices.Sorted(maps.Keys(samples)) {
			got := computeDigest(samples[name])
			switch expected, known := pins[stage.Name].Products[name]; {
			case !(got[1] > 0):
				t.Errorf("%s: the sample of %s is empty, or all zeros", stage.Name, name)
			case *pin && !known:
				pins[stage.Name].Products[name] = got
			case !known || pins[stage.Name].Version != stage.Version:
				t.Errorf("%s: %s is not pinned at version %d; run this test with -pin", stage.Name, name, stage.Version)
			case !expected.isNear(got):
				t.Errorf("%s: the digest of %s was %v, and is now %v. If that is meant, increment the stage's version and run this test with -pin",
					stage.Name, name, expected, got)
			}
		}
	}
	if *pin {
		must.Succeed(t, os.WriteFile(pinsFile, append(must.Get(json.MarshalIndent(pins, "", " ")), '\n'), 0o666))
	}
}
