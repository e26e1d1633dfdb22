package tape

import (
	"cmp"
	"math"

	"github.com/holode/holode/internal/vec"
)

// A step is an operation of the machine on nodes or, if call or pass is set, a
// call into Go.
type step struct {
	op      vec.Op
	s, a, b *Node
	call    *Node
	pass    *pass
}

// A scheduler orders expressions into steps, keeping each chain of operations
// in the accumulator and storing only what is needed again.
type scheduler struct {
	isScalar func(*Node) bool
	steps    []step
	uses     map[*Node]int
	stored   map[*Node]bool
	home     map[*Node]*Node // the destination that a root is stored in
	waves    map[wave]*Node
	acc      *Node
	shelf    shelf
}

// A wave is the sine or the cosine of an angle. One step computes both.
type wave struct {
	op    Op
	angle *Node
}

// schedule returns the steps that compute each root and store it in the
// variable to[i].
func schedule(to, roots []*Node, isScalar func(*Node) bool) *scheduler {
	s := &scheduler{isScalar: isScalar, uses: make(map[*Node]int, typical/2), stored: map[*Node]bool{}, home: map[*Node]*Node{}, waves: map[wave]*Node{}}
	s.shelf = shelf{placed: map[*Node]vec.Ref{}, wanted: map[*Node]vec.Ref{}, spare: map[int][]vec.Ref{}}
	for i, n := range roots {
		s.count(n)
		switch {
		case to[i] == nil:
		case to[i].op == opKept:
			s.shelf.wanted[n] = to[i].ref
		case n.op != opVar && n.op != opElement && s.home[n] == nil:
			s.home[n] = to[i]
		}
	}
	s.steps = make([]step, 0, len(s.uses))
	for i, n := range roots {
		switch {
		case to[i] == nil:
			s.outer(n)
		case to[i].op == opKept:
			s.keep(to[i], n)
		case s.home[n] == to[i]:
			s.row(n)
		default:
			s.load(n)
			s.put(step{op: vec.Store, a: to[i]})
		}
	}
	return s
}

func (s *scheduler) count(n *Node) {
	if n == nil {
		return
	}
	// A pair of vectors is never computed, so each of its users reads both.
	if s.uses[n]++; s.uses[n] == 1 && !s.isScalar(n) || n.op == opList && n.rate == perUnit {
		s.count(n.a)
		if !n.isSquare() {
			s.count(n.b)
		}
		if n.op == opSin || n.op == opCos {
			s.waves[wave{n.op, n.a}] = n
		}
	}
}

// isSquare reports whether n is a number times itself, which one use of it can give.
func (n *Node) isSquare() bool { return n.op == opMul && n.a == n.b && n.rate < perUnit }

// row makes sure that n is in memory as a row.
func (s *scheduler) row(n *Node) {
	switch {
	case s.inMemory(n):
	case n.op == opElement:
		s.home[n], s.stored[n] = rowAt(s.vector(n.a), n.ref.Index), true
	case n.op == opCurve && !s.isScalar(n):
		s.row(n.a)
		s.call(n)
	case n.op == opResult && !s.isScalar(n):
		if !s.stored[n.a] {
			for _, arg := range n.a.arguments() {
				s.row(arg)
			}
			s.call(n.a)
		}
		s.stored[n] = true
	default:
		s.load(n)
		s.store(n)
	}
}

func (s *scheduler) inMemory(n *Node) bool { return s.stored[n] || n.op == opVar && !s.isScalar(n) }

// inline reports whether n is still to be computed, for one use only.
func (s *scheduler) inline(n *Node) bool {
	return n != nil && s.uses[n] == 1 && !s.isScalar(n) && !s.inMemory(n)
}

func (s *scheduler) call(n *Node) {
	s.steps = append(s.steps, step{call: n})
	s.stored[n], s.acc = true, nil
}

func (s *scheduler) store(n *Node) {
	if !s.stored[n] {
		s.put(step{op: vec.Store, a: n})
		s.stored[n] = true
	}
}

// load leaves n in the accumulator.
func (s *scheduler) load(n *Node) {
	switch {
	case s.acc == n:
	case s.isScalar(n):
		s.put(step{op: vec.SetS, s: n})
	case s.inMemory(n) || n.op == opCurve || n.op == opResult || n.op == opElement:
		s.row(n)
		s.put(step{op: vec.SetSA, s: one, a: n})
	default:
		s.compute(n)
		if s.uses[n] > 1 {
			s.store(n)
		}
	}
	s.acc = n
}

