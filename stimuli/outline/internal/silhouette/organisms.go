package silhouette

import (
	"math"

	"xilab/stimuli/geom"
)

// drawPerson draws a standing or sitting person in a random pose.
func drawPerson(b *figureBuilder) {
	thickness, poseSpread := b.sampleUniform(0.9, 1.7), b.sampleUniform(0.1, 0.7)
	spine := b.sampleNormal(up, poseSpread*0.35)
	across := geom.Polar(thickness, spine+math.Pi/2)
	chest := b.addLimb(geom.Point{}, spine, 0.27, 0.085*thickness, 0.095*thickness)
	head := b.addLimb(chest, b.sampleNormal(spine, 0.2), 0.13+0.06*thickness, 0.04*thickness, 0.03)
	b.addPart(newSuperellipse(head, b.sampleUniform(0.055, 0.08), b.sampleUniform(0.07, 0.09), 2))
	isSitting := b.sampleBernoulli(0.2)
	for _, side := range []float64{-1, 1} {
		arm := down - side*math.Abs(b.sampleNormal(0.2, 1.8*poseSpread))
		elbow := b.addLimb(chest.Add(across.Mul(0.075*side)), arm, 0.19, 0.042*thickness, 0.032*thickness)
		b.addLimb(elbow, b.sampleNormal(arm, 1.5*poseSpread), 0.18, 0.032*thickness, 0.022*thickness)
		thigh := b.sampleNormal(down-0.14*side, 0.6*poseSpread)
		shin := b.sampleNormal(thigh, 0.7*poseSpread)
		if isSitting {
			thigh, shin = b.sampleNormal(0.2, 0.3), b.sampleNormal(down, 0.3)
		}
		knee := b.addLimb(across.Mul(0.04*side), thigh, 0.26, 0.055*thickness, 0.04*thickness)
		ankle := b.addLimb(knee, shin, 0.25, 0.04*thickness, 0.026*thickness)
		b.addLimb(ankle, b.sampleNormal(shin-side*1.3, 0.3), 0.06, 0.028, 0.02)
	}
	if b.sampleBernoulli(0.2) { // a coat
		b.addLimb(chest, spine+math.Pi, b.sampleUniform(0.3, 0.45), 0.09*thickness, 0.13*thickness)
	}
}

// drawBust draws a person from the waist up.
func drawBust(b *figureBuilder) {
	shoulder, waist := b.sampleUniform(0.17, 0.33), b.sampleUniform(0.35, 0.8)
	b.addPart(newSuperellipse(geom.Pt(0, waist/2), shoulder, waist/2, b.sampleUniform(2.3, 4)))
	b.addRectangle(-shoulder, waist/2, shoulder, waist, 0.08)
	head := b.addLimb(geom.Pt(0, 0.05), b.sampleNormal(up, 0.2), b.sampleUniform(0.17, 0.24), b.sampleUniform(0.07, 0.13), 0.06)
	b.addPart(newSuperellipse(head, b.sampleUniform(0.11, 0.16), b.sampleUniform(0.14, 0.19), b.sampleUniform(2, 2.6)))
	if b.sampleBernoulli(0.25) { // a brim
		b.addLimb(head.Add(geom.Pt(-0.1, -0.08)), b.sampleNormal(0, 0.15), 0.3, 0.03, 0.02)
	}
	for _, side := range []float64{-1, 1} {
		if b.sampleBernoulli(0.7) {
			arm := down - side*math.Abs(b.sampleNormal(0.2, 0.6))
			elbow := b.addLimb(geom.Pt(side*shoulder*0.8, 0.14), arm, 0.33, 0.085, 0.065)
			b.addLimb(elbow, b.sampleNormal(arm, 1.2), b.sampleUniform(0.1, 0.33), 0.065, 0.04)
		}
	}
}

