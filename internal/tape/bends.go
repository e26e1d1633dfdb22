package tape

import "slices"

// This file finds where expressions are not smooth.

// A dependence says what a node changes with during a solve, and whether it
// differs between members.
type dependence uint8

const (
	onTime dependence = 1 << iota
	onState
	onInput

	varying = onTime | onState
)

// dependences returns the nodes under the roots in order, with what each depends on.
func dependences(roots ...*Node) (order []*Node, of map[*Node]dependence) {
	order, of = ordered(roots), map[*Node]dependence{}
	for _, n := range order {
		d := of[n.a] | of[n.b]
		switch segment, _, isVar := n.Variable(); {
		case n.IsTime():
			d = onTime
		case isVar && segment == State:
			d = onState
		case isVar && segment == Input:
			d = onInput
		}
		if d != 0 {
			of[n] = d
		}
	}
	return order, of
}

// changing returns the nodes that change the roots during a solve, in order. One that
// only scales others does not, nor one that picks between branches that meet.
func changing(roots []*Node) (order []*Node, of map[*Node]dependence) {
	order, of = dependences(roots...)
	felt := make(map[*Node]bool, len(order))
	for _, n := range roots {
		felt[n] = true
	}
	for _, n := range slices.Backward(order) {
		if felt[n] && n.op != opHold && n.op != opShrink {
			felt[n.a], felt[n.b] = felt[n.a] || n.op != opSelect, true
		}
	}
	return slices.DeleteFunc(order, func(n *Node) bool { return !felt[n] || of[n]&varying == 0 }), of
}

// Bends are the places where a slope is not smooth, apart from its [Breakpoints].
type Bends struct {
	Switches []*Node // those whose function changes during a solve, each after those under it
	Cuts     bool    // a complex root may cross its cut; see [DeclareJumps]
	Hidden   bool    // there may be a jump that is no switch

	// Kinks are functions of the time, but not of the state, at whose zeros a
	// maximum or an absolute value turns. Each comes after those under it.
	Kinks       []*Node
	Edges       []*Node // the same for the edges of smooth steps and pulses
	SharedKinks bool    // none of either differs between members

	Sweeps []Sweep  // the curves whose argument is linear in the time, but not the time itself
	Others []Knotty // the other kinks and curves, but for curves of the time alone
}

// A Sweep is a curve with knots whose argument is Origin + Rate·t, where neither
// changes during a solve.
type Sweep struct {
	Origin, Rate *Node
	Knots        []float64
	Shared       bool // the argument depends on the time alone
}

// A Knotty function has an argument, or one for each unit of a layer, and knots in
// rising order.
type Knotty struct {
	Arguments []*Node
	Knots     []float64
	Kink      *Node // the function, if it can be [Held] in a branch
	Smooth    bool  // it is a smooth step or pulse, which is flat outside its two knots
}

// edges are the arguments between which step control sees a function, or the pulse that
// is made of it. Further out it is flat to over four digits.
var edges = map[Op][]float64{
	opExp: {-10, 700}, opExpm1: {-10, 700}, opSoftplus: {-10, 10}, opSigmoid: {-10, 10},
	opTanh: {-5, 5}, opCosh: {-5, 5}, opErf: {-3, 3},
}

// FindBends returns the bends under the roots.
func FindBends(roots []*Node) Bends {
	b := Bends{SharedKinks: true}
	order, depends := changing(roots)
	above := perils(order, depends)
	b.Hidden = slices.ContainsFunc(order, (*Node).levelsOff) ||
		slices.ContainsFunc(order, func(n *Node) bool { return depends[n.denominator()]&varying != 0 }) &&
			slices.ContainsFunc(order, func(n *Node) bool { return n.isKink() || n.isPartial() || n.op == opHypot })
	for _, n := range order {
		switch argument, knots := n.Knots(); {
		case n.op == opSwitch && depends[n.a]&varying != 0:
			b.Switches = append(b.Switches, n)
		case n.op == opSignBit:
			b.Cuts = true
		case n.isKink():
			g, _, _ := n.branches()
			if depends[n]&onState == 0 && n.rate < perUnit {
				b.Kinks, b.SharedKinks = append(b.Kinks, g), b.SharedKinks && depends[n]&onInput == 0
				continue
			}
			kink := Knotty{Arguments: []*Node{g}, Knots: []float64{0}}
			if n.rate == perUnit {
				kink.Arguments = elements(g, n.length())
			}
			if above[n] == 0 {
				kink.Kink = n
			}
			b.Others = append(b.Others, kink)
		case len(knots) > 0 && !argument.IsTime():
			b.addCurve(argument, knots)
		case edges[n.op] == nil || n.rate == perUnit:
		case depends[n]&onState != 0:
			if n.op != opExp && n.op != opExpm1 || turns(n.a, depends) { // as a Boltzmann factor does not
				b.Others = append(b.Others, Knotty{Arguments: []*Node{n.a}, Knots: edges[n.op], Smooth: true})
			}
		default:
			for _, edge := range edges[n.op] {
				b.Edges, b.SharedKinks = append(b.Edges, shift(n.a, -edge)), b.SharedKinks && depends[n]&onInput == 0
			}
		}
	}
	return b
}

