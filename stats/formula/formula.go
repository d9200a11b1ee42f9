// Package formula parses model formulas in the notation of R and lme4, such as
//
//	log(rt) ~ cond * x + (1 + x | subject) + (1 | item)
//
// The operators are + - * : / ^, and | and || for random effects. One [Function] may
// be applied to a column. A name that is not an identifier is quoted with backticks.
package formula

import (
	"slices"
	"strings"
)

// Limits on a formula. Parse rejects a formula that exceeds any of them.
const (
	MaxLength  = 4096 // bytes
	MaxNesting = 16   // depth of nested parentheses
	MaxTerms   = 256  // after expanding * / and ^
)

// A Formula is a parsed and expanded model formula.
type Formula struct {
	Response Variable
	Fixed    Effects
	Random   []Random
	text     string
}

// A Term is one variable, or the interaction of several.
type Term []Variable

// Effects are terms in R's order: main effects, then two-way interactions, and so on.
type Effects struct {
	Intercept bool
	Terms     []Term
}

// Random is a set of effects that vary between groups: (Effects | Group).
type Random struct {
	Effects
	Group        []string // columns whose combinations are the groups
	Uncorrelated bool     // written with ||
}

// String returns the formula as it was written.
func (f *Formula) String() string { return f.text }

// Columns returns the distinct columns that the formula uses, with the response first.
func (f *Formula) Columns() []string {
	names := []string{f.Response.Column}
	add := func(candidates []string) {
		for _, name := range candidates {
			if !slices.Contains(names, name) {
				names = append(names, name)
			}
		}
	}
	add(f.Fixed.listColumns())
	for _, r := range f.Random {
		add(r.listColumns())
		add(r.Group)
	}
	return names
}

func (e Effects) listColumns() []string {
	var names []string
	for _, v := range slices.Concat(e.Terms...) {
		names = append(names, v.Column)
	}
	return names
}

// String returns the term as R names it, such as "cond:x".
func (t Term) String() string {
	names := make([]string, len(t))
	for i, v := range t {
		names[i] = v.String()
	}
	return strings.Join(names, ":")
}

// IsSubsetOf reports whether every variable of t is also in other.
func (t Term) IsSubsetOf(other Term) bool {
	return !slices.ContainsFunc(t, func(v Variable) bool { return !slices.Contains(other, v) })
}

// Equal reports whether two terms have the same variables, in any order.
func (t Term) Equal(other Term) bool { return len(t) == len(other) && t.IsSubsetOf(other) }

// interact returns the interaction of t and other, in which a:a is a.
func (t Term) interact(other Term) Term {
	out := slices.Clone(t)
	for _, v := range other {
		if !slices.Contains(out, v) {
			out = append(out, v)
		}
	}
	return out
}

// Quote returns column as it is written in a formula: in backticks unless it is an identifier.
func Quote(column string) string {
	if column != "" && identifierPattern.FindString(column) == column {
		return column
	}
	return "`" + column + "`"
}
