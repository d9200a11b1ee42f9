package training

import (
	"cmp"
	"errors"
	"slices"

	"xilab/experiments/internal/config"
	"xilab/experiments/internal/yamlconfig"
	"xilab/model"
	"xilab/model/train"
)

// stageSettings holds the keys of one training stage. The defaults are the paper's, except for epochs and annealing.
type stageSettings struct {
	Stimuli         *yamlconfig.Node `json:"stimuli" jsonschema:"required"`                     // as in an experiment
	TrainingCount   int              `json:"count" jsonschema:"minimum=2,maximum=100000000"`    // 0 means all of the source's stimuli
	ValidationCount int              `json:"validation" jsonschema:"minimum=2,maximum=1000000"` // held-out stimuli
	HoldoutFraction float64          `json:"holdout" jsonschema:"minimum=0.0001,maximum=0.9"`   // of the source's outlines

	ImageSize      int                `json:"size"`                                                                     // the side of the model's input, in px
	StepCount      int                `json:"steps"`                                                                    // 0 means the network's
	BatchSize      int                `json:"batch"`                                                                    // stimuli in an optimizer step
	MicroBatchSize int                `json:"shard"`                                                                    // stimuli that share batch statistics
	EpochCount     int                `json:"epochs"`                                                                   // passes over the stimuli
	Adam           adamSettings       `json:"adam"`                                                                     // the default optimizer
	SGD            *sgdSettings       `json:"sgd"`                                                                      // replaces adam
	Loss           string             `json:"loss" jsonschema:"enum=evidential,enum=log_likelihood,enum=cross_entropy"` // the default is evidential
	Evidential     evidentialSettings `json:"evidential"`                                                               // the KL term of the loss
	CRBP           crbpSettings       `json:"crbp"`                                                                     // the default training rule
	RBP            *rbpSettings       `json:"rbp"`                                                                      // replaces crbp, without its penalty
	BPTT           *bpttSettings      `json:"bptt"`                                                                     // replaces C-RBP
	// candidates for each item of a batch; the hardest is trained on
	HardMiningFactor int `json:"sift"`
	// the cell's norms use their running statistics
	FreezeNorms bool `json:"freeze_norms"`
	// validations, evenly spaced; the best model is kept
	EvaluationCount int `json:"evaluations"`

	Stages *yamlconfig.Node `json:"stages"` // declared so that it is suggested for a misspelled key
}

// optimizerSettings holds the keys common to the optimizers.
type optimizerSettings struct {
	LearningRate    float64 `json:"rate"`  // the learning rate
	DecayFraction   float64 `json:"decay"` // the last fraction of the stage, over which the rate falls to 0
	MaxGradientNorm float64 `json:"clip"`  // the largest gradient norm
}

type sgdSettings struct {
	optimizerSettings
	Momentum float64 `json:"momentum"` // the fraction of the velocity that a step keeps
}

func (s *sgdSettings) SetDefaults() { s.LearningRate, s.Momentum = 0.01, 0.9 }

type adamSettings struct {
	optimizerSettings
	// UseMuon applies Muon's update to the hidden filters.
	UseMuon bool `json:"orthogonalise"`
}

type evidentialSettings struct {
	KLWeight float64 `json:"rho"`    // the weight of the KL term
	Anneal   float64 `json:"anneal"` // the epochs over which rho rises from 0
}

type crbpSettings struct {
	PenaltyWeight float64 `json:"penalty"` // the weight of the penalty on the Jacobian
	Bound         float64 `json:"bound"`   // the column sum of the Jacobian above which the penalty applies
	TermCount     int     `json:"terms"`   // the most terms of the Neumann series
}

// rbpSettings holds the keys of C-RBP without the penalty.
type rbpSettings struct {
	TermCount int `json:"terms"` // the most terms of the Neumann series
}

func (r *rbpSettings) SetDefaults() { r.TermCount = 15 }

type bpttSettings struct {
	UnrollStepCount int `json:"unroll"` // the number of final steps in the backward pass; 0 selects C-RBP
	// StepLossWeight is the fraction of the loss that is a mean over all time steps.
	StepLossWeight float64 `json:"step_loss_weight" jsonschema:"minimum=0,maximum=1"`
}

func (b *bpttSettings) SetDefaults() { b.UnrollStepCount = model.MaxSteps }

func (s *stageSettings) SetDefaults() {
	*s = stageSettings{
		ImageSize: 150, BatchSize: 128, EpochCount: 1, EvaluationCount: 1,
		Adam: adamSettings{optimizerSettings: optimizerSettings{LearningRate: 0.001}}, Evidential: evidentialSettings{KLWeight: 1},
		CRBP: crbpSettings{PenaltyWeight: 100, Bound: 0.9, TermCount: 15},
	}
}

