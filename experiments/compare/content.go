package compare

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/mat"

	"xilab/stimuli/builtin"
)

// The values of Options.Content.
const (
	contentAuto     = "auto"
	contentActivity = "activity"
	contentOutputs  = "outputs"
	contentRDM      = "rdm"
	contentBehavior = "behavior"
)

// trialColumnNames are the columns of xilab's own tables, other than the stimulus measures and behavior.
var trialColumnNames = []string{
	"outline", "object", "item", "source_trial", "dot", "choice", "final_uncertainty", "reached_threshold", "decision_step", "n_trials",
}

// isTrialColumn reports whether xilab defines a column with this name. The measure "right" is also a likely name for a unit.
func isTrialColumn(name string) bool {
	name = strings.ToLower(name)
	_, err := builtin.FindMeasure(name)
	return err == nil && name != "right" || slices.Contains(trialColumnNames, name)
}

// detectTrialTableContent classifies a table that has behavior and the additional numeric columns names. Units are numbered,
// as in u1 and u2, and covariates such as set_size are not.
func detectTrialTableContent(names []string) (string, error) {
	unnumbered := slices.DeleteFunc(slices.Clone(names), func(name string) bool { return strings.ContainsAny(name, "0123456789") })
	switch len(unnumbered) {
	case len(names):
		return contentBehavior, nil
	case 0:
		return contentActivity, nil
	}
	return "", fmt.Errorf("it has behavior, numbered columns that look like units, and the column %s, which does not; "+
		"add --as activity to compare all %d columns as units, or --as behavior to compare none", unnumbered[0], len(names))
}

// detectMatrixContent returns contentRDM for a symmetric matrix with a zero or missing diagonal, and contentActivity for a matrix
// with no such structure. Other symmetric and triangular matrices are errors, because they are unlikely to be activity.
func detectMatrixContent(values mat.Matrix) (string, error) {
	size, columnCount := values.Dims()
	if size != columnCount || size < 3 {
		return contentActivity, nil
	}
	var maxDiagonal, maxUpper, maxLower, maxAsymmetry float64
	getMagnitude := func(value float64) float64 {
		if math.IsNaN(value) {
			return 0
		}
		return math.Abs(value)
	}
	for i := range size {
		maxDiagonal = max(maxDiagonal, getMagnitude(values.At(i, i)))
		for j := range i {
			upper, lower := values.At(j, i), values.At(i, j)
			maxUpper, maxLower = max(maxUpper, getMagnitude(upper)), max(maxLower, getMagnitude(lower))
			maxAsymmetry = max(maxAsymmetry, getMagnitude(upper-lower))
		}
	}
	// Distances computed in float32 from inner products have a diagonal of about the square root of the rounding error.
	tolerance := 1e-3 * max(maxUpper, maxLower)
	switch {
	case tolerance == 0: // one-hot activity
		return contentActivity, nil
	case maxDiagonal <= tolerance && min(maxUpper, maxLower) == 0:
		return "", errors.New("it looks like one triangle of an RDM; fill in the other triangle, or add --as activity if its columns are units")
	case maxDiagonal <= tolerance && maxAsymmetry <= tolerance:
		return contentRDM, nil
	case maxDiagonal <= tolerance || maxAsymmetry <= tolerance:
		return "", errors.New("it is square, and either symmetric or zero on the diagonal, but an RDM is both; " +
			"add --as rdm if it holds dissimilarities (convert similarities first), or --as activity if its columns are units")
	}
	return contentActivity, nil
}

// countCondensedConditions returns the n ≥ 3 for which length is n(n − 1)/2, or 0 if there is none.
func countCondensedConditions(length int) int {
	if n := int(math.Ceil(math.Sqrt(2 * float64(length)))); n >= 3 && n*(n-1)/2 == length {
		return n
	}
	return 0
}

// expandCondensedRDM returns the symmetric matrix whose upper triangle is distances in row-major order, as SciPy's pdist returns it.
func expandCondensedRDM(distances []float64, size int) *mat.SymDense {
	square := mat.NewSymDense(size, nil)
	for i := range size {
		for j := i + 1; j < size; j++ {
			square.SetSym(i, j, distances[0])
			distances = distances[1:]
		}
	}
	return square
}
