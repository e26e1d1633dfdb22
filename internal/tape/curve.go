package tape

import (
	"errors"
	"slices"
	"sync"
)

// A Curve is a function with parameters that runs as Go code; see the public
// sym.Curve.
type Curve interface {
	Eval(dst, ts, p []float64)
	Grad(dst []float64, t float64, p []float64) (first, n int)
	Breakpoints() []float64

	// Slope returns the derivative by the argument, with the same parameters,
	// or nil.
	Slope() Curve
}

// A Linear curve is a linear combination of its parameters, and short enough to
// be written out. The machine runs it so where the members differ in its argument.
type Linear interface {
	Curve
	Formula(t *Node, p []*Node) *Node
}

// A CurveUse is a curve bound to the parameters First to First+Count.
type CurveUse struct {
	Curve
	First, Count int

	// along, if not nil, makes the use stand for the curve's derivative along it in
	// the space of the parameters. Its nodes are ones that scalarOf can evaluate.
	along  []*Node
	linear bool

	// These are made once, so that equal derivatives are equal nodes.
	slope     func() *CurveUse
	gradients *Function
}

func newCurveUse(c Curve, first, count int, along []*Node) *CurveUse {
	u := &CurveUse{Curve: c, First: first, Count: count, along: along}
	_, u.linear = c.(Linear)
	u.slope = sync.OnceValue(func() *CurveUse {
		if d := c.Slope(); d != nil {
			return newCurveUse(d, first, count, along)
		}
		return nil
	})
	u.gradients = &Function{Results: count, gradientOf: u, Partials: func(args []*Node) []*Node {
		if u.slope() == nil {
			return slices.Repeat([]*Node{invalid(errNoSlope)}, count)
		}
		return Call(u.slope().gradients, args)
	}}
	return u
}

var (
	errNoSlope    = errors.New("a curve cannot be differentiated by its argument if it jumps or has no Slope method")
	errCurveTwice = errors.New("a curve has no second derivative by its parameters")
)

// Apply returns the value of a curve at t.
func Apply(c Curve, t *Node, p []*Node) *Node {
	first := 0
	for i, n := range p {
		segment, j, ok := n.Variable()
		if i == 0 {
			first = j
		}
		if !ok || segment != Param || j != first+i {
			return invalid(errors.New("a curve's parameters must be a contiguous run of the system's"))
		}
	}
	return newCurveUse(c, first, len(p), nil).at(t)
}

func (u *CurveUse) at(t *Node) *Node {
	return &Node{op: opCurve, rate: max(t.rate, perTime), a: t, extra: &extra{curve: u}}
}

// CurveUse returns the curve that n evaluates or takes the gradient of, or nil.
func (n *Node) CurveUse() *CurveUse {
	switch n.op {
	case opCurve:
		return n.extra.curve
	case opResult:
		return n.a.extra.function.gradientOf
	}
	return nil
}

// CurveArgument returns the argument of a curve, and whether all members share it.
func (n *Node) CurveArgument() (argument *Node, shared bool) { return n.a, n.rate < perMember }

// writtenOut returns the curve of n if the machine is to run its formula.
func (n *Node) writtenOut() Linear {
	if n.op != opCurve || n.rate < perMember {
		return nil
	}
	linear, _ := n.extra.curve.Curve.(Linear)
	return linear
}

// opaque reports whether n depends on parameters that are not among its operands.
func (n *Node) opaque() bool {
	use := n.CurveUse()
	return use != nil && use.Count > 0 && n.writtenOut() == nil
}

// formula returns a Linear curve written out, and nil for another.
func (n *Node) formula() *Node {
	use := n.extra.curve
	linear, ok := use.Curve.(Linear)
	switch {
	case !ok:
		return nil
	case use.along != nil:
		return linear.Formula(n.a, use.along)
	}
	p := make([]*Node, use.Count)
	for j := range p {
		p[j] = Var(Param, use.First+j)
	}
	return linear.Formula(n.a, p)
}

func (n *Node) curvePartials() []partial {
	use := n.extra.curve
	partials := []partial{{by: n.a, value: invalid(errNoSlope)}}
	if slope := use.slope(); slope != nil {
		partials[0].value = slope.at(n.a)
	}
	if linear := n.writtenOut(); linear != nil {
		for j := range use.Count {
			unit := slices.Repeat([]*Node{zero}, use.Count)
			unit[j] = one
			by := Var(Param, use.First+j)
			if use.along != nil {
				by = use.along[j]
			}
			partials = append(partials, partial{by: by, value: linear.Formula(n.a, unit)})
		}
	}
	return partials
}

// curveTangent returns what the parameters of an opaque node add to its tangent.
func (n *Node) curveTangent(direction func(*Node) *Node) *Node {
	use := n.CurveUse()
	along, moving, scalar := slices.Repeat([]*Node{zero}, use.Count), 0, true
	for j := range along {
		if t := direction(Var(Param, use.First+j)); t != nil && !t.is(0) {
			along[j], moving, scalar = t, moving+1, scalar && t.isMonomial()
		}
	}
	switch {
	case moving == 0:
		return zero
	case n.op != opCurve || use.along != nil:
		return invalid(errCurveTwice)
	case moving > 1 && scalar: // which costs only the parameters that matter at a point
		return newCurveUse(use.Curve, use.First, use.Count, along).at(n.a)
	}
	sum, gradient := zero, use.gradients.at(n.a)
	for j, t := range along {
		if !t.is(0) {
			sum = Add(sum, Mul(gradient.result(j), t))
		}
	}
	return sum
}

// isMonomial reports whether n is a product of constants and parameters.
func (n *Node) isMonomial() bool {
	return n.op == opConst || n.op == opVar && n.rate == perSolve || n.op == opMul && n.a.isMonomial() && n.b.isMonomial()
}

// scalarOf evaluates a monomial.
func scalarOf(n *Node, p []float64) float64 {
	switch n.op {
	case opConst:
		return n.value
	case opVar:
		return p[n.ref.Index]
	}
	return scalarOf(n.a, p) * scalarOf(n.b, p)
}

// eval sets dst to the values at ts. work has room for twice the curve's
// parameters.
func (u *CurveUse) eval(dst, ts, p, work []float64) {
	own := p[u.First : u.First+u.Count]
	if u.along == nil {
		u.Eval(dst, ts, own)
		return
	}
	grad, along, from := work[:len(own)], work[len(own):len(own)], 0
	if u.linear {
		for _, n := range u.along {
			along = append(along, scalarOf(n, p))
		}
		u.Eval(dst, ts, along)
		return
	}
	for i, t := range ts {
		first, n := u.Grad(grad, t, own)
		if first != from || n != len(along) {
			along, from = along[:n], first
			for j := range along {
				along[j] = scalarOf(u.along[first+j], p)
			}
		}
		var sum float64
		for j, a := range along {
			sum += a * grad[j]
		}
		dst[i] = sum
	}
}