// toStage converts s to a train.Stage, with defaultStepCount time steps unless s sets them.
func (s *stageSettings) toStage(defaultStepCount int) train.Stage {
	bptt := cmp.Or(s.BPTT, &bpttSettings{})
	stage := train.Stage{
		UnrollStepCount: bptt.UnrollStepCount, StepLossWeight: bptt.StepLossWeight, HardMiningFactor: s.HardMiningFactor,
		ImageSize: s.ImageSize, StepCount: cmp.Or(s.StepCount, defaultStepCount), BatchSize: s.BatchSize, MicroBatchSize: s.MicroBatchSize, EpochCount: s.EpochCount,
		LearningRate: s.Adam.LearningRate, DecayFraction: s.Adam.DecayFraction, MaxGradientNorm: s.Adam.MaxGradientNorm, UseMuon: s.Adam.UseMuon,
		KLWeight: s.Evidential.KLWeight, AnnealEpochs: s.Evidential.Anneal,
		PenaltyWeight: s.CRBP.PenaltyWeight, JacobianBound: s.CRBP.Bound, MaxNeumannTerms: s.CRBP.TermCount,
		FreezeNorms: s.FreezeNorms, EvaluationCount: s.EvaluationCount,
	}
	if s.SGD != nil {
		stage.UseSGD, stage.Momentum = true, s.SGD.Momentum
		stage.LearningRate, stage.DecayFraction, stage.MaxGradientNorm = s.SGD.LearningRate, s.SGD.DecayFraction, s.SGD.MaxGradientNorm
	}
	if s.RBP != nil {
		stage.PenaltyWeight, stage.MaxNeumannTerms = 0, s.RBP.TermCount
	}
	stage.CrossEntropy, stage.LogLikelihood = s.Loss == "cross_entropy", s.Loss == "log_likelihood"
	return stage
}

// A Stage is one stage of training, with its stimuli.
type Stage struct {
	train.Stage
	Design   *config.Design
	labelMap LabelMap
	split    splitSettings
	position yamlconfig.Position
}

func (s *Stage) getInput() model.Input {
	return model.Input{Height: s.ImageSize, Width: s.ImageSize, Copies: 1, Dots: s.Design.Info.HasDots}
}

// recurrentKeys lists the stage keys that apply only to recurrent networks.
var recurrentKeys = []string{"steps", "crbp", "rbp", "bptt", "sift", "freeze_norms"}

func newStage(d *yamlconfig.Decoder, n *yamlconfig.Node, a model.Architecture) (*Stage, error) {
	var settings stageSettings
	original := *n
	if err := cmp.Or(checkExclusiveKeys(n), d.Decode("a stage of training", n, &settings)); err != nil {
		return nil, err
	}
	// Decoding records the defaults, even those of keys that this stage cannot have.
	n.Entries = slices.DeleteFunc(slices.Clone(n.Entries), func(e yamlconfig.Entry) bool {
		return findConflictingKey(&original, e.Key.Text) != "" || a.IsFeedForward() && slices.Contains(recurrentKeys, e.Key.Text)
	})
	for _, key := range recurrentKeys {
		if value := original.Get(key); value != nil && a.IsFeedForward() {
			return nil, value.Errorf("%s is for recurrent networks, and %s is feed-forward", key, a.Cell)
		}
	}
	if settings.RBP != nil && settings.BPTT != nil && settings.BPTT.UnrollStepCount > 0 {
		return nil, n.Get("rbp").Errorf("rbp and bptt are alternatives; keep one")
	}
	if settings.Stages != nil {
		return nil, settings.Stages.Wrap(errors.New("a stage cannot have nested stages"))
	}
	s := &Stage{Stage: settings.toStage(a.Steps), position: n.Position}
	s.split = splitSettings{settings.TrainingCount, settings.ValidationCount, settings.HoldoutFraction}
	if err := s.Validate(); err != nil {
		return nil, n.WrapWithPosition(err)
	}
	set, err := config.OpenStimuli(d, settings.Stimuli)
	if err != nil {
		return nil, err
	}
	if s.Design, err = config.NewDesign(set.Stimuli, set.Factors, d.Variables); err != nil {
		return nil, err
	}
	if err := a.CheckInput(s.getInput()); err != nil {
		return nil, n.WrapWithPosition(err)
	}
	if !s.Design.Info.IsLabeled {
		return nil, set.Stimuli.Errorf("these stimuli have no labels to train on; they need dots, or an index with a column of labels")
	}
	set.Factors.PreserveLabels()
	return s, set.Factors.CheckUsed(set.Stimuli)
}
