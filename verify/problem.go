package verify

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/holode/holode/internal/block"
	"github.com/holode/holode/internal/tape"
	"github.com/holode/holode/ode"
	"github.com/holode/holode/ode/sym"
)

// Problem is an initial value problem. It has either Func and Y0, or System.
type Problem struct {
	Name   string
	Func   ode.Func
	T0, T1 float64
	Y0     []float64

	// System is a traced problem, with the parameters P and the inputs X of its
	// members. It reports at Times, or at its end.
	System sym.System
	P, X   []float64
	Times  []float64

	// Final, if known, is the true state at T1, or the outputs of System. Exact,
	// if known, returns the true state of Func at any time. Without them a study
	// finds the truth: for System by [Reference], and for Func by a solve near
	// the limit of double precision.
	Final []float64
	Exact func(t float64) []float64
}

func (p Problem) traced() bool { return p.System.Slope != nil }

func (p Problem) check() error {
	switch {
	case p.traced() == (p.Func != nil):
		return fmt.Errorf("verify: the problem %q needs one of Func and System", p.Name)
	case p.traced() && (p.Y0 != nil || p.Exact != nil):
		return fmt.Errorf("verify: the problem %q has a System, which takes X and Final in place of Y0 and Exact", p.Name)
	case !p.traced() && (p.P != nil || p.X != nil || p.Times != nil):
		return fmt.Errorf("verify: the problem %q has P, X or Times, which only a System takes", p.Name)
	}
	return nil
}

// truth returns what a solve under the settings should give, and the relative
// error that this may itself have.
func (p Problem) truth(ctx context.Context, set ode.Settings) (want []float64, doubt float64, err error) {
	if p.Exact != nil {
		p.Final = p.Exact(p.T1)
	}
	switch {
	case !p.traced() && p.Final != nil && len(p.Final) != len(p.Y0):
		return nil, 0, fmt.Errorf("verify: the true state of %q has %d values, and Y0 has %d", p.Name, len(p.Final), len(p.Y0))
	case p.Final != nil:
		return p.Final, 0, nil
	case p.traced() && hasMass(set):
		return nil, 0, errMass
	case p.traced():
		values, err := Reference(ctx, p, doubleDigits)
		return Float64s(values), 0, err
	}
	fine := ode.Settings{Breakpoints: set.Breakpoints, MaxStep: set.MaxStep, Events: set.Events, Times: []float64{p.T1}}
	if stiff, ok := byValue(set.Method).(ode.Radau); ok {
		fine.Method = stiff
	}
	for _, tol := range []float64{1e-13, 1e-14} {
		fine.RelTol = tol
		sol, err := ode.Solve(ctx, p.Func, p.T0, p.T1, p.Y0, &fine)
		if err != nil {
			return nil, 0, fmt.Errorf("verify: finding the true state of %q: %w", p.Name, err)
		}
		want, doubt = sol.Final, relativeError(sol.Final, want)
	}
	return want, doubt, nil
}

// byValue returns an implicit method that may have been given by its address.
func byValue(m ode.Method) ode.Method {
	switch m := m.(type) {
	case *ode.Radau:
		return *cmp.Or(m, &ode.Radau{})
	case *ode.Gauss:
		return *cmp.Or(m, &ode.Gauss{})
	}
	return m
}

var errMass = errors.New("verify: there is no reference for a system with a mass matrix")

func hasMass(set ode.Settings) bool {
	m, ok := byValue(set.Method).(ode.Radau)
	return ok && m.Mass != nil
}

// plain returns the problem with a Func, and with Final if it had a System.
func (p Problem) plain(ctx context.Context) (Problem, error) {
	if err := p.check(); err != nil || !p.traced() {
		return p, err
	}
	p.System.Output, p.System.Times, p.Times = nil, nil, []float64{p.T0, p.T1}
	model, err := block.Trace(p.System)
	if err != nil {
		return p, fmt.Errorf("verify: %w", err)
	}
	if model.Span != nil || model.Events != nil || len(p.X) != model.Inputs {
		return p, fmt.Errorf("verify: equal steps need one member, with no events or span of its own, which %q is not", p.Name)
	}
	values, err := Reference(ctx, p, doubleDigits)
	if err != nil {
		return p, err
	}
	ends, n := Float64s(values), p.System.States
	kernel, err := tape.Compile(block.Vars(tape.Out, 0, n), model.Slope, nil)
	if err != nil {
		return p, fmt.Errorf("verify: %w", err)
	}
	frame := kernel.NewFrame(1)
	frame.Members, frame.Memory[tape.Input] = 1, p.X
	frame.Bind(p.P)
	return Problem{Name: p.Name, T0: p.T0, T1: p.T1, Y0: ends[:n], Final: ends[n:],
		Func: func(t float64, y, dydt []float64) {
			frame.Memory[tape.State], frame.Memory[tape.Out] = y, dydt
			frame.Prepare([]float64{t})
			frame.Run(0)
		}}, nil
}
