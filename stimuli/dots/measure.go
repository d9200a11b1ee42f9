package dots

import (
	"math"
	"slices"

	"xilab/stimuli"
	"xilab/stimuli/geom"
)

// Measure is a number that describes a pair of dots. It is a column, a constraint and a covariate to match. A task lists it by pointer.
type Measure struct {
	stimuli.MeasureInfo
	Compute   func(*Layout, Pair) float64
	Tolerance float64 // the allowed distance from a constraint's single value
	Minimum   float64 // the lowest possible value
	NeedsPath bool    // the value is NaN unless a path joins the dots
	IsSlow    bool    // each new fixation costs a search of the whole object
}

// Values of MeasureInfo.Cost, by the data that a measure needs.
const (
	CostLabel       = iota // the labels of the objects under the dots
	CostCoordinates        // the positions of the dots
	CostEdge               // a distance transform
	CostGraph              // a search over the squares of a maze
	CostRegion             // an analysis of an object's pixels
	CostPath               // a shortest path
	CostCones              // a weighted search of an object for each fixation
)

// NewLengthMeasure returns a measure in units, with a tolerance of 1.
func NewLengthMeasure(name, description string, cost int, compute func(*Layout, Pair) float64) *Measure {
	return &Measure{MeasureInfo: stimuli.MeasureInfo{Name: name, Description: description, Unit: "units", Cost: cost}, Tolerance: 1, Compute: compute}
}

// NewBooleanMeasure returns a measure that is 1 where isTrue returns true, and otherwise 0.
func NewBooleanMeasure(name, description string, cost int, isTrue func(*Layout, Pair) bool) *Measure {
	return &Measure{
		MeasureInfo: stimuli.MeasureInfo{Name: name, Description: description, IsBoolean: true, Cost: cost},
		Compute:     func(l *Layout, p Pair) float64 { return geom.Indicator(isTrue(l, p)) },
	}
}

// ListCommonMeasures returns the measures that every task with dots has.
func ListCommonMeasures() []stimuli.Measure {
	same := NewBooleanMeasure("same", "both dots are on one object or maze segment", CostLabel, (*Layout).IsSame)
	same.NeedsLabel = true
	return []stimuli.Measure{
		same,
		NewBooleanMeasure("on_line", "a dot lies on a line or wall", CostCoordinates,
			func(l *Layout, p Pair) bool { return !l.Free.Pix[p.Fixation] || !l.Free.Pix[p.Cue] }),
		NewLengthMeasure("fix_x", "column of the fixation's left side", CostCoordinates, func(l *Layout, p Pair) float64 { return l.getDots(p)[0].X }),
		NewLengthMeasure("fix_y", "row of the fixation's top", CostCoordinates, func(l *Layout, p Pair) float64 { return l.getDots(p)[0].Y }),
		NewLengthMeasure("cue_x", "column of the cue's left side", CostCoordinates, func(l *Layout, p Pair) float64 { return l.getDots(p)[1].X }),
		NewLengthMeasure("cue_y", "row of the cue's top", CostCoordinates, func(l *Layout, p Pair) float64 { return l.getDots(p)[1].Y }),
		NewLengthMeasure("distance", "Euclidean distance between the dots", CostCoordinates, (*Layout).getDistance),
		&Measure{
			Name: "pair_angle", Description: "angle of the line between the dots, from 0 if level to 90 if upright",
			Unit: "degrees", Cost: CostCoordinates, Tolerance: 2, Compute: (*Layout).getAngle,
		},
	}
}

// ListEdgeMeasures returns fix_edge and cue_edge.
func ListEdgeMeasures() []stimuli.Measure {
	return []stimuli.Measure{
		NewLengthMeasure("fix_edge", "distance from the fixation to the nearest line", CostEdge,
			func(l *Layout, p Pair) float64 { return l.getEdgeDistance(p.Fixation) }),
		NewLengthMeasure("cue_edge", "distance from the cue to the nearest line", CostEdge,
			func(l *Layout, p Pair) float64 { return l.getEdgeDistance(p.Cue) }),
	}
}

// ListPathMeasures returns geodesic and detour. getGeodesic returns the length of the shortest path between the dots, or NaN.
func ListPathMeasures(getGeodesic func(*Layout, Pair) float64) []stimuli.Measure {
	geodesic := NewLengthMeasure("geodesic", "length of the shortest path that stays on the object", CostPath, getGeodesic)
	geodesic.NeedsPath = true
	return []stimuli.Measure{geodesic, &Measure{
		Name: "detour", Description: "geodesic over distance", Cost: CostPath, Tolerance: 0.02, Minimum: 1, NeedsPath: true,
		Compute: func(l *Layout, p Pair) float64 { return max(1, getGeodesic(l, p)/l.getDistance(p)) },
	}}
}

// listMeasures returns the measures of dots among task.Measures, in order of cost.
func listMeasures(task *stimuli.Task) (measures []*Measure) {
	for _, measure := range task.Measures {
		if measure, ok := measure.(*Measure); ok {
			measures = append(measures, measure)
		}
	}
	slices.SortStableFunc(measures, func(a, b *Measure) int { return a.Cost - b.Cost })
	return measures
}

// getOffset returns the vector from the fixation's center to the cue's.
func (l *Layout) getOffset(p Pair) geom.Point {
	if p.trial != nil {
		return p.trial.Dots[1].Center().Sub(p.trial.Dots[0].Center())
	}
	return l.GetCenter(p.Cue).Sub(l.GetCenter(p.Fixation))
}

func (l *Layout) getDistance(p Pair) float64 { return l.getOffset(p).Len() }

func (l *Layout) getAngle(p Pair) float64 {
	offset := l.getOffset(p)
	return math.Atan2(math.Abs(offset.Y), math.Abs(offset.X)) / geom.ToRadians(1)
}
