package export

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"xilab/experiments"
	"xilab/experiments/internal/env"
	"xilab/experiments/internal/protocol"
	"xilab/experiments/internal/sliceutil"
	"xilab/experiments/internal/trials"
	"xilab/stats/table"
)

// versusFactor is the factor whose levels are the experiment's model and that of Selection.Versus.
const versusFactor = "compared_model"

// A Selection selects a subset of an experiment's stimuli by the models' responses. The zero value selects all.
type Selection struct {
	// Span is the number of stimuli to select, in sets whose members span the range of ξ and are matched on a measure.
	Span   int
	Levels int      // stimuli per set; the default is 3
	Match  string   // the measure to match on; the default is distance, if there are dots
	Within *float64 // the maximum difference in Match within a set; the default is 2

	// Disagree is the number of stimuli to select, those on which the ξ of two models differs most.
	Disagree int
	Versus   string // the second model, unless the experiment has two
}

func (s Selection) getLevelCount() int { return cmp.Or(s.Levels, 3) }

func (s Selection) getTolerance() float64 { return *cmp.Or(s.Within, new(2.0)) }

func (s Selection) validate() error {
	switch {
	case s.Span < 0 || s.Disagree < 0:
		return fmt.Errorf("--span or --disagree is %d; the stimulus count must be positive", min(s.Span, s.Disagree))
	case s.Span > 0 && s.Disagree > 0:
		return errors.New("give either --span or --disagree")
	case s.Span == 0 && (s.Levels != 0 || s.Match != "" || s.Within != nil):
		return errors.New("--levels, --match and --within need --span")
	case s.Disagree == 0 && s.Versus != "":
		return errors.New("--versus needs --disagree, with the number of stimuli to choose")
	case s.getLevelCount() < 2 || s.Span%s.getLevelCount() != 0:
		return fmt.Errorf("--span is %d and --levels is %d; --span must be a multiple of --levels, which must be 2 or more", s.Span, s.getLevelCount())
	case !(s.getTolerance() >= 0):
		return fmt.Errorf("--within is %v; it must be 0 or more", s.getTolerance())
	}
	return nil
}

// selectStimuli builds the stimuli and stores the selected ones in x.
func selectStimuli(ctx context.Context, env env.Env, x *exporter, e *experiments.TrialExperiment) (err error) {
	s := x.options.Selection
	needsResponses := s.Span > 0 || s.Disagree > 0
	switch modelCount := len(e.Trials.ModelOnlyFactors.Cross()); {
	case s.Span > 0 && modelCount > 1:
		return fmt.Errorf("--span needs one ξ for each stimulus, but the factor %s gives %d; keep one level with --set",
			e.Trials.ModelOnlyFactors[0].Name, modelCount)
	case s.Disagree > 0 && modelCount != 2:
		return fmt.Errorf("--disagree compares 2 models on the same stimuli, and this experiment has %d; a second can be named with --versus", modelCount)
	}
	if x.Trials, err = e.Prepare(ctx, env, needsResponses); err != nil {
		return err
	}
	if s.Match != "" {
		if _, err := x.Table.Floats(s.Match); err != nil {
			return fmt.Errorf("--match: %w", err)
		}
	}
	eligible := slices.DeleteFunc(sliceutil.Indices(x.Set.Len()), func(i int) bool { return x.options.clipsDot(x.Set.Stimuli[i]) })
	if len(eligible) == 0 {
		return fmt.Errorf("the image's border would cut a dot of diameter %v in every stimulus; lower --dot", x.options.getDotDiameter())
	} else if count := x.Set.Len() - len(eligible); count > 0 {
		x.addSummary("Excluded: %d of %d stimuli, in which the image's border would cut a dot; to keep them, lower --dot", count, x.Set.Len())
	}
	if n := max(s.Span, s.Disagree); n > len(eligible) {
		return fmt.Errorf("%d stimuli cannot be selected from %d; raise the source's count with --set", n, len(eligible))
	}
	selected, addedColumns := eligible, []*table.Column(nil)
	if needsResponses {
		result, err := x.Complete(ctx, env)
		if err != nil {
			return err
		}
		for _, accuracy := range result.Accuracy {
			trials.LogWarning(env, &accuracy)
		}
		x.Trials = &result.Trials
		selectRows := x.selectDisagreements
		if s.Span > 0 {
			selectRows = x.selectMatchedSets
		}
		if selected, addedColumns, err = selectRows(eligible); err != nil {
			return err
		}
	}
	x.exported = trials.GetStimuli(sliceutil.Select(x.Rows, selected))
	x.rows, err = x.dropModelFactors(x.Table.Select(selected)).With(addedColumns...)
	return err
}

