// Package stimulitest has the helpers that the tests of stimuli and its subpackages share.
package stimulitest

import (
	"bytes"
	"encoding/json"
	"image"
	"image/color"
	"image/draw"
	"image/png"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"xilab/internal/must"
	"xilab/stimuli"
	"xilab/stimuli/builtin"
	"xilab/stimuli/dots"
	"xilab/stimuli/internal/strictjson"
)

// MatchedDots is a step whose levels, true and false, are matched on distance.
const MatchedDots = `dots {"where": {"same": $}, "match": {"distance": 1}}`

// ParseDesign parses text of the form `source {settings}; step {settings}`. It makes a condition for each of levels, which replaces $.
func ParseDesign(t testing.TB, text string, levels ...string) stimuli.Design {
	t.Helper()
	if len(levels) == 0 {
		levels = []string{""}
	}
	design := stimuli.Design{Seed: 1}
	for _, level := range levels {
		condition := stimuli.Condition{Name: level}
		for i, entry := range strings.Split(strings.ReplaceAll(text, "$", level), ";") {
			name, settings, _ := strings.Cut(strings.TrimSpace(entry), " ")
			var target any
			if i == 0 {
				condition.Source = must.Get(builtin.NewSource(name))
				target = condition.Source
			} else {
				condition.Steps = append(condition.Steps, must.Get(builtin.NewStep(name)))
				target = condition.Steps[i-1]
			}
			if !strictjson.TryDecode([]byte(settings), target) {
				t.Fatalf("cannot parse %s", entry)
			}
		}
		design.Conditions = append(design.Conditions, condition)
	}
	return design
}

// BuildSet builds ParseDesign(t, text, levels...).
func BuildSet(t testing.TB, text string, levels ...string) *stimuli.Set {
	t.Helper()
	set, err := stimuli.Build(t.Context(), ParseDesign(t, text, levels...), nil)
	if err != nil {
		t.Fatal(err)
	}
	return set
}

// AssertBuildError checks that building ParseDesign(t, text, levels...) fails with an error that contains expected.
func AssertBuildError(t *testing.T, expected, text string, levels ...string) {
	t.Helper()
	if _, err := stimuli.Build(t.Context(), ParseDesign(t, text, levels...), nil); err == nil || !strings.Contains(err.Error(), expected) {
		t.Errorf("%s\nreturned %v\nexpected %s", text, err, expected)
	}
}

// QuoteJSON returns path as a JSON string.
func QuoteJSON(path string) string { return string(must.Get(json.Marshal(path))) }

// WriteFile writes content, a string or an image to encode as PNG, and returns the file's path as a JSON string.
func WriteFile(t testing.TB, directory, name string, content any) string {
	t.Helper()
	var data bytes.Buffer
	if img, ok := content.(image.Image); !ok {
		data.WriteString(content.(string))
	} else if err := png.Encode(&data, img); err != nil {
		t.Fatal(err)
	}
	path := filepath.Join(directory, name)
	if err := os.WriteFile(path, data.Bytes(), 0o600); err != nil {
		t.Fatal(err)
	}
	return QuoteJSON(path)
}

// RenderPlanes renders the stimulus with the given index at the size of its canvas.
func RenderPlanes(sequence stimuli.Sequence, index int) (pixels, dotPixels []float32) {
	scene := must.Get(sequence.At(index)).Scene
	pixels, dotPixels = make([]float32, scene.Width*scene.Height), make([]float32, scene.Width*scene.Height)
	must.Get(stimuli.NewFrames(sequence, scene.Width, scene.Height).Fill(index, pixels, dotPixels))
	return pixels, dotPixels
}

// SumPixels returns the sum of pixels.
func SumPixels(pixels []float32) (sum float64) {
	for _, level := range pixels {
		sum += float64(level)
	}
	return sum
}

// FindDotMeasure returns the measure of task with the given name. It panics if there is none.
func FindDotMeasure(task *stimuli.Task, name string) *dots.Measure {
	for _, measure := range task.Measures {
		if measure.Info().Name == name {
			return measure.(*dots.Measure)
		}
	}
	panic("no measure " + name)
}

// IsConnected reports whether a 4-connected flood fill of the dark pixels, or of the light ones if fillsLight is true, joins pair.
func IsConnected(pixels []float32, width int, pair []stimuli.Dot, fillsLight bool) bool {
	visited := make([]bool, len(pixels))
	var fill func(x, y int)
	fill = func(x, y int) {
		if i := y*width + x; x >= 0 && x < width && y >= 0 && i < len(pixels) && !visited[i] && pixels[i] >= 0.5 == fillsLight {
			visited[i] = true
			fill(x+1, y)
			fill(x-1, y)
			fill(x, y+1)
			fill(x, y-1)
		}
	}
	fill(int(pair[0].X), int(pair[0].Y))
	return visited[int(pair[1].Y)*width+int(pair[1].X)]
}

// MaskBounds are the bounds of the images that DrawTwoBoxes expects.
var MaskBounds = image.Rect(0, 0, 300, 150)

// DrawTwoBoxes fills img with background and draws two adjacent objects, of which the first has a hole.
func DrawTwoBoxes(img draw.Image, background, first, second color.Color) image.Image {
	FillRectangle(img, img.Bounds(), background)
	FillRectangle(img, image.Rect(20, 20, 160, 120), first)
	FillRectangle(img, image.Rect(60, 50, 100, 80), background)
	FillRectangle(img, image.Rect(160, 40, 280, 100), second)
	return img
}

// FillRectangle sets the pixels of img within bounds to fill.
func FillRectangle(img draw.Image, bounds image.Rectangle, fill color.Color) {
	draw.Draw(img, bounds, image.NewUniform(fill), image.Point{}, draw.Src)
}

// NewGrayMask returns DrawTwoBoxes with the gray levels 0, 2 and 1.
func NewGrayMask() image.Image {
	return DrawTwoBoxes(image.NewGray(MaskBounds), color.Black, color.Gray{2}, color.Gray{1})
}
