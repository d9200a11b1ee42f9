package table

import (
	"bytes"
	"encoding/json/jsontext"
	"fmt"
	"iter"
	"maps"
	"slices"
	"strconv"
	"strings"
)

// iterateJSON yields the members of a valid JSON object, or the elements of an array with their indices as keys.
// The values are slices of container. Any other value yields nothing.
func iterateJSON(container jsontext.Value) iter.Seq2[string, jsontext.Value] {
	return func(yield func(string, jsontext.Value) bool) {
		decoder := newJSONDecoder(container)
		open, _ := decoder.ReadToken()
		kind := open.Kind()
		for i := 0; decoder.StackDepth() == 1 && decoder.PeekKind() != '}' && decoder.PeekKind() != ']'; i++ {
			key := strconv.Itoa(i)
			if kind == '{' {
				token, _ := decoder.ReadToken()
				key = token.String()
			}
			value, err := decoder.ReadValue()
			end := int(decoder.InputOffset())
			if err != nil || !yield(key, container[end-len(value):end]) {
				return
			}
		}
	}
}

func getFirstJSONEntry(container jsontext.Value) (key string, value jsontext.Value) {
	for key, value = range iterateJSON(container) {
		break
	}
	return key, value
}

func isDigits(text string) bool { return text != "" && strings.Trim(text, "0123456789") == "" }

// readJSONObject reads a table from data, which is one valid JSON object: any layout of pandas' to_json that has column names,
// an object of arrays, or an object with one array of records. It returns nil if the object is only a record.
func readJSONObject(data []byte, name string) (*Table, error) {
	members := maps.Collect(iterateJSON(data))
	var recordArrays []string
	hasScalar := false
	for key, value := range members {
		hasScalar = hasScalar || value.Kind() != '{' && value.Kind() != '['
		if _, first := getFirstJSONEntry(value); value.Kind() == '[' && first.Kind() == '{' {
			recordArrays = append(recordArrays, key)
		}
	}
	firstKey, firstValue := getFirstJSONEntry(data)
	innerKey, _ := getFirstJSONEntry(firstValue)
	switch {
	case members["columns"].Kind() == '[' && members["data"].Kind() == '[' && recordArrays == nil: // orient="split"
		names := map[string]string{}
		for position, value := range iterateJSON(members["columns"]) {
			names[position] = formatJSONCell(value)
		}
		return readJSONMatrix(members["data"], name, func(row, position string) (string, string) { return row, names[position] })
	case len(recordArrays) == 1:
		return readWrappedRecords(data, name, recordArrays[0])
	case len(recordArrays) > 1:
		slices.Sort(recordArrays)
		return nil, fmt.Errorf("%s: the keys %q each hold a table; save one of them as a separate file", name, recordArrays)
	case hasScalar:
		return nil, nil
	case isDigits(firstKey) && !isDigits(innerKey): // orient="index"
		return readJSONMatrix(data, name, func(row, column string) (string, string) { return row, column })
	}
	return readJSONMatrix(data, name, func(column, row string) (string, string) { return row, column })
}

// readJSONMatrix reads a container of containers. locate maps an outer and an inner key to the row's key and the column's name.
// Row keys other than 0, 1, 2 and so on become the column "index".
func readJSONMatrix(matrix jsontext.Value, name string, locate func(outer, inner string) (row, column string)) (*Table, error) {
	var cells cellCollector
	var rowKeys []string
	rowByKey, isPositional := map[string]int{}, true
	for outer, container := range iterateJSON(matrix) {
		for inner, value := range iterateJSON(container) {
			key, column := locate(outer, inner)
			row, known := rowByKey[key]
			if !known {
				row, isPositional = len(rowKeys), isPositional && key == strconv.Itoa(len(rowKeys))
				rowByKey[key], rowKeys, cells.origins = row, append(rowKeys, key), append(cells.origins, origin{&name, -row - 1})
			} else if previous := cells.cells[column]; row < len(previous) && previous[row] != "" {
				return nil, fmt.Errorf("%s: column %q has two values for row %q", name, column, key)
			}
			cells.setCell(column, row, value)
			if err := checkSize(name, len(cells.names), len(cells.names)*len(rowKeys)); err != nil {
				return nil, err
			}
		}
	}
	if len(rowKeys) == 0 {
		return nil, fmt.Errorf("%s: %w", name, ErrEmpty)
	}
	if !isPositional && cells.cells["index"] == nil {
		cells.names, cells.cells["index"] = slices.Insert(cells.names, 0, "index"), rowKeys
	}
	return cells.buildTable(name)
}

// readWrappedRecords reads the array of records under key in the object data. Its scalar members become constant columns.
func readWrappedRecords(data []byte, name, key string) (*Table, error) {
	var r *jsonReader
	for member, records := range iterateJSON(data) {
		if member != key {
			continue
		}
		if err := checkJSONSize(records, name); err != nil {
			return nil, err
		}
		r = newJSONReader(records, name)
		r.line += bytes.Count(data[:bytes.Index(data, records)], []byte("\n"))
		if err := r.readRecords(); err != nil {
			return nil, fmt.Errorf("%s: %w", r.getOrigin(), err)
		}
	}
	for member, value := range iterateJSON(data) {
		if value.Kind() == '{' || value.Kind() == '[' || r.cells[member] != nil {
			continue
		}
		if err := checkSize(name, len(r.names)+1, (len(r.names)+1)*len(r.origins)); err != nil {
			return nil, err
		}
		r.setCell(member, 0, value)
		r.cells[member] = slices.Repeat(r.cells[member], len(r.origins))
	}
	return r.buildTable(name)
}
