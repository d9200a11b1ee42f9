package train

import (
	"cmp"
	"fmt"

	"xilab/internal/validate"
	"xilab/model"
	"xilab/model/internal/backprop"
	"xilab/model/internal/graph"
	"xilab/model/internal/nn"
	"xilab/model/internal/optimizer"
)

// Stage is one stage of training. A recipe is a list of stages, each of which starts from the previous stage's model.
//
// Cache keys and resumable checkpoints depend on its JSON, so the keys and their order are fixed. A new field needs omitzero.
type Stage struct {
	ImageSize int `json:"Size"`  // side of the square input, in pixels
	StepCount int `json:"Steps"` // T
	BatchSize int `json:"Batch"` // stimuli in an optimizer step
	// MicroBatchSize is the number of stimuli that share batch statistics and the stopping test of the Neumann series,
	// as on each of the authors' four GPUs. 0 means BatchSize.
	MicroBatchSize int `json:"Shard"`
	EpochCount     int `json:"Epochs"`

	LearningRate    float64 `json:"Rate"`
	DecayFraction   float64 `json:"Decay"` // the final fraction of the stage, over which the learning rate falls linearly to 0
	MaxGradientNorm float64 `json:"Clip"`  // 0 means no clipping

	// UseMuon gives the hidden weights Muon's step instead of Adam's, which about halves the number of stimuli that they need.
	// The paper does not use it.
	UseMuon bool `json:"Orthogonalise"`

	// UseSGD replaces Adam by stochastic gradient descent with the given Momentum.
	UseSGD   bool    `json:"SGD,omitzero"`
	Momentum float64 `json:"Momentum,omitzero"`

	// CrossEntropy replaces the evidential loss. Nothing then trains ε to be an uncertainty.
	CrossEntropy bool `json:"CrossEntropy,omitzero"`
	// LogLikelihood replaces the squared-error risk of the evidential loss by the Dirichlet negative log-likelihood.
	LogLikelihood bool `json:"LogLikelihood,omitzero"`
	// StepLossWeight is the fraction of the loss that is a mean over all time steps; the rest is the loss at step T.
	// Above 0 it trains ε at every step that ξ integrates, which the paper's rule does not, and requires BPTT through all steps.
	StepLossWeight float64 `json:"StepLossWeight,omitzero"`

	KLWeight     float64 `json:"Rho"`    // the weight of the loss's KL term, the paper's ρ
	AnnealEpochs float64 `json:"Anneal"` // epochs over which that weight rises linearly from 0

	PenaltyWeight   float64 `json:"Penalty"` // the weight of the Lipschitz penalty, the paper's γ; 0 gives plain RBP
	JacobianBound   float64 `json:"Bound"`   // the Jacobian's column sum above which the penalty applies, the paper's λ
	MaxNeumannTerms int     `json:"Terms"`

	// UnrollStepCount, if positive, replaces C-RBP by BPTT through that many of the last steps, with no penalty.
	// A value of at least T covers all steps.
	UnrollStepCount int `json:"Unroll,omitzero"`

	// HardMiningFactor, if above 1, evaluates that many candidates for each stimulus of a batch, and trains on the hardest.
	HardMiningFactor int `json:"Sift,omitzero"`

	// FreezeNorms makes the cell's norms use their running statistics, as in evaluation. Otherwise the early
	// time steps, which ξ measures, are normalized differently in training and in evaluation.
	FreezeNorms bool `json:"FreezeNorms"`
	// EvaluationCount is the number of evenly spaced validations, of which the last is at the end. 0 means 1.
	// The stage's result is the model with the highest validation accuracy.
	EvaluationCount int `json:"Evaluations"`
}

