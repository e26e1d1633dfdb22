package tape

import (
	"cmp"
	"math"
	"slices"
)

// DeclareJumps returns the roots with a [Switch] at the jumps that their form shows:
// a sign such as u/|u|, the cut of an angle and, if asked, that of a complex root.
// The roots must come from [Simplify].
func DeclareJumps(roots []*Node, cuts bool) []*Node {
	m := newMotion(roots...)
	if cuts = cuts && m.hasAny(opSignBit); !cuts && !m.hasAny(opAbs, opAtan2) {
		return roots
	}
	changes := map[*Node]bool{}
	for _, n := range m.nodes {
		changes[n] = n.rate < perUnit
	}
	rebuilt := map[*Node]*Node{}
	return Replace(roots, func(old, n *Node) *Node {
		switch {
		case !changes[old]:
		case old.op == opAtan2:
			n = switchedAngle(n)
		case old.op == opSignBit && cuts:
			n = Switch(signedZero(n.a), one, neg(one))
		case old.op == opMul || old.op == opDiv:
			n = cmp.Or(withSigns(old, rebuilt), n)
		}
		rebuilt[old] = n
		return n
	})
}

// A fraction is the product of its first factors over that of its second.
type fraction [2][]*Node

// maxFactors keeps a high power, which is a short graph, from being a long list.
const maxFactors = 32

func (f *fraction) add(n *Node, side int) {
	switch {
	case len(f[0])+len(f[1]) > maxFactors || n.op != opMul && n.op != opDiv:
		f[side] = append(f[side], n)
	case n.op == opMul:
		f.add(n.a, side)
		f.add(n.b, side)
	default:
		f.add(n.a, side)
		f.add(n.b, 1-side)
	}
}

// withSigns returns a product with the sign of u in place of each |u| that has u on
// the other side of its fraction. Any other |u| that divides, as in sin(u)/|u|, is the
// sign times u. It returns nil if there is neither.
func withSigns(product *Node, rebuilt map[*Node]*Node) *Node {
	var f fraction
	f.add(product, 0)
	signs, divisor := one, one
	for side := range f {
		for i := len(f[side]) - 1; i >= 0; i-- {
			n := f[side][i]
			if n.op != opAbs {
				continue
			}
			u := rebuilt[n.a]
			switch others, ok := without(f[1-side], n.a); {
			case ok:
				f[1-side] = others
			case side == 1:
				divisor = Mul(divisor, u)
			default:
				continue
			}
			signs, f[side] = Mul(signs, Switch(u, one, neg(one))), slices.Delete(f[side], i, i+1)
		}
	}
	if signs == one {
		return nil
	}
	return Mul(signs, limit(f.value(rebuilt), divisor))
}

// limit returns a/b. Where both are so near a zero that they have lost half their
// digits, it follows l'Hôpital's rule, unless they hide their derivatives.
func limit(a, b *Node) *Node {
	if b == one || slices.ContainsFunc(ordered([]*Node{a, b}), func(n *Node) bool { return n.op == opCall || n.op == opCurve }) {
		return Div(a, b)
	}
	rates := Tangents([]*Node{a, b}, func(n *Node) *Node {
		if segment, i, ok := n.Variable(); ok && segment == State {
			return scale(Irregular(i), Hold(n))
		} else if n.IsTime() {
			return Hold(n)
		}
		return nil
	})[0]
	near := func(v, rate *Node, share float64) *Node { return sub(scale(share, Abs(rate)), Abs(v)) }
	both := Select(near(a, rates[0], 0x1p-20), near(b, rates[1], 0x1p-25), zero)
	return Select(both, Div(rates[0], rates[1]), Div(a, b))
}

// without returns the factors less those of n, if it has them all.
func without(factors []*Node, n *Node) ([]*Node, bool) {
	var f fraction
	f.add(n, 0)
	factors = slices.Clone(factors)
	for _, factor := range f[0] {
		i := slices.Index(factors, factor)
		if i < 0 {
			return nil, false
		}
		factors = slices.Delete(factors, i, i+1)
	}
	return factors, len(f[1]) == 0
}

func (f fraction) value(rebuilt map[*Node]*Node) *Node {
	sides := [2]*Node{one, one}
	for side := range f {
		for _, n := range f[side] {
			sides[side] = Mul(sides[side], rebuilt[n])
		}
	}
	return Div(sides[0], sides[1])
}

// signedZero returns a value that is a, but for being negative at −0 and positive at +0.
func signedZero(a *Node) *Node { return Add(a, scale(0x1p-1000, Hold(SignBit(a)))) }

// switchedAngle returns an angle as two branches that each go on smoothly past the
// cut. They also meet on the ray at −π/4, where nothing jumps.
func switchedAngle(angle *Node) *Node {
	y, x := angle.a, angle.b
	below := neg(Add(signedZero(y), Select(x, x, zero)))
	lower := Select(shift(angle, -math.Pi/2), shift(angle, -2*math.Pi), angle)
	upper := Select(shift(neg(angle), -math.Pi/2), shift(angle, 2*math.Pi), angle)
	return Switch(below, lower, upper)
}
