package metrics

import (
	"encoding/json/v2"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat/combin"

	"xilab/internal/must"
)

func generateLabels(n int) (labels []string) {
	for i := range n {
		labels = append(labels, fmt.Sprintf("%04d", i))
	}
	return labels
}

func sampleNormalMatrix(random *rand.Rand, rowCount, columnCount int) *mat.Dense {
	m := mat.NewDense(rowCount, columnCount, nil)
	m.Apply(func(_, _ int, _ float64) float64 { return random.NormFloat64() }, m)
	return m
}

func newTestResponses(m mat.Matrix) *Responses {
	rowCount, _ := m.Dims()
	return must.Get(NewResponses(generateLabels(rowCount), m))
}

// newShuffledSystem builds every field of a system from rows, as testdata/reference.py does, with the conditions in random order.
func newShuffledSystem(rows [][]float64, random *rand.Rand) System {
	order, labels := random.Perm(len(rows)), generateLabels(len(rows))
	buildField := func(extract func(row []float64) []float64) *Responses {
		var names []string
		var data []float64
		for _, i := range order {
			names, data = append(names, labels[i]), append(data, extract(rows[i])...)
		}
		return must.Get(NewResponses(names, mat.NewDense(len(rows), len(data)/len(rows), data)))
	}
	return System{
		Activity:     buildField(func(r []float64) []float64 { return r }),
		Outputs:      buildField(func(r []float64) []float64 { return r[:2] }),
		NovelOutputs: buildField(func(r []float64) []float64 { return r[1:3] }),
		Correct:      buildField(func(r []float64) []float64 { return []float64{map[bool]float64{true: 1}[r[0] > 5]} }),
		Xi:           buildField(func(r []float64) []float64 { return r[1:2] }),
	}
}

// The file names the versions of rsatoolbox, SciPy and scikit-learn that wrote it.
func TestMeasuresMatchReferenceValues(t *testing.T) {
	var file struct {
		Cases []struct {
			X, Y           [][]float64
			Expected       map[string]float64
			CorrelationRSA float64 `json:"correlation_rsa"`
		}
	}
	err := json.Unmarshal(must.Get(os.ReadFile("testdata/reference.json")), &file, json.MatchCaseInsensitiveNames(true))
	if err != nil || len(file.Cases) == 0 {
		t.Fatal("no cases:", err)
	}
	random := rand.New(rand.NewPCG(1, 1))
	for i, c := range file.Cases {
		a, b := newShuffledSystem(c.X, random), newShuffledSystem(c.Y, random)
		for _, m := range ListMeasures() {
			actual := must.Get(m.Compare(a, b))
			if expected, known := c.Expected[m.Name]; !known || !(math.Abs(actual-expected) <= 1e-9) {
				t.Errorf("case %d: %s is %v, expected %v", i, m.Name, actual, expected)
			}
		}
		a.RDM, b.RDM = must.Get(a.Activity.ComputeCorrelationRDM()), must.Get(b.Activity.ComputeCorrelationRDM())
		if actual := must.Get(must.Get(FindMeasure("rsa")).Compare(a, b)); !(math.Abs(actual-c.CorrelationRSA) <= 1e-9) {
			t.Errorf("case %d: RSA of correlation distances is %v, expected %v", i, actual, c.CorrelationRSA)
		}
	}
}

