package block

import (
	"math"
	"slices"

	"github.com/holode/holode/internal/tape"
)

// A weaver writes a model's own times, events and switches into its flow.
type weaver struct {
	*Flow
	model    *Model
	switches []*tape.Node                // of the slope, each after those under it
	holding  map[*tape.Node][]*tape.Node // of each kink that is to be held
}

// A rule builds switch j from its function and its branches.
type rule func(j int, g, a, b *tape.Node) *tape.Node

func input(row int) *tape.Node { return tape.Var(tape.Input, row) }

func neg(a *tape.Node) *tape.Node { return tape.Mul(tape.Const(-1), a) }

func abs(a *tape.Node) *tape.Node { return tape.Max(a, neg(a)) }

// free lets a switch follow its function.
func free(_ int, g, a, b *tape.Node) *tape.Node { return tape.Select(g, a, b) }

// frozen holds a switch in its mode.
func (w *weaver) frozen(j int, _, a, b *tape.Node) *tape.Node {
	return tape.Select(input(w.modes+j), a, b)
}

// extended returns the roots at the time t with the switches frozen, but lets those go
// where a root has no value, so that a step can pass the point that is to be located.
func (w *weaver) extended(t *tape.Node, roots []*tape.Node) []*tape.Node {
	frozen := w.at(t, nil, w.frozen, roots...)
	if len(w.switches) == 0 || tape.Entire(roots) {
		return frozen
	}
	for i, loose := range w.at(t, nil, free, roots...) {
		frozen[i] = tape.Select(tape.Add(tape.Const(math.Inf(1)), neg(abs(frozen[i]))), frozen[i], loose)
	}
	return frozen
}

// at returns the roots at the time t and, unless that is nil, the state y.
func (w *weaver) at(t *tape.Node, y []*tape.Node, r rule, roots ...*tape.Node) []*tape.Node {
	return tape.Replace(roots, func(old, rebuilt *tape.Node) *tape.Node {
		if segment, i, ok := old.Variable(); ok && segment == tape.State && y != nil {
			return y[i]
		}
		if old.IsTime() {
			return t
		}
		if sides := w.holding[old]; sides != nil {
			return tape.Held(rebuilt, sides)
		}
		if g, a, b, ok := rebuilt.Switch(); ok && slices.Contains(w.switches, old) {
			return r(slices.Index(w.switches, old), g, a, b)
		}
		return rebuilt
	})
}

// functions returns the function of each switch.
func functions(switches []*tape.Node) (gs []*tape.Node) {
	for _, n := range switches {
		g, _, _, _ := n.Switch()
		gs = append(gs, g)
	}
	return gs
}

// state returns the variables of the state.
func (w *weaver) state() []*tape.Node { return Vars(tape.State, 0, len(w.model.Slope)) }

// slide returns y + δ·slope, for a δ that is zero.
func slide(y []*tape.Node, delta *tape.Node, slope []*tape.Node) []*tape.Node {
	y = slices.Clone(y)
	for i := range y {
		y[i] = tape.Add(y[i], tape.Mul(delta, tape.Hold(slope[i])))
	}
	return y
}

// rate returns the derivative of g along a solution with the given slope. The
// time in g is t.
func rate(g, t *tape.Node, slope []*tape.Node) *tape.Node {
	return tape.Tangents([]*tape.Node{g}, func(n *tape.Node) *tape.Node {
		if segment, i, ok := n.Variable(); ok && segment == tape.State {
			return slope[i]
		}
		if n == t {
			return tape.Const(1)
		}
		return nil
	})[0][0]
}

// crossingDelta returns the δ of the time t at which g is zero.
func crossingDelta(g, t *tape.Node, slope []*tape.Node) *tape.Node {
	return tape.Mul(tape.Variation(g), tape.Hold(tape.Div(tape.Const(-1), rate(g, t, slope))))
}

// delta returns the δ of an event that takes place at t.
func (w *weaver) delta(e Event, t *tape.Node, slope []*tape.Node) *tape.Node {
	if e.At != nil {
		return tape.Variation(e.At)
	}
	delta, _ := w.zeroOf(e.When, t, slope)
	return delta
}

// zeroOf returns the δ of the time t at which g has changed sign. It may have leapt
// there, at a switch of its own: the zero that is nearest in time is the one that counts.
func (w *weaver) zeroOf(g, t *tape.Node, slope []*tape.Node) (delta, leapt *tape.Node) {
	distance := func(g *tape.Node) *tape.Node {
		d := abs(tape.Div(g, rate(g, t, slope)))
		return tape.Select(tape.Add(tape.Const(1), d), d, tape.Const(math.Inf(1)))
	}
	inner := functions(tape.FindBends([]*tape.Node{g}).Switches)
	g = w.at(t, nil, free, g)[0]
	delta, leapt, least := crossingDelta(g, t, slope), tape.Const(0), distance(g)
	for _, g := range w.at(t, nil, free, inner...) {
		d := distance(g)
		nearer := tape.Add(least, neg(d))
		delta, leapt = tape.Select(nearer, crossingDelta(g, t, slope), delta), tape.Select(nearer, tape.Const(1), leapt)
		least = tape.Select(nearer, d, least)
	}
	return delta, leapt
}

// span returns a member's start and end.
func (w *weaver) span() []*tape.Node {
	if w.model.Span != nil {
		return w.model.Span
	}
	return []*tape.Node{tape.Const(w.T0), tape.Const(w.T1)}
}

