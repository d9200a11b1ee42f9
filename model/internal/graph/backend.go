package graph

import "image"

// Value is an array in a back end's own storage. It is immutable.
type Value any

// Env gives the values of a program's inputs.
type Env map[*Node]Value

// Bind sets each of nodes to the value at the same index.
func (e Env) Bind(nodes []*Node, values []Value) {
	for i, n := range nodes {
		e[n] = values[i]
	}
}

// ValueQueue holds the outputs of a program, to be consumed in order.
type ValueQueue []Value

// Take removes and returns the first count values.
func (q *ValueQueue) Take(count int) []Value {
	taken := (*q)[:count:count]
	*q = (*q)[count:]
	return taken
}

// DownloadNext removes the first value, frees it, and returns it as a tensor.
func (q *ValueQueue) DownloadNext(b Backend) *Tensor {
	v := q.Take(1)[0]
	defer b.Free(v)
	return b.Download(v)
}

// Backend runs graphs. Neither it nor its programs may be used by two goroutines
// at once, but its values may be read by other back ends of the same kind.
type Backend interface {
	// Compile prepares to compute the outputs. The values of Input nodes and of
	// the given nodes will come from the Env.
	Compile(outputs []*Node, given ...*Node) Program
	Upload(*Tensor) Value
	Download(Value) *Tensor
	// Free releases the storage of values that this back end created.
	Free(...Value)
	// Close makes the freed storage available to other back ends.
	Close()
}

// Program is a compiled graph.
type Program interface {
	// Run returns the outputs, in order. The caller frees them.
	Run(Env) []Value
}

// IncrementalProgram is a program that can skip work when its inputs differ from a previous run's only in a small region. Its
// outputs must all be fields. A sum over pixels spreads any change to the whole image.
type IncrementalProgram interface {
	// GetAffectedRegion returns the pixels at which any bit of the outputs can differ between two runs whose inputs differ only within changed.
	GetAffectedRegion(changed image.Rectangle) image.Rectangle
	// RecomputeRegion returns exactly what Run would, given the previous outputs of a run whose inputs differed from env only within changed.
	RecomputeRegion(env Env, previous []Value, changed image.Rectangle) []Value
}