// turns reports whether a function may have a peak along a straight line, as it may
// unless it is a ratio of linear ones.
func turns(n *Node, depends map[*Node]dependence) bool {
	return slices.ContainsFunc(ordered([]*Node{n}), func(n *Node) bool {
		product := n.op == opMul && depends[n.a]&varying != 0 && depends[n.b]&varying != 0
		return product || depends[n]&varying != 0 && !slices.Contains([]Op{opVar, opAdd, opMul, opDiv}, n.op)
	})
}

// A peril is a use of a kink that keeps it from being held in a branch.
type peril uint8

const (
	divided peril = 1 << iota // it meets a denominator, and is a jump if that vanishes with it
	bounded                   // it is under a function that may have no value on its other branch
)

func perils(order []*Node, depends map[*Node]dependence) map[*Node]peril {
	poles, above := map[*Node]peril{}, map[*Node]peril{}
	for _, n := range order {
		if d := n.denominator(); poles[n.a]|poles[n.b] != 0 || depends[d]&onState != 0 || d != nil && d.rate == perUnit {
			poles[n] = divided
		}
	}
	for _, n := range slices.Backward(order) {
		p := above[n]
		switch {
		case n.op == opMul && n.a.op != opConst || n.op == opDiv:
			p |= poles[n]
		case n.isPartial():
			p |= bounded
		}
		above[n.a] |= p
		above[n.b] |= p
	}
	return above
}

// levelsOff reports whether n may be a step, or look like one from afar. Otherwise it
// takes a quotient with a kink or a root in it to make one.
func (n *Node) levelsOff() bool {
	f := n.op.elementary()
	return n.op == opCall || n.op == opSignBit || n.op == opAtan || n.op == opAtan2 || f != nil && f.shape&flat != 0
}

// isPartial reports whether n may have no value for a whole range of its operands.
func (n *Node) isPartial() bool {
	f := n.op.elementary()
	return n.op == opPow || n.op == opCall || f != nil && f.shape&(steep|logarithmic) != 0
}

// Entire reports whether the roots have values for all arguments, apart from overflow.
func Entire(roots []*Node) bool {
	order, _ := changing(roots)
	return !slices.ContainsFunc(order, func(n *Node) bool { return n.isPartial() || n.op == opDiv || n.op == opCurve })
}

func (n *Node) isKink() bool { return n.op == opMax || n.op == opAbs }

// branches returns the arguments of the [Select] that has the value of a kink.
func (n *Node) branches() (g, a, b *Node) {
	if n.op == opAbs {
		return n.a, n.a, neg(n.a)
	}
	return sub(n.a, n.b), n.a, n.b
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

func (b *Bends) addCurve(argument *Node, knots []float64) {
	s := Sweep{Rate: Derivative(argument, Time), Knots: knots, Shared: OfTimeAlone(argument)}
	s.Origin = Replace([]*Node{argument}, func(n, _ *Node) *Node {
		if n.IsTime() {
			return zero
		}
		return nil
	})[0]
	_, depends := dependences(s.Origin, s.Rate)
	_, err := Simplify([]*Node{s.Rate})
	switch {
	case err == nil && (depends[s.Origin]|depends[s.Rate])&varying == 0 && !s.Rate.is(0):
		b.Sweeps = append(b.Sweeps, s)
	case !s.Shared:
		b.Others = append(b.Others, Knotty{Arguments: []*Node{argument}, Knots: slices.Compact(slices.Sorted(slices.Values(knots)))})
	}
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

// FlattenGuards returns the roots with the derivative of its flat side at the edge of
// each guard such as √max(y, 0). A solution that passes the edge may well land on it.
func FlattenGuards(roots []*Node) []*Node {
	order, depends := changing(roots)
	if !slices.ContainsFunc(order, (*Node).isKink) {
		return roots
	}
	above := perils(order, depends)
	return Replace(roots, func(old, n *Node) *Node {
		if n.op != opMax || above[old]&bounded == 0 || depends[old]&varying == 0 || n.a.op != opConst && n.b.op != opConst {
			return nil
		}
		g := sub(n.a, n.b)
		if n.a.op == opConst {
			g = neg(g)
		}
		return Select(g, n, Hold(n))
	})
}
