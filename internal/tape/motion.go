package tape

import "slices"

// A dependence says what a node changes with during a solve, and whether it
// differs between members.
type dependence uint8

const (
	onTime dependence = 1 << iota
	onState
	onInput
)

// A motion holds the nodes that change some roots during a solve, each after its
// operands. One that only scales others is not among them, nor one that picks between
// branches that meet.
type motion struct {
	nodes   []*Node
	depends map[*Node]dependence
}

func newMotion(roots ...*Node) motion {
	m, felt := motion{ordered(roots), map[*Node]dependence{}}, map[*Node]bool{}
	for _, n := range m.nodes {
		d := m.depends[n.a] | m.depends[n.b]
		switch segment, _, isVar := n.Variable(); {
		case n.IsTime():
			d = onTime
		case isVar && segment == State:
			d = onState
		case isVar && segment == Input:
			d = onInput
		}
		if d != 0 {
			m.depends[n] = d
		}
	}
	m.nodes = slices.DeleteFunc(m.nodes, func(n *Node) bool { return !m.varies(n) })
	for _, n := range roots {
		felt[n] = true
	}
	for _, n := range slices.Backward(m.nodes) {
		if felt[n] && n.op != opHold && n.op != opShrink {
			felt[n.a], felt[n.b] = felt[n.a] || n.op != opSelect, true
		}
	}
	m.nodes = slices.DeleteFunc(m.nodes, func(n *Node) bool { return !felt[n] })
	return m
}

func (m motion) varies(n *Node) bool { return m.depends[n]&(onTime|onState) != 0 }

func (m motion) ofState(n *Node) bool { return m.depends[n]&onState != 0 }

func (m motion) has(is func(*Node) bool) bool { return slices.ContainsFunc(m.nodes, is) }

func (m motion) hasAny(ops ...Op) bool {
	return m.has(func(n *Node) bool { return slices.Contains(ops, n.op) })
}

// mayJump reports whether the roots could jump without a switch. That takes a function
// that is a step or looks like one from afar, or a quotient with a kink or a root.
func (m motion) mayJump() bool {
	return m.hasAny(opCall, opSignBit, opAtan, opAtan2) || m.has(func(n *Node) bool { return n.hasShape(flat) }) ||
		m.has(func(n *Node) bool { return m.varies(n.denominator()) }) && (m.hasAny(opMax, opAbs, opHypot) || m.has((*Node).isPartial))
}

// mayPeak reports whether they could have a peak along a straight line, as a ratio of
// linear functions cannot.
func (m motion) mayPeak() bool {
	return m.has(func(n *Node) bool {
		return n.op == opMul && m.varies(n.a) && m.varies(n.b) || !slices.Contains([]Op{opVar, opAdd, opMul, opDiv}, n.op)
	})
}

// Entire reports whether the roots have values for all arguments, apart from overflow.
func Entire(roots []*Node) bool {
	m := newMotion(roots...)
	return !m.has((*Node).isPartial) && !m.hasAny(opDiv, opCurve)
}

func (n *Node) hasShape(s shape) bool {
	f := n.op.elementary()
	return f != nil && f.shape&s != 0
}

// isPartial reports whether n may have no value for a whole range of its operands.
func (n *Node) isPartial() bool {
	return n.op == opPow || n.op == opCall || n.hasShape(steep|logarithmic)
}

// denominator returns the operand at whose zeros n may have a pole, or nil.
func (n *Node) denominator() *Node {
	switch {
	case n.op == opDiv:
		return n.b
	case n.op == opPow && n.b.value <= 0:
		return n.a
	}
	return nil
}
