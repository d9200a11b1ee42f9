package outline_test

import (
	"fmt"
	"image"
	"image/color"
	"image/draw"
	"math"
	"path/filepath"
	"slices"
	"testing"

	"github.com/disintegration/imaging"

	"xilab/internal/must"
	"xilab/stimuli"
	"xilab/stimuli/dots"
	. "xilab/stimuli/internal/stimulitest"
)

const dotsOnEachObject = `; dots {"where": {"same": true}, "each": "object"}`

var red, blue = color.RGBA{R: 255, A: 255}, color.RGBA{B: 255, A: 255}

func listLabels(set *stimuli.Set) (labels []int) {
	for _, stimulus := range set.Stimuli {
		labels = append(labels, stimulus.Label)
	}
	return labels
}

// assertTwoBoxes checks that scene has exactly the two objects of DrawTwoBoxes.
func assertTwoBoxes(t *testing.T, name string, scene *stimuli.Scene) {
	t.Helper()
	objects := must.Get(dots.BuildLayout(scene)).Objects
	first, second, hole, outside := objects[30*150+20], objects[70*150+110], objects[65*150+40], objects[140*150+75]
	if slices.Max(objects) != 2 || first == 0 || second == 0 || first == second || hole != 0 || outside != 0 {
		t.Errorf("%s has %d objects: the boxes are %d and %d, the hole %d and the outside %d", name, slices.Max(objects), first, second, hole, outside)
	}
}

// withRectangle returns img after filling bounds.
func withRectangle(img image.Image, bounds image.Rectangle, fill color.Color) image.Image {
	FillRectangle(img.(draw.Image), bounds, fill)
	return img
}

// withSoftAlpha gives the opaque pixels of img varying opacities, as a soft brush does.
func withSoftAlpha(img image.Image) image.Image {
	pixels := img.(*image.NRGBA).Pix
	for i := 3; i < len(pixels); i += 4 {
		pixels[i] = min(pixels[i], uint8(130+i%126))
	}
	return img
}

func drawGrayBoxes(background, first, second uint8) image.Image {
	return DrawTwoBoxes(image.NewGray(MaskBounds), color.Gray{background}, color.Gray{first}, color.Gray{second})
}

// drawPalettedBoxes returns a mask with the indices 0, 2 and 1.
func drawPalettedBoxes(palette ...color.Color) image.Image {
	return &image.Paletted{Pix: NewGrayMask().(*image.Gray).Pix, Stride: MaskBounds.Dx(), Rect: MaskBounds, Palette: palette}
}

var bandBounds = image.Rect(20, 15, 160, 20)

