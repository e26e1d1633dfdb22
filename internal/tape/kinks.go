package tape

import "slices"

func (n *Node) isKink() bool { return n.op == opMax || n.op == opAbs }

// branches returns the arguments of the [Select] that has the value of a kink.
func (n *Node) branches() (g, a, b *Node) {
	switch {
	case n.op == opAbs:
		return n.a, n.a, neg(n.a)
	case n.a.op == opConst:
		return sub(n.b, n.a), n.b, n.a
	}
	return sub(n.a, n.b), n.a, n.b
}

// Held returns a kink in the branch that it has where its arguments have the signs of
// the sides. Outside a layer, a side of 0 leaves it free.
func Held(kink *Node, sides []*Node) *Node {
	_, a, b := kink.branches()
	if kink.rate == perUnit {
		return Select(pack(sides), a, b)
	}
	return Select(sides[0], a, Select(neg(sides[0]), b, kink))
}

// A peril is a use of a kink that keeps it from being held in a branch.
type peril uint8

const (
	divided   peril = 1 << iota // it meets a denominator, and is a jump if that vanishes with it
	bounded                     // it is under a function that may have no value on its other branch
	steepened                   // or that may overflow there, which the units of a layer are too mild for
)

func (m motion) perils() map[*Node]peril {
	poles, above := map[*Node]peril{}, map[*Node]peril{}
	if !m.has((*Node).isKink) {
		return above
	}
	for _, n := range m.nodes {
		if d := n.denominator(); poles[n.a]|poles[n.b] != 0 || m.ofState(d) || d != nil && d.rate == perUnit {
			poles[n] = divided
		}
	}
	for _, n := range slices.Backward(m.nodes) {
		p := above[n]
		switch {
		case n.op == opMul && n.a.op != opConst || n.op == opDiv:
			p |= poles[n]
		case n.isPartial():
			p |= bounded
		case n.hasShape(explosive):
			p |= steepened
		}
		above[n.a] |= p
		above[n.b] |= p
	}
	return above
}

// FlattenGuards returns the roots with the derivative of its flat side at the edge of
// each guard such as √max(y, 0). A solution that passes the edge may well land on it.
func FlattenGuards(roots []*Node) []*Node {
	m := newMotion(roots...)
	perils := m.perils()
	if len(perils) == 0 {
		return roots
	}
	return Replace(roots, func(old, n *Node) *Node {
		if n.op != opMax || perils[old]&bounded == 0 || !m.varies(old) {
			return nil
		}
		if g, _, flat := n.branches(); flat.op == opConst {
			return Select(g, n, Hold(n))
		}
		return nil
	})
}
