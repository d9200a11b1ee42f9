package outline_test

import (
	"bytes"
	"fmt"
	"image"
	"image/color"
	"image/jpeg"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/disintegration/imaging"
	"github.com/fogleman/gg"

	"xilab/internal/must"
	"xilab/internal/sharedtest"
	"xilab/stimuli"
	"xilab/stimuli/geom"
	. "xilab/stimuli/internal/stimulitest"
	"xilab/stimuli/outline"
)

const indexHeader = "file,fix_x,fix_y,cue_x,cue_y\n"

func buildDrawings(t *testing.T, name string) *stimuli.Set {
	return BuildSet(t, `images {"index": "testdata/drawings/`+name+`/index.csv"}`)
}

// renderAt150 returns the pixels of a stimulus and the top left pixel of each dot, at the resolution of the paper.
func renderAt150(stimulus *stimuli.Stimulus) ([]float32, []stimuli.Dot) {
	return must.Get(stimulus.Scene.Render(150, 150)).Pix, stimuli.MapDots(stimulus.Dots, func(dot stimuli.Dot) stimuli.Dot {
		corner := stimulus.Scene.GetDotPixels(dot, 150, 150).Min
		return stimuli.Dot{X: float64(corner.X), Y: float64(corner.Y), Side: 1}
	})
}

func assertSameStimulus(t *testing.T, name string, actual, expected *stimuli.Stimulus) {
	t.Helper()
	actualPixels, actualDots := renderAt150(actual)
	expectedPixels, expectedDots := renderAt150(expected)
	isClose := func(a, b float32) bool { return math.Abs(float64(a-b)) <= 1e-6 }
	if !slices.EqualFunc(actualPixels, expectedPixels, isClose) || !slices.Equal(actualDots, expectedDots) {
		t.Errorf("%s: %s differs from the reference, after %q", name, actual.Scene.Name, actual.Scene.Adjustments)
	}
}

// assertConnectivity checks that a flood fill of the prepared image joins the dots if, and only if, isSame is true.
func assertConnectivity(t *testing.T, name string, stimulus *stimuli.Stimulus, isSame bool) {
	t.Helper()
	if pixels, pair := renderAt150(stimulus); IsConnected(pixels, 150, pair, false) != isSame {
		t.Errorf("%s, row %d: connected is not %t, after %q", name, stimulus.Row, isSame, stimulus.Scene.Adjustments)
	}
}

func TestDrawingFiles(t *testing.T) {
	reference := BuildSet(t, `images {"index": "testdata/drawings/light-lines/index.csv", "prepare": false}`)
	for name, expected := range map[string]string{
		"light-lines": "", "dark-lines": "dark lines inverted (6 images)", "twelve-bit": "contrast stretched (6 images)",
		"wide-margins": "cropped to the drawing (6 images)",
	} {
		set := buildDrawings(t, name)
		if actual := set.DescribeAdjustments(); actual != expected {
			t.Errorf("%s has the adjustments %q, expected %q", name, actual, expected)
		}
		for i, stimulus := range set.Stimuli {
			assertSameStimulus(t, name, stimulus, reference.Stimuli[i])
		}
	}
	for _, name := range []string{"zero-one", "thick-lines", "line-widths"} {
		set := buildDrawings(t, name)
		for _, stimulus := range set.Stimuli {
			assertConnectivity(t, name, stimulus, must.Get(set.Index.Floats("truth"))[stimulus.Row-1] == 1)
		}
	}
	circles := buildDrawings(t, "circle").Stimuli // two rows on 640 x 360, then the same two on 640 x 640
	assertSameStimulus(t, "circle", circles[0], circles[2])
	assertSameStimulus(t, "circle", circles[1], circles[3])
	AssertBuildError(t, "index.csv:2: the dots at (0.35, 0.27) and (0.2, 0.1) are fractions", `images {"index": "testdata/drawings/fractions/index.csv"}`)
}

// circleDrawing is an image of two circles side by side.
type circleDrawing struct {
	width, height, x, y int // of the image, and of the midpoint between the circles
	radius, lineWidth   float64
	paper, line, fill   color.Color // fill may be nil
	degrade             func(image.Image) image.Image
}

