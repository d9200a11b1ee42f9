package similarity

import (
	"context"
	"fmt"
	"slices"

	"gonum.org/v1/gonum/mat"

	"xilab/experiments/internal/cache"
	"xilab/experiments/internal/config"
	"xilab/experiments/internal/env"
	"xilab/experiments/internal/sliceutil"
	"xilab/experiments/internal/trials"
	"xilab/experiments/internal/yamlconfig"
	"xilab/internal/suggest"
	"xilab/metrics"
	"xilab/stats/table"
)

// Increment RecoveryStage's version whenever a measure, or the sampling of stimuli or noise, changes numerically.
var RecoveryStage = cache.Stage{Name: "recovery", Version: 1}

// RecoverySettings configure model recovery: whether the measures identify the model family of a simulated participant.
type RecoverySettings struct {
	Among        string        `json:"among" jsonschema:"required"`                // the factor whose levels are the families
	MeasureNames []MeasureName `json:"measures"`                                   // by default, all that apply
	Noise        []float64     `json:"noise"`                                      // on the participant, relative to its signal
	Stimuli      []int         `json:"stimuli"`                                    // stimulus counts; by default, all stimuli
	Draws        int           `json:"draws" jsonschema:"minimum=1,maximum=10000"` // of stimuli and noise
	Accuracy     float64       `json:"accuracy" jsonschema:"minimum=0,maximum=1"`  // a model below it gets a warning
	Recording
}

func (s *RecoverySettings) SetDefaults() { s.Noise, s.Draws, s.Grid = []float64{0}, 10, defaultGrid }

func (s *RecoverySettings) Validate() error {
	distinctCount := len(slices.Compact(slices.Sorted(slices.Values(s.Noise)))) + len(slices.Compact(slices.Sorted(slices.Values(s.Stimuli))))
	switch {
	case len(s.Noise) == 0 || slices.Min(s.Noise) < 0 || slices.Max(s.Noise) > 1000:
		return fmt.Errorf("noise is %v; it must have levels from 0 to 1000", s.Noise)
	case len(s.Stimuli) > 0 && slices.Min(s.Stimuli) < 3:
		return fmt.Errorf("stimuli is %v; each number must be at least 3", s.Stimuli)
	case distinctCount < len(s.Noise)+len(s.Stimuli):
		return fmt.Errorf("a level is given twice in noise, %v, or in stimuli, %v", s.Noise, s.Stimuli)
	}
	return nil
}

// A Recovery treats each model of an experiment in turn as the participant. The candidates are the models of every family that differ
// from it in the other factors, such as the seed. Thus each family has the same number of candidates, and none shares the participant's
// initial weights or training stimuli.
type Recovery struct {
	RecoverySettings
	node               *yamlconfig.Node
	modelFactors       config.Factors
	family             *config.Factor
	otherFactors       config.Factors
	Cells              []config.Cell // of the models
	Measures           []metrics.Measure
	summary, confusion *config.DetailTable
}

// NewRecovery checks settings, which were decoded from node, against the models of e.
func NewRecovery(settings RecoverySettings, node *yamlconfig.Node, e *trials.Experiment) (_ *Recovery, err error) {
	v, names := &Recovery{RecoverySettings: settings, node: node, modelFactors: e.ModelFactors, Cells: e.ModelFactors.Cross()}, e.ModelFactors.GetNames()
	i := slices.Index(names, v.Among)
	if i < 0 {
		return nil, node.Get("among").Wrap(suggest.NewUnknownError("factor of the model", v.Among, names))
	}
	v.family, v.otherFactors = e.ModelFactors[i], slices.Delete(slices.Clone(e.ModelFactors), i, i+1)
	switch {
	case len(e.ModelOnlyFactors) < len(e.ModelFactors):
		return nil, node.Errorf("every model must see the same stimuli, so no factor may change both")
	case len(v.family.Labels) < 2 || len(v.otherFactors.Cross()) < 2:
		return nil, node.Errorf("recovery needs two levels of %s or more, and two models or more of each, "+
			"from a factor such as run: [1, 2, 3] with seed: $run", v.Among)
	}
	if v.Measures, err = SelectMeasures(v.MeasureNames, NewEmptySystem(true, e.Design.Info.IsLabeled)); err != nil {
		return nil, node.Get("measures").Wrap(err)
	}
	v.summary = &config.DetailTable{FileName: "recovery.csv", SharedColumns: names, OwnColumns: []string{"measure", "noise", "stimuli", "recovered"}}
	v.confusion = &config.DetailTable{
		FileName: "confusions.csv", SharedColumns: names, OwnColumns: []string{"measure", "candidate", "noise", "stimuli", "chosen", "score"},
	}
	return v, nil
}

// ListDetails returns the tables that Run builds.
func (v *Recovery) ListDetails() config.DetailTables {
	return config.DetailTables{v.summary, v.confusion}
}

// Check rejects stimulus counts above that of t, and measures that do not apply to one of its models.
func (v *Recovery) Check(t *trials.Trials) error {
	for _, m := range t.Models {
		if m.GetArchitecture().IsFeedForward() && !slices.Equal(v.MeasureNames, []MeasureName{"error_consistency"}) {
			return v.node.Errorf("model %s is feed-forward, so it needs measures: [error_consistency]", m)
		}
	}
	if availableCount := t.Set.Len(); availableCount > metrics.MaxConditions {
		return v.node.Errorf("the experiment has %d stimuli, and the limit for a comparison is %d", availableCount, metrics.MaxConditions)
	} else if len(v.Stimuli) > 0 && slices.Max(v.Stimuli) > availableCount {
		return v.node.Get("stimuli").Errorf("recovery asks for %d stimuli, but the experiment has %d", slices.Max(v.Stimuli), availableCount)
	}
	return nil
}

