// Package similarity records the activity of models and compares it. It serves comparisons, sweeps and model recovery.
package similarity

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"

	"xilab/experiments/internal/sliceutil"
	"xilab/metrics"
)

// A MeasureName is one of metrics.Measures.
type MeasureName string

func (m MeasureName) Validate() error {
	_, err := metrics.FindMeasure(string(m))
	return err
}

// SelectMeasures returns the named measures, or all that apply to the systems if names is empty.
func SelectMeasures(names []MeasureName, systems ...metrics.System) ([]metrics.Measure, error) {
	all := metrics.ListApplicableMeasures(systems...)
	if len(names) == 0 {
		return all, nil
	}
	var selected []metrics.Measure
	for i, name := range names {
		index := slices.IndexFunc(all, func(m metrics.Measure) bool { return m.Name == string(name) })
		if index < 0 {
			return nil, fmt.Errorf("%s does not apply here; the measures that do are %v", name, GetMeasureNames(all))
		} else if slices.Contains(names[:i], name) {
			return nil, fmt.Errorf("%s is given twice", name)
		}
		selected = append(selected, all[index])
	}
	return selected, nil
}

func GetMeasureNames(measures []metrics.Measure) []string {
	return sliceutil.Map(measures, func(m metrics.Measure) string { return m.Name })
}

// MeasureAll returns each measure's value. An undefined measure yields NaN and an entry in undefined.
func MeasureAll(measures []metrics.Measure, reference, candidate metrics.System) (values []float64, undefined []error, _ error) {
	for _, m := range measures {
		value, err := m.Compare(reference, candidate)
		if errors.Is(err, metrics.ErrUndefined) {
			value, undefined = math.NaN(), append(undefined, fmt.Errorf("%s is %w", m.Name, err))
		} else if err != nil {
			return nil, nil, err
		}
		values = append(values, value)
	}
	return values, undefined, nil
}

// ComputeVerdicts returns 1 for the candidate most similar to the reference, and 0 for the others. Tied candidates share the 1 equally, as do
// all candidates if a score is NaN.
func ComputeVerdicts(m metrics.Measure, scores []float64) []float64 {
	similarities := sliceutil.Map(scores, m.ToSimilarity)
	best, winnerCount := slices.Max(similarities), 0.0 // NaN if any is
	isBest := sliceutil.Map(similarities, func(v float64) float64 {
		if v < best {
			return 0
		}
		winnerCount++
		return 1
	})
	return sliceutil.Map(isBest, func(v float64) float64 { return v / winnerCount })
}

// DescribeMeasures returns a sentence for a report's methods.
func DescribeMeasures(names []string) string {
	measures := slices.DeleteFunc(metrics.ListMeasures(), func(m metrics.Measure) bool { return !slices.Contains(names, m.Name) })
	return "The measures compare a reference, the first, with a candidate, the second: " +
		strings.Join(sliceutil.Map(measures, func(m metrics.Measure) string { return m.Name + ", " + m.Description }), "; ") + "."
}

// NewNumberedLabels returns n labels whose alphabetical order is that of their positions.
func NewNumberedLabels(n int) []string {
	return sliceutil.Map(sliceutil.Indices(n), func(i int) string { return fmt.Sprintf("%05d", i+1) })
}

// NewRandom returns a random number generator seeded only by the printed form of parts.
func NewRandom(parts ...any) *rand.Rand {
	return rand.New(rand.NewChaCha8(sha256.Sum256(fmt.Appendln(nil, parts...))))
}
