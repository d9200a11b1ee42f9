package cpu

import (
	"image"
	"slices"

	"xilab/model/internal/graph"
)

// program implements graph.Program.
type program struct {
	backend     *Backend
	outputs     []*graph.Node
	fields      map[*graph.Node]*op // the outputs that are fields
	cachedNodes map[*graph.Node]*cachedNode
	ops         []*op
	stages      []*stage
	layout      *layout // of the largest fields
	runCount    int
}

// Compile implements graph.Backend. All the fields in a program must have the same batch size.
func (b *Backend) Compile(outputs []*graph.Node, given ...*graph.Node) graph.Program {
	if hasMatMul(outputs, given) {
		return b.compileDense(outputs, given)
	}
	l := lowerGraph(outputs, given)
	p := &program{backend: b, outputs: outputs, fields: map[*graph.Node]*op{}, cachedNodes: l.cachedNodes}
	var results []*op
	for _, n := range outputs {
		if n.Shape.Field {
			p.fields[n] = l.materialize(n)
			results = append(results, p.fields[n])
		} else {
			p.cachedNodes[n].isOutput = true
		}
	}
	p.ops = l.ops
	if b.prefersBlockedLayout() {
		p.ops = l.chooseLayouts(results)
	}
	// The first stage is never staggered, so a sum over an input is the same in any program.
	shift, convolutionCount := 0, 0
	for _, ops := range scheduleStages(p.ops, results) {
		if b.options.Incremental && slices.ContainsFunc(ops, (*op).usesWinograd) {
			shift, convolutionCount = convolutionCount%2*staggerShift, convolutionCount+1
		}
		p.stages = append(p.stages, newStage(b, b.getLayout(ops[0].shape), ops, shift))
		if next := p.stages[len(p.stages)-1].layout; p.layout == nil || next.width+next.height > p.layout.width+p.layout.height {
			p.layout = next
		}
	}
	if b.options.Incremental {
		return incrementalProgram{p}
	}
	return p
}

// Run implements graph.Program.
func (p *program) Run(env graph.Env) []graph.Value {
	return p.runChunks(env, func(i int) []int { return p.stages[i].allChunks })
}

// runChunks computes the chunks that getChunks returns for each stage.
func (p *program) runChunks(env graph.Env, getChunks func(stage int) []int) []graph.Value {
	p.runCount++
	for _, o := range p.ops {
		if o.kind == suppliedOp {
			o.value = env[o.node].(*field)
		}
	}
	for i, s := range p.stages {
		for _, o := range s.ops {
			if o.stored {
				o.value = p.backend.allocate(o.shape, o.isBlocked)
			}
		}
		s.run(getChunks(i), p.runCount, env)
		p.freeDeadFields(i)
	}
	results := make([]graph.Value, len(p.outputs))
	for i, n := range p.outputs {
		if o := p.fields[n]; o != nil {
			o.value.referenceCount++
			results[i] = o.value
		} else {
			results[i] = p.cachedNodes[n].getValue(p.runCount, env)
		}
	}
	p.freeDeadFields(len(p.stages))
	return results
}

// freeDeadFields frees the fields whose last use is in the given stage.
func (p *program) freeDeadFields(stage int) {
	for _, o := range p.ops {
		if o.stored && o.kind != suppliedOp && o.lastUse == stage {
			p.backend.Free(o.value)
		}
	}
}

// incrementalProgram implements graph.IncrementalProgram.
type incrementalProgram struct{ *program }

// isLocal reports whether the outputs depend only on nearby pixels, at one resolution.
func (p incrementalProgram) isLocal() bool {
	return !slices.ContainsFunc(p.ops, func(o *op) bool { return o.isReduction() || o.kind == resamplingOp })
}

// GetAffectedRegion implements graph.IncrementalProgram.
func (p incrementalProgram) GetAffectedRegion(changed image.Rectangle) image.Rectangle {
	if changed.Empty() {
		return changed
	}
	if !p.isLocal() {
		return p.layout.bounds()
	}
	for _, s := range p.stages {
		changed = changed.Inset(-s.radius).Intersect(p.layout.bounds())
		if slices.ContainsFunc(s.ops, (*op).usesWinograd) {
			changed = p.layout.alignToTiles(changed, s.shift) // rounding errors affect the whole tile
		}
	}
	return changed
}

// RecomputeRegion implements graph.IncrementalProgram. Each stage covers the region that the next one reads. Vector lanes are
// independent, so the values computed in the rest of a chunk cannot affect that region.
func (p incrementalProgram) RecomputeRegion(env graph.Env, previous []graph.Value, changed image.Rectangle) []graph.Value {
	if !p.isLocal() {
		return p.Run(env)
	}
	affected := p.GetAffectedRegion(changed)
	chunks := make([][]int, len(p.stages))
	for i, needed := len(p.stages)-1, affected; i >= 0 && !affected.Empty(); i-- {
		s := p.stages[i]
		chunks[i] = p.layout.coveringChunks(needed, s.shift)
		needed = p.layout.alignToTiles(needed, s.shift).Inset(-s.radius).Intersect(p.layout.bounds())
	}
	results := p.runChunks(env, func(i int) []int { return chunks[i] })
	for i, result := range results {
		f := result.(*field)
		for n, item := range f.items {
			p.layout.copyOutside(item, previous[i].(*field).items[n], f.shape.C, affected)
		}
	}
	return results
}
