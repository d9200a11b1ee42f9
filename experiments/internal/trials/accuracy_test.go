package trials

import (
	"slices"
	"strings"
	"testing"

	"xilab/experiments/internal/config"
	"xilab/experiments/internal/experimenttest"
	"xilab/experiments/internal/sliceutil"
	"xilab/experiments/internal/yamlconfig"
	"xilab/internal/must"
	"xilab/model"
	"xilab/stimuli"
)

func TestChanceIsFlagged(t *testing.T) {
	answers := func(label, right, wrong int) (rows []*Row) {
		for i := range right + wrong {
			r := &Row{Stimulus: &stimuli.Stimulus{Label: label}}
			if r.Choice = label; i >= right {
				r.Choice = 1 - label
			}
			rows = append(rows, r)
		}
		return rows
	}
	for name, c := range map[string]struct {
		rows, catch []*Row
		expected    string
	}{
		"able":                           {answers(1, 190, 10), answers(0, 28, 2), ""},
		"always yes":                     {answers(1, 200, 0), answers(0, 0, 30), "near chance"},
		"always no":                      {answers(1, 0, 200), answers(0, 30, 0), "near chance"},
		"mostly yes, at random":          {slices.Concat(answers(1, 810, 90), answers(0, 10, 90)), nil, "near chance"},
		"significant but useless":        {slices.Concat(answers(1, 5300, 4700), answers(0, 5300, 4700)), nil, "near chance"},
		"a coin, with one answer":        {answers(1, 52, 48), nil, "near chance"},
		"perfect, with one answer":       {answers(1, 100, 0), nil, "cannot be told from always giving"},
		"one scene, a catch trial wrong": {answers(1, 1, 0), answers(0, 29, 1), ""},
		"one scene, its trial wrong":     {answers(1, 0, 1), answers(0, 30, 0), ""},
		"one scene, one of two wrong":    {answers(1, 1, 1), answers(0, 30, 0), ""},
		"one scene, always yes":          {answers(1, 1, 0), answers(0, 0, 30), "near chance"},
		"one scene, always no":           {answers(1, 0, 3), answers(0, 30, 0), "near chance"},
		// P(X ≥ 16) is 1/2 for 31 coin flips, by symmetry.
		"one scene, a coin": {answers(1, 1, 0), answers(0, 15, 15), "binomial test, p = 0.50"},
		// Fisher's lady tasting tea, with three cups of each kind right: p = 17/70.
		"too few to tell": {slices.Concat(answers(1, 3, 1), answers(0, 3, 1)), nil, "p = 0.24"},
	} {
		if got := scoreAccuracy("m", c.rows, c.catch).Warning; !strings.Contains(got, c.expected) || c.expected == "" && got != "" {
			t.Errorf("%s: the warning is %q, expected %q", name, got, c.expected)
		}
	}
}

func TestCatchTrialsComeFromEveryConditionInAnyOrder(t *testing.T) {
	brightest := func(levels string) (peaks []float32) {
		d := loadDesign("factors: {c: " + levels + `}
stimuli: [{shapes: {count: 3, canvas: 48, objects: 2}}, {dots: {where: {same: true}}}, {luminance: {contrast: $c}}]`)
		rows := sliceutil.Map(must.Get(config.BuildStimuli(t.Context(), experimenttest.NewEnv(t), d)).Stimuli,
			func(s *stimuli.Stimulus) *Row { return &Row{Stimulus: s} })
		for _, s := range must.Get(BuildCatchStimuli(t.Context(), d, rows)) {
			frame := make([]float32, 48*48)
			if must.Get(NewFrames(model.Input{Height: 48, Width: 48}, []*stimuli.Stimulus{s}).Fill(0, frame, slices.Clone(frame))) != 0 {
				t.Error("a catch trial has the rows' answer")
			}
			peaks = append(peaks, slices.Max(frame))
		}
		return peaks
	}
	peaks := brightest("[0.25, 1]")
	if len(peaks) != catchTrialCount || !(slices.Max(peaks[:15]) < slices.Min(peaks[15:])) || !slices.Equal(peaks, brightest("[1, 0.25]")) {
		t.Errorf("expected 15 faint trials and 15 bright ones, in either order of the levels; got %v", peaks)
	}
}

