package coco

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// Each byte range that Open records must hold exactly one annotation of its image.
func FuzzOpen(f *testing.F) {
	for _, s := range segmentations {
		f.Add(`[{"image_id": 1, "segmentation": ` + s + "},\n" + `{"image_id": "b"}]`)
	}
	f.Add("\ufeff" + `{"info": {}, "images": [{"id": 1, "width": 4, "height": 3}], "categories": [{"id": 1, "isthing": 0}],
		"annotations": [{"image_id": 1, "segments_info": [{"id": 2, "contours_LG": [[[[1, 2]]]]}]}],
		"serrelab_anns": [{"image_id": 1, "fixation_xy": [1, 1], "cue_xy": [2, 2], "same": 1}]}`)
	f.Fuzz(func(t *testing.T, text string) {
		path := filepath.Join(t.TempDir(), "a.json")
		if err := os.WriteFile(path, []byte(text), 0o666); err != nil {
			t.Fatal(err)
		}
		file, err := Open(path)
		if err != nil {
			return
		}
		for _, image := range file.Images {
			_, _ = file.ReadAnnotations(image) // which may find values of the wrong type
			for _, byteRange := range image.byteRanges {
				var list []struct {
					ID ID `json:"image_id"`
				}
				part := strings.TrimLeft(text[byteRange[0]:byteRange[1]], ", \t\r\n")
				if err := json.Unmarshal([]byte("["+part+"]"), &list); err != nil || len(list) != 1 || list[0].ID != image.ID {
					t.Errorf("%q is not an annotation of image %s (%v)", part, image.ID, err)
				}
			}
		}
	})
}
