package cpu

import (
	"math"

	"gonum.org/v1/gonum/blas/gonum"

	"xilab/model/internal/graph"
	"xilab/model/internal/kernel"
)

// view returns a plane that starts with elements [from, from + n) of an array. The plane is the array's own storage or dst, and
// its other elements are unspecified.
type view func(scratch *threadScratch, dst *kernel.Plane, from, n int) *kernel.Plane

// segmentMap divides an array into segments of equal length, and maps each to a segment of a second array.
type segmentMap struct {
	length        int
	mappedIndexes []int32 // by segment; −1 for none
	toScalar      bool    // each segment of the second array is one element
}

// newBroadcastMap maps an array of shape large to an array of shape small that broadcasts to it.
func newBroadcastMap(large, small graph.Shape) *segmentMap {
	long, short := [4]int{large.N, large.C, large.H, large.W}, [4]int{small.N, small.C, small.H, small.W}
	r, axes := &segmentMap{length: 1}, len(long)
	for ; axes > 0; axes-- {
		repeated := short[axes-1] < long[axes-1]
		if r.length > 1 && long[axes-1] > 1 && repeated != r.toScalar {
			break
		}
		r.length, r.toScalar = r.length*long[axes-1], r.toScalar || repeated
	}
	r.mappedIndexes = []int32{0}
	for axis := range axes {
		outer := r.mappedIndexes
		r.mappedIndexes = make([]int32, 0, len(outer)*long[axis])
		for _, mappedIndex := range outer {
			for i := range long[axis] {
				r.mappedIndexes = append(r.mappedIndexes, mappedIndex*int32(short[axis])+int32(i%short[axis]))
			}
		}
	}
	return r
}

// forEach splits values, which start at index from of the array, at segment boundaries. It calls visit with each part and its
// index in the second array.
func (r *segmentMap) forEach(values []float32, from int, visit func(part []float32, mappedIndex int)) {
	for segment, offset := from/r.length, from%r.length; len(values) > 0; segment, offset = segment+1, 0 {
		n, mappedIndex := min(len(values), r.length-offset), int(r.mappedIndexes[segment])
		if !r.toScalar {
			mappedIndex = mappedIndex*r.length + offset
		}
		visit(values[:n], mappedIndex)
		values = values[n:]
	}
}

func fill(dst []float32, v float32) {
	for i := range dst {
		dst[i] = v
	}
}

func addTo(dst, src []float32) { gonum.Implementation{}.Saxpy(len(src), 1, src, 1, dst, 1) }

// newCopyView returns a view of the array whose segments are copied from source according to r.
func (p *denseProgram) newCopyView(r *segmentMap, source []float32) view {
	var zeros kernel.Plane
	bilinear := p.backend.options.Kernels.Bilinear
	return func(scratch *threadScratch, dst *kernel.Plane, from, n int) *kernel.Plane {
		r.forEach(dst[:n], from, func(part []float32, mappedIndex int) {
			switch {
			case mappedIndex < 0:
				clear(part)
			case !r.toScalar:
				copy(part, source[mappedIndex:])
			case len(part) == kernel.Pixels:
				scratch.constant[0] = source[mappedIndex]
				bilinear(dst, &zeros, &zeros, nil, &scratch.constant)
			default:
				fill(part, source[mappedIndex])
			}
		})
		return dst
	}
}

// newView returns a view of a, whether or not a is stored.
func (p *denseProgram) newView(a *array) view {
	if !a.stored {
		return p.newComputedView(a)
	}
	return func(_ *threadScratch, _ *kernel.Plane, from, _ int) *kernel.Plane {
		return (*kernel.Plane)(a.data[from:])
	}
}

// newBroadcastView returns a view of argument i of a, broadcast to the shape of a.
func (p *denseProgram) newBroadcastView(a *array, i int) view {
	switch arg, shape := a.args[i], a.node.Args[i].Shape; {
	case shape == a.node.Shape:
		return p.newView(arg)
	case arg.node.Op == graph.OpConst && !arg.supplied:
		var constant kernel.Plane
		fill(constant[:], float32(arg.node.Number))
		return func(*threadScratch, *kernel.Plane, int, int) *kernel.Plane { return &constant }
	default:
		return p.newCopyView(newBroadcastMap(a.node.Shape, shape), arg.data)
	}
}

// bindScratchPlane reserves a scratch plane in each thread as the dst of v.
func (p *denseProgram) bindScratchPlane(v view) func(scratch *threadScratch, from, n int) *kernel.Plane {
	plane := p.planeCount
	p.planeCount++
	for _, scratch := range p.scratches {
		if len(scratch.planes) < p.planeCount {
			scratch.planes = append(scratch.planes, kernel.Plane{})
		}
	}
	return func(scratch *threadScratch, from, n int) *kernel.Plane {
		return v(scratch, &scratch.planes[plane], from, n)
	}
}

