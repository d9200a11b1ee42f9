package table

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Limits on one table. A file that exceeds one is rejected.
const (
	MaxBytes     = 256 << 20 // also applies to the uncompressed size of a workbook
	MaxColumns   = 10_000
	MaxCells     = 30_000_000
	MaxJSONDepth = 10_000 // nested arrays and objects, including the outermost
)

// ErrEmpty is wrapped by the error for a file that has neither a header nor a record.
var ErrEmpty = errors.New("the file is empty")

// ReadFile reads the table in a file, as [Read] does.
func ReadFile(path string) (*Table, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	return Read(f, path)
}

func newFileSizeError(name string) error {
	return fmt.Errorf("%s: larger than the limit of %d MiB", name, MaxBytes>>20)
}

// Read detects the format from the content: text separated by commas, semicolons or tabs; an Excel workbook; or JSON,
// as jsPsych and pandas save it. It skips the rows that are not data, which [Table.Notes] lists, and infers the kind of each
// column with [Parse]. name is the file name in error messages.
func Read(r io.Reader, name string) (*Table, error) {
	var buffer bytes.Buffer
	if file, ok := r.(*os.File); ok {
		if info, err := file.Stat(); err == nil && info.Size() > MaxBytes {
			return nil, newFileSizeError(name)
		} else if err == nil {
			buffer.Grow(int(info.Size()) + bytes.MinRead)
		}
	}
	_, err := buffer.ReadFrom(io.LimitReader(r, MaxBytes+1))
	data := buffer.Bytes()
	switch {
	case err != nil:
		return nil, fmt.Errorf("%s: %w", name, err)
	case len(data) > MaxBytes:
		return nil, newFileSizeError(name)
	case bytes.HasPrefix(data, []byte("PK\x03\x04")):
		return readWorkbook(data, name)
	}
	data, _, err = transform.Bytes(transform.Chain(unicode.BOMOverride(transform.Nop), encoding.UTF8Validator), data)
	if data, _, nul := bytes.Cut(data, []byte{0}); err != nil || nul {
		return nil, fmt.Errorf(`%s:%d: this is not UTF-8 text; save the table as "CSV UTF-8" or .xlsx`, name, 1+bytes.Count(data, []byte("\n")))
	}
	if bytes.HasPrefix(data, []byte("*** Header Start ***")) {
		return nil, fmt.Errorf("%s: this is an E-Prime log, not a table; open its .edat file in E-DataAid, and export it as tab-delimited text", name)
	}
	if jsonStartPattern.Match(data) {
		return readJSON(data, name)
	}
	return readDelimited(data, name)
}

func checkSize(name string, columns, cells int) error {
	if columns > MaxColumns {
		return fmt.Errorf("%s: too many columns; the limit is %d", name, MaxColumns)
	}
	if cells > MaxCells {
		return fmt.Errorf("%s: more than the limit of %d cells", name, MaxCells)
	}
	return nil
}
