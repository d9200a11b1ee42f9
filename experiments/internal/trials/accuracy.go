package trials

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/stat/combin"
	"gonum.org/v1/gonum/stat/distuv"

	"xilab/experiments/internal/config"
	"xilab/experiments/internal/env"
	"xilab/experiments/internal/sliceutil"
	"xilab/experiments/internal/training"
	"xilab/internal/plural"
	"xilab/model"
)

// A model is above chance if its choices depend on the labels at significanceLevel, and its balanced accuracy exceeds chance by chanceMargin.
const (
	significanceLevel = 0.05
	chanceMargin      = 0.1
)

// minLabelTrialCount is the fewest trials of each label with which choices can be tested against the labels.
const minLabelTrialCount = 4

// These sentences end a warning about a recurrent model.
const (
	xiCaveat        = " Its ξ should not be read as a reaction time."
	conditionCaveat = " Its ξ there should not be read as a reaction time; the analyses include those trials unless where excludes them."
)

// Accuracy reports whether a model performs the task. If it does not, its ξ is not a reaction time.
type Accuracy struct {
	Model        string `json:"model"`
	TrialCount   int    `json:"trials"`
	CorrectCount int    `json:"correct"`
	// Catch trials have the label that all trials lack, so that a constant choice does not pass. They enter no analysis.
	CatchTrialCount   int `json:"catch_trials"`
	CatchCorrectCount int `json:"catch_correct"`
	// Balanced is the mean over the labels of the fraction correct, including catch trials.
	Balanced float64 `json:"balanced"`
	// Conditions has an item for each condition that has trials.
	Conditions []ConditionAccuracy `json:"conditions"`
	// Calibration is measured at steps 0 to T on the trials and catch trials. It is empty for a feed-forward model.
	Calibration []model.StepCalibration `json:"calibration,omitempty"`
	// ValidationCalibration is the calibration that the checkpoint records, if any.
	ValidationCalibration []model.StepCalibration `json:"-"`
	// Warning is empty if the model is above chance, overall and in each condition.
	Warning string `json:"warning,omitempty"`
}

// ConditionAccuracy counts a model's correct choices in one condition.
type ConditionAccuracy struct {
	Name         string `json:"condition"` // such as "apart = 14"; empty if no factor changes the stimuli
	TrialCount   int    `json:"trials"`
	CorrectCount int    `json:"correct"`
	// IsFailing is true if the fraction correct is less than 10 percentage points above chance.
	IsFailing bool `json:"failing,omitempty"`
}

// FormatScore returns the counts as a phrase.
func (a Accuracy) FormatScore() string {
	score := fmt.Sprintf("%d of %d trials correct", a.CorrectCount, a.TrialCount)
	if a.CatchTrialCount > 0 {
		score += fmt.Sprintf(", and %d of %d catch trials that have the other answer", a.CatchCorrectCount, a.CatchTrialCount)
	}
	return score
}

// LogWarning logs the warning of accuracy, which may be nil. It is for commands that do not return the accuracy.
func LogWarning(env env.Env, accuracy *Accuracy) {
	if accuracy != nil && accuracy.Warning != "" {
		env.Logf("Warning: %s", accuracy.Warning)
	}
}

// CountCorrect returns the number of rows whose choice equals the label.
func CountCorrect(rows []*Row) (count int) {
	for _, r := range rows {
		if r.IsCorrect() {
			count++
		}
	}
	return count
}

func groupByLabel(rows []*Row) map[int][]*Row {
	groups := map[int][]*Row{}
	for _, r := range rows {
		groups[r.Stimulus.Label] = append(groups[r.Stimulus.Label], r)
	}
	return groups
}

// scoreModel returns the accuracy of m with its warning, and which conditions fail, by index.
func scoreModel(design *config.Design, m *training.Model, rows, catchRows []*Row) (a Accuracy, isFailing []bool) {
	a, all := scoreAccuracy(m.String(), rows, catchRows), slices.Concat(rows, catchRows)
	if a.Conditions, isFailing = scoreConditions(design, rows); a.Warning == "" {
		a.Warning = describeFailingAppearances(design, a.Model, all)
		if failing := a.describeFailingConditions(); failing != "" {
			a.Warning = strings.TrimSpace(strings.TrimSuffix(a.Warning, xiCaveat)+" "+failing) + conditionCaveat
		}
	}
	if m.Network.IsFeedForward() {
		a.Warning = strings.TrimSuffix(strings.TrimSuffix(a.Warning, xiCaveat), conditionCaveat)
		return a, isFailing
	}
	responses, labels := sliceutil.Map(all, func(r *Row) model.Response { return r.Response }), sliceutil.Map(all, func(r *Row) int { return r.Stimulus.Label })
	a.Calibration, a.ValidationCalibration = model.MeasureCalibration(responses, labels), m.Network.Provenance.Calibration
	return a, isFailing
}

