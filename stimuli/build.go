package stimuli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"maps"
	"math"
	"slices"
	"strings"

	"xilab/internal/parallel"
)

// Set holds the measured stimuli of a design, ordered by scene, then item, then condition.
// If a sampler takes all candidates, the stimuli of one scene and condition are consecutive.
type Set struct {
	Info
	Stimuli             []*Stimulus
	AttemptedSceneCount int
	AcceptedSceneCount  int            // scenes that gave stimuli
	Drops               []Drop         // the most frequent first
	Omitted             map[string]int // the number of inputs that the sources skipped, by cause
	Adjustments         map[string]int // the number of scenes with each of Scene.Adjustments

	itemCount int
}

// Drop counts the items that could not be made in one condition, for one cause.
// Unless the sampler keeps partial items, each of those items was dropped from all conditions.
type Drop struct {
	ConditionIndex int
	Cause          string
	Count          int
	// Constraint, if not empty, names the measure whose constraint should be relaxed.
	Constraint string
	// Attained is the range of that measure over the pairs that the search tried, if HasRange is true.
	Attained Interval
	HasRange bool
}

// Describe returns the cause, with the attainable range and the constraint to relax if they are known.
func (d Drop) Describe() string {
	switch {
	case d.HasRange && d.Attained.Min == d.Attained.Max:
		return fmt.Sprintf("%s; the nearest attainable %s was %.4g, so relax %[2]s or change the scenes", d.Cause, d.Constraint, d.Attained.Min)
	case d.HasRange:
		return fmt.Sprintf("%s; %s ranged from %.4g to %.4g in the search, so relax %[2]s or change the scenes",
			d.Cause, d.Constraint, math.Round(100*d.Attained.Min)/100, math.Round(100*d.Attained.Max)/100)
	case d.Constraint != "":
		return fmt.Sprintf("%s; relax %s or change the scenes", d.Cause, d.Constraint)
	}
	return d.Cause
}

// merge adds the count of other, which has the same condition and cause, and widens the range.
func (d *Drop) merge(other Drop) {
	if d.Count += other.Count; other.HasRange && !d.HasRange {
		d.Constraint, d.Attained, d.HasRange = other.Constraint, other.Attained, true
	} else if other.HasRange && d.Constraint == other.Constraint {
		d.Attained = Interval{min(d.Attained.Min, other.Attained.Min), max(d.Attained.Max, other.Attained.Max)}
	}
}

// Len returns the number of stimuli.
func (s *Set) Len() int { return len(s.Stimuli) }

// At returns the stimulus with the given index.
func (s *Set) At(index int) (*Stimulus, error) { return s.Stimuli[index], nil }

// DescribeAdjustments returns s.Adjustments as text, such as "dark lines inverted (6 images)", or "" if there are none.
func (s *Set) DescribeAdjustments() string {
	var phrases []string
	for _, adjustment := range slices.Sorted(maps.Keys(s.Adjustments)) {
		phrases = append(phrases, fmt.Sprintf("%s (%s)", adjustment, s.FormatSceneCount(s.Adjustments[adjustment])))
	}
	return strings.Join(phrases, "; ")
}

// Build attempts scenes, on all cores, until the source's count of them have given stimuli. progress may be nil.
func Build(ctx context.Context, design Design, progress func(doneCount, totalCount int)) (*Set, error) {
	p, err := newPlan(design)
	if err != nil {
		return nil, err
	}
	set, targetCount, isUnlimited := p.newSet(), cmp.Or(p.requestedCount, p.availableCount), p.availableCount == 0
	if count := targetCount * p.countStimuliPerScene(); isUnlimited && count > MaxStimulusCount {
		return nil, fmt.Errorf("%s would give %d stimuli; the limit is %d", p.formatSceneCount(targetCount), count, MaxStimulusCount)
	}
	// getEnd extrapolates the acceptance rate so far, so that the cores stay busy when few scenes are missing but many fail.
	getEnd := func() int {
		missingCount := targetCount - set.AcceptedSceneCount
		return set.AttemptedSceneCount + missingCount*(set.AttemptedSceneCount+1)/(set.AcceptedSceneCount+1)
	}
	failureCount := 0
	for result, err := range p.attemptScenes(ctx, 0, getEnd) {
		if err != nil {
			return nil, err
		}
		set.addResult(result)
		if failureCount++; result.ItemCount > 0 {
			failureCount = 0
		}
		if isUnlimited && failureCount == p.getMaxConsecutiveFailures(set.AcceptedSceneCount > 0) {
			return nil, p.newUnsatisfiableError(p.formatSceneCount(failureCount)+" in a row gave no stimuli", set.Drops)
		}
		const minSampleSize = 8 // of scenes, from which to extrapolate
		estimate := set.Len() * min(targetCount, cmp.Or(p.availableCount, targetCount)) / max(1, set.AcceptedSceneCount)
		if set.Len() > MaxStimulusCount || estimate > 2*MaxStimulusCount && set.AttemptedSceneCount >= minSampleSize {
			return nil, fmt.Errorf("the %ss would give about %d stimuli; the limit is %d", getSceneNoun(p.tasks), estimate, MaxStimulusCount)
		}
		if progress != nil && p.requestedCount > 0 {
			progress(set.AcceptedSceneCount, targetCount)
		} else if progress != nil {
			progress(set.AttemptedSceneCount, targetCount)
		}
	}
	if set.AcceptedSceneCount == 0 {
		return nil, p.newUnsatisfiableError("the source's "+p.formatSceneCount(p.availableCount)+" gave no stimuli", set.Drops)
	}
	if set.AcceptedSceneCount < p.requestedCount {
		set.Omitted[getSceneNoun(p.tasks)+"s asked for beyond what the source could give"] = p.requestedCount - set.AcceptedSceneCount
	}
	return set, nil
}

