package tape

// ordered returns every node under the roots, each after its operands.
func ordered(roots []*Node) []*Node {
	order, seen := make([]*Node, 0, typical), make(map[*Node]bool, typical)
	var visit func(*Node)
	visit = func(n *Node) {
		if n != nil && !seen[n] {
			seen[n] = true
			visit(n.a)
			visit(n.b)
			order = append(order, n)
		}
	}
	for _, n := range roots {
		visit(n)
	}
	return order
}

// Size returns the number of nodes under the roots.
func Size(roots []*Node) int { return len(ordered(roots)) }

// Substitute returns the roots at the time t and the state y.
func Substitute(roots []*Node, t float64, y []*Node) []*Node {
	replaced := map[*Node]*Node{}
	for _, old := range ordered(roots) {
		n := *old
		n.a, n.b = replaced[n.a], replaced[n.b]
		switch segment, i, ok := n.Variable(); {
		case n == *Time:
			replaced[old] = Const(t)
		case ok && segment == State:
			replaced[old] = y[i]
		case n.op == opCurve || n.a == nil: // a curve keeps its rate, as it has parameters
			replaced[old] = &n
		default:
			if n.rate = n.a.rate; n.b != nil {
				n.rate = max(n.rate, n.b.rate)
			}
			replaced[old] = &n
		}
	}
	out := make([]*Node, len(roots))
	for i, n := range roots {
		out[i] = replaced[n]
	}
	return out
}
