package stats

import (
	"fmt"
	"math"
	"slices"

	"xilab/internal/rank"
	"xilab/stats/internal/apa"
	"xilab/stats/table"
)

// maxExactSizeProduct is the largest product of the two sample sizes for which p is exact.
const maxExactSizeProduct = 25_000_000

// KS compares the distribution of y between the two levels of "y ~ group" by the Kolmogorov-Smirnov test. Its result is a [*KSResult].
type KS struct {
	Formula string
}

// KSResult is the result of a two-sample Kolmogorov-Smirnov test. P is PExact if N1 × N2 is at most 25 million, and otherwise PAsymptotic.
type KSResult struct {
	Summary
	N1                 int     `json:"n1"`
	N2                 int     `json:"n2"`
	D                  float64 `json:"d"`
	HasTies            bool    `json:"has_ties"`
	P                  float64 `json:"p"`
	PExact             Float   `json:"p_exact"` // conditional on the ties
	PExactIgnoringTies Float   `json:"p_exact_ignoring_ties"`
	PAsymptotic        float64 `json:"p_asymptotic"`
}

func (a KS) parse() (request, error) {
	f, err := parseSingleTerm(a.Formula, 1, math.MaxInt, `"y ~ group"`)
	return request{formula: f}, err
}

// Columns implements [Analysis].
func (a KS) Columns() ([]string, error) { return listColumns(a.parse()) }

// Run implements [Analysis].
func (a KS) Run(t *table.Table) (Result, error) {
	rows, summary, err := newFrame(a.parse, t)
	if err != nil {
		return nil, err
	}
	f := rows.formula
	y, err := rows.getValues(f.Response)
	if err != nil {
		return nil, err
	}
	group, err := rows.buildTwoLevelFactor(f.Fixed.Terms[0])
	if err != nil {
		return nil, err
	}
	ranks, _ := rank.Compute(y, nil) // D depends only on the order, and ranks make ties exact
	samples := group.splitByLevel(ranks)
	r := computeKS(samples[0], samples[1])
	r.Summary = summary
	if !r.PExact.isFinite() {
		r.Notef("The samples are too large for an exact p, so it is asymptotic.")
	}
	name := group.levels[0] + " and " + group.levels[1]
	r.Kind, r.Levels = "ks_two_sample", group.levels
	r.Tables = []TextTable{{"Kolmogorov-Smirnov test: " + r.Formula, []string{"Of", "n1", "n2", "D", "p"},
		[][]string{{name, fmt.Sprint(r.N1), fmt.Sprint(r.N2), apa.FormatFraction(r.D), apa.FormatP(r.P)}}}}
	r.Sentence = fmt.Sprintf("%s: D(%d, %d) = %s, %s.", name, r.N1, r.N2, apa.FormatFraction(r.D), apa.FormatPClause(r.P))
	r.Statistics = map[string]float64{"d": r.D, "p": r.P, "n": float64(r.N1 + r.N2)}
	return r, nil
}

// computeKS tests x against y, and sorts both in place.
func computeKS(x, y []float64) *KSResult {
	slices.Sort(x)
	slices.Sort(y)
	m, n := len(x), len(y)
	r := &KSResult{N1: m, N2: n, PExact: Float(math.NaN()), PExactIgnoringTies: Float(math.NaN())}
	// The distributions are compared only after complete runs of ties. Distances are in units of 1/mn.
	endsRun, maxDistance := make([]bool, m+n+1), 0
	for i, j := 0, 0; i < m || j < n; {
		next := slices.Min(slices.Concat(x[i:min(i+1, m)], y[j:min(j+1, n)]))
		for i < m && x[i] == next {
			i++
		}
		for j < n && y[j] == next {
			j++
		}
		endsRun[i+j], maxDistance = true, max(maxDistance, i*n-j*m, j*m-i*n)
	}
	r.D, r.HasTies = float64(maxDistance)/float64(m*n), slices.Contains(endsRun[1:], false)
	r.PAsymptotic = computeKolmogorovTail(r.D * math.Sqrt(float64(m*n)/float64(m+n)))
	if r.P = r.PAsymptotic; m*n <= maxExactSizeProduct {
		r.P = computeCrossingProbability(m, n, maxDistance, endsRun)
		r.PExact, r.PExactIgnoringTies = Float(r.P), Float(computeCrossingProbability(m, n, maxDistance, slices.Repeat([]bool{true}, m+n+1)))
	}
	return r
}

// computeCrossingProbability returns the fraction of the lattice paths to (m, n) that reach distance at a step i+j for which isTested is
// true. Computing this fraction, not its complement, keeps a tiny p accurate.
func computeCrossingProbability(m, n, distance int, isTested []bool) float64 {
	crossed := make([]float64, n+1)
	for i := range m + 1 {
		left := 0.0
		for j := range crossed {
			if isTested[i+j] && max(i*n-j*m, j*m-i*n) >= distance {
				crossed[j] = 1
			} else if i+j > 0 {
				crossed[j] = (float64(i)*crossed[j] + float64(j)*left) / float64(i+j)
			}
			left = crossed[j]
		}
	}
	return crossed[n]
}

// computeKolmogorovTail returns 2 Σ (-1)^(k-1) exp(-2k²x²), the upper tail of Kolmogorov's distribution.
func computeKolmogorovTail(x float64) (p float64) {
	if x < 0.15 {
		return 1 // to within 1e-22; the series converges slowly here
	}
	for k := 40.0; k >= 1; k-- {
		p = 2*math.Exp(-2*k*k*x*x) - p
	}
	return min(p, 1)
}
