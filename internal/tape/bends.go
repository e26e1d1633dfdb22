package tape

import "slices"

// Bends are the places where a slope is not smooth, apart from its [Breakpoints], and
// those where it stops being flat.
type Bends struct {
	Switches []*Node // those whose function changes during a solve, each after those under it
	Cuts     bool    // a complex root may cross its cut; see [DeclareJumps]
	Hidden   bool    // there may be a jump that is no switch
	Opaque   bool    // and Go code, of which nothing is known

	Timed  []*Node // functions of the time, but not of the state, at whose zeros there are bends
	Under  [][]int // for each, the earlier ones that it is built on, or OfKnots; it is smooth between their zeros
	Shared bool    // none of them differs between members

	Sweeps []Sweep  // the curves whose argument is linear in the time, but not the time itself
	Others []Knotty // the rest, but for curves of the time alone

	owned  map[*Node][]int // the Timed functions of each node that bends
	other  map[*Node]int   // or its place in Others
	smooth map[*Node]bool  // those known to have no Timed function in or under them
}

// OfKnots stands in [Bends.Under] for the [Breakpoints] of a curve.
const OfKnots = -1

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
	Sharp     bool  // its slope jumps at the knots
	Smooth    bool  // it is a smooth step or pulse, whose two knots are its edges
	Built     bool  // another function that bends is built on it, whose argument is flat beyond those
}

// edges are the arguments between which step control sees a function, or the pulse that
// is made of it. Further out it is flat to over four digits.
var edges = map[Op][]float64{
	opExp: {-10, 700}, opExpm1: {-10, 700}, opSoftplus: {-10, 10}, opSigmoid: {-10, 10},
	opTanh: {-5, 5}, opCosh: {-5, 5}, opErf: {-3, 3}, opErfc: {-3, 3},
}

// FindBends returns the bends under the roots.
func FindBends(roots []*Node) Bends {
	m := newMotion(roots...)
	b, perils := Bends{Cuts: m.hasAny(opSignBit), Hidden: m.mayJump(), Opaque: m.hasAny(opCall), Shared: true}, m.perils()
	b.owned, b.other, b.smooth = map[*Node][]int{}, map[*Node]int{}, map[*Node]bool{}
	for _, n := range m.nodes {
		switch argument, knots := n.Knots(); {
		case n.op == opSwitch && m.varies(n.a):
			b.Switches = append(b.Switches, n)
		case len(knots) > 0 && !argument.IsTime():
			b.addCurve(n.extra.curve, argument, knots)
		case len(knots) > 0:
			b.owned[n] = []int{OfKnots}
		case n.isKink():
			g, _, _ := n.branches()
			kink := Knotty{Arguments: []*Node{g}, Knots: []float64{0}, Sharp: true}
			if perils[n] == 0 || perils[n] == steepened && n.rate == perUnit {
				kink.Kink = n
			}
			b.add(m, n, kink)
		case edges[n.op] == nil || n.rate == perUnit:
		case (n.op == opExp || n.op == opExpm1) && !newMotion(n.a).mayPeak(): // a decay, or a Boltzmann factor
		default:
			b.add(m, n, Knotty{Arguments: []*Node{n.a}, Knots: edges[n.op], Smooth: true})
		}
	}
	var arguments []*Node
	for _, i := range b.other {
		arguments = append(arguments, b.Others[i].Arguments[0])
	}
	for _, n := range ordered(arguments) {
		if i, ok := b.other[n]; ok {
			b.Others[i].Built = true
		}
	}
	return b
}

// AddWatched adds what could hide the zeros of a function that is no part of the slope.
// A search for those sees its kinks, but not past where it is flat.
func (b *Bends) AddWatched(g *Node) {
	more := FindBends([]*Node{g})
	for _, under := range more.Under {
		for i := range under {
			if under[i] != OfKnots {
				under[i] += len(b.Timed)
			}
		}
		b.Under = append(b.Under, under)
	}
	b.Hidden, b.Shared, b.Timed = b.Hidden || more.Hidden, b.Shared && more.Shared, append(b.Timed, more.Timed...)
	b.Others = append(b.Others, slices.DeleteFunc(more.Others, func(k Knotty) bool { return !k.Smooth })...)
}

// add adds the bends of the function n of one argument, which may be a vector.
func (b *Bends) add(m motion, n *Node, k Knotty) {
	switch argument := k.Arguments[0]; {
	case n.rate == perUnit:
		k.Arguments = elements(argument, n.length())
	case !m.ofState(n):
		for _, knot := range k.Knots {
			b.addTimed(m, n, shift(argument, -knot))
		}
		b.Shared = b.Shared && m.depends[n]&onInput == 0
		return
	default:
		b.other[n] = len(b.Others)
	}
	b.Others = append(b.Others, k)
}

// addTimed adds a function at whose zeros n bends, after those of the switches under it.
func (b *Bends) addTimed(m motion, n, g *Node) {
	var under []int
	bent := map[*Node]bool{} // the nodes met that have a bend in or under them
	var visit func(*Node) bool
	visit = func(v *Node) bool {
		if v == nil || b.smooth[v] || bent[v] {
			return bent[v]
		}
		inA, inB := visit(v.a), visit(v.b)
		if v.op == opSwitch && m.varies(v.a) && b.owned[v] == nil {
			b.addTimed(m, v, v.a)
		}
		under, bent[v] = append(under, b.owned[v]...), inA || inB || b.owned[v] != nil
		b.smooth[v] = !bent[v]
		return bent[v]
	}
	visit(g)
	b.owned[n], b.Timed, b.Under = append(b.owned[n], len(b.Timed)), append(b.Timed, g), append(b.Under, under)
}

func (b *Bends) addCurve(c *CurveUse, argument *Node, knots []float64) {
	s := Sweep{Rate: Derivative(argument, Time), Knots: knots, Shared: OfTimeAlone(argument)}
	s.Origin = Replace([]*Node{argument}, func(n, _ *Node) *Node {
		if n.IsTime() {
			return zero
		}
		return nil
	})[0]
	_, err := Simplify([]*Node{s.Rate})
	switch {
	case err == nil && len(newMotion(s.Origin, s.Rate).nodes) == 0 && !s.Rate.is(0):
		b.Sweeps = append(b.Sweeps, s)
	case !s.Shared:
		sharp := c.slope() == nil || c.slope().slope() == nil
		b.Others = append(b.Others, Knotty{Arguments: []*Node{argument}, Knots: slices.Compact(slices.Sorted(slices.Values(knots))), Sharp: sharp})
	}
}