// newComputedView returns a view that computes a from its arguments.
func (p *denseProgram) newComputedView(a *array) view {
	kernels := p.backend.options.Kernels
	switch a.node.Op {
	case graph.OpBroadcast:
		return p.newBroadcastView(a, 0)
	case graph.OpGather:
		if selection := a.node.Selection; a.segments == nil {
			a.segments = &segmentMap{length: selection.RunLength, mappedIndexes: make([]int32, a.node.Shape.Len()/selection.RunLength)}
			for i := range a.segments.mappedIndexes {
				a.segments.mappedIndexes[i] = int32(selection.Source(i))
			}
		}
		return p.newCopyView(a.segments, a.args[0].data)
	case graph.OpAdd, graph.OpMul:
		x, y, k := p.bindScratchPlane(p.newBroadcastView(a, 0)), p.bindScratchPlane(p.newBroadcastView(a, 1)), &kernel.Coefficients{1: 1, 2: 1}
		if a.node.Op == graph.OpMul {
			k = &kernel.Coefficients{3: 1}
		}
		return func(scratch *threadScratch, dst *kernel.Plane, from, n int) *kernel.Plane {
			kernels.Bilinear(dst, x(scratch, from, n), y(scratch, from, n), nil, k)
			return dst
		}
	}
	x := p.bindScratchPlane(p.newView(a.args[0]))
	vectorized, found := map[graph.Op]struct {
		apply func(dst, x *kernel.Plane, k *kernel.Coefficients)
		k     kernel.Coefficients
	}{
		graph.OpSigmoid: {kernels.Sigmoid, kernel.Coefficients{1: 1}},
		graph.OpExp:     {kernels.Exp, kernel.Coefficients{1: 1}},
		graph.OpRelu:    {kernels.Ramp, kernel.Coefficients{1: 1, 2: float32(math.Inf(1))}},
		graph.OpStep:    {kernels.Ramp, kernel.Coefficients{1: 0x1p126, 2: 1}}, // maps the smallest normal number to 1
	}[a.node.Op]
	f := a.node.Function()
	return func(scratch *threadScratch, dst *kernel.Plane, from, n int) *kernel.Plane {
		if found {
			vectorized.apply(dst, x(scratch, from, n), &vectorized.k)
			return dst
		}
		for i, v := range x(scratch, from, n)[:n] {
			dst[i] = float32(f(float64(v)))
		}
		return dst
	}
}

// compileStore compiles a step that stores the computed view of a.
func (p *denseProgram) compileStore(a *array) func(graph.Env) {
	v, length := p.newComputedView(a), a.node.Shape.Len()
	return p.parallelize(ceilDiv(length, kernel.Pixels), kernel.Pixels, func(scratch *threadScratch, first, end int) {
		for from := first * kernel.Pixels; from < end*kernel.Pixels; from += kernel.Pixels {
			dst := (*kernel.Plane)(a.data[from:])
			if result := v(scratch, dst, from, min(kernel.Pixels, length-from)); result != dst {
				*dst = *result
			}
		}
	})
}

// compileReduction compiles a Sum or a Max. Tasks divide the leading axes that are not reduced, so no two tasks write the same element.
func (p *denseProgram) compileReduction(a *array) func(graph.Env) {
	large, small := a.node.Args[0].Shape, a.node.Shape
	outerCount := 1
	for _, axis := range [][2]int{{large.N, small.N}, {large.C, small.C}, {large.H, small.H}} {
		if axis[0] != axis[1] {
			break
		}
		outerCount *= axis[0]
	}
	r, x, in, out := newBroadcastMap(large, small), p.bindScratchPlane(p.newView(a.args[0])), large.Len()/outerCount, small.Len()/outerCount
	start, combine := float32(0), func(part []float32, index int) { addTo(a.data[index:], part) }
	switch {
	case a.node.Op == graph.OpMax:
		start, combine = float32(math.Inf(-1)), func(part []float32, index int) { updateMax(a.data[index:], part, r.toScalar) }
	case r.toScalar:
		combine = func(part []float32, index int) { a.data[index] += sumValues(part) }
	}
	return p.parallelize(outerCount, in, func(scratch *threadScratch, first, end int) {
		fill(a.data[first*out:end*out], start)
		// Planes restart at each index, so that the order of summation does not depend on the position in the array.
		for index := first; index < end; index++ {
			for from := index * in; from < (index+1)*in; from += kernel.Pixels {
				n := min(kernel.Pixels, (index+1)*in-from)
				r.forEach(x(scratch, from, n)[:n], from, combine)
			}
		}
	})
}

// updateMax sets each element of dst to its maximum with that of src. If toScalar is set, dst[0] takes the maximum over all of src.
func updateMax(dst, src []float32, toScalar bool) {
	for i, v := range src {
		if toScalar {
			i = 0
		}
		dst[i] = max(dst[i], v)
	}
}

func sumValues(values []float32) float32 {
	var a, b, c, d float32 // four sums hide the latency of one
	for ; len(values) >= 4; values = values[4:] {
		a, b, c, d = a+values[0], b+values[1], c+values[2], d+values[3]
	}
	for _, v := range values {
		a += v
	}
	return (a + b) + (c + d)
}

func (p *denseProgram) compileScatter(a *array) func(graph.Env) {
	starts, addends := a.node.ListAddends()
	run, x := a.node.Selection.RunLength, a.args[0].data
	return p.parallelize(len(starts)-1, run, func(_ *threadScratch, first, end int) {
		clear(a.data[first*run : end*run])
		for j := first; j < end; j++ {
			for _, i := range addends[starts[j]:starts[j+1]] {
				addTo(a.data[j*run:], x[int(i)*run:][:run])
			}
		}
	})
}

// compileTranspose reads kernel.Lanes rows at once, so that it writes whole cache lines.
func (p *denseProgram) compileTranspose(a *array) func(graph.Env) {
	s, x := a.node.Args[0].Shape, a.args[0].data
	bands := ceilDiv(s.H, kernel.Lanes)
	return p.parallelize(s.N*s.C*bands, kernel.Lanes*s.W, func(_ *threadScratch, first, end int) {
		for band := first; band < end; band++ {
			matrix, top := band/bands*s.H*s.W, band%bands*kernel.Lanes
			for column := range s.W {
				dst, src := a.data[matrix+column*s.H+top:][:min(kernel.Lanes, s.H-top)], x[matrix+top*s.W+column:]
				for i := range dst {
					dst[i] = src[i*s.W]
				}
			}
		}
	})
}
