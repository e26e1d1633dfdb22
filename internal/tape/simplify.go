package tape

import "math"

// A simplifier rebuilds expressions so that equal nodes are one node, and each
// product is a slowly changing factor times the rest. The machine then takes
// that factor as the scalar of a multiply-add, for nothing. Sums keep their
// order, so a cancellation that was written on purpose survives.
type simplifier struct {
	unique map[key]*Node
	done   map[*Node]*Node
	expand bool // reduce every operation to the machine's
	err    error
}

// Simplify returns cheaper expressions with the values of the roots, or the
// error of an invalid node under them.
func Simplify(roots []*Node) ([]*Node, error) { return simplify(roots, false) }

func simplify(roots []*Node, expand bool) ([]*Node, error) {
	s := simplifier{unique: make(map[key]*Node, typical), done: make(map[*Node]*Node, typical), expand: expand}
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
		s.done[n] = out
	}
	return out
}

func (s *simplifier) rebuild(n Node) *Node {
	n.a, n.b = s.visit(n.a), s.visit(n.b)
	switch {
	case n.op == opInvalid:
		s.err = n.extra.err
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
		return s.product(s.intern(*Div(s.visit(one), n.b)), n.a)
	case s.expand && expansions[n.op] != nil:
		s.done[n.a] = n.a
		return s.visit(expansions[n.op](n.a))
	}
	return s.intern(n)
}

func (s *simplifier) product(a, b *Node) *Node {
	if a == one {
		return b
	} else if b == one {
		return a
	}
	top := max(a.rate, b.rate)
	if top == never {
		return s.intern(*Mul(a, b))
	}
	slowA, fastA := split(a, top)
	slowB, fastB := split(b, top)
	slow, fast := s.product(slowA, slowB), Mul(fastA, fastB)
	if fastA != one && fastB != one {
		fast = s.intern(*fast)
	}
	if slow.is(1) {
		return fast
	}
	return s.intern(*Mul(slow, fast))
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

// A key identifies a node by plain memory, which hashes much faster than a Node.
type key struct {
	a, b   *Node
	extra  *extra
	number uint64 // the value or the index
	kind   uint64 // the operation and the segment
}

func (s *simplifier) intern(n Node) *Node {
	k := key{n.a, n.b, n.extra, math.Float64bits(n.value) + uint64(n.ref.Index), uint64(n.op)<<8 | uint64(n.ref.Segment)}
	old := s.unique[k]
	if old == nil && (n.op == opAdd || n.op == opMul) && n.a.rate == n.b.rate {
		old = s.unique[key{n.b, n.a, nil, k.number, k.kind}]
	}
	if old == nil {
		old = new(n)
		s.unique[k] = old
	}
	return old
}
