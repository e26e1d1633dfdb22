package tape

import "math"

// Probes returns tangents of the roots that are fit for step control to watch, and
// for nothing else. They are those of [Tangents], except within a [Layer]: its
// weights move in a direction of their own, which is cheap.
func Probes(roots []*Node, directions ...func(*Node) *Node) [][]*Node {
	return newGraph(roots, probing).tangents(roots, directions...)
}

// SmoothProbes are [Probes] in which the slope of an activation has no jumps, each of
// which would take many steps to cross.
func SmoothProbes(roots []*Node, directions ...func(*Node) *Node) [][]*Node {
	return newGraph(roots, smoothing).tangents(roots, directions...)
}

// A purpose is what derivatives are for.
type purpose uint8

const (
	exact purpose = iota
	probing
	smoothing
)

// kinkWidth is the distance over which a probe spreads the jump of a slope.
const kinkWidth = 1.0

// sign returns the sign of x, as the slope of a kink.
func (g *graph) sign(x *Node) *Node {
	if g.purpose == smoothing && x.rate == perUnit {
		g.smoothed = true
		return Div(x, shift(Abs(x), kinkWidth))
	}
	return unary(opSign, x)
}

// alongRankOne returns the change of a product as its weights move by u·vᵀ and its
// bias by u, for irregular u and v. That costs no more than its activation. Both
// have about the length 1, so that the probe is as large as a typical weight's
// sensitivity, however many there are.
func alongRankOne(n *Node, direction func(*Node) *Node) *Node {
	m := n.extra.matrix
	if t := direction(Var(Param, m.first)); t == nil || t.is(0) {
		return zero
	}
	out, in := n.shape()
	line := func(rows, columns, seed int) matrix {
		values := make([]float64, rows*columns)
		for i := range values {
			values[i] = Irregular(m.first+seed+i) / math.Sqrt(float64(len(values)))
		}
		return matrix{rows: rows, columns: columns, bias: noBias, constant: &values}
	}
	dot := element(product(opProduct, line(1, in, out), n.a), 0)
	if m.bias != noBias {
		dot = Add(dot, one)
	}
	return product(opProduct, line(out, 1, 0), pack([]*Node{dot}))
}

// Irregular returns the ith of a series of numbers of either sign, from ½ to 1 in
// size, that no symmetry of a problem shares.
func Irregular(i int) float64 {
	v := math.Sin(float64(i+1) * float64(i+1))
	return math.Copysign(0.5, v) + v/2
}
