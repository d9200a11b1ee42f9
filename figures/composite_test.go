package figures

import (
	"slices"
	"strings"
	"testing"
)

func TestCompositeSizeAndPanelTables(t *testing.T) {
	line := func(letter string, width float64) Part {
		return Part{Letter: letter, Width: width, Draw: func(w, h float64) (*Figure, error) {
			return Line{Frame: Frame{Width: w, Height: h}, X: buildCyclicFactor("x", 1, "1"), Y: Variable{"y", []float64{width}}}.Draw()
		}}
	}
	f := mustDraw(t, Composite{Frame: Frame{Width: 120, Height: 90}, Parts: []Part{line("a", 50), line("b", 70), line("", 0)}})
	if root := parseAndCheckSVG(t, f); root.getAttribute("width") != "120.00mm" || root.getAttribute("height") != "90.00mm" {
		t.Errorf("the figure is %s by %s", root.getAttribute("width"), root.getAttribute("height"))
	}
	files, err := f.Files("f")
	for name, mean := range map[string]string{"f-a.csv": "50", "f-b.csv": "70", "f-b2.csv": "0"} {
		if expected := "x,n,mean,sem\n1,1," + mean + ",\n"; err != nil || len(files) != 6 || string(files[name]) != expected {
			t.Errorf("%s is %q, of %d files: %v", name, files[name], len(files), err)
		}
	}
	if _, err := (Composite{Parts: []Part{line("a", 0), line("b", 200)}}).Draw(); err == nil || !strings.Contains(err.Error(), "panel b: its width of 200 mm") {
		t.Errorf("got %v", err)
	}
}

func TestCompositeCollectsUnprintableTexts(t *testing.T) {
	part := Part{Letter: "a", Draw: func(w, h float64) (*Figure, error) {
		return Bars{Frame: Frame{Width: w, Height: h}, X: buildCyclicFactor("x", 1, "猫"), Y: Variable{"y", []float64{1}}}.Draw()
	}}
	f := mustDraw(t, Composite{Frame: Frame{Title: "犬"}, ColumnCount: 6, Parts: slices.Repeat([]Part{part}, 6)})
	if got := strings.Join(f.UnprintableTexts(), ""); got != "犬猫猫猫猫猫猫" {
		t.Errorf("the unprintable texts are %q", got)
	}
}
