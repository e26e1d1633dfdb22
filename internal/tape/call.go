package tape

import (
	"errors"
	"slices"
)

// A Function is Go code that a program calls once for each member.
type Function struct {
	Results int
	Eval    func(results, args []float64)

	// Partials returns the derivatives of the results by the arguments, row by
	// row. If it is nil, the function cannot be differentiated.
	Partials func(args []*Node) []*Node
}

// Call returns the results of f.
func Call(f *Function, args []*Node) []*Node {
	list := zero
	for _, a := range args {
		list = &Node{op: opList, rate: max(list.rate, a.rate), a: list, b: a}
	}
	call := &Node{op: opCall, rate: list.rate, a: list, extra: &extra{function: f}}
	results := make([]*Node, f.Results)
	for i := range results {
		results[i] = &Node{op: opResult, rate: call.rate, a: call}
		results[i].ref.Index = i
	}
	return results
}

// arguments returns the arguments of a call.
func (n *Node) arguments() []*Node {
	var args []*Node
	for list := n.a; list.op == opList; list = list.a {
		args = append(args, list.b)
	}
	slices.Reverse(args)
	return args
}

// A Curve is a function of time with parameters; see the public sym.Curve.
type Curve interface {
	Eval(dst, ts, p []float64)
	Grad(dst []float64, t float64, p []float64) (first, n int)
}

// A CurveUse is a curve bound to the parameters First to First+Count.
type CurveUse struct {
	Curve
	First, Count int

	// direction, if not nil, makes the use stand for the curve's derivative
	// along it in the space of the parameters.
	direction []float64
}

// Apply returns the value of a curve at t.
func Apply(c Curve, t *Node, p []*Node) *Node {
	for _, n := range ordered([]*Node{t}) {
		if n.rate == perSolve || n.rate == perMember || n.op == opCurve {
			return invalid(errors.New("a curve's argument may depend on the time alone; for a function of the state, use arithmetic, a network or sym.External"))
		}
	}
	use := &CurveUse{Curve: c, Count: len(p)}
	for i, n := range p {
		segment, j, ok := n.Variable()
		if i == 0 {
			use.First = j
		}
		if !ok || segment != Param || j != use.First+i {
			return invalid(errors.New("a curve's parameters must be a contiguous run of the system's"))
		}
	}
	return &Node{op: opCurve, rate: perTime, a: t, extra: &extra{curve: use}}
}

// eval sets dst to the values at ts. work is as long as p.
func (u *CurveUse) eval(dst, ts, p, work []float64) {
	p = p[u.First : u.First+u.Count]
	if u.direction == nil {
		u.Eval(dst, ts, p)
		return
	}
	for i, t := range ts {
		first, n := u.Grad(work[:len(p)], t, p)
		dst[i] = 0
		for j, g := range work[:n] {
			dst[i] += g * u.direction[first+j]
		}
	}
}
