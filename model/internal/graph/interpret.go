package graph

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mathext"
)

// Tensor is an array in row-major order.
type Tensor struct {
	Shape Shape
	Data  []float64
}

// Zeros returns a new tensor.
func Zeros(s Shape) *Tensor { return &Tensor{s, make([]float64, s.Len())} }

// Number returns a tensor of one element.
func Number(v float64) *Tensor { return &Tensor{Scalar, []float64{v}} }

// Clone returns a copy of t that shares no storage with it.
func (t *Tensor) Clone() *Tensor { return &Tensor{t.Shape, slices.Clone(t.Data)} }

// At returns an element. Axes of length 1 are broadcast.
func (t *Tensor) At(n, c, y, x int) float64 { return t.Data[t.index(n, c, y, x)] }

func (t *Tensor) index(n, c, y, x int) int {
	s := &t.Shape
	return ((min(n, s.N-1)*s.C+min(c, s.C-1))*s.H+min(y, s.H-1))*s.W + min(x, s.W-1)
}

// broadcastTo returns t's elements, repeated to fill shape s. The result may be t.Data itself.
func (t *Tensor) broadcastTo(s Shape) []float64 {
	switch len(t.Data) {
	case s.Len():
		return t.Data
	case 1:
		return slices.Repeat(t.Data, s.Len())
	}
	data := make([]float64, s.Len())
	forEachIndex(s, func(i, n, c, y, x int) { data[i] = t.At(n, c, y, x) })
	return data
}

// forEachIndex visits the elements of s in row-major order, with the flat index i.
func forEachIndex(s Shape, visit func(i, n, c, y, x int)) {
	i := 0
	for n := range s.N {
		for c := range s.C {
			for y := range s.H {
				for x := range s.W {
					visit(i, n, c, y, x)
					i++
				}
			}
		}
	}
}

// Function returns the function of one number that a pointwise node applies.
func (n *Node) Function() func(float64) float64 {
	switch n.Op {
	case OpSoftplus:
		return func(x float64) float64 { return max(x, 0) + math.Log1p(math.Exp(-math.Abs(x))) }
	case OpSigmoid:
		return func(x float64) float64 { return 1 / (1 + math.Exp(-x)) }
	case OpRelu:
		return func(x float64) float64 { return max(x, 0) }
	case OpStep:
		return func(x float64) float64 {
			if x > 0 {
				return 1
			}
			return 0
		}
	case OpExp:
		return math.Exp
	case OpLog:
		return math.Log
	case OpPow:
		if n.Number == -1 {
			return func(x float64) float64 { return 1 / x }
		}
		return func(x float64) float64 { return math.Pow(x, n.Number) }
	case OpLogGamma:
		return func(x float64) float64 { y, _ := math.Lgamma(x); return y }
	case OpDigamma:
		return mathext.Digamma
	case OpRoundToFloat32:
		return func(x float64) float64 { return float64(float32(x)) }
	case OpTrigamma:
		return func(x float64) float64 { return mathext.Zeta(2, x) }
	}
	panic("graph: not a pointwise function")
}

// Apply computes one node from the values of its arguments.
func Apply(node *Node, args ...*Tensor) *Tensor { return ApplyInto(Zeros(node.Shape), node, args...) }

