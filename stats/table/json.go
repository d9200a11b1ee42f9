package table

import (
	"bytes"
	"encoding/json/jsontext"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
)

// jsonStartPattern matches the start of an array of records, or of an object.
var jsonStartPattern = regexp.MustCompile(`^\s*(\[\s*[{\]]|\{\s*["}])`)

// readJSON reads records from one array, several arrays, or one record per line. Each key is a column, which is missing
// in the records that lack it. Nested values remain JSON text, unless the file is one object that contains the table.
func readJSON(data []byte, name string) (*Table, error) {
	if err := checkJSONSize(data, name); err != nil {
		return nil, err
	}
	r := newJSONReader(data, name)
	if err := r.readRecords(); err != nil {
		if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
			err = errors.New("the JSON is truncated")
		}
		return nil, fmt.Errorf("%s: %w", r.getOrigin(), err)
	}
	if len(r.names) == 0 {
		return nil, fmt.Errorf("%s: %w", name, ErrEmpty)
	}
	if len(r.origins) == 1 && bytes.TrimSpace(data)[0] == '{' {
		if t, err := readJSONObject(data, name); t != nil || err != nil {
			return t, err
		}
	}
	return r.buildTable(name)
}

// checkJSONSize returns an error if data exceeds the limits. It runs before decoding, which is several times slower.
func checkJSONSize(data []byte, name string) error {
	keys, recordCount, objectDepth, depth := map[string]bool{}, 0, 0, 0
	var text []byte // the latest string
	for i := 0; i < len(data); i++ {
		switch data[i] {
		case '"':
			start := i
			for i++; i < len(data) && data[i] != '"'; i++ {
				if data[i] == '\\' {
					i++
				}
			}
			text = data[start:min(i, len(data))]
		case '{':
			if objectDepth++; objectDepth == 1 {
				recordCount++
			}
			fallthrough
		case '[':
			if depth++; depth > MaxJSONDepth {
				return fmt.Errorf("%s: the JSON exceeded max depth; the limit is %d nested arrays and objects", name, MaxJSONDepth)
			}
		case '}':
			objectDepth--
			fallthrough
		case ']':
			depth--
		case ':':
			if objectDepth == 1 && len(keys) <= MaxColumns && !keys[string(text)] {
				keys[string(text)] = true
			}
		}
	}
	return checkSize(name, len(keys), max(1, len(keys))*recordCount)
}

// A cellCollector accumulates the cells of a table in any order.
type cellCollector struct {
	names   []string
	cells   map[string][]string
	origins []origin // one for each row
}

// setCell stores a JSON value in the column name, at an existing row. null is an empty cell.
func (c *cellCollector) setCell(name string, row int, value jsontext.Value) {
	if c.cells == nil {
		c.cells = map[string][]string{}
	}
	cells, known := c.cells[name]
	if !known {
		c.names = append(c.names, name)
	}
	cells = padCells(cells, max(len(cells), row+1))
	cells[row], c.cells[name] = formatJSONCell(value), cells
}

func formatJSONCell(value jsontext.Value) string {
	switch value.Kind() {
	case 'n':
		return ""
	case '"':
		text, _ := jsontext.AppendUnquote(nil, value) // an unpaired surrogate becomes U+FFFD
		return string(text)
	}
	return string(value)
}

func (c *cellCollector) buildTable(source string) (*Table, error) {
	columns := make([]*Column, len(c.names))
	for i, name := range c.names {
		columns[i] = Parse(name, padCells(c.cells[name], len(c.origins)))
	}
	return (&Table{source: source, origins: c.origins}).With(columns...)
}

func padCells(cells []string, n int) []string {
	return append(cells, make([]string, n-len(cells))...)
}

type jsonReader struct {
	cellCollector
	decoder       *jsontext.Decoder
	data          []byte
	file          string
	line          int // of the byte at countedOffset
	countedOffset int64
}

func newJSONDecoder(data []byte) *jsontext.Decoder {
	return jsontext.NewDecoder(bytes.NewBuffer(slices.Clip(data)), jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
}

func newJSONReader(data []byte, file string) *jsonReader {
	return &jsonReader{decoder: newJSONDecoder(data), data: data, file: file, line: 1}
}

func (r *jsonReader) getOrigin() origin {
	offset := r.decoder.InputOffset()
	r.line += bytes.Count(r.data[r.countedOffset:offset], []byte("\n"))
	r.countedOffset = offset
	return origin{&r.file, r.line}
}

func (r *jsonReader) readRecords() error {
	for {
		token, err := r.decoder.ReadToken()
		switch kind := token.Kind(); {
		case err == io.EOF:
			return nil
		case err != nil:
			return err
		case kind == '{':
			if err := r.readRecord(); err != nil {
				return err
			}
		case kind != ']' && (kind != '[' || r.decoder.StackDepth() > 1):
			return fmt.Errorf(`found %v where a record such as {"rt": 512} should be`, token)
		}
	}
}

// readRecord reads the fields of a record whose opening brace has been read.
func (r *jsonReader) readRecord() error {
	row := len(r.origins)
	r.origins = append(r.origins, r.getOrigin())
	for r.decoder.PeekKind() != '}' {
		token, err := r.decoder.ReadToken()
		if err != nil {
			return err
		}
		key := token.String()
		value, err := r.decoder.ReadValue()
		if err != nil {
			return err
		}
		if len(r.cells[key]) > row {
			return fmt.Errorf("the record has %q twice", key)
		}
		r.setCell(key, row, value)
	}
	_, err := r.decoder.ReadToken()
	return err
}