func (w *weaver) weaveOutputs() {
	m := w.model
	switch {
	case m.Times != nil:
		for _, t := range m.Times { // a missing one has no derivative
			w.Own = append(w.Own, tape.Select(tape.Add(tape.Const(1), abs(t)), t, tape.Const(math.NaN())))
		}
	case m.Span != nil && slices.Equal(w.Times, []float64{w.T1}):
		w.Own = slices.Clone(m.Span[1:])
	default:
		for _, t := range w.Times {
			w.Own = append(w.Own, tape.Const(t))
		}
	}
	now := tape.Hold(input(w.now))
	slope, delta := w.at(now, nil, w.frozen, m.Slope...), tape.Variation(input(w.now))
	for i, e := range m.Events {
		if e.Jump == nil {
			delta = tape.Select(input(w.stopped+i), w.delta(e, now, slope), delta)
		}
	}
	w.Output = w.at(tape.Add(now, delta), slide(w.state(), delta, slope), free, m.Output...)
	for i, n := range w.Output {
		w.Output[i] = tape.Select(input(w.present), n, tape.Const(0))
	}
}

func (w *weaver) weaveClocks() {
	m, span, now := w.model, w.span(), tape.Hold(input(w.now))
	w.marks = slices.Clone(span)
	for _, i := range w.timed {
		w.marks = append(w.marks, m.Events[i].At)
	}
	for _, c := range w.sweeps {
		w.marks = append(w.marks, c.Origin, c.Rate)
	}
	var whens []*tape.Node
	slope := w.at(now, nil, w.frozen, m.Slope...)
	for _, i := range w.watched {
		_, leapt := w.zeroOf(m.Events[i].When, now, slope)
		whens, w.leaps = append(whens, m.Events[i].When), append(w.leaps, leapt)
	}
	whens = w.at(now, nil, free, whens...)
	w.levels = append(w.at(now, nil, w.frozen, functions(w.switches)...), whens...)
	w.signs = w.at(now, nil, free, functions(w.switches)...)
	onward := w.onward(now, nil)
	for _, g := range whens {
		w.signs = append(w.signs, rate(g, now, onward))
	}

	y0 := w.at(span[0], nil, free, m.Start...)
	w.Start = slide(y0, neg(tape.Variation(span[0])), w.onward(now, y0))

	w.weaveLeg()

	var left []*tape.Node
	if len(w.switches) > 0 {
		left = Vars(tape.Input, w.left, len(m.Slope))
	}
	arriving := w.at(input(w.before), left, w.frozen, m.Slope...)
	for _, e := range m.Events {
		w.Maps = append(w.Maps, w.eventMap(e, now, arriving))
	}
	if len(w.switches) > 0 {
		w.Maps = append(w.Maps, w.switchMap(now, arriving))
	}
}

// weaveLeg writes the slope and the arguments of its bends in the time of a leg.
func (w weaver) weaveLeg() {
	t := tape.Add(input(w.origin), tape.Mul(tape.Time, input(w.rate)))
	t = neg(tape.Max(neg(tape.Max(t, input(w.low))), neg(input(w.high))))
	w.holding = map[*tape.Node][]*tape.Node{}
	for _, k := range w.held {
		w.holding[k.Kink] = Vars(tape.Input, w.Rows, len(k.Arguments))
		w.Rows += len(k.Arguments)
	}
	w.arguments = w.extended(t, w.arguments)
	w.Slope = w.extended(t, w.model.Slope)
	moving := tape.Mul(tape.Const(w.Dir()), input(w.rate))
	for i, n := range w.Slope {
		w.Slope[i] = tape.Select(moving, tape.Mul(input(w.rate), n), tape.Const(0))
	}
}

// onward returns the slope with which the state y leaves the instant now.
func (w *weaver) onward(now *tape.Node, y []*tape.Node) []*tape.Node {
	gs := w.at(now, y, free, functions(w.switches)...)
	return w.at(input(w.after), y, func(j int, _, a, b *tape.Node) *tape.Node { return free(j, gs[j], a, b) }, w.model.Slope...)
}

// eventMap moves the state to where the event is, makes the jump, and moves it back.
func (w *weaver) eventMap(e Event, now *tape.Node, arriving []*tape.Node) []*tape.Node {
	if e.Jump == nil {
		return nil
	}
	delta := w.delta(e, now, arriving)
	y := w.at(tape.Add(now, delta), slide(w.state(), delta, arriving), free, e.Jump...)
	return w.where(input(w.firing), slide(y, neg(delta), w.onward(now, y)), w.state())
}

// switchMap adds δ times the change of the slope, for one switch after another
// whose function has changed sign. Each δ is that of the arriving solution, so
// switches may share a surface, or cross different ones at once.
func (w *weaver) switchMap(now *tape.Node, arriving []*tape.Node) []*tape.Node {
	gs := w.levels[:len(w.switches)]
	changed := make([]*tape.Node, len(gs))
	for j, g := range gs {
		changed[j] = tape.Select(g, neg(input(w.modes+j)), input(w.modes+j))
	}
	// A switch whose function holds others follows them.
	upTo := func(last int) rule {
		return func(j int, g, a, b *tape.Node) *tape.Node {
			mode := input(w.modes + j)
			if j <= last {
				mode = neg(mode)
			}
			return tape.Select(tape.Select(changed[j], mode, g), a, b)
		}
	}
	y, slope := w.state(), arriving
	for j, g := range gs {
		next, delta := w.at(now, nil, upTo(j), w.model.Slope...), crossingDelta(g, now, arriving)
		y = w.where(changed[j], slide(slide(y, delta, slope), neg(delta), next), y)
		slope = w.where(changed[j], next, slope)
	}
	return w.where(input(w.firing), y, w.state())
}

func (w *weaver) where(g *tape.Node, a, b []*tape.Node) []*tape.Node {
	a = slices.Clone(a)
	for i := range a {
		a[i] = tape.Select(g, a[i], b[i])
	}
	return a
}
