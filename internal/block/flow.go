// Package block runs a traced system over blocks of [vec.Lanes] members, and
// spreads the blocks over the cores. It is what ode.Batch and package adjoint
// have in common.
package block

import (
	"errors"
	"fmt"
	"slices"

	"github.com/holode/holode/internal/finite"
	"github.com/holode/holode/internal/tape"
	"github.com/holode/holode/ode/sym"
)

// A Flow is a traced [sym.System].
type Flow struct {
	Params, Inputs       int
	Start, Slope, Output []*tape.Node
}

// Trace records what the functions of sys do.
func Trace(sys sym.System) (*Flow, error) {
	switch {
	case sys.Slope == nil:
		return nil, errors.New("the system has no Slope")
	case sys.States < 1 || sys.Params < 0 || sys.Inputs < 0:
		return nil, fmt.Errorf("the system has %d states, %d parameters and %d inputs", sys.States, sys.Params, sys.Inputs)
	case sys.Start == nil && sys.Inputs < sys.States:
		return nil, fmt.Errorf("a system without Start takes its %d states from the inputs, but has %d of those", sys.States, sys.Inputs)
	}
	t := sym.Real(tape.Wrap(tape.Time))
	y := reals(Vars(tape.State, 0, sys.States))
	p := reals(Vars(tape.Param, 0, sys.Params))
	x := reals(Vars(tape.Input, 0, sys.Inputs))
	start, slope, output := make([]sym.Real, len(y)), make([]sym.Real, len(y)), y
	if sys.Start == nil {
		copy(start, x)
	} else {
		sys.Start(start, t, slices.Clone(p), slices.Clone(x))
	}
	sys.Slope(slope, t, slices.Clone(y), slices.Clone(p), slices.Clone(x))
	if sys.Output != nil {
		if output = sys.Output(t, y, p, x); len(output) == 0 {
			return nil, errors.New("the system's Output returns nothing")
		}
	}
	all, err := tape.Simplify(nodes(slices.Concat(start, slope, output)))
	if err != nil {
		return nil, err
	}
	n := sys.States
	return &Flow{sys.Params, sys.Inputs, all[:n:n], all[n : 2*n : 2*n], all[2*n:]}, nil
}

// System returns a system that traces to f.
func (f *Flow) System() sym.System {
	return sym.System{
		States: len(f.Slope), Params: f.Params, Inputs: f.Inputs,
		Start:  func(y0 []sym.Real, _ sym.Real, _, _ []sym.Real) { copy(y0, reals(f.Start)) },
		Slope:  func(dydt []sym.Real, _ sym.Real, _, _, _ []sym.Real) { copy(dydt, reals(f.Slope)) },
		Output: func(_ sym.Real, _, _, _ []sym.Real) []sym.Real { return reals(f.Output) },
	}
}

// Breakpoints returns the given times and those where the slope's curves are not
// smooth. The steps of a grid are the caller's choice, so it gets none added.
func (f *Flow) Breakpoints(t0, t1 float64, given, grid []float64) []float64 {
	if len(grid) > 0 {
		return slices.Clone(given)
	}
	return slices.Concat(given, tape.Breakpoints(f.Slope, t0, t1))
}

// Members checks the parameters and inputs of a call, and returns the number
// of members that they describe.
func (f *Flow) Members(p, x []float64) (int, error) {
	if len(p) != f.Params {
		return 0, fmt.Errorf("p has %d values; want %d", len(p), f.Params)
	}
	for i, v := range p {
		if !finite.Is(v) {
			return 0, fmt.Errorf("p[%d] is %v", i, v)
		}
	}
	switch {
	case f.Inputs == 0 && len(x) == 0:
		return 1, nil
	case f.Inputs == 0 || len(x)%f.Inputs != 0:
		return 0, fmt.Errorf("x has %d values; want %d for each member", len(x), f.Inputs)
	}
	return len(x) / f.Inputs, nil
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

func nodes(reals []sym.Real) []*tape.Node {
	out := make([]*tape.Node, len(reals))
	for i, r := range reals {
		out[i] = tape.Handle(r).Node()
	}
	return out
}
