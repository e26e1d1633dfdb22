package tape

import (
	"errors"
	"slices"
)

// Tangents returns the derivatives of the roots along each of the directions.
// A direction gives the tangent of the nodes that it moves, and nil for the
// others.
func Tangents(roots []*Node, directions ...func(*Node) *Node) [][]*Node {
	return newGraph(roots, exact).tangents(roots, directions...)
}

func (g *graph) tangents(roots []*Node, directions ...func(*Node) *Node) [][]*Node {
	all := make([][]*Node, len(directions))
	tangent, steepBelow := make([]*Node, len(g.nodes)), make([]bool, len(g.nodes))
	for k, direction := range directions {
		for i, v := range g.nodes {
			tangent[i], steepBelow[i] = direction(v.Node), false
			if tangent[i] != nil {
				continue
			}
			tangent[i] = Add(g.ownTangent(v.Node, direction), g.push(v, tangent, steepBelow))
			for _, p := range v.partials {
				steepBelow[i] = steepBelow[i] || steepBelow[p.at] || p.shape&steep != 0 && !tangent[p.at].is(0)
			}
		}
		for _, n := range roots {
			all[k] = append(all[k], tangent[g.place[n]])
		}
	}
	return all
}

// push returns the part of the tangent of v that comes from its operands.
func (g *graph) push(v vertex, tangent []*Node, steepBelow []bool) *Node {
	if v.op == opSelect || v.op == opSwitch {
		return choose(v.op, v.a, tangent[v.partials[0].at], tangent[v.partials[1].at])
	}
	if v.isLinear() {
		return v.pushLinear(tangent)
	}
	sum := zero
	for j, p := range v.partials {
		t := tangent[p.at]
		if t.is(0) {
			continue
		}
		term := Mul(p.value, t)
		if p.shape&steep != 0 {
			term = gate(t, term)
		}
		if g.smoothed && (p.shape&steep != 0 || v.op == opMax && g.nodes[p.at].below != 0) {
			term = Select(isFinite(term), term, zero) // a kink that is spread shuts no gate
		}
		if p.taken != nil {
			term = Select(p.taken, term, zero)
		} else {
			term = gate(g.gateOf(v, j, steepBelow), term)
		}
		sum = Add(sum, term)
	}
	return sum
}

// ownTangent returns the part of a tangent that does not come from operands.
func (g *graph) ownTangent(n *Node, direction func(*Node) *Node) *Node {
	if n.op == opInvalid {
		return n
	}
	switch {
	case n.opaque():
		return n.curveTangent(direction)
	case n.hasWeights() && g.purpose != exact:
		return alongRankOne(n, direction)
	case n.hasWeights():
		return alongWeights(n, direction)
	}
	return zero
}

// Derivative returns the derivative of a node by one that it was built from.
func Derivative(of, by *Node) *Node {
	if by.op == opConst {
		return invalid(errors.New("cannot differentiate by a constant"))
	}
	return Derivatives([]*Node{of}, []*Node{by})[0][0]
}

// Derivatives is [Derivative] for all the roots, by each of some nodes that are not constant.
func Derivatives(roots, by []*Node) [][]*Node {
	directions := make([]func(*Node) *Node, len(by))
	for k, by := range by {
		directions[k] = func(n *Node) *Node {
			if n == by || n.op == opVar && *n == *by {
				return one
			}
			return nil
		}
	}
	return Tangents(roots, directions...)
}

// A Leaf is a variable, a curve whose parameters are reached through its Grad, or
// a product with parameters, with its cotangent.
type Leaf struct{ Node, Cotangent *Node }

// Cotangents carries cotangents of the roots back to the leaves. Each variable
// occurs once, and the leaves come in the same order whatever the seeds.
func Cotangents(roots, seeds []*Node) []Leaf {
	g := newGraph(roots, exact)
	moves, steepBelow := g.moving()
	sums := make([]cotangent, len(g.nodes))
	for i, n := range roots {
		sums[g.place[n]].add(seeds[i], nil)
	}
	var leaves []Leaf
	for i, v := range slices.Backward(g.nodes) {
		c := &sums[i]
		c.gather()
		switch {
		case v.opaque() && (v.op != opCurve || v.CurveUse().along != nil):
			leaves = append(leaves, Leaf{v.Node, invalid(errCurveTwice)})
		case v.opaque() || v.op == opVar:
			leaves = append(leaves, Leaf{v.Node, c.total()})
		}
		if c.sum == nil {
			continue
		}
		if v.isLinear() {
			leaves = append(leaves, v.pullLinear(c, sums)...)
			continue
		}
		for j, p := range v.partials {
			term := Mul(p.value, c.sum)
			if p.taken != nil {
				term = Select(p.taken, term, zero)
			} else if c.steepAbove {
				term = gate(p.value, term)
			}
			to := &sums[p.at]
			to.add(term, both(c.open, g.gateOf(v, j, steepBelow)))
			to.whole.widen(c.whole)
			to.steepAbove = to.steepAbove || c.steepAbove || p.shape&steep != 0 && moves[p.at]
		}
	}
	return leaves
}

// moving tells which nodes depend on more than the time, and which do so by way
// of a steep function.
func (g *graph) moving() (moves, steepBelow []bool) {
	moves, steepBelow = make([]bool, len(g.nodes)), make([]bool, len(g.nodes))
	for i, v := range g.nodes {
		moves[i] = v.op == opVar && !v.IsTime() || v.opaque() || v.hasWeights()
		for _, p := range v.partials {
			moves[i] = moves[i] || moves[p.at]
			steepBelow[i] = steepBelow[i] || steepBelow[p.at] || p.shape&steep != 0 && moves[p.at]
		}
	}
	return moves, steepBelow
}

// A cotangent is a sum over the paths from the roots to a node. A path that is cut
// carries 0, which a partial further down may turn to NaN. So its gate goes down
// with it, and acts where it meets another path or ends.
type cotangent struct {
	sum        *Node // nil for none
	open       *Node // 0 where every path is cut
	gated      bool  // whether the gates have acted on sum
	steepAbove bool  // whether a path passes a steep function

	// Only a vector has these.
	parts []*Node // the cotangents of its elements
	whole reach
}

func (c *cotangent) add(term, open *Node) {
	switch {
	case term.is(0):
	case c.sum == nil:
		c.sum, c.open = term, open
	case open == c.open && !c.gated:
		c.sum = Add(c.sum, term)
	default:
		c.sum, c.open, c.gated = Add(c.total(), gate(open, term)), either(c.open, open), true
	}
}

func (c *cotangent) total() *Node {
	switch {
	case c.sum == nil:
		return zero
	case c.gated:
		return c.sum
	}
	return gate(c.open, c.sum)
}