func TestEditsWithEqualSettingsHaveDistinctAppearanceKeys(t *testing.T) {
	d := loadDesign(`factors: {edit: {blurred: {blur: {sd: 1}}, noisy: {noise: {sd: 1}}}, apart: [10, 20]}
stimuli: [{shapes: {count: 1}}, {dots: {where: {distance: $apart}}}, $edit]`)
	if got := sliceutil.Distinct(getAppearanceKeys(d)); len(got) != 2 {
		t.Errorf("got %d looks, expected 2", len(got))
	}
}

func TestChanceInOneAppearanceIsFlagged(t *testing.T) {
	d := loadDesign(`factors: {apart: [8, 12], c: [0.25, 0.5, 1]}
stimuli: [{shapes: {count: 5, canvas: 48, objects: 2}}, {dots: {where: {same: true, distance: $apart}}}, {luminance: {contrast: $c}}]`)
	answer := func(s *stimuli.Stimulus) *Row { // correct, but always 1 at the lowest contrast
		r := &Row{Stimulus: s}
		if r.Choice = s.Label; d.Cells[s.ConditionIndex][d.Factors[1]] == 0 {
			r.Choice = 1
		}
		return r
	}
	rows := sliceutil.Map(must.Get(config.BuildStimuli(t.Context(), experimenttest.NewEnv(t), d)).Stimuli, answer)
	catch := sliceutil.Map(must.Get(BuildCatchStimuli(t.Context(), d, rows)), answer)
	if got := describeFailingAppearances(d, "m", slices.Concat(rows, catch)); scoreAccuracy("m", rows, catch).Warning != "" ||
		!strings.HasPrefix(got, "Model m is at or near chance where c = 0.25 (balanced accuracy 50%).") {
		t.Errorf("got %q", got)
	}
}

func TestFailingConditionsAreListed(t *testing.T) {
	d := &config.Design{Design: stimuli.Design{Conditions: []stimuli.Condition{{Name: "apart = 14"}, {Name: "apart = 28"},
		{Name: "apart = 42"}, {Name: "apart = 56"}}}}
	for name, c := range map[string]struct {
		counts   [][2]int // correct and wrong, by condition
		expected string
	}{
		"two fail":        {[][2]int{{9, 1}, {0, 0}, {5, 5}, {0, 1}}, "in 2 of 3 conditions: apart = 42 (5 of 10 correct); apart = 56 (0 of 1 correct)."},
		"at the boundary": {[][2]int{{9, 1}, {6, 4}}, ""},
		"a single error":  {[][2]int{{9, 0}, {0, 1}}, ""},
	} {
		var rows []*Row
		for condition, counts := range c.counts {
			for i := range counts[0] + counts[1] {
				rows = append(rows, &Row{Stimulus: &stimuli.Stimulus{ConditionIndex: condition}, Response: model.Response{Choice: min(1, max(0, i+1-counts[0]))}})
			}
		}
		conditions, _ := scoreConditions(d, rows)
		got := Accuracy{Conditions: conditions}.describeFailingConditions()
		if !strings.HasSuffix(got, c.expected) || c.expected == "" && got != "" {
			t.Errorf("%s: got %q, expected %q", name, got, c.expected)
		}
	}
}

// loadDesign returns the design in text, which has the keys factors and stimuli. Its seed is 1.
func loadDesign(text string) *config.Design {
	set := must.Get(config.OpenStimuli(&yamlconfig.Decoder{}, experimenttest.ParseYAML(text)))
	design := must.Get(config.NewDesign(set.Stimuli, set.Factors, nil))
	design.Seed = 1
	return design
}
