package train

import (
	"math"
	"testing"
	"time"

	"xilab/internal/must"
	"xilab/model"
	"xilab/model/internal/modeltest"
)

// measureMinTrainingTime returns the least of several estimates, which excludes delays from other processes.
// It requires each to be positive, to be at most the elapsed time of its measurement, and to leave m unchanged.
func measureMinTrainingTime(t *testing.T, m *model.Model, stage Stage) float64 {
	digest, minSeconds := m.Digest(), math.Inf(1)
	for range 5 {
		start := time.Now()
		seconds := must.Get(MeasureTrainingTime(t.Context(), m, stage, model.Options{ThreadCount: 1}))
		// Each timed batch has at least 4 stimuli.
		if maxSeconds := time.Since(start).Seconds() / 4; !(seconds > 0 && seconds <= maxSeconds) {
			t.Errorf("%s: the estimate is %g s; expected above 0 and at most %g s", m.Describe(), seconds, maxSeconds)
		}
		minSeconds = min(minSeconds, seconds)
	}
	if m.Digest() != digest {
		t.Errorf("%s: the measurement modified the weights", m.Describe())
	}
	return minSeconds
}

func TestTrainingTimeGrowsWithWork(t *testing.T) {
	m, short := modeltest.NewSmallModel(), smallStage
	short.ImageSize, short.UnrollStepCount = 24, model.MaxSteps
	long := short
	long.StepCount = 30 * short.StepCount
	shortSeconds, longSeconds := measureMinTrainingTime(t, m, short), measureMinTrainingTime(t, m, long)
	if !(longSeconds > 4*shortSeconds) {
		t.Errorf("the estimate is %g s for %d steps and %g s for %d", shortSeconds, short.StepCount, longSeconds, long.StepCount)
	}
	long.HardMiningFactor = 1000 // so nearly every stimulus is only evaluated
	if seconds := measureMinTrainingTime(t, m, long); !(seconds < longSeconds && seconds > longSeconds/100) {
		t.Errorf("the estimate is %g s with hard mining and %g s without; expected the cost of inference", seconds, longSeconds)
	}
}

func TestTrainingTimeOfFeedForwardNetwork(t *testing.T) {
	architecture := modeltest.FeedForward("vit", model.Variant{Width: 0.01, Dropout: 0.1, Patch: 5}, 3)
	m := must.Get(model.New(architecture, modeltest.NewInput(10, 10, false), model.InitPaper, 1))
	measureMinTrainingTime(t, m, Stage{ImageSize: 10, StepCount: 1, BatchSize: 4, EpochCount: 1, LearningRate: 0.1, UseSGD: true})
}
