package stats

import (
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"xilab/stats/internal/apa"
)

// basis is the QR decomposition of a design X, with orthonormal Q. Fitting on Q and transforming back makes every result independent of the
// predictors' units and offsets.
type basis struct {
	design
	q        [][]float64
	rInverse *mat.Dense // R⁻¹
	logDet   float64    // of XᵀX
}

// newBasis orthogonalizes d. If d is rank-deficient, the error names the collinear columns.
func newBasis(d design) (*basis, error) {
	b := &basis{design: d, rInverse: mat.NewDense(len(d.columns), len(d.columns), nil)}
	for j, column := range d.columns {
		p := b.project(column)
		if p.isInSpan(1e-7) { // the tolerance of R's lm
			return nil, b.newCollinearityError(j, p)
		}
		for i, x := range b.computeCoefficients(p.coordinates) {
			b.rInverse.Set(i, j, -x/p.residualNorm)
		}
		b.rInverse.Set(j, j, 1/p.residualNorm)
		b.q, b.logDet = append(b.q, p.normalizeResidual()), b.logDet+2*math.Log(p.residualNorm)
	}
	return b, nil
}

// projection decomposes a vector x as Q coordinates + residual.
type projection struct {
	coordinates, residual   []float64
	residualNorm            float64
	inputNorm, centeredNorm float64 // of x, and of x without its intercept component
}

// project decomposes x by modified Gram-Schmidt, applied twice so that the residual is orthogonal to Q to working precision.
func (b *basis) project(x []float64) projection {
	p := projection{coordinates: make([]float64, len(b.q)), residual: slices.Clone(x), inputNorm: math.Sqrt(floats.Dot(x, x))}
	for range 2 {
		for i, q := range b.q {
			c := floats.Dot(q, p.residual)
			floats.AddScaled(p.residual, -c, q)
			p.coordinates[i] += c
		}
	}
	p.residualNorm, p.centeredNorm = math.Sqrt(floats.Dot(p.residual, p.residual)), p.inputNorm
	if len(b.q) > 0 && b.names[0] == interceptName {
		p.centeredNorm = math.Hypot(p.residualNorm, floats.Norm(p.coordinates[1:], 2))
	}
	return p
}

// normalizeResidual returns the residual scaled to norm 1.
func (p projection) normalizeResidual() []float64 {
	return floats.ScaleTo(make([]float64, len(p.residual)), 1/p.residualNorm, p.residual)
}

// isInSpan reports whether the residual is at most tolerance times the centered norm, or is only rounding error.
func (p projection) isInSpan(tolerance float64) bool {
	return p.residualNorm <= tolerance*p.centeredNorm || p.residualNorm <= 1e-14*p.inputNorm
}

// computeCoefficients converts coordinates in Q to coefficients of the design's columns.
func (b *basis) computeCoefficients(coordinates []float64) []float64 {
	out := make([]float64, len(coordinates))
	for i := range out {
		out[i] = floats.Dot(b.rInverse.RawRowView(i)[:len(coordinates)], coordinates)
	}
	return out
}

func (b *basis) newCollinearityError(j int, p projection) error {
	if p.inputNorm == 0 {
		return fmt.Errorf("%s is 0 in every row used, as when a combination of levels never occurs, so its effect cannot be estimated", b.names[j])
	}
	var collinearNames []string
	for i, x := range b.computeCoefficients(p.coordinates) {
		if b.names[i] != interceptName && math.Abs(x)*floats.Norm(b.columns[i], 2) > 1e-6*p.centeredNorm {
			collinearNames = append(collinearNames, b.names[i])
		}
	}
	if len(collinearNames) == 0 || p.centeredNorm <= 1e-14*p.inputNorm {
		return fmt.Errorf("%s is constant in the rows used, so its effect is confounded with the intercept", b.names[j])
	}
	return fmt.Errorf("the predictors are collinear: %s is a linear combination of %s, so their effects are not identifiable; remove one",
		b.names[j], apa.FormatTruncatedList(collinearNames))
}
