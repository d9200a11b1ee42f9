package geom

import (
	"math"
	"slices"
)

// Cones finds the cheapest 8-connected paths from one pixel, where a step costs its length over the mean
// of the diameters at its ends (Jeurissen et al., 2016). The search advances only as far as the queries require.
type Cones struct {
	discs       Discs
	minDiameter float64
	source      int
	queue       priorityQueue
	finalCost   float64 // costs up to this value are final
	costs       []float64
	previous    []int32
}

// NewCones starts a search at source, a pixel of the mask. Diameters below minDiameter count as minDiameter.
func (d Discs) NewCones(source int, minDiameter float64) *Cones {
	c := &Cones{discs: d, minDiameter: minDiameter, source: source, costs: make([]float64, len(d.Diameters)), previous: make([]int32, len(d.Diameters))}
	FillSlice(c.costs, math.Inf(1))
	c.queue.relax(c.costs, source, 0)
	return c
}

// GetCost returns the cost of the cheapest path to target, or +Inf if there is none.
func (c *Cones) GetCost(target int) float64 {
	getDiameter := func(i int) float64 { return max(c.discs.Diameters[i], c.minDiameter) }
	for c.finalCost < c.costs[target] {
		i, ok := c.queue.popCheapest(c.costs)
		if !ok {
			break
		}
		c.finalCost = c.costs[i]
		for j, step := range c.discs.listNeighbors(i) {
			if c.queue.relax(c.costs, j, c.finalCost+2*step/(getDiameter(i)+getDiameter(j))) {
				c.previous[j] = int32(i)
			}
		}
	}
	return c.costs[target]
}

// CountDiscs places discs along the path to target, which must be reachable: the first at the source, and each next one at the
// first pixel where it does not overlap the previous one. If the last does not cover target, one more is counted.
func (c *Cones) CountDiscs(target int) int {
	c.GetCost(target)
	var path []int
	for i := target; i != c.source; i = int(c.previous[i]) {
		path = append(path, i)
	}
	width, diameter := c.discs.width, c.discs.Diameters
	getDistance := func(i, j int) float64 { return math.Hypot(float64(i%width-j%width), float64(i/width-j/width)) }
	count, last := 1, c.source
	for _, i := range slices.Backward(path) {
		if getDistance(last, i) >= (diameter[last]+diameter[i])/2 {
			count, last = count+1, i
		}
	}
	if getDistance(last, target) > diameter[last]/2 {
		count++
	}
	return count
}
