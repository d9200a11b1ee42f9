package yamlconfig

import (
	"fmt"
	"math"
	"reflect"
	"regexp"
	"strconv"
	"strings"
)

// decimalPattern excludes YAML's octal, hexadecimal, infinite and NaN forms, so 010 is ten.
var decimalPattern = regexp.MustCompile(`^[-+]?(\d+(_\d{3})*\.?\d*|\.\d+)([eE][-+]?\d+)?$`)

// Number returns the value of a scalar that is a finite decimal number.
func (n *Node) Number() (float64, bool) {
	if n.Kind != Scalar || !decimalPattern.MatchString(n.Text) {
		return 0, false
	}
	x, err := strconv.ParseFloat(strings.ReplaceAll(n.Text, "_", ""), 64)
	return x, err == nil
}

// Bool returns the value of a scalar that is true, false, yes or no.
func (n *Node) Bool() (value, ok bool) {
	switch strings.ToLower(n.Text) {
	case "true", "yes":
		return true, true
	case "false", "no":
		return false, true
	}
	return false, false
}

// maxExactInteger is the magnitude from which a float64 cannot represent every integer.
const maxExactInteger = 1 << 53

func decodeScalar(name string, n *Node, v reflect.Value) error {
	x, isNumber := n.Number()
	switch {
	case v.Kind() == reflect.String:
		if n.Kind != Scalar || n.IsNull() {
			return newTypeError(name, "text", n)
		}
		v.SetString(n.Text)
	case v.Kind() == reflect.Bool:
		b, ok := n.Bool()
		if !ok {
			return newTypeError(name, "true or false", n)
		}
		v.SetBool(b)
	case v.CanFloat():
		if !isNumber {
			return newTypeError(name, "a number", n)
		}
		v.SetFloat(x)
	case !v.CanInt() && !v.CanUint():
		panic(fmt.Sprintf("yamlconfig: cannot decode into %s", v.Type()))
	case !isNumber || x != math.Trunc(x):
		return newTypeError(name, "a whole number", n)
	case math.Abs(x) >= maxExactInteger:
		return newTypeError(name, fmt.Sprintf("smaller than %d", int64(maxExactInteger)), n)
	case v.CanInt():
		v.SetInt(int64(x))
	case x < 0:
		return newTypeError(name, "zero or more", n)
	default:
		v.SetUint(uint64(x))
	}
	return nil
}
