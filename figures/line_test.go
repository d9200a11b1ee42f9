package figures

import (
	"bytes"
	"math"
	"strconv"
	"strings"
	"testing"
)

// The position of a point relative to the ticks must equal its value.
func TestPointsAlignWithTicks(t *testing.T) {
	root := parseAndCheckSVG(t, mustDraw(t, Line{X: buildCyclicFactor("x", 3, "100", "1", "10"), Y: Variable{"y", []float64{8, 2, 4}}, LogX: true}))
	var xs, ys []float64
	labelY := map[string]float64{}
	for _, e := range root.Children {
		switch e.XMLName.Local {
		case "circle":
			xs, ys = append(xs, parseNumber(e.getAttribute("cx"))), append(ys, parseNumber(e.getAttribute("cy")))
		case "text":
			labelY[e.Text] = parseNumber(strings.TrimSuffix(strings.Fields(e.getAttribute("transform"))[1], ")"))
		}
	}
	if !(xs[1] > xs[0] && math.Abs(xs[2]-2*xs[1]+xs[0]) <= 0.03) {
		t.Errorf("1, 10 and 100 are at x = %v, not evenly spaced", xs)
	}
	const baselineDrop = 0.85 // half the height of a digit
	for i, label := range []string{"2", "4", "8"} {
		if !(math.Abs(labelY[label]-baselineDrop-ys[i]) <= 0.03) {
			t.Errorf("the point for %s is at y = %v and its tick label at %v", label, ys[i], labelY[label])
		}
	}
}

func TestContinuousLineHasErrorBand(t *testing.T) {
	for _, c := range []struct {
		levels, rows int
		expected     string
	}{{12, 24, "Error bars"}, {13, 26, "Bands"}, {13, 25, "Error bars"}} { // the last has a point with no SEM
		x := buildFactor("x", c.rows, func(row int) string { return strconv.Itoa(row % c.levels) })
		f := mustDraw(t, Line{X: x, Y: buildVariable("y", c.rows, func(row int) float64 { return float64(row) })})
		if !strings.Contains(f.Caption, c.expected) || bytes.Contains(f.canvas.EncodeSVG(), []byte("fill-opacity")) != (c.expected == "Bands") {
			t.Errorf("%+v: %s", c, f.Caption)
		}
	}
}