// BuildRange returns the stimuli of Build's set whose AttemptIndex is in [start, end).
// It makes no other scene, so their Outline and Item are numbered from 1.
func BuildRange(ctx context.Context, design Design, start, end int) (*Set, error) {
	p, err := newPlan(design)
	if err != nil {
		return nil, err
	}
	set := p.newSet()
	set.AttemptedSceneCount = start
	for result, err := range p.attemptScenes(ctx, start, func() int { return end }) {
		if err != nil {
			return nil, err
		}
		set.addResult(result)
	}
	return set, nil
}

func (p *plan) newSet() *Set {
	set := &Set{Info: p.getInfo(), Omitted: map[string]int{}, Adjustments: map[string]int{}}
	for _, dataset := range p.datasets {
		maps.Copy(set.Omitted, dataset.Omitted)
	}
	return set
}

// attemptScenes yields the results of the scenes from the index start, until getEnd() or the end of the source.
func (p *plan) attemptScenes(ctx context.Context, start int, getEnd func() int) iter.Seq2[SceneResult, error] {
	getAvailableEnd := func() int { return min(getEnd(), cmp.Or(p.availableCount, math.MaxInt)) }
	return parallel.MapInOrder(ctx, start, getAvailableEnd, func(index int) (SceneResult, error) {
		return p.makeStimuli(index, StreamSeed(p.Seed).Derive(index), true)
	})
}

// addResult appends the stimuli of the next attempted scene.
func (s *Set) addResult(result SceneResult) {
	if result.ItemCount > 0 {
		s.AcceptedSceneCount++
	}
	for cause, count := range result.omitted {
		s.Omitted[cause] += count
	}
	for adjustment, count := range result.adjustments {
		s.Adjustments[adjustment] += count
	}
	for _, stimulus := range result.Stimuli {
		stimulus.AttemptIndex, stimulus.Outline, stimulus.Item = s.AttemptedSceneCount, s.AcceptedSceneCount, s.itemCount+stimulus.Item
	}
	s.AttemptedSceneCount++
	s.itemCount += result.ItemCount
	s.Stimuli, s.Drops = append(s.Stimuli, result.Stimuli...), mergeDrops(s.Drops, result.Drops)
}

// mergeDrops adds the counts of added to totals, and sorts the result by decreasing count.
func mergeDrops(totals, added []Drop) []Drop {
	for _, drop := range added {
		hasSameCause := func(total Drop) bool { return total.ConditionIndex == drop.ConditionIndex && total.Cause == drop.Cause }
		if i := slices.IndexFunc(totals, hasSameCause); i >= 0 {
			totals[i].merge(drop)
		} else {
			totals = append(totals, drop)
		}
	}
	slices.SortStableFunc(totals, func(a, b Drop) int { return b.Count - a.Count })
	return totals
}

// getMaxConsecutiveFailures returns the number of consecutive scenes without stimuli
// at which the design is rejected. The limit is lower until one scene has succeeded.
func (p *plan) getMaxConsecutiveFailures(hasSucceeded bool) int {
	if hasSucceeded {
		return 500
	}
	for i := range p.Conditions {
		if p.getSamplerProperties(i).IsSlow {
			return 30
		}
	}
	return 100
}

// newUnsatisfiableError returns an error with message and the most frequent cause in drops.
func (p *plan) newUnsatisfiableError(message string, drops []Drop) error {
	if len(drops) == 0 {
		return errors.New(message)
	}
	return fmt.Errorf("%s: %w", message, p.Conditions[drops[0].ConditionIndex].WrapError(errors.New(drops[0].Describe())))
}

// countStimuliPerScene returns the number of stimuli that a scene gives, if that number is fixed.
func (p *plan) countStimuliPerScene() (count int) {
	for _, condition := range p.Conditions {
		count += max(1, getRepeatCount(condition.Steps...))
	}
	return count * p.getSamplerProperties(0).ItemCount
}
