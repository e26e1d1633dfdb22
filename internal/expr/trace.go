package expr

import (
	"math"

	"github.com/holode/holode/ode/sym"
)

// A Tracer turns nodes into symbolic values, each node once.
type Tracer struct {
	// Values holds the nodes that are done. The caller puts in the fields, and any
	// other node that it has a value for.
	Values map[*Node]sym.Complex

	// These are the other variables, which are real.
	Time           sym.Real
	Params, Inputs []sym.Real

	// Call returns the value of a [Call] node at its argument.
	Call func(n *Node, arg sym.Real) sym.Real
}

// Trace returns the value of n, which has no [Coefficient] in it.
func (t *Tracer) Trace(n *Node) sym.Complex {
	v, ok := t.Values[n]
	if !ok && n != nil {
		v = t.combine(n, t.Trace(n.A), t.Trace(n.B))
		t.Values[n] = v
	}
	return v
}

// Width returns the number of real values that the nodes take.
func Width(nodes []*Node) int {
	width := len(nodes)
	for _, n := range nodes {
		if n.Complex {
			width++
		}
	}
	return width
}

// Unpack gives the nodes their values, two to a complex one, and returns the rest.
func (t *Tracer) Unpack(nodes []*Node, values []sym.Real) (rest []sym.Real) {
	for _, n := range nodes {
		v := sym.Complex{Re: values[0]}
		values = values[1:]
		if n.Complex {
			v.Im, values = values[0], values[1:]
		}
		t.Values[n] = v
	}
	return values
}

// Pack returns the values of the nodes, in two parts where like has a complex one.
func (t *Tracer) Pack(like, nodes []*Node) (values []sym.Real) {
	for i, n := range nodes {
		v := t.Trace(n)
		values = append(values, v.Re)
		if like[i].Complex {
			values = append(values, v.Im)
		}
	}
	return values
}

func (t *Tracer) combine(n *Node, a, b sym.Complex) sym.Complex {
	switch n.Op {
	case Var:
		switch n.Uses {
		case Param:
			return sym.Complex{Re: t.Params[n.Index]}
		case Input:
			return sym.Complex{Re: t.Inputs[n.Index]}
		}
		return sym.Complex{Re: t.Time}
	case Const:
		return sym.Complex{Re: sym.Const(real(n.Value)), Im: sym.Const(imag(n.Value))}
	case Add:
		return a.Add(b)
	case Mul:
		return a.Mul(b)
	case Div:
		switch {
		case n.B.Complex:
			return a.Div(b)
		case n.A.Complex:
			return a.Scale(b.Re.Inv())
		}
		return sym.Complex{Re: a.Re.Div(b.Re)}
	case Pow:
		return tracePower(n, a, b)
	case Apply:
		if n.A.Complex {
			return n.Elementary.traceComplex(a)
		}
		return sym.Complex{Re: n.Elementary.traceReal(a.Re)}
	case Call:
		return sym.Complex{Re: t.Call(n, a.Re)}
	case Re:
		return sym.Complex{Re: a.Re}
	case Im:
		return sym.Complex{Re: a.Im}
	case Widen:
		return a
	case Conj:
		return a.Conj()
	}
	return sym.Complex{Re: sym.Const(math.NaN())}
}

func tracePower(n *Node, a, b sym.Complex) sym.Complex {
	fixed := n.B.Op == Const && !n.B.Complex
	switch {
	case fixed && n.Complex:
		return a.Pow(real(n.B.Value))
	case fixed:
		return sym.Complex{Re: a.Re.Pow(real(n.B.Value))}
	case n.Complex:
		return a.Power(b)
	}
	return sym.Complex{Re: a.Re.Power(b.Re)}
}
