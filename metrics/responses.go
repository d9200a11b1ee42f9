package metrics

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"sync"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// MaxConditions is the maximum number of conditions in a comparison. Their RDM takes 400 MB.
const MaxConditions = 10_000

// maxMagnitude keeps the squares of responses, and their sums, finite.
const maxMagnitude = 1e100

// ErrUndefined is wrapped by the error of a measure that has no value for these data, such as a correlation with a constant.
var ErrUndefined = errors.New("undefined")

func newUndefinedError(format string, args ...any) error {
	return fmt.Errorf("%w, as %s", ErrUndefined, fmt.Sprintf(format, args...))
}

// Responses are a system's values in labeled conditions: its units' activity, its outputs, or one
// column of ξ or of correctness. They are immutable, and safe for concurrent use.
type Responses struct {
	labels []string   // ascending, so that no result depends on the input order
	values *mat.Dense // a row for each label

	cachedRDM    func() *RDM
	cachedFactor func() *mat.Dense
}

// NewResponses copies values, which have a row for each label and a column for each unit.
func NewResponses(labels []string, values mat.Matrix) (*Responses, error) {
	rowCount, unitCount := values.Dims()
	order, err := sortLabelIndices(labels, rowCount)
	if err != nil {
		return nil, err
	}
	sorted := mat.NewDense(rowCount, unitCount, nil)
	for i, sourceRow := range order {
		for unit, v := range mat.Row(sorted.RawRowView(i), sourceRow, values) {
			if !(math.Abs(v) <= maxMagnitude) {
				return nil, fmt.Errorf("unit %d is %g in condition %q; every value must be a finite number", unit+1, v, labels[sourceRow])
			}
		}
	}
	return newResponses(slices.Sorted(slices.Values(labels)), sorted), nil
}

func newResponses(labels []string, values *mat.Dense) *Responses {
	r := &Responses{labels: labels, values: values}
	r.cachedRDM, r.cachedFactor = sync.OnceValue(r.computeEuclideanRDM), sync.OnceValue(r.computeFactor)
	return r
}

// sortLabelIndices validates labels against rowCount, and returns the row indices in ascending order of label.
func sortLabelIndices(labels []string, rowCount int) ([]int, error) {
	switch {
	case len(labels) != rowCount:
		return nil, fmt.Errorf("there are %d labels for %d conditions", len(labels), rowCount)
	case rowCount < 2 || rowCount > MaxConditions:
		return nil, fmt.Errorf("a comparison takes from 2 to %d conditions, not %d", MaxConditions, rowCount)
	}
	order := make([]int, rowCount)
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(i, j int) int { return cmp.Compare(labels[i], labels[j]) })
	for k, i := range order {
		if labels[i] == "" {
			return nil, fmt.Errorf("condition %d has no label", i+1)
		} else if k > 0 && labels[i] == labels[order[k-1]] {
			return nil, fmt.Errorf("conditions %d and %d are both labeled %q; average repeats first, or give each a unique label",
				order[k-1]+1, i+1, labels[i])
		}
	}
	return order, nil
}

// CheckSameConditions returns an error that describes how the labels in reference and candidate differ, or nil if they differ at most in order.
func CheckSameConditions(reference, candidate []string) error {
	if slices.Equal(reference, candidate) {
		return nil
	}
	sorted := [][]string{slices.Sorted(slices.Values(reference)), slices.Sorted(slices.Values(candidate))}
	if slices.Equal(sorted[0], sorted[1]) {
		return nil
	}
	text := fmt.Sprintf("the two have different conditions (%d and %d)", len(reference), len(candidate))
	for i, labels := range sorted {
		unmatched := slices.DeleteFunc(slices.Clone(labels), func(label string) bool { _, shared := slices.BinarySearch(sorted[1-i], label); return shared })
		if len(unmatched) > 0 {
			text += fmt.Sprintf("; only the %s has %q", ordinals[i], unmatched[0])
		}
		if len(unmatched) > 1 {
			text += fmt.Sprintf(" and %d more", len(unmatched)-1)
		}
	}
	return errors.New(text)
}

// ordinals are the names of the reference and the candidate in messages.
var ordinals = [...]string{"first", "second"}

// Labels returns the conditions' labels in ascending order, which is the row order of every result.
func (r *Responses) Labels() []string { return slices.Clone(r.labels) }

// UnitCount returns the number of columns.
func (r *Responses) UnitCount() int { return r.values.RawMatrix().Cols }

// FindConstantUnits returns the zero-based indices of the units that are equal in every condition.
func (r *Responses) FindConstantUnits() (indices []int) {
	for unit, varies := range r.markVaryingUnits() {
		if !varies {
			indices = append(indices, unit)
		}
	}
	return indices
}

func (r *Responses) markVaryingUnits() []bool {
	varies, first := make([]bool, r.UnitCount()), r.values.RawRowView(0)
	for i := range r.labels {
		for unit, v := range r.values.RawRowView(i) {
			varies[unit] = varies[unit] || v != first[unit]
		}
	}
	return varies
}

// Select returns r restricted to the conditions with the given labels. It panics if a label is unknown or repeated.
func (r *Responses) Select(labels []string) *Responses {
	labels = slices.Sorted(slices.Values(labels))
	values := mat.NewDense(len(labels), r.UnitCount(), nil)
	for i, label := range labels {
		row, found := slices.BinarySearch(r.labels, label)
		if !found || i > 0 && label == labels[i-1] {
			panic("metrics: cannot select " + label)
		}
		values.SetRow(i, r.values.RawRowView(row))
	}
	return newResponses(labels, values)
}

// AddNoise returns r plus independent Gaussian noise whose standard deviation is level times that of the signal, which is the square root of
// the units' mean variance over conditions. Level 1 is a signal-to-noise ratio of 1.
func (r *Responses) AddNoise(level float64, random *rand.Rand) *Responses {
	if level == 0 {
		return r
	}
	noisy := mat.DenseCopyOf(r.values)
	data := noisy.RawMatrix().Data
	sd := level * computeFrobeniusNorm(r.center()) / math.Sqrt(float64(len(data)))
	for i := range data {
		data[i] += sd * random.NormFloat64()
	}
	return newResponses(r.labels, noisy)
}

// center returns a copy of the values in which each unit has mean 0. A constant unit is exactly 0.
func (r *Responses) center() *mat.Dense {
	c := mat.DenseCopyOf(r.values)
	subtractRow(c, r.values.RawRowView(0))
	subtractRow(c, computeMeanRow(c))
	return c
}

// checkComparable returns an error if reference and candidate have different conditions, or if either is constant.
func checkComparable(reference, candidate *Responses) error {
	if err := CheckSameConditions(reference.labels, candidate.labels); err != nil {
		return err
	}
	for i, r := range []*Responses{reference, candidate} {
		if !slices.Contains(r.markVaryingUnits(), true) {
			return newUndefinedError("the %s is the same in every condition", ordinals[i])
		}
	}
	return nil
}

func computeMeanRow(m *mat.Dense) []float64 {
	rowCount, columnCount := m.Dims()
	mean := make([]float64, columnCount)
	for i := range rowCount {
		floats.Add(mean, m.RawRowView(i))
	}
	floats.Scale(1/float64(rowCount), mean)
	return mean
}

func subtractRow(m *mat.Dense, row []float64) {
	for i := range m.RawMatrix().Rows {
		floats.Sub(m.RawRowView(i), row)
	}
}

func computeFrobeniusNorm(m *mat.Dense) float64 { return mat.Norm(m, 2) }
