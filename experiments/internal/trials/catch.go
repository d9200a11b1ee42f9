package trials

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"

	"xilab/experiments/internal/config"
	"xilab/experiments/internal/foil"
	"xilab/experiments/internal/sliceutil"
	"xilab/stimuli"
	"xilab/stimuli/dots"
)

// catchTrialCount is the number of stimuli with the other label that are added to a set that has only one.
const catchTrialCount = 30

// getAppearanceKeys returns, for each condition, an encoding of its source and edits. Conditions with equal keys differ only in their dots.
func getAppearanceKeys(design *config.Design) []string {
	return sliceutil.Map(sliceutil.Indices(len(design.Conditions)), func(i int) string {
		condition := ReplaceDots(design.Conditions[i], nil)
		key, _ := json.Marshal([]any{condition.Source, condition.Steps, design.StepNames[i]}) // cache keys require that these marshal
		return string(key)
	})
}

// BuildCatchStimuli returns stimuli like those of rows but with the other label, divided evenly among the appearances.
// It returns none if rows have several labels, or if the source cannot generate them.
//
// The cue is on a second object; in scenes of one object, on a part that is split off; and where that cannot be, as in raster images, on the background.
func BuildCatchStimuli(ctx context.Context, design *config.Design, rows []*Row) ([]*stimuli.Stimulus, error) {
	lacksDots := slices.ContainsFunc(design.Conditions, func(c stimuli.Condition) bool { return dots.FindSampler(c) == nil })
	if lacksDots || len(groupByLabel(rows)) > 1 {
		return nil, nil
	}
	references, keys := GetStimuli(rows), getAppearanceKeys(design)
	sortedKeys := slices.Compact(slices.Sorted(slices.Values(keys))) // so that the order of the levels does not matter
	conditionIndices := sliceutil.Map(sliceutil.Indices(catchTrialCount), func(i int) int {
		return slices.Index(keys, sortedKeys[i*len(sortedKeys)/catchTrialCount])
	})
	if sampled := sampleCatchStimuli(design, references, conditionIndices, false); sampled != nil {
		return sampled, nil
	}
	if split, err := splitCatchStimuli(ctx, design, references, conditionIndices); len(split) > 0 || err != nil {
		return split, err
	}
	return sampleCatchStimuli(design, references, conditionIndices, true), nil
}

// sampleCatchStimuli returns, for each of conditionIndices for which there is one, a new stimulus with the label that references lack.
func sampleCatchStimuli(design *config.Design, references []*stimuli.Stimulus, conditionIndices []int, allowBackground bool) (sampled []*stimuli.Stimulus) {
	outlineCount := references[len(references)-1].Outline
	sampler := &dots.Sampler{Take: dots.Take((catchTrialCount + outlineCount - 1) / outlineCount), Where: BuildOtherLabelConstraints(references, allowBackground)}
	streams := map[int]*stimuli.Stream{}
	for i, conditionIndex := range conditionIndices {
		if _, isOpened := streams[conditionIndex]; !isOpened {
			streams[conditionIndex] = openCatchStream(ReplaceDots(design.Conditions[conditionIndex], sampler), design.Seed)
		}
		stream := streams[conditionIndex]
		if stream == nil || i >= stream.Len() {
			continue
		}
		if s, err := stream.At(i); err == nil {
			s = new(*s)
			s.ConditionIndex, sampled = conditionIndex, append(sampled, s)
		}
	}
	return sampled
}

// openCatchStream returns a stream of condition's stimuli, or nil if there are none.
func openCatchStream(condition stimuli.Condition, seed uint64) *stimuli.Stream {
	stream, err := stimuli.NewStream(stimuli.Design{Seed: seed, Conditions: []stimuli.Condition{condition}})
	if err != nil || stream.Len() == 0 {
		return nil
	}
	if _, err := stream.At(0); err != nil {
		return nil
	}
	return stream
}

// splitCatchStimuli returns, for each of conditionIndices for which there is one, a foil of one of that condition's references.
func splitCatchStimuli(ctx context.Context, design *config.Design, references []*stimuli.Stimulus, conditionIndices []int) ([]*stimuli.Stimulus, error) {
	var selected []*stimuli.Stimulus
	for i, conditionIndex := range conditionIndices {
		candidates := slices.DeleteFunc(slices.Clone(references), func(s *stimuli.Stimulus) bool { return s.ConditionIndex != conditionIndex })
		if len(candidates) > 0 {
			reference := new(*candidates[i%len(candidates)])
			reference.Item, selected = i, append(selected, reference) // the item seeds the search
		}
	}
	if len(selected) == 0 {
		return nil, nil
	}
	slices.SortStableFunc(selected, func(a, b *stimuli.Stimulus) int { return cmp.Compare(a.AttemptIndex, b.AttemptIndex) })
	set := &stimuli.Set{Stimuli: selected}
	set.AcceptedSceneCount = len(sliceutil.Distinct(sliceutil.Map(selected, func(s *stimuli.Stimulus) int { return s.AttemptIndex })))
	foils, err := foil.Build(ctx, foil.Request{
		Design: design.Design, Set: set, References: selected, IsDisplayable: func(*stimuli.Scene, stimuli.Dot) bool { return true },
	})
	if err != nil {
		return nil, fmt.Errorf("catch trials: %w", err)
	}
	return sliceutil.Map(foils, func(f foil.Foil) *stimuli.Stimulus { return f.Stimulus }), nil
}

// BuildOtherLabelConstraints constrains dots to the label that references lack, to their range of distances, and to their minimum
// distance from a line (at most a dot's diameter). Unless allowBackground is set, the cue must be on an object if all of theirs are.
func BuildOtherLabelConstraints(references []*stimuli.Stimulus, allowBackground bool) map[string]stimuli.Constraint {
	distances := GetMeasureValues(references, "distance")
	where := map[string]stimuli.Constraint{
		"same":     stimuli.Is(references[0].Label == 0),
		"distance": stimuli.Between(slices.Min(distances)-1, slices.Max(distances)+1),
	}
	for _, name := range []string{"fix_edge", "cue_edge"} {
		if minimum := slices.Min(GetMeasureValues(references, name)); minimum > 0 { // a maze has no such measure
			where[name] = stimuli.AtLeast(min(minimum, stimuli.DisplayDotDiameter))
		}
	}
	if _, ok := references[0].Measures["background"]; ok && !allowBackground && slices.Max(GetMeasureValues(references, "background")) == 0 {
		where["background"] = stimuli.Is(false)
	}
	return where
}

// ReplaceDots returns condition with step in place of its dot sampler, if it has one.
func ReplaceDots(condition stimuli.Condition, step stimuli.Step) stimuli.Condition {
	if sampler, index := condition.FindSampler(); sampler != nil {
		condition.Steps = slices.Clone(condition.Steps)
		condition.Steps[index] = step
	}
	return condition
}
