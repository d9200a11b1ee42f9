package graph

import "slices"

// FactorInvariants returns outputs with each chain of products (v ⊙ a) ⊙ b + v ⊙ c rewritten as v ⊙ (a ⊙ b + c), where only v
// depends on the varying inputs. The parenthesized factor is then loop-invariant.
func FactorInvariants(outputs, varying []*Node) []*Node {
	type product struct{ variable, factor, result *Node }
	order := SortTopologically(outputs, nil)
	inLoop := findDependents(order, varying)
	products := map[*Node]product{}
	rewrite := func(nodes []*Node) []*Node {
		nodes = slices.Clone(nodes)
		for i, n := range nodes {
			if inLoop[n] {
				nodes[i] = products[n].result
			}
		}
		return nodes
	}
	for _, n := range order {
		if !inLoop[n] {
			continue
		}
		var p product
		if n.Op == OpMul || n.Op == OpAdd {
			a, b := n.Args[0], n.Args[1]
			if !inLoop[a] {
				a, b = b, a
			}
			switch p = products[a]; {
			case n.Op == OpMul && !inLoop[b] && a.Shape == n.Shape:
				p.factor = Mul(p.factor, b)
			case n.Op == OpAdd && inLoop[b] && p.variable == products[b].variable:
				p.factor = Add(p.factor, products[b].factor)
			default:
				p.variable = nil
			}
		}
		if p.variable == nil {
			p.variable, p.factor = n, Const(1)
			if n.Op != OpInput {
				p.variable = &Node{n.Op, rewrite(n.Args), n.Shape, n.Number, n.Selection}
			}
		}
		p.result = Mul(p.variable, p.factor)
		products[n] = p
	}
	return rewrite(outputs)
}

// FindInvariants returns the nodes that a loop over outputs should compute once, if only the varying inputs change between
// iterations. Scaling or shifting a field costs less than reading a second copy of it, so those operations stay in the loop.
func FindInvariants(outputs, varying []*Node) []*Node {
	order := SortTopologically(outputs, nil)
	inLoop := findDependents(order, varying)
	isNeeded := NewNodeSet(outputs)
	var invariants []*Node
	for _, n := range slices.Backward(order) {
		switch {
		case !isNeeded[n] || len(n.Args) == 0:
		case inLoop[n] || n.isAffine():
			for _, a := range n.Args {
				isNeeded[a] = true
			}
		default:
			invariants = append(invariants, n)
		}
	}
	return invariants
}

// isAffine reports whether n is a field that only scales, shifts or repeats.
func (n *Node) isAffine() bool {
	arithmetic := n.Op == OpAdd || n.Op == OpMul || n.Op == OpBroadcast
	return arithmetic && n.Shape.Field && slices.ContainsFunc(n.Args, func(a *Node) bool { return !a.Shape.Field })
}