func (c circleDrawing) render() image.Image {
	canvas := gg.NewContext(c.width, c.height)
	canvas.SetColor(c.paper)
	canvas.Clear()
	for _, side := range []float64{-1.25, 1.25} {
		canvas.DrawCircle(float64(c.x)+side*c.radius, float64(c.y), c.radius)
		if c.fill != nil {
			canvas.SetColor(c.fill)
			canvas.FillPreserve()
		}
		canvas.SetColor(c.line)
		canvas.SetLineWidth(c.lineWidth)
		canvas.Stroke()
	}
	if c.degrade != nil {
		return c.degrade(canvas.Image())
	}
	return canvas.Image()
}

// formatRows returns two rows of an index: dots in one circle, then in different circles.
func (c circleDrawing) formatRows(name string) string {
	left, right, offset := c.x-int(1.25*c.radius), c.x+int(1.25*c.radius), int(c.radius/2)
	return fmt.Sprintf("%s,%d,%d,%[2]d,%[4]d\n%[1]s,%[2]d,%[3]d,%[5]d,%[3]d\n", name, left, c.y-offset, c.y+offset, right)
}

// formatSource writes the image and its index, and returns their source with the given extra settings.
func (c circleDrawing) formatSource(t *testing.T, settings string) string {
	directory := t.TempDir()
	WriteFile(t, directory, "a.png", c.render())
	return `images {"index": ` + WriteFile(t, directory, "index.csv", indexHeader+c.formatRows("a.png")) + settings + `}`
}

// mapLevels returns a degradation that applies transform to each gray level, given the pixel's column as a fraction of the width.
func mapLevels(transform func(level, x float64, random *rand.Rand) float64) func(image.Image) image.Image {
	return func(img image.Image) image.Image {
		plane, random := geom.ConvertToPlane(img, false), rand.New(rand.NewPCG(1, 2))
		for i, level := range plane.Pix {
			plane.Pix[i] = float32(max(0, min(1, transform(float64(level), float64(i%plane.Width)/float64(plane.Width), random))))
		}
		return plane.ToGray()
	}
}

func compressJPEG(img image.Image) image.Image {
	var data bytes.Buffer
	if err := jpeg.Encode(&data, img, &jpeg.Options{Quality: 40}); err != nil {
		panic(err)
	}
	return must.Get(jpeg.Decode(&data))
}

var defaultCircles = circleDrawing{width: 900, height: 500, x: 450, y: 250, radius: 170, lineWidth: 3, paper: color.White, line: color.Black}

