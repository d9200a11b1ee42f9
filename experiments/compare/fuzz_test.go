package compare

import (
	"strings"
	"testing"

	"xilab/experiments/internal/env"
	"xilab/experiments/internal/experimenttest"
	"xilab/internal/must"
)

func FuzzActivityArray(f *testing.F) {
	values := strings.Repeat("\x00\x00\x00\x00\x00\x00\xf0\x3f", 6)
	for _, shape := range []string{"3, 2", "6,", "3, 1, 2", "", "0, 2", "-3, -2", "7, 1"} {
		f.Add(experimenttest.FormatArrayHeader(shape) + values)
	}
	for _, edit := range [][2]string{{"False", "True "}, {"<f8", ">i4"}, {"<f8", "|b1"}, {"<f8", "<U2"}, {"<f8", "|u1"}, {"<f8", "\x1cf8"}, {"\n", " "}} {
		f.Add(strings.Replace(experimenttest.FormatArrayHeader("3, 2"), edit[0], edit[1], 1) + values)
	}
	f.Fuzz(func(t *testing.T, data string) {
		if m, err := readArray(must.Write(t, "a.npy", data)); err == nil {
			if rows, columns := m.Dims(); rows*columns < 1 || rows*columns > len(data) {
				t.Errorf("%d bytes gave %d x %d values", len(data), rows, columns)
			}
		}
	})
}

func FuzzActivityTable(f *testing.F) {
	for as := range uint8(3) {
		for _, text := range []string{
			"label,a,b,c\na,0,1,2\nb,1,0,3\nc,2,3,0\n", ",1,2,3\n1,,1,2\n2,1,,3\n3,2,3,\n",
			"id;xi;correct\n1;2,5;1\n2;3;0\n3;4;1\n", "label,u\nx,1\nx,NaN\n", "label\n",
		} {
			f.Add(text, as)
		}
	}
	f.Fuzz(func(t *testing.T, text string, as uint8) {
		s, err := readTableSystem(env.Env{}, must.Write(t, "a.csv", text), Options{Content: []string{"activity", "outputs", "rdm"}[as%3]})
		if err != nil {
			return
		}
		seen := map[string]bool{"": true}
		for _, label := range s.Labels() {
			if seen[label] {
				t.Errorf("the label %q is empty or repeated", label)
			}
			seen[label] = true
		}
	})
}
