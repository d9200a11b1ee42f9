package cuda

import (
	"cmp"
	_ "embed"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"xilab/model/internal/graph"
)

//go:embed kernels.cu
var templates string

// formulas are the operations that work element by element. A and B are the arguments, and P is the node's number.
var formulas = map[graph.Op]string{
	graph.OpConst:          "P",
	graph.OpAdd:            "A + B",
	graph.OpMul:            "A * B",
	graph.OpBroadcast:      "A",
	graph.OpSoftplus:       "softplus(A)",
	graph.OpSigmoid:        "sigmoid(A)",
	graph.OpRelu:           "relu(A)",
	graph.OpStep:           "A > 0",
	graph.OpExp:            "exp(A)",
	graph.OpLog:            "log(A)",
	graph.OpPow:            "power(A, P)",
	graph.OpLogGamma:       "logGamma(A)",
	graph.OpDigamma:        "digamma(A)",
	graph.OpTrigamma:       "trigamma(A)",
	graph.OpRoundToFloat32: "(float)A",
}

// powers are faster forms of Pow, by exponent.
var powers = map[float64]string{1: "A", -1: "1 / A", -2: "1 / (A * A)", 0.5: "sqrt(A)", -0.5: "1 / sqrt(A)"}

// generateSource returns the CUDA source of kernels, and sets their launch parameters. Identical kernels are emitted once.
func generateSource(kernels []*kernel, tf32 bool) string {
	var source strings.Builder
	fmt.Fprintf(&source, "#define TF32 %d\n#define JOB_THREADS %d\n#define RESULT_PLANE %d\n#define GRADIENT_PLANE %d\n%s",
		map[bool]int{true: 1}[tf32], jobThreads, resultPlane, gradientPlane, templates)
	names := map[string]string{}
	for _, k := range kernels {
		w := &writer{kernel: k}
		switch first := k.ops[0]; {
		case first.isJob():
			w.writeJobKernel()
		case first.kind == weightGradient:
			w.writeWeightGradient(first)
		default:
			w.writeFieldKernel()
		}
		body := w.String()
		if names[body] == "" {
			names[body] = fmt.Sprint("kernel", len(names))
			fmt.Fprintf(&source, "\nextern \"C\" __global__ void __launch_bounds__(%d) %s(void* const* table) {\n%s}\n", k.threadCount, names[body], body)
		}
		k.name = names[body]
	}
	return source.String()
}

// writer writes the body of one kernel.
type writer struct {
	*kernel
	strings.Builder
}

func (w *writer) writeLine(format string, args ...any) { fmt.Fprintf(w, format+"\n", args...) }

// formatArray returns the expression for where an op is stored.
func (w *writer) formatArray(o *op) string {
	i := slices.Index(w.arrays, o)
	if i < 0 {
		i, w.arrays = len(w.arrays), append(w.arrays, o)
	}
	element := "double"
	if o.kind == indices {
		element = "int"
	} else if o.isFloat32 {
		element = "float"
	}
	return fmt.Sprintf("array<%s>(table, %d)", element, i)
}

// scope writes the formulas for one element. Its coordinates are in the variables n, c, y and x.
type scope struct {
	*writer
	numberType string                   // the type
	index      func(graph.Shape) string // of that element in an array
	names      map[*op]string
}

func (w *writer) newScope(number string, index func(graph.Shape) string) *scope {
	return &scope{w, number, index, map[*op]string{}}
}

func (s *scope) define(o *op, expression string) string {
	s.names[o] = fmt.Sprint("v", len(s.names))
	s.writeLine("const %s %s = %s;", s.numberType, s.names[o], expression)
	return s.names[o]
}

// getValue returns the variable that holds an op's element, which it first loads or computes if it must.
func (s *scope) getValue(o *op) string {
	switch {
	case s.names[o] != "":
		return s.names[o]
	case o.inlined || o.kind == job && o.node.Op == graph.OpConst:
		return s.compute(o)
	}
	return s.define(o, fmt.Sprintf("__ldg(%s + %s)", s.formatArray(o), s.index(o.shape)))
}

// compute computes an element of an elementwise op.
func (s *scope) compute(o *op) string {
	formula, args := formulas[o.node.Op], [2]string{}
	if specialized := powers[o.node.Number]; o.node.Op == graph.OpPow && specialized != "" {
		formula = specialized
	}
	for i, a := range o.args {
		args[i] = s.getValue(a)
	}
	return s.define(o, strings.NewReplacer("A", args[0], "B", args[1], "P", formatLiteral(o.node.Number)).Replace(formula))
}

func formatLiteral(v float64) string {
	if math.IsNaN(v) || math.IsInf(v, 0) {
		return fmt.Sprintf("__longlong_as_double(%#xull)", math.Float64bits(v))
	}
	return strconv.FormatFloat(v, 'e', -1, 64)
}

// formatIndex returns the expression for the index of an element in an array of shape s. Axes of length 1 are broadcast.
func formatIndex(s graph.Shape, n, c, y, x string) string {
	terms, stride := []string{}, s.Len()
	for i, length := range getAxes(s) {
		if stride /= length; length > 1 {
			terms = append(terms, fmt.Sprintf("(%s) * %d", []string{n, c, y, x}[i], stride))
		}
	}
	return "(" + cmp.Or(strings.Join(terms, " + "), "0") + ")"
}

// formatCoordinates returns the expressions for the coordinates of element i of shape s.
func formatCoordinates(s graph.Shape, i string) (position [4]string) {
	stride := s.Len()
	for axis, length := range getAxes(s) {
		stride /= length
		position[axis] = fmt.Sprintf("%s / %d %% %d", i, stride, length)
	}
	return position
}

func getAxes(s graph.Shape) [4]int { return [4]int{s.N, s.C, s.H, s.W} }
