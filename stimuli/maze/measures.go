package maze

import (
	"errors"
	"iter"
	"math"
	"slices"

	"xilab/stimuli"
	"xilab/stimuli/dots"
	"xilab/stimuli/geom"
)

func listMeasures() []stimuli.Measure {
	return slices.Concat(dots.ListCommonMeasures(), []stimuli.Measure{
		&dots.Measure{
			Name: "region_length", Description: "squares in a dot's segment, averaged over the two dots", Unit: "squares",
			Cost: dots.CostGraph, Tolerance: 1, Compute: averageOverDots((*graph).countSegmentSquares),
		},
		&dots.Measure{
			Name: "path_length", Description: "steps on the shortest path through the maze", Unit: "squares", Cost: dots.CostGraph, Minimum: 1, NeedsPath: true,
			Compute: func(l *dots.Layout, p dots.Pair) float64 { return getGraph(l).findPath(p).stepCount },
		},
		&dots.Measure{
			Name: "junctions", Description: "junctions on the shortest path, between the dots", Cost: dots.CostGraph, NeedsPath: true,
			Compute: func(l *dots.Layout, p dots.Pair) float64 { return getGraph(l).findPath(p).junctionCount },
		},
		&dots.Measure{
			Name: "region_junctions", Description: "junctions in a dot's segment, averaged over the two dots",
			Cost: dots.CostGraph, Compute: averageOverDots((*graph).countSegmentJunctions),
		},
	}, dots.ListPathMeasures(func(l *dots.Layout, p dots.Pair) float64 { return getGraph(l).findPath(p).stepCount * l.CellSize }))
}

// averageOverDots returns the mean of measure at the fixation and at the cue, or NaN if either is on a wall.
func averageOverDots(measure func(g *graph, square int) float64) func(*dots.Layout, dots.Pair) float64 {
	return func(l *dots.Layout, p dots.Pair) float64 {
		if !l.Free.Pix[p.Fixation] || !l.Free.Pix[p.Cue] {
			return math.NaN()
		}
		return (measure(getGraph(l), p.Fixation) + measure(getGraph(l), p.Cue)) / 2
	}
}

// graph is the State of a maze's layout.
type graph struct {
	*dots.Layout
	paths          dots.FixationCache[[]pathCounts] // by cue
	junctionCounts []float64                        // by component
}

func getGraph(layout *dots.Layout) *graph { return layout.State.(*graph) }

// listNeighbors yields the open squares adjacent to square.
func (g *graph) listNeighbors(square int) iter.Seq[int] {
	return func(yield func(int) bool) {
		for _, direction := range directions {
			if x, y := square%g.Free.Width+direction[0], square/g.Free.Width+direction[1]; g.Free.At(x, y) && !yield(y*g.Free.Width+x) {
				return
			}
		}
	}
}

// pathCounts describes a shortest path. Its fields are NaN if there is no path.
type pathCounts struct{ stepCount, junctionCount float64 }

// findPath runs a breadth-first search from the fixation, and caches the result for other cues.
func (g *graph) findPath(pair dots.Pair) pathCounts {
	if !g.IsConnected(pair) {
		return pathCounts{math.NaN(), math.NaN()}
	}
	return g.paths.Get(pair.Fixation, func() []pathCounts {
		paths := make([]pathCounts, len(g.Components))
		for queue := []int{pair.Fixation}; len(queue) > 0; queue = queue[1:] {
			square := queue[0]
			extended := pathCounts{paths[square].stepCount + 1, paths[square].junctionCount + geom.Indicator(square != pair.Fixation && g.isJunction(square))}
			for neighbor := range g.listNeighbors(square) {
				if neighbor != pair.Fixation && paths[neighbor].stepCount == 0 {
					paths[neighbor], queue = extended, append(queue, neighbor)
				}
			}
		}
		return paths
	})[pair.Cue]
}

// isJunction reports whether three or four corridors meet at square.
func (g *graph) isJunction(square int) bool {
	degree := 0
	for range g.listNeighbors(square) {
		degree++
	}
	return degree >= 3
}

func (g *graph) countSegmentSquares(square int) float64 {
	return float64(g.ComponentAreas[g.Components[square]])
}

func (g *graph) countSegmentJunctions(square int) float64 {
	if g.junctionCounts == nil {
		g.junctionCounts = make([]float64, len(g.ComponentAreas))
		for i, component := range g.Components {
			g.junctionCounts[component] += geom.Indicator(g.isJunction(i))
		}
	}
	return g.junctionCounts[g.Components[square]]
}

// Route holds the squares that the measures path_length, junctions and region_junctions count.
type Route struct {
	Path      []stimuli.Dot // a shortest path from the cue to the fixation, without either; empty if the dots are not connected
	Junctions []stimuli.Dot // the junctions in the segments of the dots
}

// FindRoute returns the route of stimulus, which must be a maze with dots.
func FindRoute(stimulus *stimuli.Stimulus) (route Route, err error) {
	maze, ok := stimulus.Scene.Renderer.(renderer)
	if !ok || stimulus.Dots == nil {
		return route, errors.New("only a maze with dots has a route")
	}
	layout, err := maze.BuildLayout()
	if err != nil {
		return route, err
	}
	g := getGraph(layout)
	fixation, _ := g.FindCell(stimulus.Dots[0].Center())
	cue, _ := g.FindCell(stimulus.Dots[1].Center())
	for square, component := range g.Components {
		if component != 0 && (component == g.Components[fixation] || component == g.Components[cue]) && g.isJunction(square) {
			route.Junctions = append(route.Junctions, g.GetDot(square))
		}
	}
	countSteps := func(square int) float64 { return g.findPath(dots.Pair{Fixation: fixation, Cue: square}).stepCount } // NaN if there is no path
	for square := cue; countSteps(square) > 1; route.Path = append(route.Path, g.GetDot(square)) {
		for neighbor := range g.listNeighbors(square) {
			if countSteps(neighbor) < countSteps(square) {
				square = neighbor
				break
			}
		}
	}
	return route, nil
}
