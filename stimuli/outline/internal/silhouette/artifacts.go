package silhouette

import (
	"math"

	"xilab/stimuli/geom"
)

// drawFurniture draws a table, chair, bench or couch.
func drawFurniture(b *figureBuilder) {
	width, seat, leg := b.sampleUniform(0.4, 1), b.sampleUniform(0.08, 0.4), b.sampleUniform(0.04, 0.09)
	floor := seat + b.sampleUniform(0.08, 0.45)
	b.addRectangle(0, 0, width, seat, 0.06)
	for _, along := range []float64{0.04, 0.96, 0.3, 0.7}[:2+b.random.IntN(3)] {
		x := along * (width - leg)
		b.addRectangle(x, seat/2, x+leg, floor*b.sampleUniform(0.85, 1), 0.1)
	}
	if b.sampleBernoulli(0.6) {
		right, top := width*b.sampleUniform(0.2, 1), -b.sampleUniform(0.25, 0.55)
		b.addRectangle(0.02, top, right, seat/2, 0.06)
		if right > 0.3 && b.sampleBernoulli(0.4) {
			b.Holes = append(b.Holes, newSuperellipse(geom.Pt(right/2, top*0.4), right*0.32, -top*0.25, 6))
		}
	}
}

// drawBox draws a screen, book, appliance or bed.
func drawBox(b *figureBuilder) {
	height := b.sampleUniform(0.25, 1.5)
	b.addRectangle(0, 0, 1, height, b.sampleUniform(0.02, 0.22))
	switch b.random.IntN(5) {
	case 0: // a stand
		b.addRectangle(0.42, height/2, 0.58, height+0.15, 0.05)
		b.addRectangle(0.25, height+0.1, 0.75, height+0.2, 0.1)
	case 1: // a keyboard
		b.addRectangle(b.sampleUniform(-0.4, 0), 0.8*height, b.sampleUniform(0.8, 1.2), height+0.35, 0.15)
	case 2: // pillows
		for range 3 {
			b.addPart(newSuperellipse(geom.Pt(b.sampleUniform(0.2, 0.8), 0.05), b.sampleUniform(0.1, 0.25), b.sampleUniform(0.08, 0.2), 2))
		}
	}
}

// drawVehicle draws a car, bus or airplane.
func drawVehicle(b *figureBuilder) {
	if b.sampleBernoulli(0.25) {
		b.addLimb(geom.Point{}, 0, 1, 0.04, b.sampleUniform(0.05, 0.09))
		b.addLimb(geom.Pt(0.06, 0), up-0.5, 0.22, 0.055, 0.025)
		for _, side := range []float64{-1, 1} {
			b.addLimb(geom.Pt(0.6, 0), side*b.sampleUniform(1.9, 2.5), b.sampleUniform(0.2, 0.55), 0.08, 0.025)
		}
		return
	}
	height, wheel := b.sampleUniform(0.1, 0.35), b.sampleUniform(0.06, 0.12)
	b.addPart(newSuperellipse(geom.Point{}, 0.5, height, b.sampleUniform(4, 12)))
	if b.sampleBernoulli(0.6) {
		b.addPart(newSuperellipse(geom.Pt(b.sampleUniform(-0.15, 0.15), -0.7*height), b.sampleUniform(0.2, 0.33), b.sampleUniform(0.14, 0.2), 3))
	}
	for _, x := range []float64{-0.3, 0.3} {
		b.addPart(newSuperellipse(geom.Pt(x, height), wheel, wheel, 2))
	}
}

// drawRound draws a plate, ball, doughnut or umbrella.
func drawRound(b *figureBuilder) {
	height := b.sampleUniform(0.35, 1)
	b.addPart(newSuperellipse(geom.Point{}, 1, height, b.sampleUniform(1.8, 2.6)))
	switch b.random.IntN(6) {
	case 0:
		hole := b.sampleUniform(0.2, 0.7)
		b.Holes = append(b.Holes, newSuperellipse(geom.Pt(b.sampleNormal(0, 0.06), 0), hole, hole*height, 2))
	case 1:
		b.addLimb(geom.Point{}, b.sampleNormal(down, 0.3), height+b.sampleUniform(0.4, 1), 0.07, 0.07)
	}
}

// drawVessel draws a bottle, vase, glass or cup.
func drawVessel(b *figureBuilder) {
	body, height := b.sampleUniform(0.12, 0.4), b.sampleUniform(0.25, 0.4)
	b.addPart(newSuperellipse(geom.Point{}, body, height, b.sampleUniform(2.5, 8)))
	switch b.random.IntN(3) {
	case 0:
		b.addLimb(geom.Pt(0, -0.6*height), up, b.sampleUniform(0.3, 0.55), 0.7*body, 0.3*body)
	case 1:
		foot := b.addLimb(geom.Point{}, down, height+0.35, 0.05, 0.035)
		b.addPart(newSuperellipse(foot, 0.8*body, 0.05, 2))
	default:
		b.addPart(newSuperellipse(geom.Pt(body+0.05, 0), 0.18, 0.19, 2))
		b.Holes = append(b.Holes, newSuperellipse(geom.Pt(body+0.08, 0), 0.08, 0.11, 2))
	}
}

// drawTool draws a bat, racket, spoon or board, at any angle.
func drawTool(b *figureBuilder) {
	angle := b.sampleUniform(0, 2*math.Pi)
	end := b.addLimb(geom.Point{}, angle, b.sampleUniform(0.4, 0.8), b.sampleUniform(0.025, 0.06), b.sampleUniform(0.03, 0.08))
	b.addLimb(end, b.sampleNormal(angle, 0.15), b.sampleUniform(0.15, 0.4), b.sampleUniform(0.04, 0.15), b.sampleUniform(0.04, 0.18))
}
