package canvas

import (
	"bytes"
	"flag"
	"image"
	"image/color"
	"image/png"
	"math"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

var _ = flag.Set("rapid.seed", "1")

const greekText = "ξ ε ρ − ± (a) <b> \\"

// buildSampleCanvas contains what plotting libraries often render incorrectly: Greek, rotated text,
// a scaled asymmetric image, transparency and dashes.
func buildSampleCanvas() *Canvas {
	s := &Canvas{Width: 50.8, Height: 25.4, Title: greekText + "🙂"}
	black := color.NRGBA{A: 255}
	img := image.NewNRGBA(image.Rect(5, 5, 7, 7))
	img.Set(5, 5, color.NRGBA{R: 255, A: 255})
	img.Set(6, 6, color.NRGBA{B: 255, A: 128})
	s.DrawPolygon(PaintStyle{Fill: color.NRGBA{G: 200, A: 100}, Stroke: black, Width: 0.5}, Rect{30, 8, 10, 10}.Corners()...)
	s.DrawImage(Rect{8, 8, 18, 10}, img)
	s.DrawImage(Rect{8, 18.5, 18, 2.5}, img) // of the same width
	s.DrawCircle(PaintStyle{Fill: color.NRGBA{R: 200, A: 100}}, Point{42, 16}, 4)
	s.DrawLine(PaintStyle{Stroke: black, Width: 1, Dashes: []float64{4, 2}}, Point{8, 22}, Point{48, 22})
	s.DrawText(Font{Points: 10, Color: black}, Point{48, 4}, End, 0, greekText)
	s.DrawText(Font{Points: 10, Bold: true, Color: black}, Point{3, 12}, Middle, 90, "Time ξ")
	return s
}

// runConverter pipes data through program, or skips the test if program is not installed.
func runConverter(t *testing.T, data []byte, program string, args ...string) []byte {
	t.Helper()
	if _, err := exec.LookPath(program); err != nil {
		t.Skipf("%s is not installed", program)
	}
	cmd := exec.CommandContext(t.Context(), program, args...)
	cmd.Stdin = bytes.NewReader(data)
	out, err := cmd.Output()
	if err != nil {
		t.Fatal(err)
	}
	return out
}

// assertMatchesPNG compares file with the PNG of the sample canvas, by the mean color of each 2 mm square.
func assertMatchesPNG(t *testing.T, file []byte) {
	t.Helper()
	got, expected := must(png.Decode(bytes.NewReader(file))), must(png.Decode(bytes.NewReader(buildSampleCanvas().EncodePNG())))
	if d := got.Bounds().Size().Sub(expected.Bounds().Size()); d.X < 0 || d.Y < 0 || d.X > 1 || d.Y > 1 {
		t.Fatalf("the size is %v, expected %v", got.Bounds(), expected.Bounds())
	}
	const sideLength = 24
	for y := 0; y+sideLength <= expected.Bounds().Dy(); y += sideLength {
		for x := 0; x+sideLength <= expected.Bounds().Dx(); x += sideLength {
			var red, blue float64
			for i := range sideLength * sideLength {
				r1, _, b1, _ := got.At(x+i%sideLength, y+i/sideLength).RGBA()
				r2, _, b2, _ := expected.At(x+i%sideLength, y+i/sideLength).RGBA()
				red, blue = red+float64(r1)-float64(r2), blue+float64(b1)-float64(b2)
			}
			if d := max(math.Abs(red), math.Abs(blue)) / (sideLength * sideLength * 0xffff); !(d <= 0.12) {
				t.Errorf("the square at pixel (%d, %d) differs by %.2f", x, y, d)
			}
		}
	}
}

func TestPDFMatchesPNG(t *testing.T) {
	assertMatchesPNG(t, runConverter(t, must(buildSampleCanvas().EncodePDF()), "pdftoppm", "-r", "300", "-png", "-"))
}

func TestSVGMatchesPNG(t *testing.T) {
	if font := runConverter(t, nil, "fc-match", "Arial"); !bytes.Contains(font, []byte("Liberation")) {
		t.Skip("Liberation Sans is not installed")
	}
	assertMatchesPNG(t, runConverter(t, buildSampleCanvas().EncodeSVG(), "rsvg-convert", "-d", "300", "-p", "300"))
}

func TestPDFTextIsSearchable(t *testing.T) {
	if text := string(runConverter(t, must(buildSampleCanvas().EncodePDF()), "pdftotext", "-", "-")); !strings.Contains(text, greekText) {
		t.Errorf("the PDF's text is %q", text)
	}
}

func TestPDFIsDeterministic(t *testing.T) {
	s := &Canvas{Width: 20, Height: 20}
	for i := range 20 {
		img := image.NewGray(image.Rect(0, 0, 1, 1))
		img.Pix[0] = uint8(i)
		s.DrawImage(Rect{float64(i), 0, 1, 1}, img)
	}
	if !bytes.Equal(must(s.EncodePDF()), must(s.EncodePDF())) {
		t.Error("two PDFs of one drawing differ")
	}
}

func TestTextsWithMissingGlyphsAreListed(t *testing.T) {
	s, f := buildSampleCanvas(), Font{Points: 8}
	for _, text := range []string{"Mu\u0308ller Время", "a 猫", "זמן"} {
		s.DrawText(f, Point{}, Start, 0, text)
	}
	if _, err := s.EncodePDF(); err != nil || !slices.Equal(s.UnprintableTexts, []string{"a 猫", "זמן"}) {
		t.Errorf("got %q, %v", s.UnprintableTexts, err)
	}
	if got := f.MeasureWidth("反応時間") / f.emSize(); got != 4 {
		t.Errorf("four ideographs are given %v em", got)
	}
}

func TestWrapPrefersCommasAndSpaces(t *testing.T) {
	f := Font{Points: 7}
	got := f.WrapText("Give planko-times or a_very_long_name", f.MeasureWidth("Give planko-tim"), 9)
	if !slices.Equal(got, []string{"Give", "planko-times or", "a_very_long_", "name"}) {
		t.Errorf("got %q", got)
	}
	if got := f.WrapText("apart: far, blur = 0.5", f.MeasureWidth("apart: far, blur"), 9); !slices.Equal(got, []string{"apart: far,", "blur = 0.5"}) {
		t.Errorf("got %q", got)
	}
}

func TestWrapFitsWidthAndMarksElision(t *testing.T) {
	f := Font{Points: 7}
	rapid.Check(t, func(t *rapid.T) {
		text := rapid.StringMatching(`[a-zWξ _]{0,80}`).Draw(t, "text")
		width, maxLines := rapid.Float64Range(6, 60).Draw(t, "width"), rapid.IntRange(1, 4).Draw(t, "most")
		lines := f.WrapText(text, width, maxLines)
		for _, line := range lines {
			if !(f.MeasureWidth(line) <= width+1e-6) || len(lines) > maxLines {
				t.Fatalf("%q do not fit", lines)
			}
		}
		joined := strings.ReplaceAll(strings.Join(lines, ""), " ", "")
		if joined != strings.ReplaceAll(text, " ", "") && !strings.Contains(joined, "…") {
			t.Fatalf("%q lost text", lines)
		}
	})
}
