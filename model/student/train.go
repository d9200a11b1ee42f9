package student

import (
	"context"
	"errors"
	"fmt"
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"xilab/internal/validate"
)

// Descent is full-batch gradient descent on the loss Σ(y − ŷ)² / 2P, for P stimuli.
//
// The largest stable learning rate falls as 1 / Nρ², so no single rate suits a sweep. A step that would increase the loss is
// therefore rejected and the rate halved. Each accepted step increases the rate by 2%, up to Rate.
type Descent struct {
	Rate        float64
	Epochs      int     // the maximum number of steps, including rejected ones
	TargetError float64 // the [Task.Error] at or below which training has converged, and stops
}

// Progress is the state of training after an epoch.
type Progress struct {
	Epoch        int
	Time         float64 // the sum of the steps' rates, which is the time of [Theory]
	Error        float64 // see [Task.Error]
	HalvingCount int     `json:"Halvings"` // rejected steps
	Converged    bool
}

// Train returns a trained copy of n. Reaching d.Epochs is not an error, but leaves Converged false. visit, if not nil, is
// called before the first epoch and after each; it must not retain or modify the network.
func (n *Network) Train(ctx context.Context, task Task, d Descent, visit func(*Network, Progress)) (*Network, Progress, error) {
	const rateGrowth = 1.02
	var p Progress
	targetSumOfSquares := math.Pow(mat.Norm(task.Targets, 2), 2)
	if !(d.Rate > 0) || math.IsInf(d.Rate, 0) {
		return nil, p, validate.Errorf("rate", d.Rate, "; it must be finite and above 0")
	} else if targetSumOfSquares == 0 {
		return nil, p, errors.New("every target is 0, so the relative error is undefined")
	}
	student, candidate := n.clone(), n.clone()
	compiled := candidate.compile(task)
	gradients := make([][]float64, len(n.Weights))
	stimulusCount, _ := task.Inputs.Dims()
	for rate := d.Rate; ; p.Epoch++ {
		compiled.run()
		switch loss := getElements(compiled.loss)[0] / targetSumOfSquares; {
		case p.Epoch == 0 && !(loss < math.Inf(1)):
			return nil, p, fmt.Errorf("loss is %g at epoch 0; reduce mlp.scale or the number of layers in mlp.hidden (%d)", loss, len(n.Weights)-1)
		case p.Epoch > 0 && !(loss <= p.Error):
			rate, p.HalvingCount = rate/2, p.HalvingCount+1
		default:
			if p.Epoch > 0 {
				p.Time, rate = p.Time+rate, min(d.Rate, rateGrowth*rate)
			}
			p.Error, p.Converged = loss, loss <= d.TargetError
			for i, w := range student.Weights {
				w.Copy(candidate.Weights[i])
				gradients[i] = append(gradients[i][:0], getElements(compiled.gradients[i])...)
			}
		}
		if visit != nil {
			visit(student, p)
		}
		if p.Converged || p.Epoch >= d.Epochs || ctx.Err() != nil {
			return student, p, ctx.Err()
		}
		for i, w := range candidate.Weights {
			floats.AddScaledTo(w.RawMatrix().Data, student.Weights[i].RawMatrix().Data, -rate/float64(2*stimulusCount), gradients[i])
		}
	}
}
