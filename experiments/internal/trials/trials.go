package trials

import (
	"context"
	"slices"

	"xilab/experiments/internal/config"
	"xilab/experiments/internal/env"
	"xilab/experiments/internal/sliceutil"
	"xilab/experiments/internal/training"
	"xilab/experiments/internal/yamlconfig"
	"xilab/model"
	"xilab/stats/table"
	"xilab/stimuli"
)

// A Row is one model's trial on one stimulus.
type Row struct {
	Stimulus  *stimuli.Stimulus
	Levels    config.Cell
	Model     *training.Model
	threshold float64 // of ε

	model.Response      // the zero value before inference
	IsFailing      bool // the model is near or below chance in this trial's condition
}

// IsCorrect reports whether the choice equals the stimulus's label.
func (r *Row) IsCorrect() bool { return r.Choice == r.Stimulus.Label }

// NewRows returns a row, without a response, for each stimulus.
func NewRows(m *training.Model, all []*stimuli.Stimulus) []*Row {
	return sliceutil.Map(all, func(s *stimuli.Stimulus) *Row { return &Row{Stimulus: s, Model: m} })
}

// GetStimuli returns the stimulus of each row.
func GetStimuli(rows []*Row) []*stimuli.Stimulus {
	return sliceutil.Map(rows, func(r *Row) *stimuli.Stimulus { return r.Stimulus })
}

// Trials has a row for each stimulus at each combination of ModelOnlyFactors, which vary slowest.
type Trials struct {
	*Experiment
	Set    *stimuli.Set
	Models []*training.Model // those that Rows refer to, in the order of ModelSpecs
	Rows   []*Row
	Table  *table.Table // in the order of Rows
}

// NewTrials returns the trials before inference. models is ModelSpecs, or the result of opening them.
func (e *Experiment) NewTrials(set *stimuli.Set, models []*training.Model) (*Trials, error) {
	set, err := matchClasses(set, models)
	if err != nil {
		return nil, err
	}
	repeats := e.ModelOnlyFactors.Cross()
	if count := len(repeats) * set.Len(); count > stimuli.MaxStimulusCount {
		return nil, e.Model.Errorf("%d models and %d stimuli give %d trials; the limit is %d", len(repeats), set.Len(), count, stimuli.MaxStimulusCount)
	}
	byLevels := map[string]*training.Model{}
	for _, m := range models {
		byLevels[m.Levels] = m
	}
	t := &Trials{Experiment: e, Set: set, Models: models}
	for _, repeat := range repeats {
		cells := sliceutil.Map(e.Design.Cells, repeat.Merge)
		byCondition := sliceutil.Map(cells, func(c config.Cell) *training.Model { return byLevels[e.ModelFactors.Describe(c)] })
		thresholds := sliceutil.Map(cells, func(c config.Cell) float64 { return e.thresholds[e.thresholdFactors.Describe(c)] })
		for _, s := range set.Stimuli {
			i := s.ConditionIndex
			t.Rows = append(t.Rows, &Row{Stimulus: s, Levels: cells[i], Model: byCondition[i], threshold: thresholds[i]})
		}
	}
	levels := e.Factors.BuildColumns(sliceutil.Map(t.Rows, func(r *Row) config.Cell { return r.Levels }))
	t.Table = config.JoinColumns(levels, BuildStimulusTable(set, GetStimuli(t.Rows)).Columns())
	return t, nil
}

// responseKey identifies the rows that share a response, because they differ only in a threshold or in the decision stage.
type responseKey struct {
	model    *training.Model
	stimulus *stimuli.Stimulus
}

// GroupByModel returns, for each element of Models, the first row of each stimulus that it sees. A model whose conditions gave no stimuli has none.
func (t *Trials) GroupByModel() [][]*Row {
	groups, isListed := map[*training.Model][]*Row{}, map[responseKey]bool{}
	for _, r := range t.Rows {
		if key := (responseKey{r.Model, r.Stimulus}); !isListed[key] {
			groups[r.Model], isListed[key] = append(groups[r.Model], r), true
		}
	}
	return sliceutil.Map(t.Models, func(m *training.Model) []*Row { return groups[m] })
}

