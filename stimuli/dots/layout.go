package dots

import (
	"errors"
	"math"
	"slices"

	"xilab/stimuli"
	"xilab/stimuli/geom"
)

// Layout is a scene as a grid of cells that can hold a dot: the pixels of the canvas, or the squares of a maze.
// Cells are indexed in row-major order. A Layout caches what it computes, and is not safe for concurrent use.
type Layout struct {
	Free             geom.Mask              // the cells that are not under a line or wall
	CellSize, Origin float64                // the side of a cell, and both coordinates of the first cell's corner, in units
	Components       []int32                // by cell: its 4-connected component of free cells, from 1; 0 if it is not free
	ComponentAreas   []int                  // by component: the number of cells
	Objects          []int32                // by cell: its object, from 1; 0 for the background
	PassiveObjects   []int                  // the objects that never hold the fixation
	PassiveNoun      string                 // for PassiveObjects in messages, such as "occluders"; may be empty
	IsSparse         bool                   // the free cells are the center lines of curves, so that a random position is rarely free
	ObjectNames      []string               // by object number − 1: its name, or ""; it has an element for each object, or is nil if they have no frames
	GetFrame         func(object int) Frame // nil if ObjectNames is
	State            any                    // for the measures of the task

	cellsByObject map[int][]int32 // the results of listFreeCells
	axesByObject  map[int]axis    // the results of FindAxis
	edgeDistances *geom.DistanceField
}

// axis is a line through the cell center.
type axis struct {
	center    int
	direction geom.Point
}

// LayoutBuilder is a renderer whose scenes can hold dots.
type LayoutBuilder interface {
	stimuli.Renderer
	BuildLayout() (*Layout, error)
}

// NewLayout returns a layout with cells of one unit, in which each component of free is an object.
func NewLayout(free geom.Mask) *Layout {
	l := &Layout{Free: free, CellSize: 1, cellsByObject: map[int][]int32{}, axesByObject: map[int]axis{}}
	l.Components, l.ComponentAreas = free.LabelComponents()
	l.Objects = l.Components
	return l
}

// NewSparseLayout returns an empty layout with cells of one unit, to which AddCurveCell adds curveCount curves.
func NewSparseLayout(width, height, curveCount int) *Layout {
	objects := make([]int32, width*height)
	return &Layout{
		Free: geom.NewMask(width, height), CellSize: 1, IsSparse: true, Objects: objects, Components: objects,
		ComponentAreas: make([]int, curveCount+1), cellsByObject: map[int][]int32{}, axesByObject: map[int]axis{},
	}
}

// AddCurveCell makes cell a free cell of the curve with the given number, from 1. A curve is one component, even if it is dashed or crossed.
func (l *Layout) AddCurveCell(cell, number int) {
	l.Free.Pix[cell], l.Objects[cell] = true, int32(number)
	l.ComponentAreas[number]++
}

// BuildLayout returns a new layout of scene.
func BuildLayout(scene *stimuli.Scene) (*Layout, error) {
	builder, ok := scene.Renderer.(LayoutBuilder)
	if !ok {
		return nil, errors.New("the scene cannot hold dots: its renderer has no method BuildLayout")
	}
	return builder.BuildLayout()
}

// Pair holds the cells of the two dots.
type Pair struct {
	Fixation, Cue int
	trial         *stimuli.Trial // nil unless the source gave the dots
}

// FixationCache holds a value that was computed for the most recent fixation. The zero value is empty.
type FixationCache[T any] struct {
	fixation int
	value    *T
}

// Get returns the value for fixation, and calls compute unless that value is cached.
func (c *FixationCache[T]) Get(fixation int, compute func() T) T {
	if c.value == nil || c.fixation != fixation {
		c.fixation, c.value = fixation, new(compute())
	}
	return *c.value
}

// GetDotBounds returns the dots of the top left and the bottom right cell. The others lie between them, CellSize apart.
func (l *Layout) GetDotBounds() (first, last stimuli.Dot) {
	return l.GetDot(0), l.GetDot(len(l.Objects) - 1)
}

// GetDot returns the dot that fills cell.
func (l *Layout) GetDot(cell int) stimuli.Dot {
	return stimuli.Dot{X: l.Origin + l.CellSize*float64(cell%l.Free.Width), Y: l.Origin + l.CellSize*float64(cell/l.Free.Width), Side: l.CellSize}
}

// GetCenter returns the center of cell, in units.
func (l *Layout) GetCenter(cell int) geom.Point { return l.GetDot(cell).Center() }

// FindCell returns the cell that contains point, and whether there is one.
func (l *Layout) FindCell(point geom.Point) (cell int, ok bool) {
	x, y := int(math.Floor((point.X-l.Origin)/l.CellSize)), int(math.Floor((point.Y-l.Origin)/l.CellSize))
	return y*l.Free.Width + x, 0 <= x && x < l.Free.Width && 0 <= y && y < l.Free.Height
}

