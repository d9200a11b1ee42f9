package explore

import (
	"image/color"
	"testing"

	"github.com/fogleman/gg"

	"xilab/internal/must"
)

// encodeTwoCircles returns a PNG file of 900 x 500 pixels. On the canvas, the circles have a radius of 28 about (40, 75) and (110, 75).
func encodeTwoCircles(lineWidth float64, paper color.Color) []byte {
	canvas := gg.NewContext(900, 500)
	canvas.SetColor(paper)
	canvas.Clear()
	canvas.DrawCircle(240, 250, 170)
	canvas.DrawCircle(660, 250, 170)
	canvas.SetColor(color.Black)
	canvas.SetLineWidth(lineWidth)
	canvas.Stroke()
	return encodePNG(canvas.Image())
}

func TestUploadedDrawingsGiveTheCorrectChoice(t *testing.T) {
	b := newTestServer(t, Options{})
	getTrial := func(image []byte, cue [2]int) trialResponse {
		upload := postRequest[uploadResponse](b, "upload", image).Upload
		request := sceneRequest{Model: "grouping", Kind: "upload", Style: "drawing", Upload: upload, Dots: [][2]int{{40, 62}, cue}}
		return postRequest[trialResponse](b, "trial", request)
	}
	for _, lineWidth := range []float64{1, 3, 20} {
		for expected, cue := range [][2]int{{110, 75}, {40, 88}} {
			if trial := getTrial(encodeTwoCircles(lineWidth, color.White), cue); trial.Choice != expected {
				t.Errorf("with lines of %v px and the cue at %v, the choice is %d", lineWidth, cue, trial.Choice)
			}
		}
	}
	onWhite, onGray := getTrial(encodeTwoCircles(8, color.White), [2]int{40, 88}), getTrial(encodeTwoCircles(8, color.Gray{0xf0}), [2]int{40, 88})
	must.Near(t, "ξ on gray paper", onGray.Xi, onWhite.Xi, 0.01)
}
