package nn

import (
	"slices"
	"testing"

	g "xilab/model/internal/graph"
)

func TestSymmetrizeAveragesCornersAndEdges(t *testing.T) {
	kernel := &g.Tensor{Shape: g.Shape{N: 1, C: 1, H: 3, W: 3}, Data: []float64{4, 0, 0, 8, 5, 0, 0, 0, 0}}
	if Symmetrize(kernel); !slices.Equal(kernel.Data, []float64{1, 2, 1, 2, 5, 2, 1, 2, 1}) {
		t.Errorf("the kernel is %v", kernel.Data)
	}
	if count := (&Weight{Node: g.Input(kernel.Shape), IsSymmetric: true}).CountFreeValues(); count != 3 {
		t.Errorf("a symmetric 3 x 3 kernel has %d free values; expected 3", count)
	}
}
