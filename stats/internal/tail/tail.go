// Package tail computes upper tail probabilities as natural logarithms, which stay
// accurate where the probability itself underflows.
package tail

import (
	"math"

	"gonum.org/v1/gonum/mathext"
)

// Normal returns log P(Z > z) for a standard normal Z.
func Normal(z float64) float64 { return convertToOneSided(z, ChiSquared(z*z, 1)) }

// T returns log P(T > t) for Student's distribution.
func T(t, df float64) float64 { return convertToOneSided(t, F(t*t, 1, df)) }

// convertToOneSided converts twoSided = log P(|X| > |x|) to log P(X > x), for a symmetric X.
func convertToOneSided(x, twoSided float64) float64 {
	if x < 0 {
		return math.Log1p(-math.Exp(twoSided) / 2)
	}
	return twoSided - math.Ln2
}

// F returns log P(X > f) for Fisher's distribution.
func F(f, df1, df2 float64) float64 {
	switch {
	case f <= 0:
		return 0
	case math.IsInf(f, 1):
		return math.Inf(-1)
	}
	odds, a, b := f*df1/df2, df2/2, df1/2
	if 1/(1+odds) < (a+1)/(a+b+2) {
		return computeLogIncompleteBeta(odds, a, b)
	}
	return math.Log1p(-math.Exp(computeLogIncompleteBeta(1/odds, b, a)))
}

// computeLogIncompleteBeta returns log Iₓ(a, b) at x = 1/(1 + odds), by the continued fraction
// of DLMF 8.17.22, which converges quickly for x < (a+1)/(a+b+2).
func computeLogIncompleteBeta(odds, a, b float64) float64 {
	x := 1 / (1 + odds)
	fraction := evaluateContinuedFraction(1, func(i int) (numerator, denominator float64) {
		m := float64(i / 2)
		if i%2 == 0 {
			return m * (b - m) * x / ((a + 2*m - 1) * (a + 2*m)), 1
		}
		return -(a + m) * (a + b + m) * x / ((a + 2*m) * (a + 2*m + 1)), 1
	})
	return -a*math.Log1p(odds) - b*math.Log1p(1/odds) - math.Log(a*fraction) - mathext.Lbeta(a, b)
}

// ChiSquared returns log P(X > x) for the χ² distribution.
func ChiSquared(x, df float64) float64 {
	a, x := df/2, x/2
	switch {
	case x <= 0:
		return 0
	case math.IsInf(x, 1):
		return math.Inf(-1)
	case x < a+1:
		return math.Log(mathext.GammaIncRegComp(a, x))
	}
	fraction := evaluateContinuedFraction(x+1-a, func(i int) (numerator, denominator float64) { // Legendre's
		m := float64(i)
		return m * (a - m), x + 1 - a + 2*m
	})
	logGamma, _ := math.Lgamma(a)
	return a*math.Log(x) - x - logGamma - math.Log(fraction)
}

// evaluateContinuedFraction returns b₀ + a₁/(b₁ + a₂/(b₂ + ...)) by Lentz's method.
func evaluateContinuedFraction(b0 float64, term func(i int) (a, b float64)) float64 {
	value, c, d := b0, b0, 0.0
	for i := 1; i < 1e6; i++ {
		a, b := term(i)
		c, d = b+a/c, 1/(b+a*d)
		value *= c * d
		if !(math.Abs(c*d-1) > 1e-15) {
			return value
		}
	}
	return math.NaN()
}
