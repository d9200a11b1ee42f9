package metrics_test

import (
	"fmt"
	"math"
	"testing"

	"xilab/metrics"
)

func Example() {
	var curve []float64
	for _, logits := range [][]float64{{0, 0}, {-10, 10}, {-40, 40}} {
		curve = append(curve, metrics.Uncertainty(logits))
	}
	fmt.Printf("ε = %.3f, ξ = %.3f\n", curve, metrics.Xi(curve))
	// Output: ε = [0.500 0.393 0.035], ξ = 0.661
}

func TestEvidenceIsClipped(t *testing.T) {
	actual := metrics.Evidence([]float64{1e6, -1e6})
	if !(math.Abs(actual[0]-22026.465794806718) <= 1e-9 && math.Abs(actual[0]*actual[1]-1) <= 1e-12) {
		t.Errorf("got %v, expected e¹⁰ and e⁻¹⁰", actual)
	}
}

func TestTimeToThresholdTakesTheLastCrossing(t *testing.T) {
	for _, c := range []struct {
		curve   []float64
		steps   float64
		reached bool
	}{
		{[]float64{0, 0.75, 0.125, 0.5, 0, 0}, 3.5, true},
		{[]float64{0, 0.1, 0.6}, 2, false},
		{[]float64{0, 0.25, 0.1}, 0, true},
	} {
		if steps, reached := metrics.TimeToThreshold(c.curve, 0.25); steps != c.steps || reached != c.reached {
			t.Errorf("%v: got %v, %v; expected %v, %v", c.curve, steps, reached, c.steps, c.reached)
		}
	}
}
