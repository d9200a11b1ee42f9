package nn

import g "xilab/model/internal/graph"

// Symmetrize replaces each square kernel in t by its mean over the four rotations by 90° and their reflections. That is an
// orthogonal projection, so applied to a gradient it gives the gradient among symmetric kernels.
func Symmetrize(t *g.Tensor) {
	size := t.Shape.H
	for start := 0; start < len(t.Data); start += size * size {
		kernel := t.Data[start:]
		for y := range (size + 1) / 2 {
			for x := range y + 1 {
				mirrorY, mirrorX := size-1-y, size-1-x
				orbit, sum := [][2]int{{y, x}, {y, mirrorX}, {mirrorY, x}, {mirrorY, mirrorX}}, 0.0
				for _, p := range orbit {
					sum += kernel[p[0]*size+p[1]] + kernel[p[1]*size+p[0]]
				}
				for _, p := range orbit {
					kernel[p[0]*size+p[1]], kernel[p[1]*size+p[0]] = sum/8, sum/8
				}
			}
		}
	}
}

// CountFreeValues returns the number of values of w that can differ from one another.
func (w *Weight) CountFreeValues() int {
	shape := w.Node.Shape
	if !w.IsSymmetric {
		return shape.Len()
	}
	half := (shape.H + 1) / 2
	return shape.N * shape.C * half * (half + 1) / 2
}