// A simulatedStudy indexes a participant, a noise level and a stimulus count.
type simulatedStudy struct{ participant, noise, size int }

// listStudies lists the studies of one draw. Each has a row of scores for every measure.
func (v *Recovery) listStudies() (all []simulatedStudy) {
	for size := range v.Stimuli {
		for participant := range v.Cells {
			for noise := range v.Noise {
				all = append(all, simulatedStudy{participant, noise, size})
			}
		}
	}
	return all
}

// Draw samples stimuli and noise once, and returns each family's mean score, with one row per measure of each study. Smaller stimulus
// sets are subsets of larger ones, and all noise levels scale the same sample.
func (v *Recovery) Draw(ctx context.Context, systems []metrics.System, seed uint64, drawIndex int) (*mat.Dense, error) {
	labels := systems[0].Labels()
	NewRandom("subset", seed, drawIndex).Shuffle(len(labels), func(i, j int) { labels[i], labels[j] = labels[j], labels[i] })
	var candidates []metrics.System
	studies, candidatesPerFamily := v.listStudies(), float64(len(v.otherFactors.Cross())-1)
	scores := mat.NewDense(len(studies)*len(v.Measures), len(v.family.Labels), nil)
	for i, s := range studies {
		subset := labels[:v.Stimuli[s.size]]
		if i == 0 || s.size != studies[i-1].size {
			candidates = sliceutil.Map(systems, func(system metrics.System) metrics.System { return system.Select(subset) })
		}
		participant := systems[s.participant].AddNoise(v.Noise[s.noise], NewRandom("noise", seed, drawIndex, s.participant)).Select(subset)
		for k, c := range v.Cells {
			if v.otherFactors.Describe(c) == v.otherFactors.Describe(v.Cells[s.participant]) {
				continue
			}
			values, _, err := MeasureAll(v.Measures, participant, candidates[k])
			if err != nil {
				return nil, err
			}
			for m, value := range values {
				scores.RawRowView(i*len(v.Measures) + m)[c[v.family]] += value / candidatesPerFamily
			}
		}
		if ctx.Err() != nil {
			return nil, ctx.Err()
		}
	}
	return scores, nil
}

// Run returns the recovery's tables for the completed trials r, and its warnings.
func (v *Recovery) Run(ctx context.Context, env env.Env, r *trials.Result) (map[*config.DetailTable]*table.Table, []string, error) {
	if len(v.Stimuli) == 0 {
		v = new(*v)
		v.Stimuli = []int{r.Set.Len()}
	}
	draws, err := v.computeDraws(ctx, env, r)
	if err != nil {
		return nil, nil, err
	}
	tables, warnings := v.buildTables(draws)
	for _, a := range r.Accuracy {
		if a.Balanced < v.Accuracy {
			warnings = append(warnings, fmt.Sprintf("Model %s is correct on %.1f%%, and recovery.accuracy asks for %g%%.",
				a.Model, 100*a.Balanced, 100*v.Accuracy))
		}
	}
	return tables, warnings, logRecoverySummary(env, v, tables[v.summary])
}

// computeDraws returns the result of each Draw, through the cache.
func (v *Recovery) computeDraws(ctx context.Context, env env.Env, r *trials.Result) ([]StoredMatrix, error) {
	specs, seed := r.Models, r.Design.Seed
	var keyParts []any // the inputs that determine the systems
	for _, spec := range specs {
		frameHash, err := trials.HashFrames(ctx, spec.Network.Input, r.Set.Stimuli)
		if err != nil {
			return nil, err
		}
		keyParts = append(keyParts, spec.Network.Digest(), frameHash)
	}
	trueLabels := sliceutil.Map(r.Rows[:r.Set.Len()], func(r *trials.Row) int { return r.Stimulus.Label })
	groups := sliceutil.Map(v.Cells, func(c config.Cell) []any { return []any{c[v.family], v.otherFactors.Describe(c)} })
	key := func(drawIndex int) cache.Key {
		// ξ depends on the device.
		return env.GetDeviceKey(RecoveryStage.Key(keyParts, trueLabels, groups, GetMeasureNames(v.Measures), v.Noise, v.Stimuli, v.Recording, seed, drawIndex))
	}
	draws, missing := make([]StoredMatrix, v.Draws), []int{}
	for i := range draws {
		var cached bool
		if draws[i], cached = cache.Get[StoredMatrix](env.GetCache(), key(i)); !cached {
			missing = append(missing, i)
		}
	}
	systems, byModel := make([]metrics.System, len(specs)), r.GroupByModel()
	for i := 0; i < len(specs) && len(missing) > 0; i++ {
		var err error
		rows := byModel[i]
		if systems[i], err = Record(ctx, env, specs[i].Network, rows, NewNumberedLabels(len(rows)), r.Set.IsLabeled, v.Recording); err != nil {
			return nil, v.node.Errorf("model %s: %w", specs[i], err)
		}
	}
	err := env.ForEach(ctx, "Draws", len(missing), func(ctx context.Context, i int) (err error) {
		drawIndex := missing[i]
		if draws[drawIndex].Dense, err = v.Draw(ctx, systems, seed, drawIndex); err != nil {
			return v.node.Wrap(err)
		}
		return env.GetCache().Put(key(drawIndex), draws[drawIndex])
	})
	return draws, err
}
