package formula

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"
)

const namePattern = `[\pL._][\pL\pM\pN._]*`

var (
	identifierPattern = regexp.MustCompile(`^` + namePattern)
	// Any other character is a token by itself, which the parser accepts or rejects.
	tokenPattern = regexp.MustCompile(namePattern + "|`[^`]+`" + `|[0-9][0-9.]*|\|\||[^\s\p{Zs}]`)
)

// Parse parses text as a formula. An error quotes text and gives the position.
func Parse(text string) (*Formula, error) {
	if len(text) > MaxLength {
		return nil, fmt.Errorf("the formula has %d bytes, and the limit is %d", len(text), MaxLength)
	}
	text = strings.TrimSpace(text)
	p := &parser{text: text, tokens: tokenPattern.FindAllStringIndex(text, -1)}
	f := &Formula{text: text, Response: p.parseVariable()}
	p.expect("~")
	right := p.parseSum()
	if p.peek() == "|" || p.peek() == "||" {
		p.fail("a random effect needs parentheses, as in (1 | subject)")
	} else if p.peek() != "" {
		p.failUnexpected("an operator such as +")
	}
	f.Fixed, f.Random = p.sortEffects(right), right.random
	if slices.Contains(slices.Concat(f.Fixed.Terms...), f.Response) {
		p.fail("%s is both the response and a predictor", f.Response)
	} else if f.Response.Function == Factor {
		p.fail("the response must be numbers, not %s", f.Response)
	}
	if p.err != nil {
		return nil, p.err
	}
	return f, nil
}

// parser records its first error and then discards the remaining tokens, so the grammar rules need no error handling.
type parser struct {
	text   string
	tokens [][]int // start and end offsets of the unread tokens
	depth  int
	seen   []Variable // in order of first occurrence, which is their order in an interaction's name
	err    error
}

// expansion holds the terms to which a subexpression expands.
type expansion struct {
	terms     []Term
	random    []Random
	intercept int // +1 added, -1 removed, 0 unspecified
}

func (p *parser) fail(format string, args ...any) {
	if p.err == nil {
		p.err = fmt.Errorf("formula %q: %s", p.text, fmt.Sprintf(format, args...))
	}
	p.tokens = nil
}

func (p *parser) failUnexpected(expected string) {
	if p.peek() == "" {
		p.fail("expected %s, but the formula ends", expected)
		return
	}
	p.fail("expected %s at character %d, but found %q", expected, utf8.RuneCountInString(p.text[:p.tokens[0][0]])+1, p.peek())
}

func (p *parser) peek() string {
	if len(p.tokens) == 0 {
		return ""
	}
	return p.text[p.tokens[0][0]:p.tokens[0][1]]
}

func (p *parser) accept(token string) bool {
	if token == "" || p.peek() != token {
		return false
	}
	p.tokens = p.tokens[1:]
	return true
}

func (p *parser) expect(token string) {
	if !p.accept(token) {
		p.failUnexpected(strconv.Quote(token))
	}
}

func (p *parser) parseName() string {
	token := p.peek()
	if !identifierPattern.MatchString(token) && (len(token) < 3 || token[0] != '`') {
		p.failUnexpected("a column name")
	} else if token == "." {
		p.fail(`name the columns; "." is not supported`)
	}
	p.accept(token)
	return strings.Trim(token, "`")
}

// parseSum = ["-"] product {("+" | "-") product}
func (p *parser) parseSum() expansion {
	var e expansion
	for minus := p.accept("-"); ; {
		next := p.parseProduct()
		if minus {
			if len(next.random) > 0 {
				p.fail("a random effect cannot be subtracted")
			}
			e.terms = slices.DeleteFunc(e.terms, func(t Term) bool { return slices.ContainsFunc(next.terms, t.Equal) })
			next = expansion{intercept: -next.intercept}
		}
		e.terms, e.random = p.mergeTerms(e.terms, next.terms), append(e.random, next.random...)
		if next.intercept != 0 {
			e.intercept = next.intercept
		}
		if minus = p.accept("-"); !minus && !p.accept("+") {
			return e
		}
	}
}

// parseProduct = interaction {("*" | "/") interaction}
func (p *parser) parseProduct() expansion {
	e := p.parseInteraction()
	for p.peek() == "*" || p.peek() == "/" {
		nested := p.peek() == "/"
		p.accept(p.peek())
		left, right := p.requireTerms(e), p.requireTerms(p.parseInteraction())
		if nested { // a/b is a + a:b
			e.terms = p.mergeTerms(left, p.crossTerms([]Term{Term{}.interact(slices.Concat(left...))}, right))
		} else {
			e.terms = p.mergeTerms(p.mergeTerms(left, right), p.crossTerms(left, right))
		}
	}
	return e
}