// IsConnected reports whether both dots are in one component of free cells.
func (l *Layout) IsConnected(p Pair) bool {
	return l.Components[p.Fixation] != 0 && l.Components[p.Fixation] == l.Components[p.Cue]
}

// IsSame reports whether both dots are on one object. A label from the source takes precedence.
func (l *Layout) IsSame(p Pair) bool {
	if p.trial != nil && p.trial.IsLabeled {
		return p.trial.Label == 1
	}
	return l.Objects[p.Fixation] != 0 && l.Objects[p.Fixation] == l.Objects[p.Cue]
}

// getDots returns the fixation and the cue.
func (l *Layout) getDots(p Pair) []stimuli.Dot {
	if p.trial != nil {
		return p.trial.Dots
	}
	return []stimuli.Dot{l.GetDot(p.Fixation), l.GetDot(p.Cue)}
}

// getEdgeDistance returns the distance from cell to the nearest cell under a line, center to center.
func (l *Layout) getEdgeDistance(cell int) float64 {
	if l.edgeDistances == nil {
		l.edgeDistances = new(l.Free.NewDistanceField())
	}
	return l.edgeDistances.At(cell) * l.CellSize
}

// listFreeCells returns the free cells of object or, if object is 0, of all objects that may hold the fixation.
func (l *Layout) listFreeCells(object int) []int32 {
	if cells, ok := l.cellsByObject[object]; ok {
		return cells
	}
	var cells []int32
	if !l.IsSparse {
		cells = make([]int32, 0, len(l.Objects)/2)
	}
	previous, isSelected := int32(0), false
	for cell, current := range l.Objects {
		if current != previous {
			previous = current
			isSelected = current != 0 && (int(current) == object || object == 0 && !slices.Contains(l.PassiveObjects, int(current)))
		}
		if isSelected && l.Free.Pix[cell] {
			cells = append(cells, int32(cell))
		}
	}
	l.cellsByObject[object] = cells
	return cells
}

// MinObjectArea is the visible area, in square units, that an object needs to get items under each: object.
const MinObjectArea = 150

// describePassiveObjects returns a suffix for a message about missing objects, or "".
func (l *Layout) describePassiveObjects() string {
	if l.PassiveNoun == "" {
		return ""
	}
	return ", other than " + l.PassiveNoun
}

// listLargeObjects returns the objects that may hold the fixation and have at least MinObjectArea.
func (l *Layout) listLargeObjects() (objects []int) {
	areas := make([]float64, int(slices.Max(l.Objects))+1)
	for _, cell := range l.listFreeCells(0) {
		areas[l.Objects[cell]] += l.CellSize * l.CellSize
	}
	for object, area := range areas {
		if area >= MinObjectArea || l.IsSparse && area > 0 {
			objects = append(objects, object)
		}
	}
	return objects
}

// FindAxis returns the center cell and the principal direction of the largest component of object. If object is 0, it uses the largest
// component of any object. The center is the cell nearest to the centroid among those at least half as far from a line as the farthest.
func (l *Layout) FindAxis(object int) (center int, direction geom.Point, ok bool) {
	cells := l.listFreeCells(object)
	if len(cells) == 0 {
		return 0, direction, false
	}
	a, isCached := l.axesByObject[object] // each condition of a scene asks again
	if !isCached {
		a = l.computeAxis(cells)
		l.axesByObject[object] = a
	}
	return a.center, a.direction, true
}

// computeAxis returns the axis of the largest component among cells, which must not be empty.
func (l *Layout) computeAxis(cells []int32) axis {
	largest := l.Components[slices.MaxFunc(cells, func(a, b int32) int { return l.ComponentAreas[l.Components[a]] - l.ComponentAreas[l.Components[b]] })]
	cells = slices.DeleteFunc(slices.Clone(cells), func(cell int32) bool { return l.Components[cell] != largest })

	var centroid, secondMoment geom.Point
	maxEdgeDistance := 0.0
	for _, cell := range cells {
		centroid = centroid.Add(l.GetCenter(int(cell)).Mul(1 / float64(len(cells))))
		maxEdgeDistance = max(maxEdgeDistance, l.getEdgeDistance(int(cell)))
	}
	center, minDistance := 0, math.Inf(1)
	for _, cell := range cells {
		offset := l.GetCenter(int(cell)).Sub(centroid)
		secondMoment = secondMoment.Add(offset.MulComplex(offset)) // the complex square doubles the angle, so opposite offsets add up
		if offset.Len() < minDistance && l.getEdgeDistance(int(cell)) >= maxEdgeDistance/2 {
			center, minDistance = int(cell), offset.Len()
		}
	}
	return axis{center, geom.Polar(1, secondMoment.Angle()/2)}
}
