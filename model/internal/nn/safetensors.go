package nn

import (
	"encoding/binary"
	"fmt"
	"math"
	"slices"

	"github.com/nlpodyssey/safetensors"

	"xilab/model/internal/graph"
)

// StoredTensor is a tensor read from a file, with its values in row-major order.
type StoredTensor struct {
	Dimensions []int
	Values     []float64
}

// StoredTensors maps the names in a file to its tensors.
type StoredTensors map[string]StoredTensor

// EncodeSafetensors returns a safetensors file with the tensors of each group, in float32, named by the group's key and the weight's name.
func (n *Network) EncodeSafetensors(groups map[string]Tensors, metadata map[string]string) ([]byte, error) {
	views := map[string]safetensors.TensorView{}
	for _, w := range n.Weights {
		var shape []uint64
		for _, d := range w.Dimensions {
			shape = append(shape, uint64(d))
		}
		for prefix, group := range groups {
			if t := group[w.Name]; t != nil {
				view, err := safetensors.NewTensorView(safetensors.F32, shape, EncodeFloat32(t))
				if err != nil {
					return nil, err
				}
				views[prefix+w.Name] = view
			}
		}
	}
	return safetensors.Serialize(views, metadata)
}

// DecodeSafetensors returns the metadata and the tensors of a safetensors file.
func DecodeSafetensors(data []byte) (metadata map[string]string, stored StoredTensors, err error) {
	_, index, err := safetensors.ReadMetadata(data)
	if err != nil {
		return nil, nil, fmt.Errorf("the file is truncated, or is not a safetensors checkpoint (%w)", err)
	}
	file, err := safetensors.Deserialize(data)
	if err != nil {
		return nil, nil, err
	}
	stored = StoredTensors{}
	for _, named := range file.Tensors() {
		view := named.TensorView
		a := StoredTensor{Values: make([]float64, 0, len(view.Data())/int(view.DType().Size()))}
		for _, d := range view.Shape() {
			a.Dimensions = append(a.Dimensions, int(d))
		}
		for element := range slices.Chunk(view.Data(), int(view.DType().Size())) {
			switch view.DType() {
			case safetensors.F32:
				a.Values = append(a.Values, float64(math.Float32frombits(binary.LittleEndian.Uint32(element))))
			case safetensors.F64:
				a.Values = append(a.Values, math.Float64frombits(binary.LittleEndian.Uint64(element)))
			case safetensors.I64:
				a.Values = append(a.Values, float64(int64(binary.LittleEndian.Uint64(element))))
			default:
				return nil, nil, fmt.Errorf("tensor %s has type %s; expected F32", named.Name, view.DType())
			}
		}
		stored[named.Name] = a
	}
	return index.Metadata(), stored, nil
}

// Select returns the tensor named prefix + name for each of weights. It checks that each has the expected shape and is finite.
func (stored StoredTensors) Select(weights []*Weight, prefix string) (Tensors, error) {
	selected := Tensors{}
	for _, w := range weights {
		a, isPresent := stored[prefix+w.Name]
		switch {
		case !isPresent:
			return nil, fmt.Errorf("tensor %s is missing", prefix+w.Name)
		case !slices.Equal(a.Dimensions, w.Dimensions):
			return nil, fmt.Errorf("tensor %s has shape %v; the architecture requires %v", prefix+w.Name, a.Dimensions, w.Dimensions)
		case slices.ContainsFunc(a.Values, func(v float64) bool { return !IsFinite(v) }):
			return nil, fmt.Errorf("tensor %s holds values that are not finite", prefix+w.Name)
		}
		selected[w.Name] = &graph.Tensor{Shape: w.Node.Shape, Data: a.Values}
	}
	return selected, nil
}
