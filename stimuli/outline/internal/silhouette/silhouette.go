// Package silhouette generates the shapes of people, animals and artifacts, each as a union of simple parts.
package silhouette

import (
	"maps"
	"math"
	"math/rand/v2"
	"slices"

	"xilab/stimuli/geom"
)

// Figure is the union of Parts, minus Holes.
type Figure struct{ Parts, Holes []geom.Ring }

// kinds maps each kind to its drawing function and its weight in SampleKind.
var kinds = map[string]struct {
	draw   func(*figureBuilder)
	weight int
}{
	"person": {drawPerson, 5}, "bust": {drawBust, 3}, "animal": {drawAnimal, 4}, "bird": {drawBird, 1}, "snake": {drawSnake, 1},
	"furniture": {drawFurniture, 2}, "box": {drawBox, 3}, "vehicle": {drawVehicle, 2}, "round": {drawRound, 2},
	"vessel": {drawVessel, 1}, "tool": {drawTool, 1}, "blob": {drawBlob, 2},
}

// ListKinds returns the kinds that SampleFigure accepts, sorted.
func ListKinds() []string { return slices.Sorted(maps.Keys(kinds)) }

var weightedKinds = func() (names []string) {
	for _, name := range ListKinds() {
		names = append(names, slices.Repeat([]string{name}, kinds[name].weight)...)
	}
	return names
}()

// SampleKind returns a random kind, weighted toward those that are common in photographs.
func SampleKind(random *rand.Rand) string { return weightedKinds[random.IntN(len(weightedKinds))] }

// SampleFigure returns a random figure of the given kind, centered on the origin, whose longer side is 1.
func SampleFigure(kind string, random *rand.Rand) Figure {
	b := &figureBuilder{random: random}
	kinds[kind].draw(b)
	low, high := geom.GetBounds(b.Parts)
	center, side := low.Add(high).Mul(0.5), max(high.X-low.X, high.Y-low.Y)
	return b.Map(func(p geom.Point) geom.Point { return p.Sub(center).Mul(1 / side) })
}

// Map returns a copy of f with transform applied to every vertex.
func (f Figure) Map(transform func(geom.Point) geom.Point) Figure {
	return Figure{geom.MapRings(f.Parts, transform), geom.MapRings(f.Holes, transform)}
}

// Paint adds the figure to an empty mask.
func (f Figure) Paint(m geom.Mask) {
	for i := range f.Parts {
		m.Paint(f.Parts[i:i+1], true)
	}
	for i := range f.Holes {
		m.Paint(f.Holes[i:i+1], false)
	}
}

// Directions on the screen.
const (
	down = math.Pi / 2
	up   = -math.Pi / 2
)

// figureBuilder accumulates the parts of a figure.
type figureBuilder struct {
	Figure
	random *rand.Rand
}

func (b *figureBuilder) sampleUniform(low, high float64) float64 {
	return low + (high-low)*b.random.Float64()
}
func (b *figureBuilder) sampleNormal(mean, sd float64) float64 {
	return mean + sd*b.random.NormFloat64()
}
func (b *figureBuilder) sampleBernoulli(p float64) bool { return b.random.Float64() < p }
func (b *figureBuilder) addPart(part geom.Ring)         { b.Parts = append(b.Parts, part) }

// addLimb adds a capsule that tapers from radius r0 to r1, and returns the center of its far end.
func (b *figureBuilder) addLimb(from geom.Point, angle, length, r0, r1 float64) geom.Point {
	to, along := from.Add(geom.Polar(length, angle)), geom.Polar(1, angle)
	ring := make(geom.Ring, 2*len(halfCircle))
	for i, p := range halfCircle {
		ring[i] = to.Add(p.MulComplex(along).Mul(r1))
		ring[i+len(halfCircle)] = from.Sub(p.MulComplex(along).Mul(r0))
	}
	b.addPart(ring)
	return to
}

var halfCircle = [...]geom.Point{{Y: -1}, {X: 0.59, Y: -0.81}, {X: 0.95, Y: -0.31}, {X: 0.95, Y: 0.31}, {X: 0.59, Y: 0.81}, {Y: 1}}

// newSuperellipse returns |x/a|^n + |y/b|^n = 1: an ellipse for n = 2, and closer to a rectangle for larger n.
func newSuperellipse(center geom.Point, a, b, n float64) geom.Ring {
	ring := make(geom.Ring, 28)
	for i := range ring {
		p := geom.Polar(1, 2*math.Pi*float64(i)/float64(len(ring)))
		if n != 2 {
			p = p.Mul(math.Pow(math.Pow(math.Abs(p.X), n)+math.Pow(math.Abs(p.Y), n), -1/n))
		}
		ring[i] = center.Add(geom.Pt(a*p.X, b*p.Y))
	}
	return ring
}

// addRectangle adds a rectangle whose corners are displaced by up to skew times its size, to imitate perspective.
func (b *figureBuilder) addRectangle(left, top, right, bottom, skew float64) {
	ring := geom.Ring{{X: left, Y: top}, {X: right, Y: top}, {X: right, Y: bottom}, {X: left, Y: bottom}}
	for i := range ring {
		ring[i] = ring[i].Add(geom.Pt(b.sampleUniform(-skew, skew)*(right-left), b.sampleUniform(-skew, skew)*(bottom-top)))
	}
	b.addPart(ring)
}
