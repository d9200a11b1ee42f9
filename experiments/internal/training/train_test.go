package training

import (
	"strings"
	"testing"

	"xilab/experiments/internal/config"
	"xilab/experiments/internal/experimenttest"
	"xilab/internal/must"
	"xilab/model"
	"xilab/model/train"
	"xilab/stimuli"
)

func TestInitialCheckpointErrors(t *testing.T) {
	for text, expected := range map[string]string{
		"{from: groupng, train: {stimuli: grouping-train}}":            `did you mean "grouping"`,
		"{from: paper-mazes, train: {stimuli: mazes-train}}":           "not bundled",
		"{from: planko, train: {stimuli: grouping-train}}":             "planko takes none",
		"{from: mazes, train: {stimuli: planko-train}}":                "mazes takes dots",
		"{from: grouping, hgru: {}, train: {stimuli: grouping-train}}": "alternatives",
		"{from: mazes, init: fast, train: {stimuli: mazes-train}}":     "alternatives",
	} {
		_, err := parseRecipe(text)
		must.Fail(t, err, expected)
	}
}

func TestMethodsNameTheLossAndTheRule(t *testing.T) {
	spec := &Model{Network: must.Get(model.Load("../../testdata/format-1/recurrent.safetensors"))}
	const caveat = "is not the method of Goetschalckx"
	if text := spec.DescribeTraining(); !strings.Contains(text, "at the last time step and contractor recurrent") || strings.Contains(text, caveat) {
		t.Errorf("got %q", text)
	}
	spec.Network.Provenance.Recipe = "{from: /absent/a.safetensors, " +
		"train: {stimuli: [masks: {folder: /absent}], loss: log_likelihood, bptt: {step_loss_weight: 0.8}}}"
	for _, expected := range []string{"weights of a.safetensors", "log-likelihood", "every time step (weight 0.8", "0.2 on the last", "through time", caveat} {
		if text := spec.DescribeTraining(); !strings.Contains(text, expected) {
			t.Errorf("%q is not in %q", expected, text)
		}
	}
}

func TestStagesInheritKeyByKey(t *testing.T) {
	expected := train.Stage{ImageSize: 16, StepCount: 3, BatchSize: 4, EpochCount: 1, LearningRate: 0.003, MaxGradientNorm: 1, KLWeight: 1,
		PenaltyWeight: 100, JacobianBound: 0.9, MaxNeumannTerms: 15, EvaluationCount: 1}
	r := mustParseRecipe(experimenttest.TinyRecipe)
	if r.Stages[0].Stage != expected {
		t.Errorf("stage 1 is %+v, expected %+v", r.Stages[0].Stage, expected)
	}
	expected.StepCount, expected.LearningRate, expected.FreezeNorms = 4, 0.001, true
	for _, r := range []*Recipe{r, mustParseRecipe(r.Text)} {
		if r.Stages[1].Stage != expected {
			t.Errorf("stage 2 is %+v, expected %+v", r.Stages[1].Stage, expected)
		}
	}
}

func TestHighMemoryUseIsLogged(t *testing.T) {
	// docs/performance.md has 1.0 GB for 8 stimuli at the paper's size.
	for batch, expected := range map[string]bool{"batch: 128": true, "batch: 128, shard: 8": false} {
		testEnv, r := experimenttest.NewEnv(t), mustParseRecipe("{hgru: , train: {stimuli: grouping-train, "+batch+"}}")
		logStageStart(testEnv, "Stage", must.Get(r.newInitialModel()), r.Stages[0].Stage, 1)
		if log := experimenttest.TakeLog(testEnv.Log); strings.Contains(log, "needs about 14 GB") != expected || strings.Contains(log, "memory") != expected {
			t.Errorf("%s: %q", batch, log)
		}
	}
}

func TestOutlinesAreDisjointAcrossSplits(t *testing.T) {
	r, testEnv := mustParseRecipe(experimenttest.TinyRecipe), experimenttest.NewEnv(t)
	setByDigest := map[string]string{}
	recordDigests := func(name string, set stimuli.Sequence) {
		for i := range set.Len() {
			digest := must.Get(must.Get(set.At(i)).Scene.Digest())
			if earlier, ok := setByDigest[digest]; ok && earlier != name {
				t.Fatalf("an outline is in both %s and %s", earlier, name)
			}
			setByDigest[digest] = name
		}
	}
	for i, name := range []string{"stage 1", "stage 2"} {
		train, validation, err := OpenStageStimuli(t.Context(), testEnv, r, i)
		if err != nil {
			t.Fatal(err)
		}
		recordDigests(name, train)
		recordDigests("validation", validation)
	}
	experiment := *r.Stages[0].Design
	experiment.Seed = r.Seed
	recordDigests("an experiment", must.Get(config.BuildStimuli(t.Context(), testEnv, &experiment)))
	if expected := (120+8+8)/2 + 100; len(setByDigest) != expected {
		t.Errorf("%d outlines, expected %d", len(setByDigest), expected)
	}
}

// The value is the start of `printf 'training 1 2' | sha256sum` (GNU coreutils 9), with its top bit set.
func TestTrainingSeedIsStable(t *testing.T) {
	if actual, expected := deriveTrainingSeed(1, 2), uint64(0xe76a114acbadc97a|1<<63); actual != expected {
		t.Errorf("got %#x, expected %#x", actual, expected)
	}
}

// An unintended change of key invalidates every user's cached training.
func TestCacheKeyIsStable(t *testing.T) {
	keys := must.Get(ComputeCommonKeys(t.Context(), experimenttest.NewEnv(t), mustParseRecipe(experimenttest.TinyRecipe)))
	if expected := "4936fec4cbb016a6cca1c7ba0c841c41657aa1f641e1b7d9bf2fa863e6af9c36"; keys[1].Hash != expected {
		t.Errorf("the key is %s, and was %s. It should change only with the version; give a new setting omitempty", keys[1].Hash, expected)
	}
}
