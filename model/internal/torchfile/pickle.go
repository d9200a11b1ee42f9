package torchfile

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"io"
	"strings"

	"github.com/nlpodyssey/gopickle/pickle"
	"github.com/nlpodyssey/gopickle/types"
)

// maxAxisCount is PyTorch's limit on the number of axes in most operations.
const maxAxisCount = 64

// unpickle decodes the pickle at the start of data and returns the bytes after it. It adds the storages that
// the pickle refers to, without their data, to storages.
func unpickle(data []byte, storages map[string]*storage) (value any, rest []byte, err error) {
	length, err := measurePickle(data)
	if err != nil {
		return nil, nil, err
	}
	defer func() { // gopickle and the functions below panic on operands of the wrong type or number
		if cause := recover(); cause != nil {
			err = fmt.Errorf("invalid pickle: %v", cause)
		}
	}()
	unpickler := pickle.NewUnpickler(bytes.NewReader(data[:length]))
	unpickler.FindClass = findClass
	unpickler.PersistentLoad = func(id any) (any, error) {
		fields := *id.(*types.Tuple) // "storage", class, key, device, element count
		if fields[0] != "storage" {
			return fields[1], nil // the legacy format refers to a module's class in this way
		}
		className, key := fields[1].(*objectStub).className, fields[2].(string)
		if storages[key] == nil {
			storages[key] = &storage{className: className, elementType: elementTypes[className]}
		}
		return storages[key], nil
	}
	value, err = unpickler.Load()
	return value, data[length:], err
}

// operandFormats lists the opcodes that have operands, as in Python's pickletools.
var operandFormats = []struct {
	opcodes    string
	lineCount  int  // newline-terminated operands
	byteCount  int  // of a fixed-size operand
	isLength   bool // that operand is the length of the data that follow
	hasOpcodes bool // those data are further opcodes
}{
	{opcodes: "FILPSVgp", lineCount: 1},
	{opcodes: "ci", lineCount: 2},
	{opcodes: "Khq\x80\x82", byteCount: 1},
	{opcodes: "M\x83", byteCount: 2},
	{opcodes: "Jjr\x84", byteCount: 4},
	{opcodes: "G", byteCount: 8},
	{opcodes: "CU\x8a\x8c", byteCount: 1, isLength: true},
	{opcodes: "BTX\x8b", byteCount: 4, isLength: true},
	{opcodes: "\x8d\x8e\x96", byteCount: 8, isLength: true},
	{opcodes: "\x95", byteCount: 8, isLength: true, hasOpcodes: true},
}

// measurePickle returns the length of the pickle at the start of data, or an error if it declares more bytes than remain.
// gopickle allocates a declared length before it reads.
func measurePickle(data []byte) (int, error) {
	for rest := data; len(rest) > 0; {
		opcode := rest[0]
		if rest = rest[1:]; opcode == '.' {
			return len(data) - len(rest), nil
		}
		for _, format := range operandFormats {
			if strings.IndexByte(format.opcodes, opcode) < 0 {
				continue
			}
			for range format.lineCount {
				_, rest, _ = bytes.Cut(rest, []byte{'\n'})
			}
			var operand [8]byte
			rest = rest[copy(operand[:format.byteCount], rest):]
			if !format.isLength {
				break
			}
			length := binary.LittleEndian.Uint64(operand[:])
			if length > uint64(len(rest)) {
				return 0, fmt.Errorf("the pickle declares a length of %d bytes, but %d remain", length, len(rest))
			}
			if !format.hasOpcodes {
				rest = rest[length:]
			}
		}
	}
	return 0, io.ErrUnexpectedEOF
}

// findClass resolves the functions that rebuild tensors, and returns a stub for every other Python class or function.
func findClass(module, name string) (any, error) {
	switch module + "." + name {
	case "torch._utils._rebuild_tensor", "torch._utils._rebuild_tensor_v2", "torch._utils._rebuild_tensor_v3":
		return pythonFunction(rebuildTensor), nil
	case "torch._utils._rebuild_parameter", "torch._utils._rebuild_parameter_with_state":
		return pythonFunction(func(args ...any) (any, error) { return args[0], nil }), nil
	case "torch._tensor._rebuild_from_type_v2": // a tensor with attributes: function, class, arguments, state
		return pythonFunction(func(args ...any) (any, error) { return args[0].(types.Callable).Call(*args[2].(*types.Tuple)...) }), nil
	}
	return &objectStub{className: name}, nil
}

// pythonFunction implements types.Callable.
type pythonFunction func(args ...any) (any, error)

func (f pythonFunction) Call(args ...any) (any, error) { return f(args...) }

// rebuildTensor takes a storage, an offset, a shape and strides, and ignores further arguments.
func rebuildTensor(args ...any) (any, error) {
	shape, strides := *args[2].(*types.Tuple), *args[3].(*types.Tuple)
	if len(shape) != len(strides) || len(shape) > maxAxisCount {
		return nil, fmt.Errorf("a tensor has %d axes and %d strides", len(shape), len(strides))
	}
	tensor := &Tensor{storage: args[0].(*storage), offset: args[1].(int)}
	for axis := range shape {
		tensor.Shape, tensor.strides = append(tensor.Shape, shape[axis].(int)), append(tensor.strides, strides[axis].(int))
	}
	return tensor, nil
}

// objectStub replaces a Python class, function or instance. It records attributes and items, and runs no code.
type objectStub struct {
	className  string
	attributes *types.Dict
	items      types.Dict
}

func (s *objectStub) Call(...any) (any, error)  { return &objectStub{className: s.className}, nil }
func (s *objectStub) PyNew(...any) (any, error) { return s.Call() }
func (s *objectStub) Set(key, value any)        { s.items.Set(key, value) }
func (*objectStub) Append(any)                  {}

func (s *objectStub) PySetState(state any) error {
	s.attributes, _ = state.(*types.Dict)
	return nil
}

// listEntries returns the entries of a dictionary in insertion order. An objectStub's attributes are one entry, named __dict__.
func listEntries(container any) (entries []types.DictEntry) {
	switch container := container.(type) {
	case *types.Dict:
		return *container
	case *types.OrderedDict:
		for element := container.List.Front(); element != nil; element = element.Next() {
			entry := element.Value.(*types.OrderedDictEntry)
			entries = append(entries, types.DictEntry{Key: entry.Key, Value: entry.Value})
		}
	case *objectStub:
		entries = container.items
		if container.attributes != nil {
			entries = append(entries, types.DictEntry{Key: "__dict__", Value: container.attributes})
		}
	}
	return entries
}
