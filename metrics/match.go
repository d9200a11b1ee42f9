package metrics

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"xilab/internal/gemm"
)

// MaxUnitPairs is the maximum number of unit pairs that [Match] evaluates, such as 5,000 by 5,000.
const MaxUnitPairs = 25_000_000

// Match pairs the units of reference and candidate one to one to maximize their mean absolute correlation, and returns that mean. It is
// invariant to the order, sign and scale of units, but not to rotation. Every unit of the smaller system is paired. Constant units have no
// correlation and are excluded; [Responses.FindConstantUnits] lists them.
func Match(reference, candidate *Responses) (float64, error) {
	if err := checkComparable(reference, candidate); err != nil {
		return 0, err
	}
	if reference.UnitCount()*candidate.UnitCount() > MaxUnitPairs {
		return 0, newUndefinedError("%d by %d units are more than the limit of %d pairs", reference.UnitCount(), candidate.UnitCount(), MaxUnitPairs)
	}
	smaller, larger := reference.standardizeUnits(), candidate.standardizeUnits()
	if smaller.RawMatrix().Rows > larger.RawMatrix().Rows {
		smaller, larger = larger, smaller
	}
	cost := gemm.MultiplyTransposed(smaller.T(), larger.T())
	cost.Apply(func(_, _ int, r float64) float64 { return -math.Abs(r) }, cost)
	return min(1, -solveAssignment(cost)/float64(smaller.RawMatrix().Rows)), nil
}

// standardizeUnits returns a row for each non-constant unit, with mean 0 and norm 1.
func (r *Responses) standardizeUnits() *mat.Dense {
	data, unit := make([]float64, 0, r.UnitCount()*len(r.labels)), make([]float64, len(r.labels))
	for j := range r.UnitCount() {
		if standardize(mat.Col(unit, j, r.values)) {
			data = append(data, unit...)
		}
	}
	return mat.NewDense(len(data)/len(unit), len(unit), data)
}

// solveAssignment returns the minimum total cost of assigning a distinct column to each row. cost must have no more rows than columns. It
// is the Hungarian method: each row is added by the shortest augmenting path to a free column, which Dijkstra's algorithm finds because the
// column potentials keep the reduced costs non-negative.
func solveAssignment(cost *mat.Dense) (total float64) {
	const none = -1
	rowCount, columnCount := cost.Dims()
	assignedRow := slices.Repeat([]int{none}, columnCount)
	potential, distance := make([]float64, columnCount), make([]float64, columnCount)
	previous, settled := make([]int, columnCount), make([]bool, columnCount)
	for newRow := range rowCount {
		clear(settled)
		for j := range distance {
			distance[j] = math.Inf(1)
		}
		last := none // the column settled last
		for row, offset := newRow, 0.0; ; {
			nearest := none
			for j, c := range cost.RawRowView(row) {
				if settled[j] {
					continue
				}
				if d := offset + c - potential[j]; d < distance[j] {
					distance[j], previous[j] = d, last
				}
				if nearest == none || distance[j] < distance[nearest] {
					nearest = j
				}
			}
			last, settled[nearest] = nearest, true
			if row = assignedRow[last]; row == none {
				break
			}
			offset = distance[last] - (cost.At(row, last) - potential[last])
		}
		for j := range potential {
			if settled[j] {
				potential[j] += distance[j] - distance[last]
			}
		}
		for ; previous[last] != none; last = previous[last] {
			assignedRow[last] = assignedRow[previous[last]]
		}
		assignedRow[last] = newRow
	}
	for column, row := range assignedRow {
		if row != none {
			total += cost.At(row, column)
		}
	}
	return total
}
