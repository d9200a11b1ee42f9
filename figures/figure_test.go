package figures

import (
	"bytes"
	"image"
	"maps"
	"math"
	"regexp"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"xilab/internal/plural"
)

func TestEveryKindEncodesAllFormats(t *testing.T) {
	if testing.Short() {
		t.Skip("slow and single-threaded")
	}
	all := buildSamples()
	maps.Copy(all, buildEdgeCaseSamples())
	for name, drawer := range all {
		t.Run(name, func(t *testing.T) {
			f := mustDraw(t, drawer)
			parseAndCheckSVG(t, f)
			files, err := f.Files(name)
			if err != nil {
				t.Fatal(err)
			}
			saveSamples(t, files)
			for extension, start := range map[string]string{".png": "\x89PNG", ".pdf": "%PDF", ".svg": "<svg", ".csv": f.table.header[0]} {
				data := files[name+extension]
				if !bytes.HasPrefix(data, []byte(start)) {
					t.Errorf("%s does not start with %q", extension, start)
				}
				if extension != ".csv" && len(data) > 1<<20 {
					t.Errorf("%s has %d bytes", extension, len(data))
				}
			}
		})
	}
}

func TestMarksStayWithinCanvas(t *testing.T) {
	if testing.Short() {
		t.Skip("slow and single-threaded")
	}
	value := rapid.OneOf(rapid.Float64Range(-10, 10), rapid.Float64(), rapid.SampledFrom([]float64{0, 0.1, math.NaN(), math.Inf(-1)}))
	label := rapid.OneOf(rapid.SampledFrom([]string{"", "1", "2", "1e-9", "1e9", "-3", "a", "</text>"}), rapid.String())
	var drawnCounts [12]int // per drawer below
	rapid.Check(t, func(t *rapid.T) {
		n := rapid.IntRange(1, 20).Draw(t, "rows")
		numbers := func() Variable { return Variable{label.Draw(t, "name"), rapid.SliceOfN(value, n, n).Draw(t, "values")} }
		labels := func() Factor {
			return buildCyclicFactor(label.Draw(t, "name"), n, rapid.SliceOfN(label, 1, 5).Draw(t, "levels")...)
		}
		x, y, a, b := numbers(), numbers(), labels(), labels()
		images := slices.Repeat([]image.Image{image.NewGray(image.Rect(3, 3, 403, 4))}, n)
		for i, drawer := range [len(drawnCounts)]Drawer{
			Line{X: a, Y: y, Color: b}, Points{X: x, Y: y, Facet: a}, Box{X: a, Y: y, Link: b}, Box{X: a, Y: y, Facet: b}, Bars{X: a, Y: y, Color: b},
			Histogram{X: x, Color: a}, Heatmap{X: a, Y: b, Value: y}, Bars{X: a, Y: y, Units: b}, Line{X: a, Y: y, LogY: true},
			Trajectories{States: [][][]float64{{x.Values, y.Values}}, Uncertainty: [][]float64{{0, 1}}},
			Curves{Uncertainty: [][]float64{x.Values, y.Values}}, Gallery{Images: images, Rows: a, Columns: b, ImagesPerCell: 1},
		} {
			if f, err := drawer.Draw(); err == nil {
				drawnCounts[i]++
				parseAndCheckSVG(t, f)
			} else if !regexp.MustCompile("nothing to draw|needs positive|two dimensions").MatchString(err.Error()) {
				t.Fatalf("%T: %v", drawer, err)
			}
		}
	})
	if slices.Min(drawnCounts[:]) == 0 {
		t.Errorf("a drawer rejected every input; the counts of accepted inputs are %v", drawnCounts)
	}
}

func TestInvalidInputErrors(t *testing.T) {
	const n = 6000
	x, y := buildCyclicFactor("x", 2, "narrow", "wide"), Variable{"y", []float64{1, 2}}
	uniqueLevels := buildFactor("id", n, func(row int) string { return "s" + plural.FormatCount(row, "") })
	ys := buildVariable("y", n, func(int) float64 { return 1 })
	img := drawSampleStimulus(0)
	for expected, drawer := range map[string]Drawer{
		`"x" has 2 values for 6000 rows`:        Line{X: x, Y: ys},
		"nothing to draw: of 0 rows":            Points{},
		`"x" has labels`:                        Line{X: x, Y: y, LogX: true},
		`positive numbers, and "x" has 0`:       Line{X: buildCyclicFactor("x", 2, "0", "1"), Y: y, LogX: true},
		"has limits 0 and 1":                    Line{Frame: Frame{YLimits: &[2]float64{0, 1}}, X: x, Y: y, LogY: true},
		`"narow"`:                               Box{X: x, Y: y, Brackets: []Bracket{{A: "narow", B: "wide", P: 0.1}}},
		"p is NaN":                              Bars{X: x, Y: y, Brackets: []Bracket{{A: "narrow", B: "wide", P: math.NaN()}}},
		"from 20 to 600 mm, not 100000":         Line{Frame: Frame{Width: 1e5}, X: x, Y: y},
		"height of 30 mm is too small":          Trials{Frame: Frame{Height: 30}, Trials: []Trial{{Image: img, Uncertainty: buildSampleCurve(3)}}},
		"6000 panels, and the limit is 60":      Points{X: ys, Y: ys, Facet: uniqueLevels},
		"distinguish at most 35":                Points{X: ys, Y: ys, Color: uniqueLevels},
		"6000 means":                            Line{X: uniqueLevels, Y: ys},
		"6000 bars or boxes":                    Box{X: uniqueLevels, Y: ys},
		"curves of 1 and 2 steps":               Curves{Uncertainty: [][]float64{{0, 1}, {0, 1, 0}}},
		"choice 2 is not among":                 Trials{Trials: []Trial{{Image: img, Uncertainty: []float64{0, 1}, Choices: []int{2, 0}}}},
		"2 captions for 1 image":                Gallery{Images: []image.Image{img}, Captions: x.Values},
		"6000 image slots, and the limit":       Gallery{Images: slices.Repeat([]image.Image{img}, n), ImagesPerCell: n},
		"dot at (200, 0) is outside the canvas": Map{Panels: []MapPanel{{Outline: img, Size: 150, Step: 5, FixationX: 200}}},
		"nothing to draw: no cue has a value":   Map{},
	} {
		if _, err := drawer.Draw(); err == nil || !strings.Contains(err.Error(), expected) {
			t.Errorf("%T: got %v, expected an error with %q", drawer, err, expected)
		}
	}
}

// BenchmarkRun encodes the four figures of a run of the distance experiment.
func BenchmarkRun(b *testing.B) {
	drawers := buildSamples()
	for b.Loop() {
		for _, name := range []string{"gallery", "trials", "line", "curves"} {
			f := mustDraw(b, drawers[name])
			if _, err := f.Files(name); err != nil {
				b.Fatal(err)
			}
		}
	}
}