// dropModelFactors drops the columns of factors that vary only the model, which do not apply to an image.
func (x *exporter) dropModelFactors(t *table.Table) *table.Table {
	return t.Without(x.ModelOnlyFactors.GetNames()...)
}

// selectMatchedSets returns the row indices of the matched sets, and the columns matched_set and xi_level.
func (x *exporter) selectMatchedSets(eligible []int) (selected []int, addedColumns []*table.Column, err error) {
	s := x.options.Selection
	measure, values := s.Match, make([]float64, x.Set.Len())
	if measure == "" && x.Set.HasDots {
		measure = "distance"
	}
	if measure != "" {
		if values, err = x.Table.Floats(measure); err != nil {
			return nil, nil, err
		}
	}
	var candidates []protocol.Candidate
	var rows []int
	for _, i := range eligible {
		r := x.Rows[i]
		// The ξ of an incorrect response does not predict the reaction time of a correct one.
		if (!x.Set.IsLabeled || r.IsCorrect()) && !math.IsNaN(values[i]) && !math.IsNaN(r.Xi) {
			candidates, rows = append(candidates, protocol.Candidate{Xi: r.Xi, Measure: values[i], Answer: r.Choice}), append(rows, i)
		}
	}
	sets := protocol.SelectMatchedSets(candidates, s.Span/s.getLevelCount(), s.getLevelCount(), s.getTolerance())
	x.addSummary("Candidates: %d of %d; the rest have an incorrect response or a missing value", len(candidates), len(eligible))
	if n := len(sets) * s.getLevelCount(); n < s.Span {
		return nil, nil, fmt.Errorf("only %d stimuli fall into matched sets, of the %d that the model classifies correctly; "+
			"lower --span, or raise --within or the source's count", n, len(candidates))
	}
	var setNumbers, levels []int
	for number, set := range sets {
		for level, i := range set {
			selected, setNumbers, levels = append(selected, rows[i]), append(setNumbers, number+1), append(levels, level+1)
		}
	}
	for level := range s.getLevelCount() {
		x.summarizeLevel(level+1, measure, sliceutil.Map(sets, func(set []int) protocol.Candidate { return candidates[set[level]] }))
	}
	return selected, []*table.Column{table.Ints("matched_set", setNumbers), table.Ints("xi_level", levels)}, nil
}

func (x *exporter) summarizeLevel(level int, measure string, members []protocol.Candidate) {
	mean := func(getValue func(protocol.Candidate) float64) float64 {
		return stat.Mean(sliceutil.Map(members, getValue), nil)
	}
	line := fmt.Sprintf("Level %d: %d stimuli, mean ξ %.2f", level, len(members), mean(func(c protocol.Candidate) float64 { return c.Xi }))
	if measure != "" {
		line += fmt.Sprintf(", mean %s %.2f", measure, mean(func(c protocol.Candidate) float64 { return c.Measure }))
	}
	x.addSummary("%s", line)
}

// selectDisagreements returns the first model's row indices for the stimuli on which the two models differ most, and columns with the second model's
// responses.
func (x *exporter) selectDisagreements(eligible []int) (selected []int, addedColumns []*table.Column, err error) {
	first, second := x.Rows[:x.Set.Len()], x.Rows[x.Set.Len():]
	xi := func(r *trials.Row) float64 { return r.Xi }
	differences := protocol.ComputeDisagreement(sliceutil.Map(first, xi), sliceutil.Map(second, xi))
	if slices.ContainsFunc(differences, math.IsNaN) {
		return nil, nil, errors.New("--disagree needs both models to have a ξ that varies over the stimuli")
	}
	selected = sliceutil.Select(eligible, protocol.SelectExtremes(sliceutil.Select(differences, eligible), x.options.Disagree))
	secondRows := sliceutil.Select(second, selected)
	selectedDifferences := sliceutil.Select(differences, selected)
	x.addSummary("Chosen: %d of %d, on which the standardized ξ of %s and %s differ by %.2f on average",
		len(selected), len(eligible), first[0].Model, second[0].Model, stat.Mean(sliceutil.Map(selectedDifferences, math.Abs), nil))
	return selected, []*table.Column{
		table.Numbers("xi_versus", sliceutil.Map(secondRows, xi)),
		table.Ints("choice_versus", sliceutil.Map(secondRows, func(r *trials.Row) int { return r.Choice })),
		table.Numbers("disagreement", selectedDifferences),
	}, nil
}