// scoreAccuracy returns the counts and the balanced accuracy, with a warning unless the model is above chance overall.
func scoreAccuracy(modelName string, rows, catchRows []*Row) Accuracy {
	a := Accuracy{
		Model: modelName, TrialCount: len(rows), CorrectCount: CountCorrect(rows), CatchTrialCount: len(catchRows), CatchCorrectCount: CountCorrect(catchRows),
	}
	all := slices.Concat(rows, catchRows)
	groups, majorityLabel := groupByLabel(all), all[0].Stimulus.Label
	for _, label := range slices.Sorted(maps.Keys(groups)) {
		a.Balanced += float64(CountCorrect(groups[label])) / float64(len(groups[label])*len(groups))
		if len(groups[label]) > len(groups[majorityLabel]) {
			majorityLabel = label
		}
	}
	majority, chosenCount := groups[majorityLabel], 0
	for _, r := range all {
		if r.Choice == majorityLabel {
			chosenCount++
		}
	}
	chance, minorityCount := 1/float64(max(len(groups), 2)), len(all)-len(majority)
	testName, p := "Fisher's exact test", computeHypergeometricTail(len(all), len(majority), chosenCount, CountCorrect(majority))
	if minorityCount < minLabelTrialCount { // Fisher's test has no power
		testName, p = "binomial test", distuv.Binomial{N: float64(len(all)), P: chance}.Survival(float64(CountCorrect(all)-1))
	}
	// Where one trial alone has another label, its outcome is half of the balanced accuracy, and is no evidence of a bias.
	dependsOnOneTrial := minorityCount == 1 && p <= significanceLevel
	switch {
	case a.Balanced < chance+chanceMargin && !dependsOnOneTrial:
		a.Warning = fmt.Sprintf("Model %s is at or near chance on these stimuli: it gets %s (balanced accuracy %.0f%%, chance %.0f%%).",
			modelName, a.FormatScore(), 100*a.Balanced, 100*chance) + xiCaveat
	case len(groups) == 1:
		a.Warning = fmt.Sprintf("Model %s gets %s, but all have the same answer, so this cannot be told from always giving that answer.", modelName, a.FormatScore())
	case p > significanceLevel:
		a.Warning = fmt.Sprintf("Model %s may be at chance: it gets %s, which guessing could do (%s, p = %.2f).", modelName, a.FormatScore(), testName, p)
	}
	return a
}

// computeHypergeometricTail returns the probability that at least hitCount of chosenCount trials,
// drawn without replacement from totalCount, are among positiveCount given ones.
func computeHypergeometricTail(totalCount, positiveCount, chosenCount, hitCount int) (p float64) {
	logBinomial := func(n, k int) float64 { return combin.LogGeneralizedBinomial(float64(n), float64(k)) }
	for k := hitCount; k <= min(positiveCount, chosenCount); k++ {
		p += math.Exp(logBinomial(positiveCount, k) + logBinomial(totalCount-positiveCount, chosenCount-k) - logBinomial(totalCount, chosenCount))
	}
	return p
}

// scoreConditions returns the accuracy in each condition that has rows, and which conditions fail, by index.
func scoreConditions(design *config.Design, rows []*Row) (conditions []ConditionAccuracy, isFailing []bool) {
	groups, isFailing := make([][]*Row, len(design.Conditions)), make([]bool, len(design.Conditions))
	for _, r := range rows {
		groups[r.Stimulus.ConditionIndex] = append(groups[r.Stimulus.ConditionIndex], r)
	}
	chance := 1 / float64(max(len(training.ListNamedClasses(design.Info)), 2))
	for i, group := range groups {
		if len(group) > 0 {
			correctCount := CountCorrect(group)
			isFailing[i] = float64(correctCount)/float64(len(group)) < chance+chanceMargin
			conditions = append(conditions, ConditionAccuracy{design.Conditions[i].Name, len(group), correctCount, isFailing[i]})
		}
	}
	return conditions, isFailing
}

// describeFailingConditions returns a warning that lists the failing conditions. It is empty unless they hold
// at least two errors between them, since one error makes any condition of one or two trials fail.
func (a Accuracy) describeFailingConditions() string {
	const maxListedCount = 8
	var failures []string
	errorCount := 0
	for _, c := range a.Conditions {
		if c.IsFailing {
			failures = append(failures, fmt.Sprintf("%s (%d of %d correct)", cmp.Or(c.Name, "the only one"), c.CorrectCount, c.TrialCount))
			errorCount += c.TrialCount - c.CorrectCount
		}
	}
	if errorCount < 2 {
		return ""
	}
	failingCount := len(failures)
	if failingCount > maxListedCount {
		failures = append(failures[:maxListedCount], fmt.Sprintf("and %d more", failingCount-maxListedCount))
	}
	return fmt.Sprintf("Model %s is near or below chance in %d of %s: %s.",
		a.Model, failingCount, plural.FormatCount(len(a.Conditions), "condition"), strings.Join(failures, "; "))
}

// describeFailingAppearances returns a warning if the balanced accuracy is at chance for one combination of source and edits,
// such as the lowest contrast. rows include the catch trials, without which a constant choice there could look correct.
func describeFailingAppearances(design *config.Design, modelName string, rows []*Row) string {
	keys, byAppearance := getAppearanceKeys(design), map[string][]*Row{}
	for _, r := range rows {
		key := keys[r.Stimulus.ConditionIndex]
		byAppearance[key] = append(byAppearance[key], r)
	}
	var failures []string
	for _, key := range sliceutil.Distinct(keys) {
		group := byAppearance[key]
		byLabel := slices.Collect(maps.Values(groupByLabel(group)))
		if len(byLabel) < 2 || slices.ContainsFunc(byLabel, func(rows []*Row) bool { return len(rows) < minLabelTrialCount }) {
			continue
		}
		if a := scoreAccuracy(modelName, group, nil); a.Balanced < 1/float64(len(byLabel))+chanceMargin {
			first := design.Cells[group[0].Stimulus.ConditionIndex]
			constantFactors := slices.DeleteFunc(slices.Clone(design.Factors), func(f *config.Factor) bool {
				return slices.ContainsFunc(group, func(r *Row) bool { return design.Cells[r.Stimulus.ConditionIndex][f] != first[f] })
			})
			failures = append(failures, fmt.Sprintf("%s (balanced accuracy %.0f%%)", constantFactors.Describe(first), 100*a.Balanced))
		}
	}
	if failures == nil {
		return ""
	}
	return fmt.Sprintf("Model %s is at or near chance where %s.", modelName, strings.Join(failures, ", and where ")) + xiCaveat
}