// ListLoadedModels returns the models that have weights.
func (t *Trials) ListLoadedModels() []*training.Model {
	return slices.DeleteFunc(slices.Clone(t.Models), func(m *training.Model) bool { return m.Network == nil })
}

// A Result is trials with their responses.
type Result struct {
	Trials
	Accuracy  []Accuracy // of each model that has rows; empty unless the stimuli have labels
	Threshold *Threshold
}

// Complete trains the opened models where necessary, runs them, and adds their columns to the table.
func (t *Trials) Complete(ctx context.Context, env env.Env) (*Result, error) {
	result, completed := &Result{Trials: *t}, map[responseKey]*Row{}
	result.Models = slices.Clone(t.Models)
	for i, pending := range t.GroupByModel() {
		if len(pending) == 0 {
			continue
		}
		rows, accuracy, err := RunModel(ctx, env, t.Design, pending)
		if err != nil {
			return nil, err
		}
		for j, row := range rows {
			completed[responseKey{pending[j].Model, row.Stimulus}] = row
		}
		if result.Models[i] = rows[0].Model; accuracy != nil {
			result.Accuracy = append(result.Accuracy, *accuracy)
		}
	}
	result.Rows = sliceutil.Map(t.Rows, func(r *Row) *Row {
		row := *completed[responseKey{r.Model, r.Stimulus}]
		row.Levels, row.threshold = r.Levels, r.threshold
		return &row
	})
	result.Table = config.JoinColumns(t.Table.Columns(), buildModelColumns(result.Rows, t.Set.IsLabeled))
	result.Threshold = t.summarizeThreshold(result.Table)
	return result, nil
}

// RunModel returns copies of pending, which share one opened model, with their responses. It trains the model if necessary.
// The accuracy is nil unless the stimuli have labels.
func RunModel(ctx context.Context, env env.Env, design *config.Design, pending []*Row) ([]*Row, *Accuracy, error) {
	m, err := pending[0].Model.EnsureTrained(ctx, env)
	if err != nil {
		return nil, nil, err
	}
	rows, err := completeRows(ctx, env, m, pending, "Responses")
	if err != nil || !design.Info.IsLabeled {
		return rows, nil, err
	}
	catchStimuli, err := BuildCatchStimuli(ctx, design, rows)
	if err != nil {
		return nil, nil, err
	}
	catchRows, err := completeRows(ctx, env, m, NewRows(m, catchStimuli), "Catch trials")
	if err != nil {
		return nil, nil, err
	}
	accuracy, isFailing := scoreModel(design, m, rows, catchRows)
	for _, r := range rows {
		r.IsFailing = isFailing[r.Stimulus.ConditionIndex]
	}
	return rows, &accuracy, nil
}

// completeRows returns copies of pending with m and its responses. label names the progress bar.
func completeRows(ctx context.Context, env env.Env, m *training.Model, pending []*Row, label string) ([]*Row, error) {
	compute := ComputeResponses
	if m.Network.IsFeedForward() {
		compute = computeFeedForwardResponses
	}
	responses, err := compute(ctx, env, m.Network, GetStimuli(pending), label)
	rows := make([]*Row, len(responses))
	for i, response := range responses {
		rows[i] = &Row{Stimulus: pending[i].Stimulus, Levels: pending[i].Levels, Model: m, Response: response}
	}
	return rows, err
}

// CheckRecurrent returns an error, at position, if a row that can meet where has a feed-forward model.
func (t *Trials) CheckRecurrent(where config.Filter, position yamlconfig.Position) error {
	indices, _ := where.RestrictTo(t.Table).FindRows(t.Table) // Filter.Check reports the error
	for _, i := range indices {
		if m := t.Rows[i].Model; m.GetArchitecture().IsFeedForward() {
			return position.Errorf("model %s cannot be used here. %v. Use correct or choice, or exclude that model with where", m, m.GetArchitecture().CheckRecurrent())
		}
	}
	return nil
}
