package plot

import (
	"cmp"
	"errors"
	"math"

	"xilab/experiments/internal/config"
	"xilab/experiments/internal/sliceutil"
	"xilab/experiments/internal/training"
	"xilab/experiments/internal/trials"
	"xilab/figures"
	"xilab/model/train"
)

// trainingFigure plots the loss and accuracy of the trials' models during training.
type trainingFigure struct {
	Options
}

func (f *trainingFigure) listColumns() []config.Column { return nil }

func (f *trainingFigure) newDrawer(data *Data, frame figures.Frame) (figures.Drawer, error) {
	drawer := figures.Training{Frame: frame}
	for _, m := range sliceutil.Distinct(sliceutil.Map(data.Rows, func(r *trials.Row) *training.Model { return r.Model })) {
		if m.Recipe != nil {
			drawer.Runs = append(drawer.Runs, newTrainingRun(cmp.Or(m.Levels, m.String()), m.Logs))
		}
	}
	if drawer.Runs == nil {
		return nil, errors.New("training curves need a model that the experiment trains from a recipe")
	}
	return drawer, nil
}

func newTrainingRun(label string, logs [][]train.Report) figures.TrainingRun {
	return figures.TrainingRun{Label: label, Stages: sliceutil.Map(logs, func(log []train.Report) []figures.TrainingStep {
		return sliceutil.Map(log, func(r train.Report) figures.TrainingStep {
			return figures.TrainingStep{Loss: r.Loss, Accuracy: r.Accuracy, Validation: *cmp.Or(r.ValidationAccuracy, new(math.NaN()))}
		})
	})}
}

// RenderTrainingCurves returns the files of the figure of one training, by name.
func RenderTrainingCurves(label string, logs [][]train.Report) (map[string][]byte, error) {
	drawn, err := figures.Training{Runs: []figures.TrainingRun{newTrainingRun(label, logs)}}.Draw()
	if err != nil {
		return nil, err
	}
	return drawn.Files("training-curves")
}
