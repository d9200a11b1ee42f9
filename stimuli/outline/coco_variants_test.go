package outline_test

import (
	"image"
	"image/color"
	"os"
	"slices"
	"strings"
	"testing"

	"xilab/internal/must"
	. "xilab/stimuli/internal/stimulitest"
)

// formatCOCOSource writes text with pairs of old and new strings replaced, and returns the source that reads it.
func formatCOCOSource(t *testing.T, directory, text string, replacements ...string) string {
	t.Helper()
	for pair := range slices.Chunk(replacements, 2) {
		if !strings.Contains(text, pair[0]) {
			t.Fatalf("the file has no %s", pair[0])
		}
		text = strings.ReplaceAll(text, pair[0], pair[1])
	}
	return `coco {"file": ` + WriteFile(t, t.TempDir(), "a.json", text) + `, "folder": ` + QuoteJSON(directory) + `}`
}

func TestCOCOInstanceVariants(t *testing.T) {
	const basePath, polygon = "testdata/masks/coco-size-swapped/c_base.json", "[[10, 20, 70, 20, 70, 100, 10, 100]]"
	base := string(must.Get(os.ReadFile(basePath)))
	expected := must.Get(BuildSet(t, formatCOCOSource(t, "", base)).Stimuli[0].Scene.Digest())
	sources := map[string]string{
		"flat polygon":   `coco {"file": "testdata/masks/coco-flat-polygon/c_flat.json"}`,
		"CVAT, all RLE":  `coco {"file": "testdata/masks/cvat-all-crowd/c_cvat.json"}`,
		"CVAT, mixed":    formatCOCOSource(t, "", base, `0, "segmentation": [[10`, `1, "attributes": {"occluded": false}, "segmentation": [[10`),
		"list of points": formatCOCOSource(t, "", base, polygon, "[[10, 20], [70, 20], [70, 100], [10, 100]]"),
		"string ids": formatCOCOSource(t, "", base, `"id": 2`, `"id": "f3a9"`,
			`"image_id": 1`, `"image_id": "1"`, `"category_id": 1`, `"category_id": "t"`),
		"invalid area":   formatCOCOSource(t, "", base, `"iscrowd": 0`, `"area": "n/a", "bbox": [0, 0, 1, 1]`),
		"float size":     formatCOCOSource(t, "", base, "160", "160.0"),
		"size as text":   formatCOCOSource(t, "", base, "160", `"160"`),
		"repeated image": formatCOCOSource(t, "", base, `"images": [`, `"images": [{"id": 1, "width": 160, "height": 120, "file_name": "a.jpg"}, `),
	}
	for name, source := range sources {
		set := BuildSet(t, source+dotsOnEachObject)
		if set.Len() != 2 || set.Stimuli[0].Object == set.Stimuli[1].Object || must.Get(set.Stimuli[0].Scene.Digest()) != expected {
			t.Errorf("%s gives %d stimuli, or another image", name, set.Len())
		}
	}
	must.Near(t, "stimuli with a vertex 1 px outside", float64(BuildSet(t, formatCOCOSource(t, "", base, "150", "161")+dotsOnEachObject).Len()), 2, 0)
	must.Near(t, "stimuli with one crowd", float64(BuildSet(t, formatCOCOSource(t, "", base, `0, "segmentation": [[10`, `1, "segmentation": [[10`)+
		dotsOnEachObject).Len()), 1, 0)

	AssertBuildError(t, "annotation 2: a polygon reaches x = 150, but the image's width is 120",
		`coco {"file": "testdata/masks/coco-size-swapped/c_swapped.json"}`)
	for expected, replacements := range map[string][]string{
		"annotation 1: a polygon reaches y = -20":   {"[[10, 20", "[[10, -20"},
		"fractions from 0 to 1":                     {polygon, "[[0.1, 0.2, 0.7, 0.2, 0.7, 0.9]]"},
		"it must be a list of polygons":             {polygon, "[[[10, 20], [70, 20], [70, 100]]]"},
		"image_id 2, which is not among the ids":    {`"id": 2, "image_id": 1`, `"id": 2, "image_id": 2`},
		"two images have the id 1":                  {`"images": [`, `"images": [{"id": 1, "width": 160, "height": 120, "file_name": "b.jpg"}, `},
		"the height in pixels is 0":                 {`"height": 120, `, ""},
		"but the image's height and width are [120": {polygon, `{"size": [160, 120], "counts": [0, 19200]}`},
		"needs size: [height, width] and counts":    {polygon, `{"counts": [0, 19200]}`},
		`category_id is "1", which is not among`:    {`{"id": 1, "name": "t"}`, `{"id": 3, "isthing": 1}`},
		"more data follows":                         {"]]}]}", "]]}]}\n{}"},
		"for dots, other than crowds (iscrowd)":     {`"iscrowd": 0`, `"iscrowd": 1`, `"annotations": [`, `"annotations": [{"image_id": 1}, `},
	} {
		AssertBuildError(t, expected, formatCOCOSource(t, "", base, replacements...)+dotsOnEachObject)
	}
}

