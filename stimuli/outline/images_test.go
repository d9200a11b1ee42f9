package outline_test

import (
	"image"
	"image/color"
	"image/draw"
	"slices"
	"strings"
	"testing"

	"xilab/internal/must"
	"xilab/stimuli"
	. "xilab/stimuli/internal/stimulitest"
)

func TestImages(t *testing.T) {
	directory := t.TempDir()
	pixels := DrawTwoBoxes(image.NewGray(MaskBounds), color.Black, color.White, color.Gray{51})
	WriteFile(t, directory, "a.png", pixels)
	WriteFile(t, directory, "b.png", pixels)
	images := func(table string) string {
		return `images {"prepare": false, "index": ` + WriteFile(t, directory, "index.csv", table) + `}`
	}
	const header = "file,fix_x,fix_y,cue_x,cue_y,dot,same\n"

	set := BuildSet(t, images(header+"a.png,0,0,294,144,6,1\nb.png,3,4,6,8,1,0\na.png,0,0,30,0,6,0\n"))
	var rows, labels []int
	for _, s := range set.Stimuli {
		rows, labels = append(rows, s.Row), append(labels, s.Label)
	}
	if !slices.Equal(rows, []int{1, 3, 2}) || !slices.Equal(labels, []int{1, 0, 0}) || !set.IsLabeled || len(set.Files) != 3 {
		t.Error(rows, labels, set.Info)
	}
	must.Near(t, "distance", set.Stimuli[2].Measures["distance"], 5, 0)
	half, dots := make([]float32, 150*75), make([]float32, 150*75)
	must.Get(stimuli.NewFrames(set, 150, 75).Fill(0, half, dots))
	must.Near(t, "gray", float64(half[35*150+110]), 0.2, 1e-6)
	must.Near(t, "the cue's last row", SumPixels(dots[74*150+147:]), 3, 0)
	must.Near(t, "dot pixels", SumPixels(dots), 18, 0)

	if BuildSet(t, images("file,fix_x,fix_y,cue_x,cue_y\na.png,1,1,2,2\n")).IsLabeled {
		t.Error("an index without labels is said to have them")
	}
	classes := BuildSet(t, strings.Replace(images("file,kind\na.png,natural\nb.png,manmade \n"), "}", `, "label": "kind"}`, 1))
	if classes.HasDots || classes.Stimuli[0].Label != 1 || classes.Stimuli[1].Label != 0 || !slices.Equal(classes.Answers, []string{"manmade", "natural"}) {
		t.Errorf("%+v", classes)
	}

	WriteFile(t, directory, "cut.png", "\x89PNG\r\n\x1a\n")
	WriteFile(t, directory, "wide.png", image.NewGray(image.Rect(0, 0, 100_000, 1)))
	for row, expected := range map[string]string{
		"a.png,0,0,295,0,6,1":  "index.csv:2: the cue at (295, 0) is off the canvas",
		"a.png,-1,0,5,0,1,1":   "the fixation at (-1, 0)",
		"a.png,0,,5,0,1,1":     "index.csv:2: fix_y is missing",
		"a.png,0,0,5,0,1,2":    `same is "2"`,
		"a.png,7,7,7.5,7,1,1":  "index.csv:2: the fixation and the cue coincide",
		"c.png,0,0,5,0,1,1":    "c.png",
		"cut.png,0,0,5,0,1,1":  "cut.png cannot be read",
		"wide.png,0,0,5,0,1,1": "from 1 to 8192",
	} {
		AssertBuildError(t, expected, images(header+row+"\n"))
	}
}

func TestBackgroundHoldsNoFixation(t *testing.T) {
	drawing := image.NewGray(image.Rect(0, 0, 100, 100))
	draw.Draw(drawing, image.Rect(10, 10, 41, 41), image.White, image.Point{}, draw.Src)
	draw.Draw(drawing, image.Rect(11, 11, 40, 40), image.Black, image.Point{}, draw.Src)
	source := `images {"file": ` + WriteFile(t, t.TempDir(), "square.png", drawing) + `, "prepare": false};`
	if fix := BuildSet(t, source+`dots {"among": {"grid": 50}}`).Stimuli[0].Dots[0]; fix != (stimuli.Dot{X: 25, Y: 25, Side: 1}) {
		t.Errorf("the center is at %v, and not in the square", fix)
	}
	for _, s := range BuildSet(t, source+`dots {"take": 20}`).Stimuli {
		must.Near(t, "fix_x", s.Measures["fix_x"], 25, 14)
	}
}
