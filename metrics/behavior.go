package metrics

import (
	"cmp"
	"fmt"
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"xilab/internal/rank"
)

// OutputError measures functional similarity: Σ(y − ŷ)² / Σ(y − ȳ)² over conditions and outputs, where y is the
// reference's output and ŷ the candidate's. Nothing is fitted. It is 0 for the same function, and 1 for the reference's mean.
func OutputError(reference, candidate *Responses) (float64, error) {
	if err := CheckSameConditions(reference.labels, candidate.labels); err != nil {
		return 0, err
	}
	if reference.UnitCount() != candidate.UnitCount() {
		return 0, fmt.Errorf("the first has %d outputs and the second %d", reference.UnitCount(), candidate.UnitCount())
	}
	centeredNorm := computeFrobeniusNorm(reference.center())
	if centeredNorm == 0 {
		return 0, newUndefinedError("the first is the same in every condition")
	}
	var difference mat.Dense
	difference.Sub(reference.values, candidate.values)
	return math.Pow(computeFrobeniusNorm(&difference)/centeredNorm, 2), nil
}

// ErrorConsistency is Cohen's κ of the correctness of reference and candidate (Geirhos et al., 2020): 0 if their errors coincide as often
// as their accuracies imply, and 1 if they always coincide. Each has one column, with 1 for correct and 0 for incorrect.
func ErrorConsistency(reference, candidate *Responses) (float64, error) {
	x, y, err := getSingleColumns(reference, candidate)
	if err != nil {
		return 0, err
	}
	n, agreementCount := float64(len(x)), 0.0
	for i := range x {
		if x[i]*(1-x[i]) != 0 || y[i]*(1-y[i]) != 0 {
			return 0, fmt.Errorf("correctness must be 0 or 1, but in condition %q it is %g and %g", reference.labels[i], x[i], y[i])
		}
		agreementCount += 1 - math.Abs(x[i]-y[i])
	}
	p, q := floats.Sum(x)/n, floats.Sum(y)/n
	expected := p*q + (1-p)*(1-q)
	if expected == 1 {
		return 0, newUndefinedError("both are always correct, or both always incorrect")
	}
	return (agreementCount/n - expected) / (1 - expected), nil
}

// XiCorrelation is Pearson's r between the ξ, or reaction times, of reference and candidate. Each has one column.
func XiCorrelation(reference, candidate *Responses) (float64, error) {
	x, y, err := getSingleColumns(reference, candidate)
	if err = cmp.Or(err, checkComparable(reference, candidate)); err != nil {
		return 0, err
	}
	return rank.Correlate(x, y, false), nil
}

func getSingleColumns(reference, candidate *Responses) (x, y []float64, err error) {
	if reference.UnitCount() != 1 || candidate.UnitCount() != 1 {
		return nil, nil, fmt.Errorf("each must have one value per condition, not %d and %d", reference.UnitCount(), candidate.UnitCount())
	}
	return reference.values.RawMatrix().Data, candidate.values.RawMatrix().Data, CheckSameConditions(reference.labels, candidate.labels)
}
