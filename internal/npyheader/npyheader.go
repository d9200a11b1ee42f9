// Package npyheader opens a NumPy array whose header may be damaged.
package npyheader

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"math"

	"codeberg.org/sbinet/npyio/npy"
)

// Read parses the header and leaves source at the start of the data. On a corrupt header it returns an error, where npyio alone would panic
// or allocate up to 4 GB.
func Read(source io.Reader) (r *npy.Reader, err error) {
	errCorrupt := errors.New("its header is damaged")
	var prefix struct {
		Magic        [6]byte
		Major, Minor uint8
		Length       uint32 // of the header, from version 2 on
	}
	var consumed bytes.Buffer
	err = binary.Read(io.TeeReader(source, &consumed), binary.LittleEndian, &prefix)
	if err == nil && prefix.Magic == npy.Magic && prefix.Major > 1 && prefix.Length > math.MaxUint16 {
		return nil, errCorrupt
	}
	defer func() {
		if recover() != nil {
			err = errCorrupt
		}
	}()
	return npy.NewReader(io.MultiReader(&consumed, source))
}
