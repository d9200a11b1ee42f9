package physics

import (
	"encoding/json"
	"math"
	"math/rand/v2"
	"os"
	"testing"

	"xilab/internal/sharedtest"
	"xilab/stimuli/geom"
)

// The lab's boards were simulated by Box2D 3, and have a floor in place of baskets.
func TestAgreementWithSheinbergLabSimulation(t *testing.T) {
	var worlds []struct {
		Name                  []string
		Tx, Ty, Sx, Sy, Angle []float64
		Side, Nhit            int
		T                     []float64 `json:"ball_t"`
		X                     []float64 `json:"ball_x"`
		Y                     []float64 `json:"ball_y"`
		Contacts              []float64 `json:"contact_t"`
	}
	data, err := os.ReadFile(sharedtest.GetPublicPath(t, "planko/worlds.json"))
	if err == nil {
		err = json.Unmarshal(data, &worlds)
	}
	if err != nil || len(worlds) != 120 {
		t.Fatal(len(worlds), err)
	}
	var boardCounts, agreementCounts [6]int // by planks hit
	maxError, frameCount := 0.0, 0
	for _, w := range worlds {
		var planks Board
		var ground []Box
		for i, name := range w.Name {
			switch box := (Box{geom.Pt(w.Tx[i], w.Ty[i]), w.Sx[i], w.Sy[i], w.Angle[i]}); name {
			case "ball":
			case "floor":
				ground = append(ground, box)
			default:
				planks = append(planks, box)
			}
		}
		var path []geom.Point
		planks.simulate(nil, ground, func(position geom.Point) { path = append(path, position) })
		// The lab's record dates a contact by the frame after that in which the ball was stopped.
		for i := 0; w.T[i+1] < w.Contacts[0]; i++ {
			maxError, frameCount = max(maxError, path[i].Sub(geom.Pt(w.X[i], w.Y[i])).Len()), frameCount+1
		}
		if boardCounts[w.Nhit]++; path[len(path)-1].X > 0 == (w.Side == 1) {
			agreementCounts[w.Nhit]++
		}
	}
	t.Logf("free fall differs by at most %.4f, in %d frames; by planks hit, %v of %v end on the same side", maxError, frameCount, agreementCounts[1:],
		boardCounts[1:])
	if !(maxError <= 0.05) || frameCount < 120 || 10*agreementCounts[1] < 9*boardCounts[1] {
		t.Error("expected 0.05, and 90% of the boards with one plank hit")
	}
}

func TestBallFollowsSlope(t *testing.T) {
	slope := Board{NewPlank(geom.Pt(0, -2), 0.3)} // its right end is higher
	if fall := slope.SimulateFall(); fall.Outcome != Left || fall.HitPlankCount != 1 || !(fall.Length > 15.5 && fall.Time > math.Sqrt(2*15.5/gravity)) {
		t.Errorf("got %+v; it must take longer than a free fall of 15.5", fall)
	}
	if fall := (Board{NewPlank(geom.Pt(0, 0), 0)}).SimulateFall(); fall.Outcome != Missed {
		t.Errorf("a horizontal plank gave %+v", fall)
	}
}

// The edit mirror relies on this symmetry.
func TestMirrorSymmetry(t *testing.T) {
	random, landedCount, oppositeCount := rand.New(rand.NewPCG(1, 2)), 0, 0
	for landedCount < 200 {
		b := SampleBoard(10, random)
		if fall := b.SimulateFall(); fall.Outcome != Missed && fall.HitPlankCount > 0 { // one that hits none balances between the baskets
			if landedCount++; b.Mirror().SimulateFall().Outcome == 1-fall.Outcome {
				oppositeCount++
			}
		}
	}
	if t.Logf("%d of %d mirror images end in the other basket", oppositeCount, landedCount); oppositeCount < 198 {
		t.Error("expected 99%")
	}
}

func TestRenderedPlankMoments(t *testing.T) {
	for _, side := range []int{64, 333} {
		empty, p, scale := Board{}.Render(side), Board{NewPlank(geom.Pt(2, 3), 0.5)}.Render(side), float64(side)/Side
		var area, productMoment float64
		var center geom.Point
		for i, v := range p.Pix {
			pixelArea := float64(v-empty.Pix[i]) / plankLevel / (scale * scale)
			position := geom.Pt((float64(i%side)+0.5)/scale-Side/2, Side/2-(float64(i/side)+0.5)/scale)
			area, center, productMoment = area+pixelArea, center.Add(position.Mul(pixelArea)), productMoment+pixelArea*(position.X-2)*(position.Y-3)
		}
		// The product moment of a rotated rectangle is its area × (length² − thickness²) sin 2θ / 24.
		if !(math.Abs(area-1.5) <= 0.03 && center.Mul(1/area).Sub(geom.Pt(2, 3)).Len() <= 0.02 && math.Abs(productMoment-1.5*8.75*math.Sin(1)/24) <= 0.02) {
			t.Errorf("%d px: area %v, center %v, product moment %v", side, area, center.Mul(1/area), productMoment)
		}
	}
}

func BenchmarkSimulateFall(b *testing.B) {
	for random := rand.New(rand.NewPCG(1, 2)); b.Loop(); {
		SampleBoard(10, random).SimulateFall()
	}
}