func TestDrawingVariants(t *testing.T) {
	for name, modify := range map[string]func(c *circleDrawing){
		"1 px lines":           func(c *circleDrawing) { c.lineWidth = 1 },
		"20 px lines":          func(c *circleDrawing) { c.lineWidth = 20 },
		"40 px lines":          func(c *circleDrawing) { c.lineWidth = 40 },
		"off-white paper":      func(c *circleDrawing) { c.paper = color.Gray{0xf0} },
		"pencil":               func(c *circleDrawing) { c.paper, c.line = color.Gray{230}, color.Gray{180} },
		"chalk on green":       func(c *circleDrawing) { c.paper, c.line = color.RGBA{30, 70, 40, 255}, color.Gray{230} },
		"yellow on white":      func(c *circleDrawing) { c.line = color.RGBA{255, 230, 0, 255} },
		"black on transparent": func(c *circleDrawing) { c.paper = color.Transparent },
		"gray on transparent":  func(c *circleDrawing) { c.paper, c.line = color.Transparent, color.Gray{128} },
		"translucent paper":    func(c *circleDrawing) { c.paper = color.NRGBA{255, 255, 255, 80} },
		"white fill":           func(c *circleDrawing) { c.paper, c.fill = color.Transparent, color.White },
		"pastel fill":          func(c *circleDrawing) { c.fill = color.RGBA{255, 225, 215, 255} },
		"JPEG":                 func(c *circleDrawing) { c.degrade = compressJPEG },
		"blurred":              func(c *circleDrawing) { c.degrade = func(img image.Image) image.Image { return imaging.Blur(img, 4) } },
		"portrait":             func(c *circleDrawing) { c.width, c.height, c.x, c.y, c.radius = 300, 900, 150, 200, 55 },
		"wide margins":         func(c *circleDrawing) { c.x, c.y, c.radius, c.lineWidth = 700, 100, 40, 8 },
		"icon":                 func(c *circleDrawing) { c.width, c.height, c.x, c.y, c.radius, c.lineWidth = 48, 48, 24, 24, 9, 1 },
		"uneven, noisy scan": func(c *circleDrawing) {
			c.degrade = mapLevels(func(level, x float64, r *rand.Rand) float64 {
				return (0.95-0.35*x)*(0.2+0.8*level) + 0.025*r.NormFloat64()
			})
		},
		"mixed widths": func(c *circleDrawing) {
			thick := *c
			c.lineWidth, thick.lineWidth = 1, 9
			c.degrade = func(img image.Image) image.Image {
				return imaging.Paste(img, imaging.Crop(thick.render(), image.Rect(0, 0, 600, 500)), image.Point{})
			}
		},
		"specks": func(c *circleDrawing) {
			c.degrade = mapLevels(func(level, _ float64, r *rand.Rand) float64 { return level * geom.Indicator(r.Float64() > 0.002) })
		},
	} {
		c := defaultCircles
		modify(&c)
		set := BuildSet(t, c.formatSource(t, ""))
		assertConnectivity(t, name, set.Stimuli[0], true)
		assertConnectivity(t, name, set.Stimuli[1], false)
		// The dots of the first row are one radius apart vertically, and those of the second 2.5 radii horizontally.
		pixels, _ := renderAt150(set.Stimuli[0])
		horizontal := set.Stimuli[1].Measures["distance"]
		scale := horizontal / (2 * math.Floor(1.25*c.radius)) * 150 / float64(set.Stimuli[0].Scene.Width)
		must.Near(t, name+": aspect ratio", horizontal/set.Stimuli[0].Measures["distance"], 2.5, 0.25)
		must.Near(t, name+": line width", SumPixels(pixels)/(4*math.Pi*c.radius*scale), 1.45, 0.45) // the models trained on 1 to 1.9
		must.Near(t, name+": fraction of the frame", 4.5*c.radius*scale/150, 0.8, 0.2)
	}
}

func TestLinesAreRedrawnAtTheRequestedWidth(t *testing.T) {
	c := defaultCircles // its lines are 0.5 units wide, and its circles have a radius of 170/6
	for line, expected := range map[string]float64{`3`: 3, `{"min": 2, "max": 8}`: 4, `{"min": 0.4, "max": 3}`: 0.5} {
		pixels, _ := renderAt150(BuildSet(t, c.formatSource(t, `, "line": `+line)).Stimuli[0])
		must.Near(t, "width for line "+line, SumPixels(pixels)/(4*math.Pi*c.radius/6), expected, 0.1*expected)
	}
}

func TestRemovalOfFaintLinesIsReported(t *testing.T) {
	graphPaper := defaultCircles
	graphPaper.degrade = mapLevels(func(level, x float64, _ *rand.Rand) float64 {
		return level * (1 - 0.2*geom.Indicator(math.Mod(30*x, 1) < 0.05))
	})
	for expected, c := range map[int]circleDrawing{0: defaultCircles, 1: graphPaper} {
		set := BuildSet(t, c.formatSource(t, ""))
		must.Near(t, "images with faint lines", float64(set.Adjustments["faint lines or fills removed"]), float64(expected), 0)
		assertConnectivity(t, "graph paper", set.Stimuli[0], true)
	}
}

func TestDotsHaveTheTrainingSize(t *testing.T) {
	directory, icon := t.TempDir(), defaultCircles
	icon.width, icon.height, icon.x, icon.y, icon.radius, icon.lineWidth = 48, 48, 24, 24, 9, 1
	WriteFile(t, directory, "a.png", defaultCircles.render())
	large := `images {"index": ` + WriteFile(t, directory, "index.csv", "file,fix_x,fix_y,cue_x,cue_y,dot\na.png,228,228,648,228,30\n") + `}`
	for _, text := range []string{large, icon.formatSource(t, ""), icon.formatSource(t, "") + "; dots {}"} {
		stimulus := BuildSet(t, text).Stimuli[0]
		if size := stimulus.Scene.GetDotPixels(stimulus.Dots[1], 150, 150).Size(); size != image.Pt(1, 1) {
			t.Errorf("%s: the cue covers %v pixels", text, size)
		}
	}
	if _, pair := renderAt150(BuildSet(t, large).Stimuli[0]); pair[0].X != 40 || pair[0].Y != 73 { // (243, 243 + 200) / 6
		t.Errorf("the fixation moved to %v", pair[0])
	}
}