func TestMaskEncodingsGiveOneScene(t *testing.T) {
	directory := t.TempDir()
	masks := map[string]image.Image{
		"gray":                NewGrayMask(),
		"16-bit":              DrawTwoBoxes(image.NewGray16(MaskBounds), color.Black, color.Gray16{1}, color.Gray16{26001}),
		"palette":             DrawTwoBoxes(image.NewPaletted(MaskBounds, color.Palette{red, color.Black, blue}), color.Black, red, blue),
		"palette-all-white":   drawPalettedBoxes(color.Black, color.White, color.White),
		"palette-all-black":   drawPalettedBoxes(color.Black, color.Black, color.Black),
		"palette-transparent": drawPalettedBoxes(color.Transparent, color.Black, color.Black),
		"palette-on-white":    drawPalettedBoxes(color.White, color.Black, red),
		"rgb":                 DrawTwoBoxes(image.NewRGBA(MaskBounds), color.Black, color.RGBA{B: 1, A: 255}, red),
		"transparent":         DrawTwoBoxes(image.NewNRGBA(MaskBounds), color.Transparent, color.Black, color.White),
		"on-white":            drawGrayBoxes(255, 0, 128),
		"numbers-on-255":      drawGrayBoxes(255, 1, 2),
		"numbers-from-1":      drawGrayBoxes(1, 2, 3),
		"viridis":             DrawTwoBoxes(image.NewRGBA(MaskBounds), color.RGBA{68, 1, 84, 255}, blue, red),
		"soft-alpha":          withSoftAlpha(DrawTwoBoxes(image.NewNRGBA(MaskBounds), color.Transparent, red, blue)),
		"void-color":          withRectangle(DrawTwoBoxes(image.NewRGBA(MaskBounds), color.Black, blue, red), bandBounds, color.RGBA{224, 224, 192, 255}),
		"void-255":            withRectangle(NewGrayMask(), bandBounds, color.White),
		"void-65535":          withRectangle(DrawTwoBoxes(image.NewGray16(MaskBounds), color.Black, color.Gray16{1}, color.Gray16{2}), bandBounds, color.White),
	}
	for name, mask := range masks {
		WriteFile(t, directory, name+".PNG", mask)
	}
	WriteFile(t, directory, "notes.txt", "")
	WriteFile(t, directory, "._gray.PNG", "")
	for _, name := range []string{"gray.tif", "gray.bmp"} {
		if err := imaging.Save(NewGrayMask(), filepath.Join(directory, name)); err != nil {
			t.Fatal(err)
		}
	}
	set := BuildSet(t, `masks {"folder": `+QuoteJSON(directory)+`}`)
	if set.Len() != len(masks)+2 || set.Omitted["files that are not PNG, TIFF, BMP or GIF"] != 1 || set.Omitted["unlabeled regions with the value 255"] != 1 {
		t.Fatal(set.Len(), set.Omitted)
	}
	for _, stimulus := range set.Stimuli {
		assertTwoBoxes(t, stimulus.Scene.Name, stimulus.Scene)
		if must.Get(stimulus.Scene.Digest()) != must.Get(set.Stimuli[0].Scene.Digest()) {
			t.Errorf("%s gives another image", stimulus.Scene.Name)
		}
	}
	AssertBuildError(t, "soft.png has", `masks {"file": `+WriteFile(t, directory, "soft.png", imaging.Blur(drawGrayBoxes(0, 128, 255), 1))+`}`)
}

func TestBackgroundWhenObjectsCoverCorners(t *testing.T) {
	coverCorner := func(img image.Image) image.Image { return withRectangle(img, image.Rect(0, 0, 30, 30), img.At(25, 25)) }
	coverLeftCorners := func(img image.Image) image.Image {
		return withRectangle(img, image.Rect(0, 0, 30, 150), img.At(25, 25))
	}
	coverAllCorners := func(img image.Image) image.Image {
		return withRectangle(coverLeftCorners(img), image.Rect(270, 0, 300, 150), img.At(25, 25))
	}
	for name, c := range map[string]struct {
		masks           []image.Image
		settings, error string
	}{
		"on black":                     {masks: []image.Image{coverCorner(drawGrayBoxes(0, 255, 128))}},
		"on white":                     {masks: []image.Image{coverCorner(drawGrayBoxes(255, 0, 128))}},
		"on white, without black":      {masks: []image.Image{coverLeftCorners(drawGrayBoxes(255, 64, 128))}},
		"on white, like the next mask": {masks: []image.Image{coverLeftCorners(drawGrayBoxes(255, 0, 128)), drawGrayBoxes(255, 0, 128)}},
		"on gray, like the next mask":  {masks: []image.Image{coverCorner(drawGrayBoxes(128, 0, 255)), drawGrayBoxes(128, 0, 255)}},
		"on viridis":                   {masks: []image.Image{coverCorner(DrawTwoBoxes(image.NewRGBA(MaskBounds), color.RGBA{68, 1, 84, 255}, blue, red))}},
		"number on all corners":        {masks: []image.Image{coverAllCorners(NewGrayMask())}},
		"ambiguous":                    {masks: []image.Image{coverLeftCorners(drawGrayBoxes(255, 0, 128))}, error: "it may be 0 or 255; declare it"},
		"declared value":               {masks: []image.Image{coverLeftCorners(drawGrayBoxes(255, 0, 128))}, settings: `"255"`},
		"declared name":                {masks: []image.Image{coverAllCorners(drawGrayBoxes(255, 0, 128))}, settings: `"white"`},
		"declared color": {
			masks: []image.Image{coverCorner(DrawTwoBoxes(image.NewRGBA(MaskBounds), blue, color.Black, red))}, settings: `"#0000FF"`,
		},
		"wide 255":                  {masks: []image.Image{drawGrayBoxes(0, 1, 255)}, error: "the label 255 may mark unlabeled pixels or an object"},
		"255 declared as an object": {masks: []image.Image{drawGrayBoxes(0, 1, 255)}, settings: `"0"`},
		"255 declared as background": {
			masks: []image.Image{withRectangle(NewGrayMask(), image.Rect(170, 105, 300, 150), color.White)}, settings: `"0", "255"`,
		},
		"absent value":  {masks: []image.Image{NewGrayMask()}, settings: `"7"`, error: "background is 7, which occurs in none"},
		"invalid value": {masks: []image.Image{NewGrayMask()}, settings: `"blak"`, error: "background is blak"},
	} {
		directory := t.TempDir()
		for i, mask := range c.masks {
			WriteFile(t, directory, fmt.Sprint(i, ".png"), mask)
		}
		source := `masks {"folder": ` + QuoteJSON(directory) + `}`
		if c.settings != "" {
			source = `masks {"folder": ` + QuoteJSON(directory) + `, "background": [` + c.settings + `]}`
		}
		if c.error != "" {
			AssertBuildError(t, c.error, source)
		} else {
			assertTwoBoxes(t, name, BuildSet(t, source).Stimuli[0].Scene)
		}
	}
}

