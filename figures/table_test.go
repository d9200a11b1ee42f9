package figures

import (
	"math"
	"strings"
	"testing"
)

// Expected values are from Python 3.11.7's statistics module (stdev, inclusive
// quantiles, linear_regression, correlation). The band is s²·x'(X'X)⁻¹x, with
// the tabled t(.975, 5) = 2.570582, and p is from the closed form of Abramowitz and Stegun, 26.7.3.
func TestNumbersMatchPython(t *testing.T) {
	x := Variable{"x", []float64{1, 2, 3, 4, 5, 6, 9, 10}}
	y := Variable{"y", []float64{2.1, 3.9, 3.2, 6.8, 5.5, 7.7, 30, math.NaN()}}
	one := buildCyclicFactor("level", 8, "a")
	var curves [][]float64
	for _, v := range y.Values {
		curves = append(curves, []float64{v, 0})
	}
	mean := map[string]float64{"n": 7, "mean": 8.457143, "sem": 3.667675}
	for name, c := range map[string]struct {
		drawer   Drawer
		firstRow map[string]float64
	}{
		"line":   {Line{X: one, Y: y}, mean},
		"bars":   {Bars{X: one, Y: y}, mean},
		"curves": {Curves{Uncertainty: curves}, mean},
		"box":    {Box{X: one, Y: y}, map[string]float64{"mean": 8.457143, "whisker_low": 2.1, "q1": 3.55, "median": 5.5, "q3": 7.25, "whisker_high": 7.7}},
		"points": {Points{X: x, Y: y}, map[string]float64{"fit": -1.884211, "fit_lower": -10.234293, "fit_upper": 6.465872, "r": 0.872609, "p": 0.010375}},
	} {
		f := mustDraw(t, c.drawer)
		for heading, expected := range c.firstRow {
			if got := getColumn(f, heading)[0]; !(math.Abs(got-expected) <= 1e-5) {
				t.Errorf("%s: %s = %v, expected %v", name, heading, got, expected)
			}
		}
		if !strings.Contains(f.Caption, "missing values: 1 of 8 rows") {
			t.Errorf("%s: the caption does not count the missing row: %s", name, f.Caption)
		}
	}
}

func TestCSVTables(t *testing.T) {
	y := Variable{"y", []float64{1, -2, 3, -4}}
	ordered := buildCyclicFactor("size", 4, "small", "large")
	ordered.Levels = []string{"large", "unused", "small"}
	for name, c := range map[string]struct {
		drawer   Drawer
		expected string
	}{
		"numbers ascend": {Line{X: buildCyclicFactor("x", 4, "10", "9"), Y: y}, "x,n,mean,sem\n9,2,-3,1\n10,2,2,1\n"},
		"declared order": {Bars{X: ordered, Y: y}, "size,n,mean,sem\nlarge,2,-3,1\nsmall,2,2,1\n"},
		"no formulas":    {Bars{X: buildCyclicFactor("@x", 4, "=1+1", "-a"), Y: y}, "'@x,n,mean,sem\n'=1+1,2,2,1\n'-a,2,-3,1\n"},
		"repeated names": {Bars{X: buildCyclicFactor("n", 4, "a", ""), Color: buildCyclicFactor("n", 4, "a"), Y: y}, "n,n_2,n_3,mean,sem\na,a,2,2,1\n"},
		"units are means": {
			Box{X: buildCyclicFactor("x", 4, "a"), Link: buildCyclicFactor("unit", 4, "1", "2"), Y: y},
			"x,unit,y,mean,whisker_low,q1,median,q3,whisker_high\na,1,2,-0.5,-3,-1.75,-0.5,0.75,2\na,2,-3,-0.5,-3,-1.75,-0.5,0.75,2\n",
		},
	} {
		if got := mustDraw(t, c.drawer).table.encodeCSV(); string(got) != c.expected {
			t.Errorf("%s: got %q; expected %q", name, got, c.expected)
		}
	}
}
