package train

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"testing"

	"xilab/internal/must"
	"xilab/model"
	"xilab/model/internal/modeltest"
)

var smallStage = Stage{
	ImageSize: 10, StepCount: 3, BatchSize: 12, MicroBatchSize: 6, EpochCount: 2, LearningRate: 0.02, DecayFraction: 0.3, MaxGradientNorm: 1,
	UseMuon: true, KLWeight: 0.1, AnnealEpochs: 1, PenaltyWeight: 100, JacobianBound: 0.9, MaxNeumannTerms: 15, EvaluationCount: 4,
}

func newStripes(count int, seed uint64) modeltest.Stripes {
	return modeltest.Stripes{Count: count, Seed: seed}
}

func ExampleRun() {
	architecture := model.Architecture{Cell: "hgru", Channels: 4, Kernel: 3, Steps: 3, Classes: 3}
	initial, _ := model.New(architecture, model.Input{Height: 10, Width: 10, Copies: 1}, model.InitFast, 1)
	stage := Stage{ImageSize: 10, StepCount: 3, BatchSize: 12, EpochCount: 2, LearningRate: 0.02, UnrollStepCount: 3}
	m, err := Run(context.Background(), initial, stage, modeltest.Stripes{Count: 24}, modeltest.Stripes{Count: 9, Seed: 1}, Options{})
	fmt.Println(m.Provenance.TrainingCount, m.Provenance.ValidationCount, err)
	// Output: 48 9 <nil>
}

func TestRunLearnsThreeClasses(t *testing.T) {
	modeltest.SkipIfShort(t)
	initial := modeltest.NewSmallModel()
	m := must.Get(Run(t.Context(), initial, smallStage, newStripes(900, 1), newStripes(60, 2), Options{}))
	correctCount := 0
	for i, choice := range must.Get(m.Choose(t.Context(), newStripes(150, 3), model.Options{})) {
		if choice == i%3 {
			correctCount++
		}
	}
	if correctCount < 140 || m.Provenance.ValidationCount != 60 {
		t.Errorf("%d of 150 test stimuli are correct; provenance is %+v", correctCount, m.Provenance)
	}
	if !reflect.DeepEqual(initial, modeltest.NewSmallModel()) {
		t.Error("Run modified the initial model")
	}
}

func TestRunReturnsDatasetError(t *testing.T) {
	data := modeltest.Unreadable{Stripes: newStripes(12, 1)}
	if _, err := Run(t.Context(), modeltest.NewSmallModel(), smallStage, data, data.Stripes, Options{}); !errors.Is(err, modeltest.ErrUnreadable) {
		t.Errorf("error is %v; expected %v", err, modeltest.ErrUnreadable)
	}
}

func TestEpochsArePairwisePermutations(t *testing.T) {
	loader := &batchLoader{data: newStripes(11, 0), seed: 7}
	var epochs [2][]int
	for position := range 22 {
		epochs[position/11] = append(epochs[position/11], loader.getStimulusIndex(position))
	}
	for _, order := range epochs {
		if !slices.Equal(slices.Sorted(slices.Values(order)), []int{0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10}) || order[3] != order[2]+1 {
			t.Errorf("order is %v; expected a permutation that keeps pairs adjacent", order)
		}
	}
	if slices.Equal(epochs[0], epochs[1]) {
		t.Error("the second epoch was not reshuffled")
	}
}

func TestSchedules(t *testing.T) {
	s := Stage{EpochCount: 4, LearningRate: 1, DecayFraction: 0.5, KLWeight: 2, AnnealEpochs: 2}
	constant := Stage{EpochCount: 1, LearningRate: 1, KLWeight: 2}
	actual := []float64{
		s.getLearningRate(1, 8), s.getLearningRate(5, 8), s.getLearningRate(8, 8), s.getKLWeight(1, 8), s.getKLWeight(6, 8),
		constant.getLearningRate(8, 8), constant.getKLWeight(1, 8),
	}
	if expected := []float64{1, 1, 0.25, 0.5, 2, 1, 2}; !slices.Equal(actual, expected) {
		t.Errorf("schedules give %v; expected %v", actual, expected)
	}
}

func TestStepLossRejectsTruncatedBPTT(t *testing.T) {
	stage := smallStage
	stage.StepLossWeight, stage.UnrollStepCount = 0.5, 2
	must.Fail(t, stage.Validate(), "unroll is 2", "all 3 steps")
}

// Cache keys hash this JSON, so a change to it would discard users' trained stages.
func TestStageJSONIsStable(t *testing.T) {
	for expected, stage := range map[string]Stage{
		`{"Size":0,"Steps":0,"Batch":0,"Shard":0,"Epochs":0,"Rate":0,"Decay":0,"Clip":0,"Orthogonalise":false,` +
			`"Rho":0,"Anneal":0,"Penalty":0,"Bound":0,"Terms":0,"FreezeNorms":false,"Evaluations":0}`: {},
		`{"Size":1,"Steps":2,"Batch":3,"Shard":4,"Epochs":5,"Rate":6,"Decay":7,"Clip":8,"Orthogonalise":true,` +
			`"SGD":true,"Momentum":9,"CrossEntropy":true,"LogLikelihood":true,"StepLossWeight":10,` +
			`"Rho":11,"Anneal":12,"Penalty":13,"Bound":14,"Terms":15,"Unroll":16,"Sift":17,"FreezeNorms":true,"Evaluations":18}`: {
			1, 2, 3, 4, 5, 6, 7, 8, true, true, 9, true, true, 10, 11, 12, 13, 14, 15, 16, 17, true, 18,
		},
	} {
		if actual := string(must.Get(json.Marshal(stage))); actual != expected {
			t.Errorf("JSON is %s; expected %s", actual, expected)
		}
	}
}
