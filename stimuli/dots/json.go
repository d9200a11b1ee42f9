package dots

import (
	"cmp"
	"encoding/json"
	"fmt"

	"xilab/internal/validate"
	"xilab/stimuli"
	"xilab/stimuli/internal/strictjson"
)

// amongFields is Among without its JSON methods.
type amongFields Among

// MarshalJSON writes a mode or {grid, fix}.
func (a Among) MarshalJSON() ([]byte, error) {
	if a.Grid > 0 {
		return json.Marshal(amongFields(a))
	}
	return json.Marshal(cmp.Or(a.Mode, "any"))
}

// UnmarshalJSON reads a mode or {grid, fix}.
func (a *Among) UnmarshalJSON(data []byte) error {
	*a = Among{}
	if strictjson.TryDecode(data, &a.Mode) {
		return a.validateMode()
	}
	if !strictjson.TryDecode(data, (*amongFields)(a)) {
		return fmt.Errorf("%s is not any, axis, given or {grid: whole number, fix: centre or [x, y]}", data)
	}
	return validate.Range("grid", a.Grid, 1, stimuli.MaxCanvasSize)
}

// MarshalJSON writes "centre" or [x, y].
func (f Fixation) MarshalJSON() ([]byte, error) {
	if f.At == nil {
		return json.Marshal("centre")
	}
	return json.Marshal(f.At)
}

// UnmarshalJSON reads "centre", "center" or [x, y].
func (f *Fixation) UnmarshalJSON(data []byte) error {
	var text string
	var at []int
	switch {
	case strictjson.TryDecode(data, &text) && (text == "centre" || text == "center"):
		f.At = nil
	case strictjson.TryDecode(data, &at) && len(at) == 2:
		f.At = (*[2]int)(at)
	default:
		return fmt.Errorf("%s is not centre or [x, y] in whole units", data)
	}
	return nil
}

// MarshalJSON writes a number or "all".
func (t Take) MarshalJSON() ([]byte, error) {
	if t == TakeAll {
		return json.Marshal("all")
	}
	return json.Marshal(int(t))
}

// UnmarshalJSON reads a positive whole number or "all".
func (t *Take) UnmarshalJSON(data []byte) error {
	var text string
	if strictjson.TryDecode(data, &text) && text == "all" {
		*t = TakeAll
	} else if !strictjson.TryDecode(data, (*int)(t)) || *t < 1 {
		return fmt.Errorf("%s is not all or a whole number from 1", data)
	}
	return nil
}
