package nn

import (
	"encoding/binary"
	"maps"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	g "xilab/model/internal/graph"
)

// Tensors maps weight names to values. The values of a model are exactly representable in float32, so saving it loses nothing.
// A tensor that is in use is replaced, never modified.
type Tensors map[string]*g.Tensor

// Norm returns the Euclidean norm of all the values, summed in order of name.
func (ts Tensors) Norm() float64 {
	sum := 0.0
	for _, name := range slices.Sorted(maps.Keys(ts)) {
		sum += floats.Dot(ts[name].Data, ts[name].Data)
	}
	return math.Sqrt(sum)
}

// RoundInPlace rounds each of values to float32.
func RoundInPlace(values []float64) {
	for i, v := range values {
		values[i] = float64(float32(v))
	}
}

// EncodeFloat32 returns the values of t as little-endian float32.
func EncodeFloat32(t *g.Tensor) []byte {
	data := make([]byte, 0, 4*len(t.Data))
	for _, v := range t.Data {
		data = binary.LittleEndian.AppendUint32(data, math.Float32bits(float32(v)))
	}
	return data
}

// IsFinite reports whether x is neither infinite nor NaN.
func IsFinite(x float64) bool { return math.Abs(x) < math.Inf(1) }