// drawAnimal draws a quadruped, with proportions from a bear's to a giraffe's.
func drawAnimal(b *figureBuilder) {
	bodyRadius, length := b.sampleUniform(0.1, 0.22), b.sampleUniform(0.25, 0.5)
	chest := b.addLimb(geom.Point{}, b.sampleNormal(-0.05, 0.15), length, bodyRadius, bodyRadius*b.sampleUniform(0.85, 1.15))
	neck := b.sampleUniform(0.035, 0.7*bodyRadius)
	head := b.addLimb(chest, b.sampleNormal(-0.7, 0.6), bodyRadius+b.sampleUniform(0.05, 0.38), max(neck, 0.6*bodyRadius), neck)
	skull := max(1.15*neck, b.sampleUniform(0.05, 0.09))
	b.addLimb(head, b.sampleNormal(0.5, 0.5), b.sampleUniform(0.08, 0.18), skull, 0.5*skull)
	for range b.random.IntN(3) {
		b.addLimb(head, b.sampleNormal(up-0.3, 0.5), skull+b.sampleUniform(0.03, 0.08), 0.035, 0.012)
	}
	leg, legRadius := bodyRadius/2+b.sampleUniform(0.06, 0.22), b.sampleUniform(0.02, 0.055)
	for i := range 4 {
		hip := chest.Mul(float64(i / 2)).Add(geom.Pt((float64(i%2)-0.5)*0.8*bodyRadius, 0))
		angle := b.sampleNormal(down-(float64(i%2)-0.5)*0.3, 0.2)
		knee := b.addLimb(hip, angle, leg+0.04, 0.5*bodyRadius, legRadius)
		b.addLimb(knee, b.sampleNormal(angle, 0.25), leg, legRadius, 0.85*legRadius)
	}
	if b.sampleBernoulli(0.7) {
		angle := b.sampleNormal(2.7, 0.6)
		b.addLimb(b.addLimb(geom.Point{}, angle, bodyRadius+0.1, 0.035, 0.022), b.sampleNormal(angle, 0.6), 0.15, 0.022, 0.015)
	}
}

func drawBird(b *figureBuilder) {
	body := b.sampleUniform(0.09, 0.18)
	breast := b.addLimb(geom.Point{}, b.sampleNormal(-0.4, 0.3), 0.3, 0.5*body, body)
	b.addLimb(geom.Point{}, b.sampleNormal(2.9, 0.3), b.sampleUniform(0.1, 0.3), 0.5*body, b.sampleUniform(0.02, 0.08))
	head := b.addLimb(breast, b.sampleNormal(-1, 0.4), b.sampleUniform(0.18, 0.45), 0.06, 0.035)
	b.addLimb(head, b.sampleNormal(0.2, 0.3), 0.14, 0.07, 0.01)
	isFlying := b.sampleBernoulli(0.5)
	for _, side := range []float64{-1, 1} {
		if isFlying {
			angle := b.sampleNormal(side*1.8, 0.3)
			b.addLimb(b.addLimb(breast.Mul(0.8), angle, 0.3, 0.1, 0.09), angle+0.5*side, 0.3, 0.09, 0.02)
		} else {
			b.addLimb(breast.Mul(0.7), b.sampleNormal(down+0.2*side, 0.1), body+b.sampleUniform(0.1, 0.3), 0.03, 0.015)
		}
	}
}

// drawSnake draws a chain of limbs whose curvature and radius follow random walks.
func drawSnake(b *figureBuilder) {
	var position geom.Point
	angle, bend, radius := b.sampleUniform(0, 2*math.Pi), b.sampleNormal(0, 0.5), b.sampleUniform(0.03, 0.12)
	for range 5 + b.random.IntN(6) {
		next := max(0.03, min(0.14, b.sampleNormal(radius, 0.03)))
		position = b.addLimb(position, angle, 0.2, radius, next)
		bend = max(-0.8, min(0.8, b.sampleNormal(0.8*bend, 0.3)))
		angle, radius = angle+bend, next
	}
}

// drawBlob draws an irregular shape, such as food, a bag or a soft toy.
func drawBlob(b *figureBuilder) {
	b.addPart(newSuperellipse(geom.Point{}, b.sampleUniform(0.2, 0.4), b.sampleUniform(0.2, 0.4), 2))
	for range 2 + b.random.IntN(7) {
		b.addLimb(geom.Point{}, b.sampleUniform(0, 2*math.Pi), b.sampleUniform(0.2, 0.5), b.sampleUniform(0.08, 0.25), b.sampleUniform(0.03, 0.17))
	}
}
