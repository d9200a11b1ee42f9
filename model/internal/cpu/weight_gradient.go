package cpu

import (
	"xilab/model/internal/kernel"
)

// gradientSums accumulates a weight gradient in float32, separately for each task. It has a row for each group of
// kernel.Lanes channels of the op's second argument, position, and row of the first argument. Vector lanes run over a group.
type gradientSums struct {
	byTask                              [][]float32
	groupCount, positionCount, rowCount int
	blocks                              rowBlocks
	layout                              *layout
	prefetcher                          *prefetcher
	accumulate                          func(*kernel.Product)
}

func (s *stage) newGradientSums(o *op, productCount, positionCount, rowCount int) *gradientSums {
	g := &gradientSums{
		groupCount: ceilDiv(o.args[1].shape.C, kernel.Lanes), positionCount: positionCount, rowCount: rowCount,
		blocks: s.backend.chooseRowBlocks(rowCount, kernel.Lanes), layout: s.layout, prefetcher: s.newPrefetcher(productCount, rowCount),
	}
	g.accumulate = s.backend.options.Kernels.Accumulate[g.blocks.height]
	for range s.countTasks(len(s.allChunks)) {
		g.byTask = append(g.byTask, allocateAligned(g.groupCount*positionCount*g.getMatrixSize()))
	}
	return g
}

func (g *gradientSums) getMatrixSize() int { return getOddStride(g.rowCount) }

// addProducts completes w.product, whose A, B, Count and strides the caller has set, and adds it to the sums of group.
func (g *gradientSums) addProducts(w *worker, group int) {
	p, length := &w.product, g.positionCount*g.getMatrixSize()
	if p.C = g.byTask[w.task][group*length:][:length]; w.isFirstChunk {
		clear(p.C)
	}
	p.BlockCount, p.ShortBlockCount, p.Depth, p.CRowStride, p.BRowStride = g.blocks.count, g.blocks.shortCount, kernel.Lanes, kernel.Lanes, kernel.Lanes
	if group == g.groupCount-1 {
		p.Prefetches = g.prefetcher.listStreams(w, g.layout)
	}
	g.accumulate(p)
}

// sumTasks adds the sums of all tasks, in order, and returns the totals.
func (g *gradientSums) sumTasks(pool *workerPool) []float32 {
	const partLength = 1024
	totals := g.byTask[0]
	pool.run(ceilDiv(len(totals), partLength), func(_, part int) {
		from, to := part*partLength, min((part+1)*partLength, len(totals))
		for _, sums := range g.byTask[1:] {
			addTo(totals[from:], sums[from:to])
		}
	})
	return totals
}

// newGradientSetter returns a function that sets the result of o from an array. getIndex takes a channel of each argument and a
// tap, and returns the index in that array.
func (o *op) newGradientSetter(getIndex func(first, second, tap int) int) func(array []float32) {
	indexes, area := make([]int32, o.node.Shape.Len()), o.kernelSize*o.kernelSize
	for i := range indexes {
		output, input, tap := i/area/o.node.Shape.C, i/area%o.node.Shape.C, i%area
		if o.isFlipped {
			input, output, tap = output, input, area-1-tap
		}
		indexes[i] = int32(getIndex(input, output, tap))
	}
	return func(array []float32) {
		gradient := o.result.resetValue().Data
		for i, index := range indexes {
			gradient[i] = float64(array[index])
		}
	}
}

const transposedSize = len(kernel.TransposedPlanes{})

