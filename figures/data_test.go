package figures

import "testing"

func TestLabel(t *testing.T) {
	for expected, input := range map[string][2]string{
		"Distance = 14 px":      {"Distance (px)", "14"},
		"Distance (px): far":    {"Distance (px)", "far"},
		"same: no":              {"same", "false"},
		"shift = −9.84886":      {"shift", "-9.848857801796104"},
		"image = 1234567890123": {"image", "1234567890123"},
		"A":                     {"", "A"},
	} {
		if got := FormatLabel(input[0], input[1]); got != expected {
			t.Errorf("got %q, expected %q", got, expected)
		}
	}
}
