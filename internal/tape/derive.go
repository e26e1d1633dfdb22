package tape

import (
	"errors"
	"slices"
)

// A partial is the derivative of a node by one of its operands.
type partial struct{ by, value *Node }

// A deriver holds the rules of differentiation, which both modes share, and
// the partial derivatives of each call that it has met.
type deriver map[*Node][]*Node

func (d deriver) partials(n *Node) []partial {
	a, b := n.a, n.b
	switch n.op {
	case opMark:
		return []partial{{a, one}}
	case opAdd:
		return []partial{{a, one}, {b, one}}
	case opMul:
		if a == b {
			return []partial{{a, Mul(Const(2), a)}}
		}
		return []partial{{a, b}, {b, a}}
	case opDiv:
		inverse := Div(one, b)
		return []partial{{a, inverse}, {b, neg(Mul(n, inverse))}}
	case opSqrt:
		return []partial{{a, Div(Const(0.5), n)}}
	case opExp:
		return []partial{{a, n}}
	case opTanh:
		return []partial{{a, Add(one, neg(Mul(n, n)))}}
	case opMax:
		half := Const(0.5)
		lean := Mul(half, &Node{op: opSign, rate: n.rate, a: Add(a, neg(b))})
		return []partial{{a, Add(half, lean)}, {b, Add(half, neg(lean))}}
	case opCurve:
		return []partial{{a, invalid(errors.New("a curve cannot be differentiated by its argument"))}}
	case opResult:
		return d.resultPartials(n.a, n.ref.Index)
	}
	return nil
}

func (d deriver) resultPartials(call *Node, result int) []partial {
	f, args := call.extra.function, call.arguments()
	if f.Partials == nil {
		missing := invalid(errors.New("an external function lacks a derivative that is needed"))
		d[call] = slices.Repeat([]*Node{missing}, f.Results*len(args))
	} else if d[call] == nil {
		d[call] = f.Partials(args)
	}
	row := make([]partial, len(args))
	for j, arg := range args {
		row[j] = partial{arg, d[call][result*len(args)+j]}
	}
	return row
}

// Tangents returns the derivatives of the roots along each of the directions.
// A direction gives the tangent of the nodes that it moves, and nil for the
// others. That of a parameter must be a constant.
func Tangents(roots []*Node, directions ...func(*Node) *Node) [][]*Node {
	order, rules := ordered(roots), deriver{}
	partials := make([][]partial, len(order))
	for i, n := range order {
		partials[i] = rules.partials(n)
	}
	all := make([][]*Node, len(directions))
	tangent := make(map[*Node]*Node, len(order))
	for k, direction := range directions {
		for i, n := range order {
			t := direction(n)
			if t == nil {
				t = ownTangent(n, direction)
				for _, p := range partials[i] {
					t = Add(t, Mul(p.value, tangent[p.by]))
				}
			}
			tangent[n] = t
		}
		for _, n := range roots {
			all[k] = append(all[k], tangent[n])
		}
	}
	return all
}

// ownTangent returns the part of a tangent that does not come from operands.
func ownTangent(n *Node, direction func(*Node) *Node) *Node {
	if n.op == opInvalid {
		return n
	}
	if n.op != opCurve {
		return zero
	}
	use := *n.extra.curve
	along, moves := make([]float64, use.Count), false
	for j := range along {
		if t := direction(Var(Param, use.First+j)); t != nil && !t.is(0) {
			along[j], moves = t.value, true
		}
	}
	switch {
	case !moves:
		return zero
	case use.direction != nil:
		return invalid(errCurveTwice)
	}
	use.direction = along
	return &Node{op: opCurve, rate: perTime, a: n.a, extra: &extra{curve: &use}}
}

var errCurveTwice = errors.New("a curve has no second derivative by its parameters")

// Derivative returns the derivative of a node by one that it was built from.
func Derivative(of, by *Node) *Node {
	if by.op == opConst {
		return invalid(errors.New("cannot differentiate by a constant"))
	}
	return Tangents([]*Node{of}, func(n *Node) *Node {
		if n == by || n.op == opVar && *n == *by {
			return one
		}
		return nil
	})[0][0]
}

// A Leaf is a variable or a curve, with its cotangent.
type Leaf struct{ Node, Cotangent *Node }

// Cotangents carries cotangents of the roots back to the leaves. The roots
// must come from [Simplify], so that each leaf occurs once, and the leaves come
// in the same order whatever the seeds.
func Cotangents(roots, seeds []*Node) []Leaf {
	order, rules := ordered(roots), deriver{}
	sum := make(map[*Node]*Node, len(order))
	for _, n := range order {
		sum[n] = zero
	}
	for i, n := range roots {
		sum[n] = Add(sum[n], seeds[i])
	}
	var leaves []Leaf
	for _, n := range slices.Backward(order) {
		switch use := n.CurveUse(); {
		case use != nil && use.direction != nil:
			leaves = append(leaves, Leaf{n, invalid(errCurveTwice)})
		case use != nil || n.op == opVar:
			leaves = append(leaves, Leaf{n, sum[n]})
		default:
			for _, p := range rules.partials(n) {
				sum[p.by] = Add(sum[p.by], Mul(p.value, sum[n]))
			}
		}
	}
	return leaves
}

// CurveUse returns the curve that n evaluates, or nil.
func (n *Node) CurveUse() *CurveUse {
	if n.op != opCurve {
		return nil
	}
	return n.extra.curve
}
