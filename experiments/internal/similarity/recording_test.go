package similarity

import (
	"slices"
	"testing"

	"xilab/model"
)

func TestAveragePool(t *testing.T) {
	units := make([]float64, 8)
	averagePool(units, []float64{1, 2, 3, 4, 5, 6, 10, 20, 30, 40, 50, 60}, model.Input{Height: 2, Width: 3}, 2)
	if expected := []float64{1.5, 3, 4.5, 6, 15, 30, 45, 60}; !slices.Equal(units, expected) {
		t.Errorf("got %v, expected %v", units, expected)
	}
}