func TestInvariances(t *testing.T) {
	random := rand.New(rand.NewPCG(2, 2))
	geometric := []string{"rsa", "rsa_spearman", "rsa_cosine", "cka", "procrustes", "probe"}
	allMeasures := append(slices.Clone(geometric), "matching")
	for range 6 {
		n, unitCount := 10+random.IntN(30), 3+random.IntN(40)
		x, y := sampleNormalMatrix(random, n, 3+random.IntN(40)), sampleNormalMatrix(random, n, unitCount)
		var rotation, rotated, shifted, swapped, stretched mat.Dense
		var qr mat.QR
		qr.Factorize(sampleNormalMatrix(random, unitCount, unitCount))
		qr.QTo(&rotation)
		rotated.Mul(y, &rotation)
		shifted.Apply(func(_, j int, v float64) float64 { return 1e-30*v + 1e-29*float64(j) }, y)
		swapped.Apply(func(i, j int, _ float64) float64 { return float64(1-j%2*2) * y.At(i, (j+1)%unitCount) }, y)
		stretched.Apply(func(_, j int, v float64) float64 { return v * float64(j+1) }, y)
		for name, change := range map[string]struct {
			transformed *mat.Dense
			ignoredBy   []string
		}{
			"rotation": {&rotated, geometric}, "scale and shift": {&shifted, allMeasures},
			"order and sign": {&swapped, allMeasures}, "each unit's gain": {&stretched, []string{"matching"}},
		} {
			fixed := System{Activity: newTestResponses(x)}
			before, after := System{Activity: newTestResponses(y)}, System{Activity: newTestResponses(change.transformed)}
			for _, m := range ListApplicableMeasures(fixed) {
				difference := max(math.Abs(must.Get(m.Compare(fixed, before))-must.Get(m.Compare(fixed, after))),
					math.Abs(must.Get(m.Compare(before, fixed))-must.Get(m.Compare(after, fixed))))
				if (difference <= 1e-8) != slices.Contains(change.ignoredBy, m.Name) {
					t.Errorf("%s changes %s by %g, with %d conditions and %d units", name, m.Name, difference, n, unitCount)
				}
			}
		}
	}
}

func TestSelfSimilarity(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 3))
	x := sampleNormalMatrix(random, 150, 6)
	x.Scale(10, x)
	rowCount := slices.Collect(slices.Chunk(x.RawMatrix().Data, 6))
	a, b := newShuffledSystem(rowCount, random), newShuffledSystem(rowCount, random)
	for _, m := range ListMeasures() {
		expected := map[bool]float64{false: 1}[m.IsDistance]
		tolerance := 1e-7
		if m.Name == "probe" {
			tolerance = 2 * ProbeRidge * ProbeRidge
		}
		must.Near(t, m.Name, must.Get(m.Compare(a, b)), expected, tolerance)
	}
}

func TestKernelAndRDMEqualLoops(t *testing.T) {
	x := sampleNormalMatrix(rand.New(rand.NewPCG(4, 4)), 259, 131) // three row blocks of the product, the last one partial
	r := newTestResponses(x)
	kernel, distances := r.ComputeKernel(), r.RDM().distances
	for i := range r.labels {
		for j := i + 1; j < len(r.labels); j++ {
			var product, square float64
			for k := range r.UnitCount() {
				product, square = product+x.At(i, k)*x.At(j, k), square+math.Pow(x.At(i, k)-x.At(j, k), 2)
			}
			if !(math.Abs(kernel.At(j, i)-product) <= 1e-10 && math.Abs(distances[0]-square/131) <= 1e-10) {
				t.Fatalf("conditions %d and %d differ", i, j)
			}
			distances = distances[1:]
		}
	}
}

func TestAssignmentEqualsExhaustiveSearch(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 5))
	for range 200 {
		columnCount := 1 + random.IntN(6)
		rowCount := 1 + random.IntN(columnCount)
		cost := sampleNormalMatrix(random, rowCount, columnCount)
		cost.Apply(func(_, _ int, v float64) float64 { return math.Round(3 * v) }, cost) // for ties
		expected := math.Inf(1)
		for _, choice := range combin.Permutations(columnCount, rowCount) {
			total := 0.0
			for i, j := range choice {
				total += cost.At(i, j)
			}
			expected = min(expected, total)
		}
		if actual := solveAssignment(cost); actual != expected {
			t.Fatalf("got %v, expected %v for\n%v", actual, expected, mat.Formatted(cost))
		}
	}
}

func TestNoiseIsRelativeToTheSignal(t *testing.T) {
	random := rand.New(rand.NewPCG(6, 6))
	var x mat.Dense
	x.Apply(func(_, _ int, v float64) float64 { return 100 + 7*v }, sampleNormalMatrix(random, 500, 40))
	r := newTestResponses(&x)
	noisy := System{Outputs: r, Correct: r}.AddNoise(0.5, random)
	if actual := must.Get(OutputError(r, noisy.Outputs)); !(math.Abs(actual-0.25) <= 0.01) || noisy.Correct != r {
		t.Errorf("noise of 0.5 has %v of the signal's variance, or changed correctness", actual)
	}
}

