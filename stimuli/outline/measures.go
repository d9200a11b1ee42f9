package outline

import (
	"math"
	"slices"
	"sync"

	"xilab/stimuli"
	"xilab/stimuli/dots"
	"xilab/stimuli/geom"
)

// minConeDiameter is the smallest diameter of a growth cone, in units.
const minConeDiameter = 2

func listMeasures() []stimuli.Measure {
	return slices.Concat(dots.ListCommonMeasures(), dots.ListEdgeMeasures(), dots.ListPathMeasures(withGeometry((*geometry).getGeodesic)), []stimuli.Measure{
		dots.NewBooleanMeasure("background", "the cue is on no object", dots.CostLabel,
			func(l *dots.Layout, p dots.Pair) bool { return l.Objects[p.Cue] == 0 }),
		dots.NewBooleanMeasure("occluded", "the dots are on separate visible parts of one object", dots.CostRegion, withGeometry((*geometry).isOccluded)),
		dots.NewLengthMeasure("width", "diameter of the largest inscribed disc that covers a dot, for the narrower of the two",
			dots.CostRegion, withGeometry((*geometry).getWidth)),
		&dots.Measure{
			Name: "cone", Description: "growth-cone distance: the least sum of step length over local diameter",
			Cost: dots.CostCones, Tolerance: 0.1, NeedsPath: true, IsSlow: true, Compute: withGeometry((*geometry).getConeDistance),
		},
		&dots.Measure{
			Name: "cone_discs", Description: "largest inscribed discs that fit along that path without overlap",
			Cost: dots.CostCones, Minimum: 1, NeedsPath: true, IsSlow: true, Compute: withGeometry((*geometry).countConeDiscs),
		},
	})
}

// geometry is the State of a drawing's layout.
type geometry struct {
	*dots.Layout
	regions             map[int32]*region   // by object
	getUnoccludedLayout func() *dots.Layout // nil if the drawing has no occluder
}

// withGeometry converts a method of geometry to a function of a layout.
func withGeometry[T any](method func(*geometry, dots.Pair) T) func(*dots.Layout, dots.Pair) T {
	return func(layout *dots.Layout, pair dots.Pair) T { return method(layout.State.(*geometry), pair) }
}

// region is the visible area of one object, up to the middle of its lines. Its functions cache their results.
type region struct {
	components   []int32
	getGeodesics func() *geom.Geodesics
	getDiscs     func() geom.Discs
	getWidths    func() func(cell int) float64
	cones        dots.FixationCache[*geom.Cones]
}

// getRegion returns the region of the object at cell.
func (g *geometry) getRegion(cell int) *region {
	number := g.Objects[cell]
	if g.regions[number] == nil {
		mask := geom.NewMask(g.Free.Width, g.Free.Height)
		for i, other := range g.Objects {
			mask.Pix[i] = other == number
		}
		r := &region{getGeodesics: sync.OnceValue(mask.NewGeodesics), getDiscs: sync.OnceValue(mask.ComputeDiscs)}
		r.getWidths = sync.OnceValue(func() func(int) float64 { return r.getDiscs().NewWidthFunc() })
		r.components, _ = mask.LabelComponents()
		g.regions[number] = r
	}
	return g.regions[number]
}

// isOnOneObject reports whether the dots are on one object both by their label and on the canvas.
func (g *geometry) isOnOneObject(p dots.Pair) bool {
	return g.IsSame(p) && g.Objects[p.Fixation] != 0 && g.Objects[p.Fixation] == g.Objects[p.Cue]
}

// hasPath reports whether a path within one object joins the dots.
func (g *geometry) hasPath(p dots.Pair) bool {
	return g.isOnOneObject(p) && g.getRegion(p.Fixation).components[p.Fixation] == g.getRegion(p.Fixation).components[p.Cue]
}

// isOccluded reports whether the dots are on separate visible parts of one object. If the drawing has occluders, they must be the cause.
func (g *geometry) isOccluded(p dots.Pair) bool {
	return g.isOnOneObject(p) && !g.hasPath(p) && (g.getUnoccludedLayout == nil || g.getUnoccludedLayout().IsConnected(p))
}

func (g *geometry) getGeodesic(p dots.Pair) float64 {
	if !g.hasPath(p) {
		return math.NaN()
	}
	return g.getRegion(p.Fixation).getGeodesics().GetDistance(p.Fixation, p.Cue)
}

// getWidth returns the minimum local width at those dots that are on objects, or NaN if neither is.
func (g *geometry) getWidth(p dots.Pair) float64 {
	minimum := math.NaN()
	for _, cell := range [2]int{p.Fixation, p.Cue} {
		if g.Objects[cell] != 0 && !(minimum <= g.getRegion(cell).getWidths()(cell)) {
			minimum = g.getRegion(cell).getWidths()(cell)
		}
	}
	return minimum
}

func (g *geometry) getCones(fixation int) *geom.Cones {
	r := g.getRegion(fixation)
	return r.cones.Get(fixation, func() *geom.Cones { return r.getDiscs().NewCones(fixation, minConeDiameter) })
}

func (g *geometry) getConeDistance(p dots.Pair) float64 {
	if !g.hasPath(p) {
		return math.NaN()
	}
	return g.getCones(p.Fixation).GetCost(p.Cue)
}

func (g *geometry) countConeDiscs(p dots.Pair) float64 {
	if !g.hasPath(p) {
		return math.NaN()
	}
	return float64(g.getCones(p.Fixation).CountDiscs(p.Cue))
}
