package cpu

import (
	"cmp"
	"slices"

	"xilab/model/internal/graph"
	"xilab/model/internal/kernel"
)

// denseProgram is a program with matrix products and no fields, such as a feed-forward network's. Its arrays are float32 in
// row-major order, and its inputs and outputs are tensors.
//
// An array is stored only when necessary. Other arrays are computed one plane at a time by their readers (view.go), so
// pointwise chains stay in the cache, and the patches of a convolution are gathered directly into its product (matmul.go).
type denseProgram struct {
	backend *Backend
	given   map[*graph.Node]bool
	arrays  map[*graph.Node]*array
	order   []*array // in topological order
	outputs []*graph.Node

	steps      []func(graph.Env)
	scratches  []*threadScratch // by thread
	planeCount int              // scratch planes per thread that the step being compiled has reserved
	packed     []float32
}

// array is a node of a denseProgram. Reshapes of the node share it.
type array struct {
	node        *graph.Node
	supplied    bool
	args        []*array
	readerCount int
	stored      bool
	lastUse     *array      // the last stored array that reads it; nil if it outlives the steps
	data        []float32   // a plane longer than the array, so that a kernel may overrun
	segments    *segmentMap // of a Gather
}

// threadScratch is the scratch memory of one thread.
type threadScratch struct {
	planes      []kernel.Plane
	panel, tile []float32 // of a matrix product
	product     kernel.Product
	constant    kernel.Coefficients
}

func hasMatMul(outputs, given []*graph.Node) bool {
	return slices.ContainsFunc(graph.SortTopologically(outputs, graph.NewNodeSet(given)), func(n *graph.Node) bool { return n.Op == graph.OpMatMul })
}

func (b *Backend) compileDense(outputs, given []*graph.Node) *denseProgram {
	p := &denseProgram{backend: b, given: graph.NewNodeSet(given), arrays: map[*graph.Node]*array{}, outputs: outputs}
	for range b.options.ThreadCount {
		panel, tile := allocateAligned(panelDepth*panelStride+kernel.Pixels), allocateAligned(tileRows*panelStride)
		p.scratches = append(p.scratches, &threadScratch{panel: panel, tile: tile})
	}
	for _, n := range outputs {
		p.addReader(n).stored = true
	}
	stored := slices.DeleteFunc(slices.Clone(p.order), func(a *array) bool { return !a.stored })
	p.allocateStorage(stored)
	for _, a := range stored {
		p.planeCount = 0
		p.steps = append(p.steps, p.compileStep(a))
	}
	return p
}

// addReader returns the array of n, which it creates on first use, and increments its readerCount.
func (p *denseProgram) addReader(n *graph.Node) *array {
	if n.Shape.Field {
		panic("cpu: a program cannot have both fields and matrix products")
	}
	supplied := n.Op == graph.OpInput || p.given[n]
	if n.Op == graph.OpReshape && !supplied {
		return p.addReader(n.Args[0])
	}
	a := p.arrays[n]
	if a == nil {
		a = &array{node: n, supplied: supplied, stored: supplied || alwaysStored[n.Op]}
		for i := 0; i < len(n.Args) && !supplied; i++ {
			a.args = append(a.args, p.addArgument(n, n.Args[i]))
		}
		p.arrays[n], p.order = a, append(p.order, a)
	}
	// Repeating a gather or a broadcast costs no more than reading a stored copy.
	if a.readerCount++; a.readerCount > 1 && n.Op != graph.OpGather && n.Op != graph.OpBroadcast {
		a.stored = true
	}
	return a
}

// alwaysStored holds the operations that have no view.
var alwaysStored = map[graph.Op]bool{
	graph.OpConst: true, graph.OpSum: true, graph.OpMax: true, graph.OpMatMul: true, graph.OpScatter: true, graph.OpTranspose: true,
}

