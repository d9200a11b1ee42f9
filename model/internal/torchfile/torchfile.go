// Package torchfile reads the tensors of a file written by torch.save or torch.jit.save, without executing any of it.
//
// Every length and shape that a file declares is checked against the size of the file before memory is allocated for it.
package torchfile

import (
	"archive/zip"
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/nlpodyssey/gopickle/types"
)

const (
	// maxExpandedBytes limits the size to which a compressed archive may expand. PyTorch itself does not compress.
	maxExpandedBytes = 1 << 30
	// extraElementCount is how many elements a file may declare beyond one per byte of data, for tied and broadcast tensors.
	extraElementCount = 1 << 20
	// maxNameLength limits the length of a dotted name, and so the depth of the search for tensors.
	maxNameLength = 1024

	zipMagic = "PK\x03\x04"
	// legacyMagic is the pickled integer that starts the format of PyTorch before 1.6.
	legacyMagic = "\x8a\x0a\x6c\xfc\x9c\x46\xf9\x20\x6a\xa8\x50\x19"
)

// File holds the tensors and floats of a saved object. A name is the path of dictionary keys and attributes, joined by dots.
type File struct {
	Tensors map[string]*Tensor
	Floats  map[string]float64
}

// HasMagic reports whether data starts like a PyTorch file.
func HasMagic(data []byte) bool {
	return bytes.HasPrefix(data, []byte(zipMagic)) || hasLegacyMagic(data)
}

// hasLegacyMagic allows for the protocol and frame opcodes that precede legacyMagic.
func hasLegacyMagic(data []byte) bool {
	return bytes.Contains(data[:min(len(data), 32)], []byte(legacyMagic))
}

// Parse reads the contents of a PyTorch file, in the zip format or the legacy format.
func Parse(data []byte) (*File, error) {
	parse := parseArchive
	if hasLegacyMagic(data) {
		parse = parseLegacy
	}
	root, byteCount, err := parse(data)
	if err != nil {
		return nil, fmt.Errorf("the file is truncated or damaged, or is not a PyTorch checkpoint (%w)", err)
	}
	file := &File{Tensors: map[string]*Tensor{}, Floats: map[string]float64{}}
	file.collectValues(root, "", map[any]bool{})
	remainingCount := byteCount + extraElementCount
	for _, name := range slices.Sorted(maps.Keys(file.Tensors)) {
		tensor := file.Tensors[name]
		elementCount, err := tensor.checkBounds(remainingCount)
		if err != nil {
			return nil, fmt.Errorf("the file is damaged: tensor %s has shape %v, %w", name, tensor.Shape, err)
		}
		remainingCount -= elementCount
	}
	return file, nil
}

// collectValues adds the tensors and floats under value. It visits each container once, since a pickle can hold cycles.
func (f *File) collectValues(value any, name string, visited map[any]bool) {
	switch value := value.(type) {
	case *Tensor:
		f.Tensors[strings.TrimPrefix(name, ".")] = value
	case float64:
		f.Floats[strings.TrimPrefix(name, ".")] = value
	case *types.Dict, *types.OrderedDict, *objectStub:
		if visited[value] {
			return
		}
		visited[value] = true
		for _, entry := range listEntries(value) {
			if key, isString := entry.Key.(string); isString && len(name)+len(key) < maxNameLength {
				f.collectValues(entry.Value, name+"."+key, visited)
			}
		}
	}
}

// parseArchive reads the zip format: a pickle named data.pkl, and a record under data/ for each storage.
// It returns the pickled object and the total size of the records.
func parseArchive(data []byte) (root any, byteCount int, err error) {
	archive, err := zip.NewReader(bytes.NewReader(data), int64(len(data)))
	if err != nil {
		return nil, 0, err
	}
	records := map[string][]byte{} // by path within the archive's top directory
	maxByteCount := max(len(data), maxExpandedBytes)
	for _, file := range archive.File {
		if file.UncompressedSize64 > uint64(maxByteCount-byteCount) {
			return nil, 0, fmt.Errorf("%s declares %d bytes, and the limit for the archive is %d", file.Name, file.UncompressedSize64, maxByteCount)
		}
		byteCount += int(file.UncompressedSize64)
		_, name, _ := strings.Cut(file.Name, "/")
		if records[name], err = readRecord(file); err != nil {
			return nil, 0, fmt.Errorf("%s: %w", file.Name, err)
		}
	}
	if records["data.pkl"] == nil {
		return nil, 0, errors.New("the archive has no data.pkl")
	}
	if string(records["byteorder"]) == "big" {
		return nil, 0, errors.New("byteorder is big; only little-endian files are supported")
	}
	storages := map[string]*storage{}
	if root, _, err = unpickle(records["data.pkl"], storages); err != nil {
		return nil, 0, err
	}
	for key, s := range storages {
		if s.data = records[path.Join("data", key)]; s.data == nil {
			return nil, 0, fmt.Errorf("the archive has no record for storage %q", key)
		}
	}
	return root, byteCount, nil
}

// readRecord returns the contents of file, and verifies its checksum unless that is 0, as after torch.serialization.set_crc32_options(False).
func readRecord(file *zip.File) ([]byte, error) {
	reader, err := file.Open()
	if err != nil {
		return nil, err
	}
	defer reader.Close()
	contents, err := io.ReadAll(reader)
	if errors.Is(err, zip.ErrChecksum) && file.CRC32 == 0 {
		err = nil
	}
	return contents, err
}

// parseLegacy reads the legacy format: five pickles (magic number, version, system information, the object, the storage keys),
// then each storage as a 64-bit element count and the elements.
func parseLegacy(data []byte) (root any, byteCount int, err error) {
	byteCount = len(data)
	storages := map[string]*storage{}
	var pickled [5]any
	for i := range pickled {
		if pickled[i], data, err = unpickle(data, storages); err != nil {
			return nil, 0, err
		}
	}
	keys, isList := pickled[4].(*types.List)
	if !isList {
		return nil, 0, errors.New("the list of storage keys is missing")
	}
	for _, item := range *keys {
		key, _ := item.(string)
		s := storages[key]
		if s == nil || s.elementType.size == 0 || len(data) < 8 {
			return nil, 0, fmt.Errorf("cannot read storage %q", key)
		}
		elementCount := binary.LittleEndian.Uint64(data)
		if data = data[8:]; elementCount > uint64(len(data)/s.elementType.size) {
			return nil, 0, fmt.Errorf("storage %q declares %d elements, but %d bytes remain", key, elementCount, len(data))
		}
		length := int(elementCount) * s.elementType.size
		s.data, data = data[:length], data[length:]
	}
	return pickled[3], byteCount, nil
}