// compileProjectionGradient compiles the weight gradient of a 1 x 1 convolution, as one matrix product for each phase.
func (s *stage) compileProjectionGradient(o *op) func(*worker) {
	x, gradient, inputCount, kernels := s.planes[o.args[0]], s.planes[o.args[1]], o.args[0].shape.C, s.backend.options.Kernels
	sums, stride := s.newGradientSums(o, kernel.Phases, 1, inputCount), getOddStride(inputCount)
	s.temporarySize = max(s.temporarySize, transposedSize+kernel.Phases*stride)
	setGradient := o.newGradientSetter(func(first, second, _ int) int {
		return second/kernel.Lanes*sums.getMatrixSize() + first*kernel.Lanes + second%kernel.Lanes
	})
	s.afterRun = append(s.afterRun, func() { setGradient(sums.sumTasks(s.backend.pool)) })
	var rows kernel.Offsets
	for phase := range rows {
		rows[phase] = phase * stride
	}
	return func(w *worker) {
		// Values outside the image may be non-finite, so both operands must be masked.
		inputs := w.temporary[transposedSize:]
		for c := range inputCount {
			kernels.Scatter(inputs[c*kernel.Lanes:], (*kernel.Plane)(w.GetChannel(x, c)), &rows, w.Mask)
		}
		for group := range sums.groupCount {
			kernels.Transpose((*kernel.TransposedPlanes)(w.temporary), w.GetChannel(gradient, group*kernel.Lanes), w.Mask)
			w.product = kernel.Product{A: inputs, B: w.temporary, Count: kernel.Phases, AStride: stride, BStride: kernel.Pixels}
			sums.addProducts(w, group)
		}
	}
}

// compileWinogradGradient compiles a weight gradient as the adjoint of compileWinograd. It sums the products of the transformed
// tiles over all chunks, and applies the adjoint of the filter transform once, to the totals.
func (s *stage) compileWinogradGradient(o *op) func(*worker) {
	v, tiles, kernels := s.requireWindows(o), s.planes[o.args[1]], s.backend.options.Kernels
	sums, stride := s.newGradientSums(o, v.positionCount, v.positionCount, v.rowCount), getOddStride(kernel.Lanes)
	s.temporarySize = max(s.temporarySize, transposedSize+v.positionCount*stride)

	patchArea, matrixSize, channelCount := v.patchSize*v.patchSize, sums.getMatrixSize(), o.args[0].shape.C
	blocks, adjoint := s.backend.chooseRowBlocks(patchArea, v.positionCount), make([]float32, patchArea*v.positionCount)
	for i := range adjoint {
		index, position := i/v.positionCount, i%v.positionCount
		factor := v.Filter[position/v.Size()][index/v.patchSize] * v.Filter[position%v.Size()][index%v.patchSize]
		adjoint[blocks.packedIndex(index, position, v.positionCount)] = float32(factor)
	}
	filters := allocateAligned(sums.groupCount * patchArea * matrixSize)
	setGradient := o.newGradientSetter(func(first, second, tap int) int {
		patch, index := v.locateTap(tap)
		return (second/kernel.Lanes*patchArea+index)*matrixSize + (patch*channelCount+first)*kernel.Lanes + second%kernel.Lanes
	})
	s.afterRun = append(s.afterRun, func() {
		totals := sums.sumTasks(s.backend.pool)
		for group := range sums.groupCount {
			kernel.WithoutDenormals(func() {
				kernels.Multiply[blocks.height](&kernel.Product{
					C: filters[group*patchArea*matrixSize:], A: adjoint, B: totals[group*v.positionCount*matrixSize:],
					Count: v.rowCount, BlockCount: blocks.count, ShortBlockCount: blocks.shortCount, Depth: v.positionCount,
					CRowStride: matrixSize, BRowStride: matrixSize, CStride: kernel.Lanes, BStride: kernel.Lanes,
				})
			})
		}
		setGradient(filters)
	})
	transform := kernels.WinogradOutAdjoint[v.patchSize]
	return func(w *worker) {
		for group := range sums.groupCount {
			kernels.Transpose((*kernel.TransposedPlanes)(w.temporary), w.GetChannel(tiles, group*kernel.Lanes), w.Mask)
			t := &w.transform
			t.Transformed, t.Stride, t.Channels, t.Image, t.ChannelStride = w.temporary[transposedSize:], stride, kernel.Lanes, w.temporary, kernel.Lanes
			transform(t)
			w.product = kernel.Product{A: v.getArray(w), B: t.Transformed, Count: v.positionCount, AStride: v.stride, BStride: stride, CStride: matrixSize}
			sums.addProducts(w, group)
		}
	}
}