func TestMatchExcludesConstantUnits(t *testing.T) {
	a := newTestResponses(mat.NewDense(3, 2, []float64{0.1, 1, 0.1, 2, 0.1, 4}))
	b := newTestResponses(mat.NewDense(3, 2, []float64{2, 0, 4, 1, 8, 0}))
	if actual := must.Get(Match(a, b)); !(math.Abs(actual-1) <= 1e-12) || !slices.Equal(a.FindConstantUnits(), []int{0}) {
		t.Errorf("got %v, with constant units %v", actual, a.FindConstantUnits())
	}
}

func TestErrorsNameInvalidInput(t *testing.T) {
	getError := func(_ any, err error) error { return err }
	abc, column := []string{"a", "b", "c"}, func(v ...float64) mat.Matrix { return mat.NewDense(len(v), 1, v) }
	increasing, constant := must.Get(NewResponses(abc, column(1, 2, 4))), must.Get(NewResponses(abc, column(1, 1, 1)))
	equidistant := newTestResponses(mat.NewDiagDense(3, []float64{0.1, 0.1, 0.1}))
	for _, c := range []struct {
		err       error
		expected  string
		undefined bool
	}{
		{getError(NewResponses(abc, column(1, 2))), "3 labels for 2 conditions", false},
		{getError(NewResponses([]string{"a", "b", "a"}, column(1, 2, 3))), `conditions 1 and 3 are both labeled "a"`, false},
		{getError(NewResponses(abc, column(1, math.NaN(), 3))), `unit 1 is NaN in condition "b"`, false},
		{getError(NewRDM(abc, mat.NewDense(3, 3, []float64{0, 1, 2, 1, 0, 3, 2, 4, 0}))), `"b" to "c" is 3, and the reverse 4`, false},
		{getError(CKA(increasing, must.Get(NewResponses([]string{"a", "b", "d"}, column(1, 2, 3))))), `only the first has "c"; only the second has "d"`, false},
		{getError(ErrorConsistency(increasing, constant)), "must be 0 or 1", false},
		{getError(RSA(increasing.RDM(), increasing.RDM(), "person")), `did you mean "pearson"`, false},
		{getError(CKA(increasing, constant)), "the second is the same in every condition", true},
		{getError(RSA(equidistant.RDM(), equidistant.RDM(), Pearson)), "all distances of the first are equal", true},
		{getError(Probe(increasing, increasing)), "need 10 conditions", true},
		{getError(ErrorConsistency(constant, constant)), "always correct", true},
		{getError(constant.ComputeCorrelationRDM()), `equal in condition "a"`, true},
	} {
		if c.err == nil || !strings.Contains(c.err.Error(), c.expected) || errors.Is(c.err, ErrUndefined) != c.undefined {
			t.Errorf("got %v, expected %q", c.err, c.expected)
		}
	}
}

// BenchmarkMeasures compares two systems of 5,000 conditions and 1,000 units, with nothing cached.
func BenchmarkMeasures(b *testing.B) {
	random := rand.New(rand.NewPCG(7, 7))
	x, y := sampleNormalMatrix(random, 5000, 1000), sampleNormalMatrix(random, 5000, 1000)
	for _, m := range ListApplicableMeasures(System{Activity: newTestResponses(x)}) {
		b.Run(m.Name, func(b *testing.B) {
			for b.Loop() {
				must.Get(m.Compare(System{Activity: newTestResponses(x)}, System{Activity: newTestResponses(y)}))
			}
		})
	}
}

// One RDM, with its conditions in two orders.
func ExampleRSA() {
	abc, _ := NewRDM([]string{"A", "B", "C"}, mat.NewDense(3, 3, []float64{
		0, 1, 2,
		1, 0, 5,
		2, 5, 0}))
	cab, _ := NewRDM([]string{"C", "A", "B"}, mat.NewDense(3, 3, []float64{
		0, 2, 5,
		2, 0, 1,
		5, 1, 0}))
	r, _ := RSA(abc, cab, Pearson)
	fmt.Printf("%.6f\n", r)
	// Output: 1.000000
}
