package expr

import "cmp"

// transform returns n with each node replaced by what change makes of it. That gets the
// old node, and the same with its operands replaced.
func (g *Graph) transform(n *Node, change func(old, rebuilt *Node) *Node) *Node {
	done := map[*Node]*Node{}
	Walk(func(old *Node) {
		rebuilt := g.rebuild(old, done[old.A], done[old.B])
		done[old] = cmp.Or(change(old, rebuilt), rebuilt)
	}, n)
	return done[n]
}

// Rewrite returns n with the nodes replaced for which replace returns one. It
// offers each node after its operands have been rewritten.
func (g *Graph) Rewrite(n *Node, replace func(*Node) *Node) *Node {
	return g.transform(n, func(_, rebuilt *Node) *Node { return replace(rebuilt) })
}

// Substitute returns n with the values of some variables put in.
func (g *Graph) Substitute(n *Node, values map[*Node]*Node) *Node {
	return g.transform(n, func(old, _ *Node) *Node { return values[old] })
}

// Import returns the copy in g of a node of another graph, with values put in for
// its variables, by their indices.
func (g *Graph) Import(n *Node, values ...*Node) *Node {
	return g.transform(n, func(old, _ *Node) *Node {
		switch old.Op {
		case Const:
			return g.Const(old.Value)
		case Var:
			return values[old.Index]
		}
		return nil
	})
}

// rebuild returns n with other operands.
func (g *Graph) rebuild(n, a, b *Node) *Node {
	if a == n.A && b == n.B {
		return n
	}
	switch n.Op {
	case Add:
		return g.Add(a, b)
	case Mul:
		return g.Mul(a, b)
	case Div:
		return g.Div(a, b)
	case Pow:
		return g.Pow(a, b)
	case Apply:
		return g.Apply(n.Elementary, a)
	case Call:
		return g.Call(n.Index, n.Order, a)
	case Widen:
		return g.AsComplex(a)
	case Coefficient:
		return g.binary(Coefficient, a, b)
	}
	return g.Part(n.Op, a)
}

// Walk visits each node under the roots once, after its operands.
func Walk(visit func(*Node), roots ...*Node) {
	seen := map[*Node]bool{nil: true}
	var walk func(*Node)
	walk = func(n *Node) {
		if !seen[n] {
			seen[n] = true
			walk(n.A)
			walk(n.B)
			visit(n)
		}
	}
	for _, n := range roots {
		walk(n)
	}
}

// Find returns a node under the roots that passes the test, or nil.
func Find(test func(*Node) bool, roots ...*Node) (found *Node) {
	Walk(func(n *Node) {
		if found == nil && test(n) {
			found = n
		}
	}, roots...)
	return found
}

// IsCoefficient reports whether n is a call of series.
func IsCoefficient(n *Node) bool { return n.Op == Coefficient }
