package outline_test

import (
	"encoding/json"
	"image"
	"image/color"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"xilab/internal/must"
	"xilab/internal/sharedtest"
	"xilab/stimuli"
	"xilab/stimuli/dots"
	"xilab/stimuli/geom"
	. "xilab/stimuli/internal/stimulitest"
	"xilab/stimuli/outline"
	"xilab/stimuli/outline/internal/coco"
)

const instances = `{"annotations": [
	{"id": 1, "image_id": 7, "segmentation": [[10, 10, 50, 10, 50, 50, 10, 50], [1, 1, 2, 2], [90, 10, 130, 10, 130, 50, 90, 50]]}],
	"images": [{"id": 7, "width": 150, "height": 150}, {"id": 8, "width": 9, "height": 9}]}`

func TestCOCOInstances(t *testing.T) {
	file := func(text string) string { return `coco {"file": ` + WriteFile(t, t.TempDir(), "a.json", text) + `}` }
	set := BuildSet(t, file("\ufeff"+strings.ReplaceAll(instances, "\n", "\r\n"))+`; dots {"where": {"occluded": true}}`)
	if s := set.Stimuli[0]; s.Label != 1 || s.Measures["distance"] < 40 || set.Omitted["polygon parts with under three points"] != 1 ||
		set.Omitted["images with no annotations"] != 1 {
		t.Errorf("%+v %v", s, set.Omitted)
	}
	must.Near(t, "images with an id of 7.0", float64(BuildSet(t, file(strings.Replace(instances, `"image_id": 7`, `"image_id": 7.0`, 1))).Len()), 1, 0)
	AssertBuildError(t, "1 outline gave no stimuli: no object to put",
		file(`{"annotations": [{"image_id": 1, "bbox": [1, 1, 5, 5]}], "images": [{"id": 1, "width": 9, "height": 9}]}`)+"; dots {}")
	AssertBuildError(t, "cut off", file(instances[:90]))
	AssertBuildError(t, "has no annotations", file(`{"images": []}`))
	AssertBuildError(t, "cannot be read as COCO JSON", file("file,same\n"))
	AssertBuildError(t, `image 7: width is "true"`, file(strings.Replace(instances, "150", "true", 1)))
	AssertBuildError(t, "image 7: the width in pixels is 100000", file(strings.Replace(instances, "150", "100000", 1)))
	AssertBuildError(t, "annotation 1: a polygon has 3 coordinates", file(strings.Replace(instances, "1, 1, 2, 2", "1, 1, 2", 1)))
	AssertBuildError(t, "trial 1: the cue at (150, 3)",
		file(`{"serrelab_anns": [{"image_id": 7, "same": 1, "fixation_xy": [1, 1], "cue_xy": [150, 3]}],`+instances[1:]))
}

func TestPanopticSegmentIDs(t *testing.T) {
	directory := t.TempDir()
	WriteFile(t, directory, "m.png", DrawTwoBoxes(image.NewRGBA(MaskBounds), color.Black, color.RGBA{1, 2, 3, 255}, color.RGBA{9, 0, 0, 255}))
	file := WriteFile(t, directory, "p.json", `{"images": [{"id": "a", "width": 300, "height": 150}], "categories": [{"id": 5, "isthing": 0}, {"id": 1}],
		"annotations": [{"image_id": "a", "file_name": "m.png", "segments_info": [{"id": 9, "category_id": 5}, {"id": 197121, "category_id": 1}]}]}`)
	scene := BuildSet(t, `coco {"file": `+file+`, "folder": `+QuoteJSON(directory)+`}`).Stimuli[0].Scene
	if objects := must.Get(dots.BuildLayout(scene)).Objects; slices.Max(objects) != 1 || objects[30*150+20] != 1 || objects[65*150+40] != 0 {
		t.Errorf("%+v", scene)
	}
	AssertBuildError(t, "folder sets the directory of the masks", `coco {"file": `+file+`}`)
}

func computePerimeter(polygons [][]float64) (length float64) {
	for _, flat := range polygons {
		for a, b := range newRing(flat...).Edges {
			length += a.Sub(b).Len()
		}
	}
	return length
}

// readStatedAreas returns the field area of each instance or panoptic segment in the file at path, by the ids of its image and itself.
func readStatedAreas(t *testing.T, path string) map[[2]coco.ID]float64 {
	type entry struct {
		ID   coco.ID
		Area float64
	}
	var file struct {
		Annotations []struct {
			entry
			ImageID  coco.ID `json:"image_id"`
			Segments []entry `json:"segments_info"`
		}
	}
	if err := json.Unmarshal(must.Get(os.ReadFile(path)), &file); err != nil {
		t.Fatal(err)
	}
	areas := map[[2]coco.ID]float64{}
	for _, annotation := range file.Annotations {
		for _, e := range append(annotation.Segments, annotation.entry) {
			areas[[2]coco.ID{annotation.ImageID, e.ID}] = e.Area
		}
	}
	return areas
}

