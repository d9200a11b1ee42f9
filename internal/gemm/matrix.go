package gemm

import (
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// blockRowCount is the number of rows of a product that one goroutine holds at a time.
const blockRowCount = 16 * TileColumns

// ForEachRow calls visit concurrently with each row i of AᵀB, so that the whole product is never in memory.
// If b is nil, the product is AᵀA, and row[:i] is unspecified.
func ForEachRow(a, b mat.Matrix, visit func(i int, row []float64)) {
	depth, rowCount := a.Dims()
	left := padToTiles(a)
	right, columnCount := left, rowCount
	if b != nil {
		right = padToTiles(b)
		_, columnCount = b.Dims()
	}
	leftStride, stride := len(left)/depth, len(right)/depth
	forEachBlock(leftStride, blockRowCount, func(firstRow, height int) {
		firstColumn := 0
		if b == nil {
			firstColumn = firstRow
		}
		block := make([]float64, height*stride)
		subtractSerial(height, stride-firstColumn, depth, block[firstColumn:], left[firstRow:], 1, leftStride, right[firstColumn:], stride)
		floats.Scale(-1, block)
		for i := range min(height, rowCount-firstRow) {
			visit(firstRow+i, block[i*stride:][:columnCount])
		}
	})
}

// padToTiles returns m in row-major order, with each row zero-padded to a multiple of TileColumns.
func padToTiles(m mat.Matrix) []float64 {
	rowCount, columnCount := m.Dims()
	padded := mat.NewDense(rowCount, RoundUp(columnCount, TileColumns), nil)
	padded.Copy(m)
	return padded.RawMatrix().Data
}

// MultiplyTransposed returns AᵀB.
func MultiplyTransposed(a, b mat.Matrix) *mat.Dense {
	_, rowCount := a.Dims()
	_, columnCount := b.Dims()
	c := mat.NewDense(rowCount, columnCount, nil)
	ForEachRow(a, b, c.SetRow)
	return c
}

// ComputeGram returns AᵀA.
func ComputeGram(a mat.Matrix) *mat.SymDense {
	_, n := a.Dims()
	data := make([]float64, n*n)
	ForEachRow(a, nil, func(i int, row []float64) { copy(data[i*n+i:], row[i:]) })
	return mat.NewSymDense(n, data)
}
