package tape

// A simplifier rebuilds expressions so that equal nodes are one node, and each
// product is a slowly changing factor times the rest. The machine then takes
// that factor as the scalar of a multiply-add, for nothing. Sums keep their
// order, so a cancellation that was written on purpose survives.
type simplifier struct {
	unique map[Node]*Node
	done   map[*Node]*Node
	expand bool // reduce every operation to the machine's
	err    error
}

// Simplify returns cheaper expressions with the values of the roots, or the
// error of an invalid node under them.
func Simplify(roots []*Node) ([]*Node, error) { return simplify(roots, false) }

func simplify(roots []*Node, expand bool) ([]*Node, error) {
	s := simplifier{unique: map[Node]*Node{}, done: map[*Node]*Node{}, expand: expand}
	out := make([]*Node, len(roots))
	for i, n := range roots {
		out[i] = s.visit(n)
	}
	return out, s.err
}

func (s *simplifier) visit(n *Node) *Node {
	if n == nil {
		return nil
	}
	out, ok := s.done[n]
	if !ok {
		out = s.rebuild(*n)
		s.done[n], s.done[out] = out, out
	}
	return out
}

func (s *simplifier) rebuild(n Node) *Node {
	n.a, n.b = s.visit(n.a), s.visit(n.b)
	switch {
	case n.op == opInvalid:
		s.err = n.payload.(error)
		return s.intern(*zero)
	case n.op == opMark:
		return n.a
	case n.op == opAdd:
		return s.intern(*Add(n.a, n.b))
	case n.op == opMul:
		return s.product(n.a, n.b)
	case n.op == opDiv && n.a.op == opConst && n.b.op == opConst:
		return s.intern(*Div(n.a, n.b))
	case n.op == opDiv && n.b.rate < n.a.rate:
		return s.product(s.visit(Div(one, n.b)), n.a)
	case s.expand && expansions[n.op] != nil:
		return s.visit(expansions[n.op](n.a))
	}
	return s.intern(n)
}

func (s *simplifier) product(a, b *Node) *Node {
	top := max(a.rate, b.rate)
	if top == never {
		return s.intern(*Mul(a, b))
	}
	slowA, fastA := split(a, top)
	slowB, fastB := split(b, top)
	return s.intern(*Mul(s.product(slowA, slowB), s.intern(*Mul(fastA, fastB))))
}

// split factors n into a part that changes at the given rate and a slower one.
func split(n *Node, top rate) (slow, fast *Node) {
	switch {
	case n.rate < top:
		return n, one
	case n.op == opMul && n.a.rate < top:
		return n.a, n.b
	}
	return one, n
}

func (s *simplifier) intern(n Node) *Node {
	if old := s.unique[n]; old != nil {
		return old
	}
	if n.op == opAdd || n.op == opMul {
		swapped := n
		swapped.a, swapped.b = n.b, n.a
		if old := s.unique[swapped]; old != nil {
			return old
		}
	}
	fresh := n
	s.unique[n] = &fresh
	return &fresh
}