// parseInteraction = power {":" power}
func (p *parser) parseInteraction() expansion {
	e := p.parsePower()
	for p.accept(":") {
		e.terms = p.crossTerms(p.requireTerms(e), p.requireTerms(p.parsePower()))
	}
	return e
}

// parsePower = atom ["^" order]
func (p *parser) parsePower() expansion {
	e := p.parseAtom()
	if !p.accept("^") {
		return e
	}
	base := p.requireTerms(e)
	order, err := strconv.Atoi(p.peek())
	if err != nil || order < 1 {
		p.failUnexpected("the order of the interactions")
	} else if len(base) == 1 {
		p.fail("^ crosses terms and does not square %s; write I(%[1]s^2)", base[0])
	}
	p.accept(p.peek())
	for range min(order, len(base)) - 1 {
		e.terms = p.mergeTerms(e.terms, p.crossTerms(base, e.terms))
	}
	return e
}

// parseAtom = "0" | "1" | variable | "(" sum [("|" | "||") product] ")"
func (p *parser) parseAtom() expansion {
	switch {
	case p.accept("0"):
		return expansion{intercept: -1}
	case p.accept("1"):
		return expansion{intercept: +1}
	case !p.accept("("):
		return expansion{terms: []Term{{p.parseVariable()}}}
	}
	if p.depth++; p.depth > MaxNesting {
		p.fail("parentheses nest deeper than the limit of %d", MaxNesting)
	}
	seenCount := len(p.seen)
	e := p.parseSum()
	if uncorrelated := p.accept("||"); uncorrelated || p.accept("|") {
		e = p.parseRandom(e, uncorrelated)
		p.seen = p.seen[:seenCount] // random terms do not affect the names of fixed interactions
	}
	p.depth--
	p.expect(")")
	return e
}

// parseRandom parses the groups after | or ||, whose effects are left. As in lme4, (1 | a/b) is (1 | b:a) + (1 | a).
func (p *parser) parseRandom(left expansion, uncorrelated bool) expansion {
	effects := p.sortEffects(left)
	if len(left.random) > 0 {
		p.fail("a random effect cannot contain another")
	} else if !effects.Intercept && len(effects.Terms) == 0 {
		p.fail("a random effect is empty")
	}
	groups := p.requireTerms(p.parseProduct())
	var e expansion
	for _, term := range slices.Backward(groups) {
		r := Random{Effects: effects, Uncorrelated: uncorrelated}
		for _, v := range term {
			if v.Function != "" && v.Function != Factor {
				p.fail("%s cannot name groups", v)
			}
			r.Group = append(r.Group, v.Column)
		}
		if len(groups) > 1 {
			slices.Reverse(r.Group)
		}
		e.random = append(e.random, r)
	}
	return e
}

// requireTerms returns the terms of the operand e, and fails if e has an intercept or random effects.
func (p *parser) requireTerms(e expansion) []Term {
	if len(e.random) > 0 || e.intercept != 0 {
		p.fail("0, 1 and random effects can only be added to other terms, with +")
	}
	return e.terms
}

func (p *parser) mergeTerms(a, b []Term) []Term {
	out := slices.Clone(a)
	for _, t := range b {
		if len(out) <= MaxTerms && !slices.ContainsFunc(out, t.Equal) {
			out = append(out, t)
		}
	}
	if len(out) > MaxTerms {
		p.fail("it expands to more than the limit of %d terms", MaxTerms)
		return nil
	}
	return out
}

func (p *parser) crossTerms(a, b []Term) []Term {
	var out []Term
	for _, s := range a {
		if p.err != nil {
			return nil
		}
		products := make([]Term, len(b))
		for i, t := range b {
			products[i] = s.interact(t)
		}
		out = p.mergeTerms(out, products)
	}
	return out
}

// sortEffects sorts the terms of e, and the variables within each, in R's order.
func (p *parser) sortEffects(e expansion) Effects {
	terms := make([]Term, len(e.terms))
	for i, t := range e.terms {
		terms[i] = slices.SortedFunc(slices.Values(t), func(a, b Variable) int { return slices.Index(p.seen, a) - slices.Index(p.seen, b) })
	}
	slices.SortStableFunc(terms, func(a, b Term) int { return len(a) - len(b) })
	return Effects{Intercept: e.intercept >= 0, Terms: terms}
}
