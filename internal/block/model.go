package block

import (
	"errors"
	"fmt"
	"slices"

	"github.com/holode/holode/internal/finite"
	"github.com/holode/holode/internal/tape"
	"github.com/holode/holode/ode/sym"
)

// A Model is a traced [sym.System].
type Model struct {
	Params, Inputs       int
	Start, Slope, Output []*tape.Node
	Span, Times          []*tape.Node // nil unless members have their own
	Events               []Event
}

// An Event is a traced [sym.Event]. One of At and When is nil.
type Event struct {
	At, When  *tape.Node
	Direction int
	Jump      []*tape.Node // the state after it; nil if it is terminal
}

// Trace records what the functions of sys do, and simplifies it.
func Trace(sys sym.System) (*Model, error) {
	m, err := Record(sys)
	if err != nil {
		return nil, err
	}
	for i, e := range m.Events {
		if e.When == nil {
			continue
		}
		when, err := tape.Simplify([]*tape.Node{e.When})
		if err != nil {
			return nil, err
		}
		m.Events[i].When = tape.DeclareJumps(when, true)[0]
	}
	return m, simplify(m.Start, m.Slope, m.Output)
}

// Record is Trace without the simplifying, which rounds constants.
func Record(sys sym.System) (*Model, error) {
	if err := check(sys); err != nil {
		return nil, err
	}
	t := sym.Real(tape.Wrap(tape.Time))
	states := reals(Vars(tape.State, 0, sys.States))
	params := reals(Vars(tape.Param, 0, sys.Params))
	inputs := reals(Vars(tape.Input, 0, sys.Inputs))
	// Each function gets its own slices, in case it writes to them.
	y := func() []sym.Real { return slices.Clone(states) }
	p := func() []sym.Real { return slices.Clone(params) }
	x := func() []sym.Real { return slices.Clone(inputs) }

	start, slope, output := make([]sym.Real, sys.States), make([]sym.Real, sys.States), states
	if sys.Start == nil {
		copy(start, inputs)
	} else {
		sys.Start(start, t, p(), x())
	}
	sys.Slope(slope, t, y(), p(), x())
	if sys.Output != nil {
		output = sys.Output(t, y(), p(), x())
	}
	if len(output) == 0 {
		return nil, errors.New("the system's Output returns nothing")
	}
	m := &Model{Params: sys.Params, Inputs: sys.Inputs, Start: nodes(start...), Slope: nodes(slope...), Output: nodes(output...)}
	if sys.Span != nil {
		m.Span = nodes(sys.Span(p(), x()))
	}
	if sys.Times != nil {
		m.Times = nodes(sys.Times(p(), x())...)
		if len(m.Times) == 0 {
			return nil, errors.New("the system's Times returns nothing")
		}
	}
	for _, e := range sys.Events {
		traced, after := Event{Direction: e.Direction}, y()
		if e.At != nil {
			traced.At = nodes(e.At(p(), x()))[0]
		} else {
			traced.When = nodes(e.When(t, y(), p(), x()))[0]
		}
		if e.Jump != nil {
			e.Jump(t, after, p(), x())
		}
		if !e.Terminal {
			traced.Jump = nodes(after...)
		}
		m.Events = append(m.Events, traced)
	}
	return m, nil
}

func check(sys sym.System) error {
	switch {
	case sys.Slope == nil:
		return errors.New("the system has no Slope")
	case sys.States < 1 || sys.Params < 0 || sys.Inputs < 0:
		return fmt.Errorf("the system has %d states, %d parameters and %d inputs", sys.States, sys.Params, sys.Inputs)
	case sys.Start == nil && sys.Inputs < sys.States:
		return fmt.Errorf("a system without Start takes its %d states from the inputs, but has %d of those", sys.States, sys.Inputs)
	}
	for i, e := range sys.Events {
		switch {
		case (e.At == nil) == (e.When == nil):
			return fmt.Errorf("the system's Events[%d] needs one of At and When", i)
		case e.At != nil && e.Direction != 0:
			return fmt.Errorf("the system's Events[%d] has a Direction, which only When takes", i)
		case e.Terminal && e.Jump != nil:
			return fmt.Errorf("the system's Events[%d] is Terminal and has a Jump; make the change in Output", i)
		}
	}
	return nil
}

// simplify simplifies lists of expressions in place, so that they share their
// equal nodes.
func simplify(lists ...[]*tape.Node) error {
	all, err := tape.Simplify(slices.Concat(lists...))
	for _, list := range lists {
		all = all[copy(list, all):]
	}
	return err
}

// Members checks the parameters and inputs of a call, and returns the number
// of members that they describe.
func (m *Model) Members(p, x []float64) (int, error) {
	if len(p) != m.Params {
		return 0, fmt.Errorf("p has %d values; want %d", len(p), m.Params)
	}
	if i := finite.FirstNot(p); i >= 0 {
		return 0, fmt.Errorf("p[%d] is %v", i, p[i])
	}
	switch {
	case m.Inputs == 0 && len(x) == 0:
		return 1, nil
	case m.Inputs == 0 || len(x)%m.Inputs != 0:
		return 0, fmt.Errorf("x has %d values; want %d for each member", len(x), m.Inputs)
	}
	return len(x) / m.Inputs, nil
}

// Vars returns n variables of a segment, from the given one on.
func Vars(segment, from, n int) []*tape.Node {
	vars := make([]*tape.Node, n)
	for i := range vars {
		vars[i] = tape.Var(segment, from+i)
	}
	return vars
}

func reals(nodes []*tape.Node) []sym.Real {
	out := make([]sym.Real, len(nodes))
	for i, n := range nodes {
		out[i] = sym.Real(tape.Wrap(n))
	}
	return out
}

func nodes(reals ...sym.Real) []*tape.Node {
	out := make([]*tape.Node, len(reals))
	for i, r := range reals {
		out[i] = tape.Handle(r).Node()
	}
	return out
}
