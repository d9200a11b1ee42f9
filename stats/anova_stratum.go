package stats

import (
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"xilab/stats/formula"
)

// Mauchly is Mauchly's test of sphericity. P includes the second-order term, as in R.
type Mauchly struct {
	W           float64 `json:"w"`
	Chi2        float64 `json:"chi2"`
	DF          int     `json:"df"`
	P           float64 `json:"p"`
	PFirstOrder float64 `json:"p_first_order"`
}

// stratum holds the subjects' scores on the orthonormal contrasts of one within-subject effect, each regressed on the between-subject
// design.
type stratum struct {
	coefficients [][]float64   // for each contrast
	errorSSCP    *mat.SymDense // sums of squares and cross-products of the residuals
}

// buildContrasts returns the weights of the conditions: Helmert contrasts for each factor in effect, and equal weights for the others.
func (l *anovaLayout) buildContrasts(effect formula.Term) *mat.Dense {
	weights := mat.NewDense(1, 1, []float64{1})
	for i, k := range l.levelCounts {
		factorWeights := mat.NewDense(1, k, slices.Repeat([]float64{1 / math.Sqrt(float64(k))}, k))
		if slices.Contains(effect, l.within[i]) {
			factorWeights = mat.NewDense(k-1, k, nil)
			for j := 1; j < k; j++ {
				row := factorWeights.RawRowView(j - 1)
				floats.AddConst(1, row[:j])
				row[j] = -float64(j)
				floats.Scale(1/floats.Norm(row, 2), row)
			}
		}
		var product mat.Dense
		product.Kronecker(weights, factorWeights)
		weights = &product
	}
	return weights
}

func (l *anovaLayout) fitStratum(effect formula.Term) stratum {
	var scores mat.Dense
	scores.Mul(l.buildContrasts(effect), mat.NewDense(len(l.means), len(l.means[0]), slices.Concat(l.means...)))
	s := stratum{errorSSCP: &mat.SymDense{}}
	for i := range scores.RawMatrix().Rows {
		p := l.x.project(scores.RawRowView(i))
		s.coefficients = append(s.coefficients, l.x.computeCoefficients(p.coordinates))
		scores.SetRow(i, p.residual)
	}
	s.errorSSCP.SymOuterK(1, &scores)
	return s
}

// computeTypeIIISS returns the sum of squares bᵀC⁻¹b and the number of coefficients b of the between-subject term with index termIndex,
// where C is their block of (XᵀX)⁻¹. Index -1 is the intercept.
func (l *anovaLayout) computeTypeIIISS(s stratum, termIndex int) (ss float64, df int) {
	lo, hi := l.x.getColumnRange(termIndex)
	df = hi - lo
	var c mat.SymDense
	c.SymOuterK(1, l.x.rInverse.Slice(lo, hi, 0, len(l.x.q)))
	var chol mat.Cholesky
	chol.Factorize(&c) // positive definite, since the design has full rank
	for _, coefficients := range s.coefficients {
		var solved mat.VecDense
		b := mat.NewVecDense(df, coefficients[lo:hi])
		_ = chol.SolveVecTo(&solved, b) // the only possible error is a condition-number warning
		ss += mat.Dot(b, &solved)
	}
	return ss, df
}

func (l *anovaLayout) testEffects(terms []formula.Term, summary *Summary) ([]Effect, error) {
	var totalErrorSS, totalSS float64 // summed over all strata
	for _, cell := range l.means {
		p := l.x.project(cell)
		totalErrorSS, totalSS = totalErrorSS+p.residualNorm*p.residualNorm, totalSS+p.inputNorm*p.inputNorm
	}
	df := len(l.means[0]) - len(l.x.q)
	var effects []Effect
	for _, term := range terms {
		within, between := l.splitTerm(term)
		s := l.fitStratum(within)
		k := len(s.coefficients)
		e := Effect{Effect: term.String(), SSError: s.errorSSCP.Trace(), DF2: k * df, GGEpsilon: 1, HFEpsilon: 1}
		if e.SSError <= 1e-26*totalSS {
			return nil, fmt.Errorf("no residual variance: the effect of %s is identical for all subjects, so its error term is 0", term)
		}
		e.SS, e.DF1 = l.computeTypeIIISS(s, findTermIndex(l.between, between))
		e.DF1 *= k
		e.F = (e.SS / float64(e.DF1)) / (e.SSError / float64(e.DF2))
		e.PartialEta2, e.GeneralizedEta2 = e.SS/(e.SS+e.SSError), e.SS/(e.SS+totalErrorSS)
		if k > 1 {
			k, n := float64(k), float64(df)
			e.GGEpsilon = min(1, math.Pow(e.SSError/s.errorSSCP.Norm(2), 2)/k)
			e.HFEpsilon = Float(((n+1)*k*e.GGEpsilon - 2) / (k * max(0, n-k*e.GGEpsilon)))
			if e.Mauchly = testSphericity(s.errorSSCP, n, float64(len(l.means))); e.Mauchly == nil {
				summary.Notef("Mauchly's test of %s is undefined: there are too few subjects for its conditions, or some conditions are collinear.", term)
			}
		}
		p := func(epsilon float64) float64 {
			return computeFPValue(e.F, epsilon*float64(e.DF1), epsilon*float64(e.DF2))
		}
		e.P, e.PGG, e.PHF = p(1), p(e.GGEpsilon), Float(p(min(1, max(e.GGEpsilon, float64(e.HFEpsilon)))))
		effects = append(effects, e)
	}
	return effects, nil
}

// testSphericity runs Mauchly's test on errorSSCP, which has n degrees of freedom. It returns nil if errorSSCP is singular.
func testSphericity(errorSSCP *mat.SymDense, n, conditionCount float64) *Mauchly {
	k := float64(errorSSCP.SymmetricDim())
	var chol mat.Cholesky
	if n < k || !chol.Factorize(errorSSCP) || chol.Cond() > 1e13 {
		return nil
	}
	logW := min(0, chol.LogDet()-k*math.Log(errorSSCP.Trace()/k))
	rho := 1 - (2*k*k+k+2)/(6*k*n)
	// Anderson's expansion has 3k where R, which this follows, has 3 × conditionCount.
	weight := (k + 2) * (k - 1) * (k - 2) * (2*k*k*k + 6*k*k + 3*conditionCount + 2) / (288 * n * n * k * k * rho * rho)
	m, df := &Mauchly{W: math.Exp(logW), Chi2: -n * rho * logW}, k*(k+1)/2-1
	m.DF, m.PFirstOrder = int(df), computeChiSquaredPValue(m.Chi2, df)
	m.P = min(1, m.PFirstOrder+weight*(computeChiSquaredPValue(m.Chi2, df+4)-m.PFirstOrder))
	return m
}