// A 40 px square precedes the 110 px square that surrounds it. The field area is absent, or has the opposite order.
func TestInstancesAreOrderedByPixelCount(t *testing.T) {
	results := string(must.Get(os.ReadFile("testdata/masks/results-without-area.json")))
	for _, text := range []string{results, strings.Replace(results, `"score"`, `"area": 99999, "score"`, 1)} {
		set := BuildSet(t, formatCOCOSource(t, "", text)+`; dots {"among": {"grid": 25, "fix": [75, 75]}}`)
		must.Near(t, "stimulus count", float64(set.Len()), 36, 0)
		for _, s := range set.Stimuli {
			inner := []float64{62, 87}
			if isInside := slices.Contains(inner, s.Dots[1].X) && slices.Contains(inner, s.Dots[1].Y); isInside != (s.Label == 1) {
				t.Errorf("the cue %v has the label %d", s.Dots[1], s.Label)
			}
		}
	}
}

func TestPanopticVariants(t *testing.T) {
	directory := t.TempDir()
	WriteFile(t, directory, "rgb.png", DrawTwoBoxes(image.NewRGBA(MaskBounds), color.Black, color.RGBA{2, 0, 0, 255}, color.RGBA{1, 0, 0, 255}))
	WriteFile(t, directory, "gray.png", NewGrayMask())
	WriteFile(t, directory, "palette.png", drawPalettedBoxes(color.Black, color.White, color.White))
	const images = `"images": [{"id": 1, "width": 300, "height": 150}], `
	const base = `{` + images + `"annotations": [{"image_id": 1, "file_name": "rgb.png", "segments_info": [{"id": 1}, {"id": 2}]}]}`
	for _, replacements := range [][]string{nil, {"rgb.png", "gray.png"}, {"rgb.png", "palette.png"}, {images, ""}, {`"id": 2`, `"id": 2.0`}} {
		assertTwoBoxes(t, strings.Join(replacements, " to "), BuildSet(t, formatCOCOSource(t, directory, base, replacements...)).Stimuli[0].Scene)
	}
	for expected, replacements := range map[string][]string{
		"has the id 3, but no pixel of rgb.png does": {`"id": 2`, `"id": 3`},
		"has the id 1 twice":                         {`"id": 2`, `"id": 1`},
		"gray.png has pixels with the value 2":       {`, {"id": 2}`, "", "rgb.png", "gray.png"},
		"those of its mask rgb.png are (300,150)":    {"300", "320"},
		"a panoptic file has one for each image":     {`"annotations": [`, `"annotations": [{"image_id": 1, "segments_info": []}, `},
	} {
		AssertBuildError(t, expected, formatCOCOSource(t, directory, base, replacements...))
	}
}
