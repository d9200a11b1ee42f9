package figures

import (
	"bytes"
	"slices"
	"strings"
	"testing"
)

// buildFlaggedSamples returns the four kinds that take Flags, on 6 distances with 10 rows each, in order of distance.
func buildFlaggedSamples(flags Flags) map[string]Drawer {
	const rowCount = 60
	distance := buildFactor("Distance", rowCount, func(row int) string { return string(rune('1' + row/10)) })
	xi := buildVariable("ξ", rowCount, func(row int) float64 { return float64(2+row/10%4) + 2*computeJitter(row) })
	seed := buildCyclicFactor("seed", rowCount, "1", "2")
	return map[string]Drawer{
		"line":   Line{X: distance, Y: xi, Flags: flags},
		"bars":   Bars{X: distance, Y: xi, Flags: flags},
		"units":  Bars{X: distance, Y: xi, Units: seed, Flags: flags},
		"box":    Box{X: distance, Y: xi, Flags: flags},
		"points": Points{X: buildVariable("Row", rowCount, func(row int) float64 { return float64(row) }), Y: xi, Color: seed, Flags: flags},
	}
}

// countCrosses counts the pairs of consecutive diagonal segments that share their x coordinates and swap their y coordinates.
func countCrosses(t *testing.T, f *Figure) (count int) {
	t.Helper()
	var previous []string
	for _, element := range parseAndCheckSVG(t, f).Children {
		p := strings.Fields(strings.ReplaceAll(element.getAttribute("points"), ",", " "))
		if len(p) == 4 && p[1] != p[3] && slices.Equal(previous, []string{p[0], p[3], p[2], p[1]}) {
			count++
		}
		previous = p
	}
	return count
}

func TestFlaggedRowsAreDrawnAsCrosses(t *testing.T) {
	// Distance 6 has 10 flagged rows, distance 5 has 5 (3 of seed 2), and distance 1 has 1.
	flags := Flags{Label: "At or below chance", Rows: make([]bool, 60)}
	for row := range flags.Rows {
		flags.Rows[row] = row == 0 || row >= 45
	}
	expectedCounts := map[string]int{"line": 2, "bars": 2, "units": 3, "box": 16, "points": 16}
	for name, drawer := range buildFlaggedSamples(flags) {
		f := mustDraw(t, drawer)
		saveSamples(t, map[string][]byte{"flagged-" + name + ".png": f.canvas.EncodePNG()})
		if count := countCrosses(t, f) - 1; count != expectedCounts[name] { // one cross is in the legend
			t.Errorf("%s: got %d crosses, expected %d", name, count, expectedCounts[name])
		}
		if !strings.Contains(f.Caption, "At or below chance: 16 of 60 rows.") || !slices.Contains(extractTexts(t, drawer), flags.Label) {
			t.Errorf("%s: the legend or the caption %q lacks the flag", name, f.Caption)
		}
	}
	line := mustDraw(t, buildFlaggedSamples(flags)["line"])
	assertClose(t, "flagged_fraction", getColumn(line, "flagged_fraction"), []float64{0.1, 0, 0, 0, 0.5, 1})
}

func TestFlagsWithoutFlaggedRowsHaveNoEffect(t *testing.T) {
	unflagged := buildFlaggedSamples(Flags{})
	for name, drawer := range buildFlaggedSamples(Flags{Label: "At or below chance", Rows: make([]bool, 60)}) {
		got, expected := mustDraw(t, drawer), mustDraw(t, unflagged[name])
		if !bytes.Equal(got.SVG(), expected.SVG()) || !bytes.Equal(got.table.encodeCSV(), expected.table.encodeCSV()) || got.Caption != expected.Caption {
			t.Errorf("%s: the SVG, CSV or caption changed", name)
		}
	}
}

func TestFlagsOfWrongLengthAreRejected(t *testing.T) {
	for name, drawer := range buildFlaggedSamples(Flags{Label: "chance", Rows: []bool{true}}) {
		if _, err := drawer.Draw(); err == nil || !strings.Contains(err.Error(), `flag "chance" has 1 values for 60 rows`) {
			t.Errorf("%s: got error %v", name, err)
		}
	}
}

func TestDensityPlotBinsItsCrosses(t *testing.T) {
	const rowCount = 6000
	x := buildVariable("x", rowCount, func(row int) float64 { return float64(row % 3) })
	f := mustDraw(t, Points{X: x, Y: x, Flags: Flags{Label: "chance", Rows: slices.Repeat([]bool{true, true, false}, rowCount/3)}})
	if count := countCrosses(t, f) - 1; count != 2 {
		t.Errorf("got %d crosses for flagged rows at 2 positions", count)
	}
}
