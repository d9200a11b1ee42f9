package figures

import (
	"encoding/xml"
	"flag"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

// getColumn returns the column called name of the table of f.
func getColumn(f *Figure, name string) (values []float64) {
	for _, row := range f.table.records {
		values = append(values, row.values[slices.Index(f.table.header, name)-len(row.labels)])
	}
	return values
}

func assertClose(t *testing.T, name string, got, expected []float64) {
	t.Helper()
	if !slices.EqualFunc(got, expected, func(a, b float64) bool { return math.Abs(a-b) <= 1e-9 || math.IsNaN(a) && math.IsNaN(b) }) {
		t.Errorf("%s: got %v, expected %v", name, got, expected)
	}
}

// svgElement is a parsed SVG file, or one of its marks.
type svgElement struct {
	XMLName  xml.Name
	Attrs    []xml.Attr   `xml:",any,attr"`
	Text     string       `xml:",chardata"`
	Children []svgElement `xml:",any"`
}

func (e svgElement) getAttribute(name string) string {
	for _, a := range e.Attrs {
		if a.Name.Local == name {
			return a.Value
		}
	}
	return ""
}

// parseAndCheckSVG parses the SVG of f, and fails unless it is well formed and all coordinates lie within the canvas.
func parseAndCheckSVG(t rapid.TB, f *Figure) svgElement {
	t.Helper()
	var root svgElement
	if err := xml.Unmarshal(f.canvas.EncodeSVG(), &root); err != nil {
		t.Fatalf("the SVG is malformed: %v", err)
	}
	for _, e := range root.Children {
		position, _, _ := strings.Cut(strings.TrimPrefix(e.getAttribute("transform"), "translate("), ")")
		text := position
		for _, name := range []string{"points", "cx", "cy", "x", "y"} {
			text += " " + e.getAttribute(name)
		}
		for i, field := range strings.Fields(strings.ReplaceAll(text, ",", " ")) {
			if v, limit := parseNumber(field), []float64{f.canvas.Width, f.canvas.Height}[i%2]; !(v >= 0 && v <= limit) {
				t.Fatalf("a %s %q is at %s, outside a canvas of %g by %g", e.XMLName.Local, e.Text, field, f.canvas.Width, f.canvas.Height)
			}
		}
	}
	return root
}

func mustDraw(t testing.TB, drawer Drawer) *Figure {
	t.Helper()
	f, err := drawer.Draw()
	if err != nil {
		t.Fatal(err)
	}
	return f
}

var outputDirectory = flag.String("out", "", "write the sample figures and reports to this directory, for inspection")

// The property tests are seeded, unless the command line says otherwise.
var _ = flag.Set("rapid.seed", "1")

// extractTexts returns the texts of the figure, in drawing order.
func extractTexts(t *testing.T, drawer Drawer) (all []string) {
	t.Helper()
	for _, e := range parseAndCheckSVG(t, mustDraw(t, drawer)).Children {
		if e.XMLName.Local == "text" {
			all = append(all, e.Text)
		}
	}
	return all
}

// saveSamples writes files to the directory given by -out, if any.
func saveSamples(t *testing.T, files map[string][]byte) {
	t.Helper()
	for name, data := range files {
		if *outputDirectory == "" {
			return
		}
		if err := os.WriteFile(filepath.Join(*outputDirectory, name), data, 0o666); err != nil {
			t.Fatal(err)
		}
	}
}
