// Package strictjson decodes settings that have several JSON forms.
package strictjson

import (
	"bytes"
	"encoding/json"
)

// TryDecode reports whether data decodes into target without an unknown field.
func TryDecode(data []byte, target any) bool {
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.DisallowUnknownFields()
	return decoder.Decode(target) == nil
}
