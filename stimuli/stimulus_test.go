package stimuli_test

import (
	"testing"

	"xilab/internal/must"
	"xilab/stimuli"
	"xilab/stimuli/geom"
	. "xilab/stimuli/internal/stimulitest"
)

func TestDownsamplingAveragesAreas(t *testing.T) {
	set := BuildSet(t, `maze {"count": 1}; dots {}`)
	full, _ := RenderPlanes(set, 0)
	pixels, dots := make([]float32, 48*48), make([]float32, 48*48)
	must.Get(stimuli.NewFrames(set, 48, 48).Fill(0, pixels, dots))
	for i, v := range pixels {
		must.Near(t, "pixel", float64(v), float64(full[i/48*3*144+i%48*3]), 1e-6)
	}
	cue := set.Stimuli[0].Dots[1]
	must.Near(t, "the cue's corner", float64(dots[int(cue.Y/3*48+cue.X/3)]), 1, 0)
	must.Near(t, "dot pixels", SumPixels(dots), 8, 0)
	must.Near(t, "mean", SumPixels(geom.Plane{Width: 144, Height: 144, Pix: full}.Resize(50, 37, geom.Area).Pix)/(50*37), SumPixels(full)/(144*144), 1e-5)
}