// addArgument returns the array of arg, and marks it as stored if n reads it out of order or repeatedly.
func (p *denseProgram) addArgument(n, arg *graph.Node) *array {
	if n.Op == graph.OpMatMul && p.isTransposed(arg) {
		arg = arg.Args[0]
	}
	a := p.addReader(arg)
	switch n.Op {
	case graph.OpMatMul:
		a.stored = a.stored || a.node.Op != graph.OpGather
	case graph.OpGather, graph.OpScatter, graph.OpTranspose:
		a.stored = true
	default:
		a.stored = a.stored || arg.Shape.Len() < n.Shape.Len()
	}
	return a
}

func (p *denseProgram) isTransposed(n *graph.Node) bool {
	return n.Op == graph.OpTranspose && !p.given[n]
}

// forEachSource visits the stored arrays that are read to compute a.
func (a *array) forEachSource(visit func(*array)) {
	for _, arg := range a.args {
		if arg.stored {
			visit(arg)
		} else {
			arg.forEachSource(visit)
		}
	}
}

// allocateStorage gives each stored array the smallest buffer that fits, among those that no later step reads.
func (p *denseProgram) allocateStorage(stored []*array) {
	for _, a := range stored {
		a.forEachSource(func(source *array) { source.lastUse = a })
	}
	for _, n := range p.outputs {
		p.findArray(n).lastUse = nil
	}
	var freeBuffers [][]float32
	for _, a := range stored {
		length := a.node.Shape.Len() + kernel.Pixels
		fits := func(data []float32) bool { return len(data) >= length && len(data) <= 2*length }
		if i := slices.IndexFunc(freeBuffers, fits); i >= 0 && !a.supplied {
			a.data = freeBuffers[i]
			freeBuffers = slices.Delete(freeBuffers, i, i+1)
		} else {
			a.data = make([]float32, length)
		}
		a.forEachSource(func(source *array) {
			if source.lastUse == a && !source.supplied {
				source.lastUse, freeBuffers = nil, append(freeBuffers, source.data)
			}
		})
		slices.SortStableFunc(freeBuffers, func(x, y []float32) int { return cmp.Compare(len(x), len(y)) })
	}
}

func (p *denseProgram) findArray(n *graph.Node) *array {
	for p.arrays[n] == nil {
		n = n.Args[0] // of a Reshape
	}
	return p.arrays[n]
}

// compileStep compiles the computation of a stored array.
func (p *denseProgram) compileStep(a *array) func(graph.Env) {
	if a.supplied {
		var cached *graph.Tensor
		return func(env graph.Env) {
			if t := env[a.node].(*graph.Tensor); t != cached {
				cached = t
				convert(a.data, t.Data)
			}
		}
	}
	switch a.node.Op {
	case graph.OpConst:
		return func(graph.Env) { a.data[0] = float32(a.node.Number) }
	case graph.OpMatMul:
		return p.compileMatMul(a)
	case graph.OpSum, graph.OpMax:
		return p.compileReduction(a)
	case graph.OpScatter:
		return p.compileScatter(a)
	case graph.OpTranspose:
		return p.compileTranspose(a)
	}
	return p.compileStore(a)
}

func convert[To, From float32 | float64](dst []To, src []From) {
	for i, v := range src {
		dst[i] = To(v)
	}
}

// minTaskSize is the approximate number of elements below which a task's overhead dominates.
const minTaskSize = 16 * kernel.Pixels

// parallelize returns a step that calls body on ranges of [0, count). Each index stands for elementCount elements.
func (p *denseProgram) parallelize(count, elementCount int, body func(scratch *threadScratch, first, end int)) func(graph.Env) {
	countPerTask := ceilDiv(minTaskSize, elementCount)
	return func(graph.Env) {
		p.backend.pool.run(ceilDiv(count, countPerTask), func(thread, task int) {
			body(p.scratches[thread], task*countPerTask, min((task+1)*countPerTask, count))
		})
	}
}

// Run implements graph.Program.
func (p *denseProgram) Run(env graph.Env) []graph.Value {
	for _, step := range p.steps {
		step(env)
	}
	results := make([]graph.Value, len(p.outputs))
	for i, n := range p.outputs {
		t := graph.Zeros(n.Shape)
		convert(t.Data, p.findArray(n).data[:len(t.Data)])
		results[i] = t
	}
	return results
}