// ApplyInto is Apply with the storage of out, which must hold zeros. It returns out.
func ApplyInto(out *Tensor, node *Node, args ...*Tensor) *Tensor {
	switch node.Op {
	case OpInput:
		panic("graph: an input has no value")
	case OpConst:
		out.Data[0] = node.Number
	case OpAdd:
		floats.AddTo(out.Data, args[0].broadcastTo(out.Shape), args[1].broadcastTo(out.Shape))
	case OpMul:
		floats.MulTo(out.Data, args[0].broadcastTo(out.Shape), args[1].broadcastTo(out.Shape))
	case OpSum:
		if len(out.Data) == 1 {
			for _, v := range args[0].Data {
				out.Data[0] += v
			}
			break
		}
		forEachIndex(args[0].Shape, func(i, n, c, y, x int) { out.Data[out.index(n, c, y, x)] += args[0].Data[i] })
	case OpBroadcast:
		copy(out.Data, args[0].broadcastTo(out.Shape))
	case OpFlip:
		last := out.Shape.H - 1
		forEachIndex(out.Shape, func(i, n, c, y, x int) { out.Data[i] = args[0].At(c, n, last-y, last-x) })
	case OpConv:
		x, w := args[0], args[1]
		forEachTap(x, w, out, func(xi, wi, yi int) { out.Data[yi] += w.Data[wi] * x.Data[xi] })
	case OpConvWeightGrad:
		x, g := args[0], args[1]
		forEachTap(x, out, g, func(xi, wi, yi int) { out.Data[wi] += g.Data[yi] * x.Data[xi] })
	case OpReshape:
		copy(out.Data, args[0].Data)
	case OpTranspose:
		forEachIndex(out.Shape, func(i, n, c, y, x int) { out.Data[i] = args[0].At(n, c, x, y) })
	case OpMatMul:
		forEachIndex(out.Shape, func(i, n, c, y, x int) {
			for k := range args[0].Shape.W {
				out.Data[i] += args[0].At(n, c, y, k) * args[1].At(n, c, k, x)
			}
		})
	case OpMax:
		out.Data = slices.Repeat([]float64{math.Inf(-1)}, len(out.Data))
		forEachIndex(args[0].Shape, func(i, n, c, y, x int) { out.Data[out.index(n, c, y, x)] = max(out.At(n, c, y, x), args[0].Data[i]) })
	case OpGather:
		node.Selection.forEachPair(len(out.Data), func(gathered, source int) { out.Data[gathered] = args[0].Data[source] })
	case OpScatter:
		node.Selection.forEachPair(len(args[0].Data), func(gathered, source int) { out.Data[source] += args[0].Data[gathered] })
	case OpSumPool:
		forEachIndex(args[0].Shape, func(i, n, c, y, x int) { out.Data[out.index(n, c, y/2, x/2)] += args[0].Data[i] })
	case OpUpsample:
		forEachIndex(out.Shape, func(i, n, c, y, x int) { out.Data[i] = args[0].At(n, c, y/2, x/2) })
	default:
		f := node.Function()
		for i, v := range args[0].Data {
			out.Data[i] = f(v)
		}
	}
	return out
}

// forEachTap visits the indexes of the input, weight and output elements of every product in out = Conv(in, w).
func forEachTap(in, w, out *Tensor, visit func(xi, wi, yi int)) {
	radius := w.Shape.H / 2
	forEachIndex(w.Shape, func(wi, o, c, u, v int) {
		dy, dx := u-radius, v-radius
		for n := range in.Shape.N {
			for y := max(0, -dy); y < min(in.Shape.H, in.Shape.H-dy); y++ {
				for x := max(0, -dx); x < min(in.Shape.W, in.Shape.W-dx); x++ {
					visit(in.index(n, c, y+dy, x+dx), wi, out.index(n, o, y, x))
				}
			}
		}
	})
}

// Interpreter is the back end that applies one node at a time, in float64. Its values are *Tensor.
type Interpreter struct{}

// Compile implements Backend.
func (Interpreter) Compile(outputs []*Node, given ...*Node) Program {
	set := NewNodeSet(given)
	p := interpretedProgram{outputs, SortTopologically(outputs, set), set, map[*Node]*Node{}}
	for _, n := range p.order {
		for _, a := range n.Args {
			p.lastReader[a] = n
		}
	}
	for _, n := range outputs {
		delete(p.lastReader, n)
	}
	return p
}

// Upload implements Backend.
func (Interpreter) Upload(t *Tensor) Value { return t }

// Download implements Backend.
func (Interpreter) Download(v Value) *Tensor { return v.(*Tensor) }

// Free implements Backend.
func (Interpreter) Free(...Value) {}

// Close implements Backend.
func (Interpreter) Close() {}

type interpretedProgram struct {
	outputs, order []*Node
	given          map[*Node]bool
	lastReader     map[*Node]*Node // after which a value is released; absent for outputs
}

func (p interpretedProgram) Run(env Env) []Value {
	values := make(map[*Node]*Tensor, len(p.order))
	for _, n := range p.order {
		if n.Op == OpInput || p.given[n] {
			values[n] = env[n].(*Tensor)
			continue
		}
		args := make([]*Tensor, len(n.Args))
		for i, a := range n.Args {
			args[i] = values[a]
		}
		values[n] = Apply(n, args...)
		for _, a := range n.Args {
			if p.lastReader[a] == n {
				delete(values, a)
			}
		}
	}
	results := make([]Value, len(p.outputs))
	for i, n := range p.outputs {
		results[i] = values[n]
	}
	return results
}
