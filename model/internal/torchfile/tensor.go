package torchfile

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"slices"
)

// elementType describes the elements of a storage. Its zero value is an unknown type.
type elementType struct {
	size   int                  // bytes
	decode func([]byte) float64 // nil unless the type is floating-point
}

// elementTypes is keyed by the name of PyTorch's storage class.
var elementTypes = map[string]elementType{
	"DoubleStorage": {8, func(b []byte) float64 { return math.Float64frombits(binary.LittleEndian.Uint64(b)) }},
	"FloatStorage":  {4, func(b []byte) float64 { return float64(math.Float32frombits(binary.LittleEndian.Uint32(b))) }},
	"HalfStorage":   {2, func(b []byte) float64 { return decodeFloat16(binary.LittleEndian.Uint16(b)) }},
	"BFloat16Storage": {2, func(b []byte) float64 {
		return float64(math.Float32frombits(uint32(binary.LittleEndian.Uint16(b)) << 16))
	}},
	"LongStorage":  {size: 8},
	"IntStorage":   {size: 4},
	"ShortStorage": {size: 2},
	"CharStorage":  {size: 1},
	"ByteStorage":  {size: 1},
	"BoolStorage":  {size: 1},
}

// decodeFloat16 converts an IEEE 754 binary16 number. The converter in gopickle v0.3.0 is wrong for subnormal numbers.
func decodeFloat16(bits uint16) float64 {
	sign, exponent, fraction := 1-2*float64(bits>>15), int(bits>>10&0x1f), float64(bits&0x3ff)
	switch {
	case exponent == 0:
		return sign * math.Ldexp(fraction, -24)
	case exponent < 0x1f:
		return sign * math.Ldexp(1024+fraction, exponent-25)
	case fraction == 0:
		return math.Inf(int(sign))
	}
	return math.NaN()
}

// storage is the flat array that one or more tensors view.
type storage struct {
	className   string
	elementType elementType
	data        []byte
}

// Tensor is a strided view of a storage.
type Tensor struct {
	Shape []int

	storage *storage
	offset  int   // elements
	strides []int // elements, by axis
}

// checkBounds returns the number of elements, or an error if that exceeds maxElementCount or an element lies outside the storage.
// An empty axis counts as length 1, so that the count also bounds the iterations over the other axes.
func (t *Tensor) checkBounds(maxElementCount int) (elementCount int, err error) {
	elementCount = 1
	for _, length := range t.Shape {
		if length < 0 || max(length, 1) > maxElementCount/elementCount {
			return 0, errors.New("which is larger than the file's data allows")
		}
		elementCount *= max(length, 1)
	}
	if t.storage.elementType.size == 0 || slices.Contains(t.Shape, 0) {
		return elementCount, nil // no element is ever read
	}
	storedCount := len(t.storage.data) / t.storage.elementType.size
	lastIndex := float64(t.offset) // float64 cannot overflow here, and is exact for any index in range
	for axis, stride := range t.strides {
		lastIndex += float64(t.Shape[axis]-1) * float64(stride)
	}
	if t.offset < 0 || slices.ContainsFunc(t.strides, func(stride int) bool { return stride < 0 }) || lastIndex >= float64(storedCount) {
		return 0, fmt.Errorf("strides %v and offset %d, which exceed its storage of %d elements", t.strides, t.offset, storedCount)
	}
	return elementCount, nil
}

// DecodeValues returns the elements in row-major order, or an error if they are not floating-point numbers.
func (t *Tensor) DecodeValues() ([]float64, error) {
	element := t.storage.elementType
	if element.decode == nil {
		return nil, fmt.Errorf("its storage is a %s; expected float16, bfloat16, float32 or float64", t.storage.className)
	}
	elementCount := 1
	for _, length := range t.Shape {
		elementCount *= length
	}
	values := make([]float64, elementCount)
	for i := range values {
		index, quotient := t.offset, i
		for axis, length := range slices.Backward(t.Shape) {
			index += quotient % length * t.strides[axis]
			quotient /= length
		}
		values[i] = element.decode(t.storage.data[index*element.size:])
	}
	return values, nil
}