// Validate returns an error for the first invalid setting. It names a setting by its key in a recipe.
func (s Stage) Validate() error {
	const maxValue = 1_000_000
	err := cmp.Or(
		validate.Range("size", s.ImageSize, 1, model.MaxSize),
		validate.Range("steps", s.StepCount, 1, model.MaxSteps),
		validate.Range("epochs", s.EpochCount, 1, maxValue),
		// The readout's norm subtracts the batch mean, which leaves no signal in a batch of one.
		validate.Range("batch", s.BatchSize, 2, model.MaxBatch),
		validate.Range("shard", s.getMicroBatchSize(), 2, s.BatchSize),
		validate.Range("terms", s.MaxNeumannTerms, 0, model.MaxSteps),
		validate.Range("evaluations", s.EvaluationCount, 0, maxValue),
		validate.Range("sift", s.HardMiningFactor, 0, 1000),
		validate.Range("unroll", s.UnrollStepCount, 0, model.MaxSteps),
		validate.Range("rate", s.LearningRate, 1e-12, 1),
		validate.Range("decay", s.DecayFraction, 0, 1),
		validate.Range("clip", s.MaxGradientNorm, 0, maxValue),
		validate.Range("momentum", s.Momentum, 0, 1),
		validate.Range("rho", s.KLWeight, 0, maxValue),
		validate.Range("anneal", s.AnnealEpochs, 0, maxValue),
		validate.Range("penalty", s.PenaltyWeight, 0, maxValue),
		validate.Range("bound", s.JacobianBound, 0, maxValue),
		validate.Range("step_loss_weight", s.StepLossWeight, 0, 1),
	)
	switch {
	case err != nil:
		return err
	case s.BatchSize%s.getMicroBatchSize() != 0:
		return validate.Errorf("shard", s.MicroBatchSize, ", which does not divide the batch of %d", s.BatchSize)
	case s.StepLossWeight > 0 && s.UnrollStepCount < s.StepCount:
		return validate.Errorf("unroll", s.UnrollStepCount, ", but step_loss_weight %g requires BPTT through all %d steps", s.StepLossWeight, s.StepCount)
	}
	return nil
}

// adaptModel validates s, and returns a copy of m with the image size and step count of s.
func (s Stage) adaptModel(m *model.Model) (*model.Model, error) {
	if m.IsFeedForward() && (m.Input.Height != s.ImageSize || m.Input.Width != s.ImageSize) {
		return nil, fmt.Errorf("size is %d px, but a feed-forward network's weights fit only its initial %d x %d", s.ImageSize, m.Input.Width, m.Input.Height)
	}
	m = m.Clone()
	m.Steps, m.Input.Height, m.Input.Width = s.StepCount, s.ImageSize, s.ImageSize
	return m, cmp.Or(s.Validate(), m.CheckInput(m.Input))
}

func (s Stage) getMicroBatchSize() int { return cmp.Or(s.MicroBatchSize, s.BatchSize) }

// countCandidates returns the number of stimuli that an optimizer step consumes.
func (s Stage) countCandidates() int { return s.BatchSize * max(s.HardMiningFactor, 1) }

// getLearningRate returns the learning rate at step, counted from 1, of totalSteps.
func (s Stage) getLearningRate(step, totalSteps int) float64 {
	return s.LearningRate * min(1, float64(totalSteps-step+1)/(s.DecayFraction*float64(totalSteps)))
}

// getKLWeight returns the KL weight at step, counted from 1, of totalSteps. The paper raises it per epoch, and the authors' code per step.
func (s Stage) getKLWeight(step, totalSteps int) float64 {
	return s.KLWeight * min(1, float64(step)/(s.AnnealEpochs*float64(totalSteps)/float64(s.EpochCount)))
}

func (s Stage) getBackpropConfig() backprop.Config {
	return backprop.Config{
		BatchSize: s.getMicroBatchSize(), MicroBatchCount: s.BatchSize / s.getMicroBatchSize(),
		CrossEntropy: s.CrossEntropy, LogLikelihood: s.LogLikelihood, StepLossWeight: s.StepLossWeight,
		PenaltyWeight: s.PenaltyWeight, JacobianBound: s.JacobianBound, MaxNeumannTerms: s.MaxNeumannTerms,
		UnrollStepCount: s.UnrollStepCount, FreezeNorms: s.FreezeNorms,
	}
}

func (s Stage) newOptimizer(b graph.Backend, m *model.Model) *optimizer.Optimizer {
	network := nn.New(m.GetNetworkConfig())
	config := optimizer.Config{UseSGD: s.UseSGD, Momentum: s.Momentum, UseMuon: s.UseMuon}
	return optimizer.New(b, config, network.ListParameters(), network.HiddenWeightNames)
}
