package coco

import (
	"encoding/json"
	"testing"

	"xilab/stimuli/geom"
)

func TestRunLengths(t *testing.T) {
	for counts, expected := range map[string]string{`[1, 2, 3]`: "010100", `"123"`: "010100", `"0231"`: "", `[1, 2]`: "", `"~"`: "", `"122O"`: "010101",
		`"1130"`: "000101"} {
		var s Segmentation
		var mask geom.Mask
		err := s.UnmarshalJSON([]byte(`{"size": [2, 3], "counts": ` + counts + `}`))
		if err == nil {
			mask, _, err = s.Rasterize(3, 2)
		}
		actual := ""
		for i := 0; err == nil && i < 6; i++ {
			actual += map[bool]string{false: "0", true: "1"}[mask.Pix[i]]
		}
		if actual != expected {
			t.Errorf("%s gives %q (%v), expected %q", counts, actual, err, expected)
		}
	}
}

var segmentations = []string{
	`{"size": [3, 4], "counts": [2, 5, 5]}`, `{"size": [3, 4], "counts": "255"}`, `{"size": [20, 9], "counts": "Q13a000Oh2"}`,
	`{"size": [3, 4], "counts": [2, -1, 11]}`, `{"size": [3, 4], "counts": "oooooooooo"}`, `[[0, 0, 3, 0, 3, 2]]`, `[[0, 0, 1e300, 0, 3]]`, `null`,
}

// Run lengths that are accepted must give a mask with exactly those runs.
func FuzzSegmentation(f *testing.F) {
	for _, text := range segmentations {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		var s Segmentation
		if json.Unmarshal([]byte(text), &s) != nil {
			return
		}
		w, h := min(max(s.Width, 4), 64), min(max(s.Height, 3), 64)
		mask, _, err := s.Rasterize(w, h)
		if err != nil || s.Runs == nil {
			return
		}
		position := 0
		for i, run := range s.Runs {
			for range run {
				if x, y := position/h, position%h; mask.Pix[y*w+x] != (i%2 == 1) {
					t.Fatalf("pixel %d, %d does not match run %d", x, y, i)
				}
				position++
			}
		}
		if position != w*h {
			t.Errorf("the runs cover %d of %d pixels", position, w*h)
		}
	})
}
