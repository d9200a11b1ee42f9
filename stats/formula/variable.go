package formula

import (
	"math"
	"slices"
	"strconv"
	"strings"
)

// A Variable is a column, or a function of one.
type Variable struct {
	Column   string
	Function Function // "" for the untransformed column
	Constant float64  // of Power and Ratio
}

// A Function transforms a column, as R's function of that name does.
type Function string

// The functions.
const (
	Log    Function = "log"
	Log2   Function = "log2"
	Log10  Function = "log10"
	Sqrt   Function = "sqrt"
	Scale  Function = "scale"  // to a mean of 0 and an SD of 1
	Factor Function = "factor" // its values are levels, even if they are numbers
	Power  Function = "^"      // as in I(x^2)
	Ratio  Function = "/"      // as in I(-1000/rt)
)

// String returns the variable as R names it, such as "rt", "log(rt)" or "I(x^2)".
func (v Variable) String() string {
	constant := strconv.FormatFloat(v.Constant, 'f', -1, 64)
	switch v.Function {
	case "":
		return v.Column
	case Power:
		return "I(" + v.Column + "^" + constant + ")"
	case Ratio:
		return "I(" + constant + "/" + v.Column + ")"
	}
	return string(v.Function) + "(" + v.Column + ")"
}

// Evaluate applies the variable's function to the column value x. It returns x for Scale and Factor, which depend on the other rows.
func (v Variable) Evaluate(x float64) float64 {
	switch v.Function {
	case Log:
		return math.Log(x)
	case Log2:
		return math.Log2(x)
	case Log10:
		return math.Log10(x)
	case Sqrt:
		return math.Sqrt(x)
	case Power:
		return math.Pow(x, v.Constant)
	case Ratio:
		return v.Constant / x
	}
	return x
}

// parseVariable = name | function "(" name ")" | "I(" arithmetic ")"
func (p *parser) parseVariable() Variable {
	v := Variable{Column: p.parseName()}
	if p.accept("(") {
		switch f := Function(strings.TrimPrefix(v.Column, "as.")); f {
		case Log, Log2, Log10, Sqrt, Scale, Factor:
			v = Variable{Column: p.parseName(), Function: f}
		case "I":
			v = p.parseArithmetic()
		case "Error":
			p.fail("for repeated measures, omit Error(), and name the subject column with within")
		default:
			p.fail("unknown function %q; the functions are log, log2, log10, sqrt, scale, factor, I(x^2) and I(1/x)", v.Column)
		}
		p.expect(")")
	}
	if !slices.Contains(p.seen, v) {
		p.seen = append(p.seen, v)
	}
	return v
}

// parseArithmetic = name "^" number | number "/" name
func (p *parser) parseArithmetic() (v Variable) {
	if identifierPattern.MatchString(p.peek()) || strings.HasPrefix(p.peek(), "`") {
		v = Variable{Column: p.parseName(), Function: Power}
		p.requireArithmetic(p.accept("^"))
		v.Constant = p.parseNumber()
	} else {
		v = Variable{Constant: p.parseNumber(), Function: Ratio}
		p.requireArithmetic(p.accept("/"))
		v.Column = p.parseName()
	}
	p.requireArithmetic(p.peek() == ")")
	return v
}

// parseNumber = ["-"] digits
func (p *parser) parseNumber() float64 {
	sign := 1.0
	if p.accept("-") {
		sign = -1
	}
	value, err := strconv.ParseFloat(p.peek(), 64)
	p.requireArithmetic(err == nil && !identifierPattern.MatchString(p.peek()) && p.accept(p.peek())) // Inf is a name
	return sign * value
}

// requireArithmetic fails with the valid forms of I() unless ok.
func (p *parser) requireArithmetic(ok bool) {
	if !ok {
		p.fail("I() takes a power, as in I(x^2), or a ratio, as in I(-1000/rt); add anything else as a column")
	}
}
