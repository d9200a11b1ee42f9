package training

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"xilab/experiments/internal/sliceutil"
	"xilab/experiments/internal/textfmt"
	"xilab/experiments/internal/yamlconfig"
	"xilab/internal/plural"
	"xilab/model/train"
)

// DescribeTraining describes the recipe that the model's checkpoint records.
func (m *Model) DescribeTraining() string {
	stages, initialModel, err := parseRecordedStages(m.Network.Provenance.Recipe)
	switch {
	case err != nil && strings.HasPrefix(m.Name, "paper-") && filepath.Ext(m.Name) == "":
		return "Its weights are those released by Goetschalckx et al. (2023), who trained it " +
			"with an evidential loss at the last time step and " + crbpRule + "."
	case err != nil:
		return fmt.Sprintf("Its weights are those of %s, which records no training recipe.", filepath.Base(m.Name))
	}
	rules := slices.Compact(sliceutil.Map(stages, func(stage train.Stage) string { return describeRule(stage, m.Network.IsFeedForward()) }))
	subject := "It was"
	if initialModel != "" {
		subject = "It began with the weights of " + filepath.Base(initialModel) + ", and was then"
	}
	text := textfmt.English.Sprintf("%s trained on class labels alone, in %s with %d presentations of a stimulus in all, using %s.",
		subject, plural.FormatCount(len(stages), "stage"), m.Network.Provenance.TrainingCount, strings.Join(rules, "; then "))
	if slices.ContainsFunc(stages, func(stage train.Stage) bool { return stage.StepLossWeight > 0 }) {
		text += " The loss at every time step is not the method of Goetschalckx et al. (2023), who applied it at the last step only."
	}
	return text
}

// parseRecordedStages returns the stages of a checkpoint's recipe, and the value of its key "from". Unlike NewRecipe, it needs none of the recipe's files.
func parseRecordedStages(text string) (stages []train.Stage, initialModel string, err error) {
	root, err := yamlconfig.Parse(strings.NewReader(text), yamlconfig.Position{})
	if err != nil || root.Get("train") == nil {
		return nil, "", cmp.Or(err, errors.New(`the recipe has no key "train"`))
	}
	if from := root.Get("from"); from != nil {
		initialModel = from.Text
	}
	decoder := &yamlconfig.Decoder{}
	nodes, err := listStageNodes(decoder, root.Get("train"))
	for _, node := range nodes {
		var settings stageSettings
		err = cmp.Or(err, decoder.Decode("a stage of training", node, &settings))
		stages = append(stages, settings.toStage(0))
	}
	return stages, initialModel, err
}

const crbpRule = "contractor recurrent back-propagation (Linsley et al., 2020)"

// describeRule names a stage's loss, the steps that it is applied at, and the learning rule.
func describeRule(s train.Stage, feedForward bool) string {
	loss, steps, rule := "an evidential loss (Sensoy et al., 2018)", "at the last time step", crbpRule
	switch {
	case s.CrossEntropy:
		loss = "a cross-entropy loss"
	case s.LogLikelihood:
		loss = "the Dirichlet log-likelihood loss (Sensoy et al., 2018)"
	}
	switch {
	case feedForward:
		return loss + " and back-propagation"
	case s.UnrollStepCount > 0:
		rule = "back-propagation through time"
	case s.PenaltyWeight == 0:
		rule = "recurrent back-propagation"
	}
	if s.StepLossWeight > 0 {
		steps = fmt.Sprintf("at every time step (weight %.3g on its mean over the steps, and %.3g on the last step)", s.StepLossWeight, 1-s.StepLossWeight)
	}
	return loss + " " + steps + " and " + rule
}