func (s *scheduler) compute(n *Node) {
	a, b := n.a, n.b
	switch n.op {
	case opAdd:
		s.sum(a, b)
	case opMul:
		s.product(a, b)
	case opDiv:
		if s.isScalar(a) {
			s.apply(b, step{op: vec.SOver, s: a})
		} else {
			s.apply(a, step{op: vec.DivA, a: b})
		}
	case opMax:
		if b.op == opConst && !math.IsNaN(b.value) {
			s.apply(a, step{op: vec.MaxS, s: b})
		} else {
			s.apply(a, step{op: vec.MaxA, a: b})
		}
	case opMin:
		s.apply(a, step{op: vec.MinS, s: b})
	case opAnd:
		s.apply(a, step{op: vec.AndS, s: b})
	case opXor:
		s.apply(a, step{op: vec.XorA, a: b})
	case opShift52:
		s.apply(a, step{op: vec.Shift52})
	case opSelect:
		s.apply(a, step{op: vec.Select, a: b.a, b: b.b})
	case opGate:
		s.apply(a, step{op: vec.Gate, a: b})
	case opLog:
		s.row(a)
		s.put(step{op: vec.Log, a: a, b: n})
		s.stored[n] = true
	case opSin, opCos:
		s.row(a)
		if s.waves[wave{opCos, a}] == nil {
			s.put(step{op: vec.Sin, a: a, b: n})
			s.stored[n] = true
			return
		}
		sin, cos := cmp.Or(s.waves[wave{opSin, a}], Sin(a)), s.waves[wave{opCos, a}]
		s.put(step{op: vec.SinCos, s: cos, a: a, b: sin})
		s.stored[sin], s.stored[cos], s.acc = true, true, sin
		s.load(n)
	default:
		s.apply(a, step{op: n.op.elementary().machine})
	}
}

func (s *scheduler) product(a, b *Node) {
	head, tail := s.order(a, b)
	switch {
	case s.isScalar(tail):
		s.apply(head, step{op: vec.MulS, s: tail})
	case a == b && (s.acc == a || !s.inMemory(a)):
		s.apply(a, step{op: vec.Squared})
	default:
		s.row(tail)
		if s.acc == tail && s.inMemory(head) {
			head, tail = tail, head
		}
		s.apply(head, step{op: vec.MulA, a: tail})
	}
}

// order picks which of two factors passes through the accumulator.
func (s *scheduler) order(a, b *Node) (head, tail *Node) {
	if !s.isScalar(b) && (s.isScalar(a) || s.inline(b) || s.acc == b && !s.inline(a)) {
		return b, a
	}
	return a, b
}

func (s *scheduler) sum(a, b *Node) {
	ta, tb := s.term(a), s.term(b)
	if s.cost(ta) < s.cost(tb) {
		a, tb = b, ta
	}
	if tb.op == vec.AddS && a.op == opMul && s.inline(a) {
		if head, tail := s.order(a.a, a.b); !s.isScalar(tail) {
			s.apply(head, step{op: vec.MulAddS, s: tb.s, a: tail})
			return
		}
	}
	s.apply(a, tb)
}

// term returns the one step that adds n to the accumulator.
func (s *scheduler) term(n *Node) step {
	if s.isScalar(n) {
		return step{op: vec.AddS, s: n}
	}
	scale := one
	if n.op == opMul && s.inline(n) && s.isScalar(n.a) {
		scale, n = n.a, n.b
	}
	if n.op == opMul && s.inline(n) && !s.isScalar(n.a) && !s.isScalar(n.b) {
		return step{op: vec.AddSAB, s: scale, a: n.a, b: n.b}
	}
	return step{op: vec.AddSA, s: scale, a: n}
}

// cost ranks a term by the stores that it would add, then by its loads.
func (s *scheduler) cost(t step) int {
	cost := 0
	for _, n := range []*Node{t.a, t.b} {
		if s.inline(n) {
			cost += 4
		} else if n != nil {
			cost++
		}
	}
	return cost
}

// apply runs a step on the accumulator holding head.
func (s *scheduler) apply(head *Node, t step) {
	for _, n := range []*Node{t.a, t.b} {
		if n != nil {
			s.row(n)
		}
	}
	s.load(head)
	s.put(t)
}

// put appends a step, merging it with the one before where the machine can.
func (s *scheduler) put(t step) {
	if i := len(s.steps) - 1; i >= 0 {
		switch last := &s.steps[i]; {
		case t.op == vec.MulS && (last.op == vec.SetSA || last.op == vec.SetSAB) && last.s.is(1):
			last.s = t.s
			return
		case t.op == vec.AddSA && t.s.is(1) && last.op == vec.MulS:
			last.op, last.a = vec.MulSAddA, t.a
			return
		case t.op == vec.MulS && last.op == vec.MulA:
			last.op, last.s = vec.MulSA, t.s
			return
		case t.op == vec.AddS && last.op == vec.SetSA && last.s.is(1):
			last.op, last.s = vec.SetAS, t.s
			return
		case t.op == vec.MulA && last.op == vec.SetSA:
			last.op, last.b = vec.SetSAB, t.a
			return
		case t.op == vec.MulA && last.op == vec.SetS:
			last.op, last.a = vec.SetSA, t.a
			return
		}
	}
	s.steps = append(s.steps, t)
}

// unscaled gives the operations that stand for others when the scalar is 1.
var unscaled = map[vec.Op]vec.Op{vec.SetSA: vec.SetA, vec.SetSAB: vec.SetAB, vec.AddSA: vec.AddA, vec.AddSAB: vec.AddAB}

// cheapest returns the operation of t, or one that spares loading its scalar.
func (t step) cheapest() vec.Op {
	if op, ok := unscaled[t.op]; ok && t.s.is(1) && t.a != t.b {
		return op
	}
	return t.op
}
