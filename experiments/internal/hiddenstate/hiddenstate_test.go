package hiddenstate

import (
	"math"
	"strings"
	"testing"

	"xilab/model"
)

// uniformImage is a data set of one image with a single gray level.
type uniformImage float32

func (uniformImage) Len() int { return 1 }

func (f uniformImage) Fill(_ int, pixels, _ []float32) (int, error) {
	for i := range pixels {
		pixels[i] = float32(f)
	}
	return 0, nil
}

func TestOverflowIsAnError(t *testing.T) {
	m, err := model.New(model.Architecture{Cell: "hgru", Channels: 2, Kernel: 3, Steps: 4, Classes: 2},
		model.Input{Height: 16, Width: 16, Copies: 1}, model.InitPaper, 1)
	if err != nil {
		t.Fatal(err)
	}
	visitCount := 0
	if err := TraceSnapshots(t.Context(), m, uniformImage(1), 4, 1, func(Snapshot) { visitCount++ }); err != nil || visitCount != 5 {
		t.Errorf("%d visits: %v", visitCount, err)
	}
	if err := TraceSnapshots(t.Context(), m, uniformImage(math.MaxFloat32), 4, 1, func(Snapshot) {}); err == nil ||
		!strings.Contains(err.Error(), "overflows by step") {
		t.Errorf("got %v", err)
	}
}