func TestPaddingJoinsNoRegions(t *testing.T) {
	directory, img := t.TempDir(), imaging.New(600, 200, color.White)
	FillRectangle(img, image.Rect(200, 0, 206, 200), color.Black)
	FillRectangle(img, image.Rect(420, 0, 426, 200), color.Black)
	WriteFile(t, directory, "a.png", img)
	set := BuildSet(t, `images {"index": `+WriteFile(t, directory, "index.csv", indexHeader+"a.png,260,100,370,80\na.png,150,100,260,100\n")+`}`)
	assertConnectivity(t, "between the bars", set.Stimuli[0], true)
	assertConnectivity(t, "across a bar", set.Stimuli[1], false)
}

func TestImagesOfOneSizeKeepTheirRelativeScale(t *testing.T) {
	directory, small, large := t.TempDir(), defaultCircles, defaultCircles
	small.radius, large.radius = 30, 60
	WriteFile(t, directory, "small.png", small.render())
	WriteFile(t, directory, "large.png", large.render())
	set := BuildSet(t, `images {"canvas": 150, "index": `+WriteFile(t, directory, "index.csv",
		indexHeader+small.formatRows("small.png")+large.formatRows("large.png"))+`}`)
	must.Near(t, "ratio of distances", set.Stimuli[3].Measures["distance"]/set.Stimuli[1].Measures["distance"], 2, 0.05)
	must.Near(t, "cropped images", float64(set.Adjustments["cropped to the drawing"]), 2, 0)
}

func TestImagesThatAreNotLineDrawings(t *testing.T) {
	for _, c := range []struct {
		expected string
		modify   func(c *circleDrawing)
	}{
		{"is blank; to show it unchanged, use --no-prepare", func(c *circleDrawing) { c.line = color.White }},
		{"is blank", func(c *circleDrawing) { c.paper, c.line = color.Transparent, color.Transparent }},
		{"is blank", func(c *circleDrawing) {
			c.degrade = mapLevels(func(_, _ float64, r *rand.Rand) float64 { return 0.8 + 0.03*r.NormFloat64() })
		}},
		{"filled shapes instead of lines; to outline them, use the source masks", func(c *circleDrawing) { c.fill = color.Black }},
		{"as a photograph has", func(c *circleDrawing) { // shaded from white to gray within the outlines
			c.fill, c.degrade = color.Gray{128}, mapLevels(func(level, x float64, _ *rand.Rand) float64 { return min(1, level*(2-0.7*x)) })
		}},
		{"filled shapes", func(c *circleDrawing) { // so large that they could pass for unevenly lit paper
			c.fill, c.degrade = color.Gray{60}, mapLevels(func(level, _ float64, r *rand.Rand) float64 { return 0.9*level + 0.01*r.NormFloat64() })
		}},
		{"filled shapes", func(c *circleDrawing) { c.paper, c.fill = color.Transparent, color.Black }},
	} {
		drawing := defaultCircles
		c.modify(&drawing)
		AssertBuildError(t, c.expected, drawing.formatSource(t, ""))
		must.Near(t, "stimuli without preparation", float64(BuildSet(t, drawing.formatSource(t, `, "prepare": false`)).Len()), 2, 0)
	}
}

func TestDeclaredEditsAreNotUndone(t *testing.T) {
	getCornerLevel := func(text string) float64 {
		pixels, _ := renderAt150(BuildSet(t, text).Stimuli[0])
		return float64(pixels[0])
	}
	must.Near(t, "dark lines, inverted", getCornerLevel(defaultCircles.formatSource(t, `, "invert": true`)), 0, 0)
	must.Near(t, "dark lines, not inverted", getCornerLevel(defaultCircles.formatSource(t, `, "invert": false`)), 1, 1e-6)
	must.Near(t, "light lines, inverted", getCornerLevel(`images {"index": "testdata/drawings/circle/index.csv", "invert": true}`), 1, 1e-6)
	must.Near(t, "luminance", getCornerLevel(defaultCircles.formatSource(t, "")+`; luminance {"background": 0.4}`), 0.4, 1e-6)
}