func TestInstanceAreasAgreeWithCOCO(t *testing.T) {
	for name, count := range map[string]int{"coco_instances/instances_val2014_100.json": 839, "coco_panoptic/panoptic_coco_detection_format.json": 50} {
		var decodedSum, statedSum float64
		file, areas := must.Get(coco.Open(sharedtest.GetPublicPath(t, name))), readStatedAreas(t, sharedtest.GetPublicPath(t, name))
		for _, img := range file.Images {
			for _, annotation := range must.Get(file.ReadAnnotations(img)) {
				count--
				mask, _, err := annotation.Segmentation.Rasterize(img.Width, img.Height)
				if err != nil {
					t.Fatal(err)
				}
				if bool(annotation.Crowd) && strings.Contains(name, "2014") {
					continue // the area fields of that year's crowds are not the sums of their own runs
				}
				stated := areas[[2]coco.ID{img.ID, annotation.ID}]
				// Runs are exact. A polygon's area is geometric, and pixels resolve its boundary to half a pixel.
				must.Near(t, "area", float64(mask.CountPixels()), stated, computePerimeter(annotation.Segmentation.Polygons)/2)
				decodedSum, statedSum = decodedSum+float64(mask.CountPixels()), statedSum+stated
			}
		}
		must.Near(t, name+" total area", decodedSum/statedSum, 1, 0.001)
		must.Near(t, name+" unread annotations", float64(count), 0, 0)
	}
	results := sharedtest.GetPublicPath(t, "coco_instances/instances_val2014_fakesegm100_results.json")
	must.Near(t, "images of results", float64(BuildSet(t, `coco {"file": `+QuoteJSON(results)+`}`).Len()), 99, 0)
}

func TestPanopticAreasAgreeWithCOCO(t *testing.T) {
	path := sharedtest.GetPublicPath(t, "coco_panoptic/panoptic_examples.json")
	file, areas := must.Get(coco.Open(path)), readStatedAreas(t, path)
	for _, img := range file.Images {
		annotation := must.Get(file.ReadAnnotations(img))[0]
		maskPath := filepath.Join(strings.TrimSuffix(path, ".json"), annotation.FileName)
		for _, segment := range annotation.Segments {
			traced, stated := geom.NewMask(img.Width, img.Height), areas[[2]coco.ID{img.ID, segment.ID}]
			traced.Paint(must.Get(outline.TraceSegment(maskPath, must.Get(strconv.Atoi(string(segment.ID))))), true)
			must.Near(t, "area within the outline", float64(traced.CountPixels()), stated, 2+math.Sqrt(stated))
		}
	}
	must.Near(t, "scene count", float64(BuildSet(t, `coco {"file": `+QuoteJSON(path)+`}`).Len()), float64(len(file.Images)), 0)
}

// The expected images and dots are those of the authors' loader (serre-lab/rnn_rts at bc02834).
func TestCOCODotsMatchAuthorsLoader(t *testing.T) {
	actualSet := BuildSet(t, `coco {"file": `+QuoteJSON(sharedtest.GetPublicPath(t, "authors/coco_dots_0_0_val2017_mini.json"))+`}`)
	referenceSet := BuildSet(t, `images {"index": `+QuoteJSON(sharedtest.GetPublicPath(t, "expected/grouping/index.csv"))+`}`)
	annotations := must.Get(referenceSet.Index.Floats("annotation"))
	must.Near(t, "trials", float64(actualSet.Len()), 156, 0)
	for i, expected := range referenceSet.Stimuli {
		j := slices.IndexFunc(actualSet.Stimuli, func(s *stimuli.Stimulus) bool { return s.Row == int(annotations[expected.Row-1])+1 })
		if actual := actualSet.Stimuli[j]; !slices.Equal(actual.Dots, expected.Dots) || actual.Label != expected.Label {
			t.Errorf("%+v, expected %+v", actual, expected)
		}
		if i > 0 && expected.Outline == referenceSet.Stimuli[i-1].Outline {
			continue
		}
		pixels, _ := RenderPlanes(actualSet, j)
		expectedPixels, _ := RenderPlanes(referenceSet, i)
		for k, v := range expectedPixels {
			pixels[k] = max(pixels[k]-v, v-pixels[k])
		}
		must.Near(t, expected.Scene.Name+" error over line intensity", SumPixels(pixels)/SumPixels(expectedPixels), 0, 0.1)
	}
}

// A file is rejected, or gives outlines that can be drawn and measured.
func FuzzCOCO(f *testing.F) {
	f.Add(instances)
	f.Add(`{"images": [{"id": 1, "width": 40, "height": 30}], "serrelab_anns": [{"image_id": 1, "fixation_xy": [9, 5], "cue_xy": [2, 2], "same": 1}],
		"annotations": [{"image_id": 1, "segments_info": [{"id": 2, "contours_LG": [[[[1, 2]], [[30, 2]], [[20, 25]]]]}]}]}`)
	f.Fuzz(func(t *testing.T, text string) {
		source := `coco {"canvas": 24, "file": ` + WriteFile(t, t.TempDir(), "a.json", text) + `}`
		for _, steps := range []string{"", `; dots {"among": {"grid": 8}}; gap {"length": 3}`} {
			if set, err := stimuli.Build(t.Context(), ParseDesign(t, source+steps), nil); err == nil {
				must.Get(set.Stimuli[0].Scene.Digest())
			}
		}
	})
}