func TestMaskFiles(t *testing.T) {
	for source, expected := range map[string][]int{
		`masks {"index": "testdata/masks/corner/bw/index.csv"}`:                          {1, 1, 0},
		`masks {"index": "testdata/masks/corner/bwc/index.csv"}`:                         {1, 1, 0},
		`masks {"index": "testdata/masks/palette-same-colour/index.csv"}`:                {0, 0},
		`masks {"folder": "testdata/masks/voc-void-grey/m_voidpal"}` + dotsOnEachObject:  {1, 1},
		`masks {"folder": "testdata/masks/voc-void-grey/m_voidgrey"}` + dotsOnEachObject: {1, 1},
		`masks {"folder": "testdata/masks/tiff-32-bit-mask/m_i32"}` + dotsOnEachObject:   {1, 1},
		`masks {"folder": "testdata/masks/tiff-32-bit-mask/m_f32"}` + dotsOnEachObject:   {1, 1},
	} {
		if actual := listLabels(BuildSet(t, source)); !slices.Equal(actual, expected) {
			t.Errorf("%s has the labels %v, expected %v", source, actual, expected)
		}
	}
}

func TestMasksWithGivenDots(t *testing.T) {
	directory := t.TempDir()
	WriteFile(t, directory, "000000000042.png", NewGrayMask())
	index := WriteFile(t, directory, "index.csv", "img,x1,Fix Y,cueX,cue_y\n42,41,65,123,65\n42,41,65,299,5\n")
	set := BuildSet(t, `masks {"index": `+index+`, "touched": true, "rename": {"img": "image_id", "x1": "fix_x"}}`)
	same, different := set.Stimuli[0], set.Stimuli[1]
	if !slices.Equal(same.Dots, []stimuli.Dot{{X: 20, Y: 65, Side: 1}, {X: 62, Y: 65, Side: 1}}) || different.Dots[1].X != 149 ||
		!slices.Equal(listLabels(set), []int{1, 0}) || different.Row != 2 {
		t.Errorf("%+v\n%+v", same, different)
	}
	must.Near(t, "object count", float64(slices.Max(must.Get(dots.BuildLayout(same.Scene)).Objects)), 1, 0)
	must.Near(t, "geodesic around the hole", same.Measures["geodesic"], math.Hypot(9.5, 14.5)+20+math.Hypot(12.5, 14.5), 0.55)
}