func TestLocatePixel(t *testing.T) {
	source := &outline.Images{File: "testdata/drawings/circle/circle.png", Canvas: 150} // 640 x 360, padded by 140 above
	if actual := must.Get(source.LocatePixel(image.Pt(320, 0))); actual != image.Pt(75, 32) {
		t.Errorf("got %v, expected (75, 32)", actual)
	}
}

func TestGeneratedStimuliPassThroughUnchanged(t *testing.T) {
	for _, c := range []struct {
		source string
		side   int
	}{
		{`shapes {"count": 60, "clutter": 6}`, 150}, {`shapes {"count": 60}`, 75}, {`shapes {"count": 10}`, 600},
		{`maze {"count": 20}`, 144}, {`maze {"count": 20, "size": 9}`, 72}, {`maze {"count": 20, "algorithm": "wilson"}`, 48},
	} {
		directory, rows := t.TempDir(), "file,fix_x,fix_y,cue_x,cue_y,dot\n"
		for i, s := range BuildSet(t, c.source+`; dots {"where": {"distance": {"min": 12}}}`).Stimuli {
			WriteFile(t, directory, fmt.Sprint(i, ".png"), must.Get(s.Scene.RenderImage(c.side)))
			fixation, cue := s.Scene.GetDotPixels(s.Dots[0], c.side, c.side), s.Scene.GetDotPixels(s.Dots[1], c.side, c.side)
			rows += fmt.Sprintf("%d.png,%d,%d,%d,%d,%d\n", i, fixation.Min.X, fixation.Min.Y, cue.Min.X, cue.Min.Y, cue.Dx())
		}
		assertUnchanged(t, fmt.Sprint(c.source, " at ", c.side), WriteFile(t, directory, "index.csv", rows))
	}
}

func TestAuthorsStimuliPassThroughUnchanged(t *testing.T) {
	for _, task := range []string{"grouping", "mazes"} {
		assertUnchanged(t, task, QuoteJSON(sharedtest.GetPublicPath(t, "expected/"+task+"/index.csv")))
	}
}

func assertUnchanged(t *testing.T, name, index string) {
	t.Helper()
	set := BuildSet(t, `images {"index": `+index+`, "prepare": $}`, "true", "false")
	if len(set.Adjustments) > 0 {
		t.Errorf("%s: %s", name, set.DescribeAdjustments())
	}
	digests := map[string]string{}
	for _, s := range set.Stimuli {
		if digest := must.Get(s.Scene.Digest()); s.ConditionIndex == 0 {
			digests[s.Scene.Name] = digest
		} else if digest != digests[s.Scene.Name] && len(set.Adjustments) == 0 {
			t.Errorf("%s: %s changed", name, s.Scene.Name)
		}
	}
}

func TestSingleFileIsReadAgainAfterItChanges(t *testing.T) {
	directory, drawing := t.TempDir(), defaultCircles
	source := `images {"prepare": true, "file": ` + WriteFile(t, directory, "a.png", drawing.render()) + `}`
	before := must.Get(BuildSet(t, source).Stimuli[0].Scene.Digest())
	drawing.radius = 150
	WriteFile(t, directory, "a.png", drawing.render())
	if must.Get(BuildSet(t, source).Stimuli[0].Scene.Digest()) == before {
		t.Error("the scene of the old file was returned")
	}
}

func TestThinLinesOfALargeImageAreRedrawn(t *testing.T) {
	for lineWidth, expected := range map[float64]bool{3.3: true, 4.5: false} { // 0.825 and 1.125 units, and the thinnest training line has 1
		drawing := circleDrawing{width: 600, height: 600, x: 300, y: 300, radius: 110, lineWidth: lineWidth, paper: color.Black, line: color.White}
		if adjustments := BuildSet(t, drawing.formatSource(t, "")).DescribeAdjustments(); strings.Contains(adjustments, "redrawn") != expected {
			t.Errorf("lines of %v px have the adjustments %q; expected redrawing to be %t", lineWidth, adjustments, expected)
		}
	}
}
