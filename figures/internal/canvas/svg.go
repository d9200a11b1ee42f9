package canvas

import (
	"bytes"
	"encoding/base64"
	"encoding/xml"
	"fmt"
	"image/color"
	"strings"
)

// EncodeSVG encodes the canvas, with text as editable <text> elements.
func (c *Canvas) EncodeSVG() []byte {
	var w svgRenderer
	fmt.Fprintf(&w, `<svg xmlns="http://www.w3.org/2000/svg" xmlns:xlink="http://www.w3.org/1999/xlink" `+
		`width="%.2[1]fmm" height="%.2[2]fmm" viewBox="0 0 %.2[1]f %.2[2]f" `+
		`text-rendering="geometricPrecision" stroke-linejoin="round">`+"\n", c.Width, c.Height)
	fmt.Fprintf(&w, "<title>%s</title>\n"+`<rect width="100%%" height="100%%" fill="#fff"/>`+"\n", escapeXML(c.Title))
	c.replay(&w)
	w.WriteString("</svg>\n")
	return w.Bytes()
}

type svgRenderer struct{ bytes.Buffer }

func (w *svgRenderer) drawPath(points []Point, closed bool, paint PaintStyle) {
	element := "polyline"
	if closed {
		element = "polygon"
	}
	fmt.Fprintf(w, `<%s points="`, element)
	for _, p := range points {
		fmt.Fprintf(w, "%.2f,%.2f ", p.X, p.Y)
	}
	fmt.Fprintf(w, "\"%s/>\n", formatStyleAttributes(paint))
}

func (w *svgRenderer) drawCircle(center Point, radius float64, paint PaintStyle) {
	fmt.Fprintf(w, `<circle cx="%.2f" cy="%.2f" r="%.2f"%s/>`+"\n", center.X, center.Y, radius, formatStyleAttributes(paint))
}

func (w *svgRenderer) drawText(t textRun) {
	weight := "normal"
	if t.font.Bold {
		weight = "bold"
	}
	anchor := map[Anchor]string{Start: "start", Middle: "middle", End: "end"}[t.anchor]
	fmt.Fprintf(w, `<text transform="translate(%.2f %.2f) rotate(%g)" font-family="%s" font-size="%.3f" font-weight="%s" text-anchor="%s"%s>%s</text>`+"\n",
		t.origin.X, t.origin.Y, 0-t.degrees, strings.ReplaceAll(escapeXML(t.font.getTypeface().family), "&#39;", "'"), t.font.emSize(), weight, anchor,
		formatColorAttributes("fill", t.font.Color), escapeXML(t.text))
}

func (w *svgRenderer) drawImage(r Rect, img *enlargedImage) {
	fmt.Fprintf(w, `<image x="%.2f" y="%.2f" width="%.2f" height="%.2f" preserveAspectRatio="none" xlink:href="data:image/png;base64,%s"/>`+"\n",
		r.X, r.Y, r.W, r.H, base64.StdEncoding.EncodeToString(img.getPNG()))
}

func formatStyleAttributes(paint PaintStyle) string {
	attributes := formatColorAttributes("fill", paint.Fill)
	if paint.Stroke.A > 0 {
		attributes += formatColorAttributes("stroke", paint.Stroke) + fmt.Sprintf(` stroke-width="%.2f"`, paint.Width)
	}
	if len(paint.Dashes) > 0 {
		attributes += fmt.Sprintf(` stroke-dasharray="%s"`, strings.Trim(fmt.Sprint(paint.Dashes), "[]"))
	}
	return attributes
}

func formatColorAttributes(name string, c color.NRGBA) string {
	if c.A == 0 {
		return fmt.Sprintf(` %s="none"`, name)
	}
	attributes := fmt.Sprintf(` %s="#%02x%02x%02x"`, name, c.R, c.G, c.B)
	if c.A < 255 {
		attributes += fmt.Sprintf(` %s-opacity="%.3f"`, name, float64(c.A)/255)
	}
	return attributes
}

func escapeXML(text string) string {
	var b strings.Builder
	_ = xml.EscapeText(&b, []byte(text)) // a Builder never fails
	return b.String()
}
