package tape

import (
	"errors"
	"slices"

	"github.com/holode/holode/internal/vec"
)

// A partial is the derivative of a node by one of its operands.
type partial struct {
	by, value *Node
	shape     shape
	taken     *Node // of a branch: 1 where it is taken, and 0 elsewhere
	at        int   // the place of the operand in the graph
}

// A graph holds the nodes that derivatives of some roots pass through, each after
// its operands, with the rules that both modes share.
type graph struct {
	nodes     []vertex
	place     map[*Node]int
	variables map[vec.Ref]int
	calls     map[*Node][]*Node // the partials of each call
	purpose   purpose
	smoothed  bool // whether smoothing has spread a kink
}

type vertex struct {
	*Node
	partials []partial
	hazard
}

func newGraph(roots []*Node, purpose purpose) *graph {
	g := &graph{purpose: purpose, place: make(map[*Node]int, typical), variables: map[vec.Ref]int{}, calls: map[*Node][]*Node{}}
	for _, n := range roots {
		g.visit(n)
	}
	g.exposeCusps()
	return g
}

// visit returns the place of n. Copies of a variable share one.
func (g *graph) visit(n *Node) int {
	i, seen := g.place[n]
	if !seen && n.op == opVar {
		i, seen = g.variables[n.ref]
	}
	if !seen {
		v := vertex{Node: n, partials: g.partials(n)}
		for j, p := range v.partials {
			v.partials[j].at = g.visit(p.by)
		}
		v.hazard = g.hazardOf(v)
		i, g.nodes = len(g.nodes), append(g.nodes, v)
	}
	if g.place[n] = i; n.op == opVar {
		g.variables[n.ref] = i
	}
	return i
}

func (g *graph) partials(n *Node) []partial {
	a, b := n.a, n.b
	switch n.op {
	case opMark, opVariation:
		return []partial{{by: a, value: one, shape: unbounded}}
	case opAdd:
		return []partial{{by: a, value: one, shape: unbounded}, {by: b, value: one, shape: unbounded}}
	case opMul, opRescale:
		if a == b {
			return []partial{{by: a, value: scale(2, a), shape: unbounded | linear}}
		}
		return []partial{{by: a, value: b, shape: unbounded | linear}, {by: b, value: a, shape: unbounded | linear}}
	case opDiv:
		inverse := Div(one, b)
		return []partial{{by: a, value: inverse, shape: unbounded | linear}, {by: b, value: neg(Mul(n, inverse)), shape: pole}}
	case opMax:
		lean := Mul(half, g.sign(sub(a, b)))
		return []partial{{by: a, value: Add(half, lean), shape: unbounded}, {by: b, value: sub(half, lean), shape: unbounded}}
	case opHypot:
		return []partial{{by: a, value: gate(a, Div(a, n)), shape: unbounded}, {by: b, value: gate(b, Div(b, n)), shape: unbounded}}
	case opAtan2:
		r := Hypot(a, b)
		return []partial{{by: a, value: Div(Div(b, r), r), shape: pole}, {by: b, value: neg(Div(Div(a, r), r)), shape: pole}}
	case opPow:
		return powerPartials(n)
	case opSelect, opSwitch:
		return []partial{
			{by: b.a, value: one, shape: unbounded, taken: Select(a, one, zero)},
			{by: b.b, value: one, shape: unbounded, taken: Select(a, zero, one)},
		}
	case opGate: // which changes nothing where a is finite
		taken := Select(isFinite(a), one, gate(b, one))
		return []partial{{by: a, value: one, shape: unbounded, taken: taken}}
	case opAbs:
		return []partial{{by: a, value: g.sign(a), shape: unbounded}}
	case opPack, opElement, opProduct, opTransposed:
		return n.linearPartials()
	case opCurve:
		return n.curvePartials()
	case opResult:
		return g.resultPartials(n.a, n.ref.Index)
	}
	if f := n.op.elementary(); f != nil && f.slope != nil {
		return []partial{{by: a, value: f.slope(a, n), shape: f.shape}}
	}
	return nil
}

func powerPartials(n *Node) []partial {
	a, b := n.a, n.b
	base := partial{by: a, value: gate(b, Mul(b, Pow(a, shift(b, -1))))}
	switch {
	case b.op != opConst:
		base.shape = steep | explosive
		return []partial{base, {by: b, value: gate(n, Mul(n, Log(a))), shape: explosive}}
	case b.value > 1:
		base.shape = explosive
	case b.value > 0:
		base.shape = steep | unbounded
	case b.value >= -1:
		base.shape = pole
	default:
		base.shape = pole | explosive
	}
	return []partial{base}
}

func (g *graph) resultPartials(call *Node, result int) []partial {
	f, args := call.extra.function, call.arguments()
	if f.Partials == nil {
		missing := invalid(errors.New("an external function lacks a derivative that is needed"))
		g.calls[call] = slices.Repeat([]*Node{missing}, f.Results*len(args))
	} else if g.calls[call] == nil {
		g.calls[call] = f.Partials(args)
	}
	row := make([]partial, len(args))
	for j, arg := range args {
		row[j] = partial{by: arg, value: g.calls[call][result*len(args)+j], shape: foreign}
	}
	return row
}
