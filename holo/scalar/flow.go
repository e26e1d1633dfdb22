package scalar

import (
	"errors"
	"fmt"
	"math"

	"github.com/holode/holode/internal/finite"
	"github.com/holode/holode/metricfn"
	"github.com/holode/holode/ode"
	"github.com/holode/holode/ode/sym"
)

// horizonGap is how far the regular start carries the flow from the horizon.
const horizonGap = 1e-8

// A Flow is the scalar flow through one form of friction and potential, ready
// for [ode.NewBatch] or adjoint.New. Its state is φ and π.
type Flow struct {
	System   sym.System
	From, To float64 // the span in z
	ODE      ode.Settings

	// Params are the friction's parameters, and then the couplings by rising power.
	Params []float64
}

// NewFlow checks the friction r and returns the flow inward from z = 1 to the
// cutoff. A member's inputs are φ and π at z = 1, and its outputs are φ, π and
// the horizon test's F at the cutoff.
func NewFlow(r metricfn.Func, v Potential, s *Settings) (*Flow, error) {
	set, err := s.resolve(r)
	if err != nil {
		return nil, err
	}
	f, err := newFlow(r, v, &set)
	if err != nil {
		return nil, err
	}
	f.From, f.To, f.System.Inputs = 1, set.Cutoff, 2
	f.System.Output = func(z sym.Real, y, p, _ []sym.Real) []sym.Real {
		phi, pi := y[0], y[1]
		return []sym.Real{phi, pi, pi.Scale(2).Div(z).Sub(v.force(phi, phi, p[len(p)-len(v):]))}
	}
	return f, nil
}

// NewRegularFlow checks the friction r and returns the continuous flow outward
// from the horizon to z = 1. A member's one input is its amplitude φ(0), and its
// outputs are φ and π.
func NewRegularFlow(r metricfn.Func, v Potential, s *Settings) (*Flow, error) {
	set, err := s.resolve(r)
	if err != nil {
		return nil, err
	}
	if set.Layers > 0 {
		return nil, errors.New("scalar: layers stop short of the horizon, so the response curve needs the continuous flow")
	}
	f, err := newFlow(r, v, &set)
	if err != nil {
		return nil, err
	}
	if residue := horizonGap * r.At(horizonGap); !(residue > -0.5) || math.IsInf(residue, 1) {
		return nil, fmt.Errorf("scalar: the friction has no horizon at z = 0, where zR is %.6g", residue)
	}
	f.From, f.To, f.System.Inputs = horizonGap, 1, 1
	f.System.Start = func(y []sym.Real, _ sym.Real, _, x []sym.Real) { y[0], y[1] = x[0], sym.Const(0) }
	f.System = f.System.Regular(0)
	return f, nil
}

// newFlow is the physics, for every mode and both directions.
func newFlow(r metricfn.Func, v Potential, s *Settings) (*Flow, error) {
	if err := errors.Join(checkFriction(r, s), v.check()); err != nil {
		return nil, err
	}
	var lag float64
	if s.Staggered {
		lag = -s.grid().Step()
	}
	n := len(r.Params())
	f := &Flow{Params: append(r.Params(), v.couplings()...)}
	f.System = sym.System{
		States: 2, Params: len(f.Params),
		Slope: func(slope []sym.Real, z sym.Real, y, p, _ []sym.Real) {
			phi, pi := y[0], y[1]
			slope[0], slope[1] = pi, v.force(phi, phi.Add(pi.Scale(lag)), p[n:]).Sub(r.Trace(z, p[:n]).Mul(pi))
		},
	}
	if s.Layers > 0 {
		f.ODE = ode.Settings{Method: ode.Euler, Grid: s.grid().Points()}
		return f, nil
	}
	f.ODE = ode.Settings{RelTol: s.Tol}
	if pole, ok := r.(metricfn.Pole); ok {
		f.ODE.Breakpoints = pole.Breakpoints()
	}
	return f, nil
}

// checkFriction reports why the flow of the resolved settings cannot pass through r.
func checkFriction(r metricfn.Func, s *Settings) error {
	if r == nil {
		return errors.New("scalar: the friction is nil")
	}
	probe := *s
	if s.Layers == 0 {
		probe.Layers = 32
	}
	for _, z := range probe.grid().Points()[1:] {
		switch w := r.At(z); {
		case !finite.Is(w):
			return fmt.Errorf("scalar: the friction is not finite: R(%.6g) = %v", z, w)
		case s.Layers == 0 && math.Abs(z*w) > maxFriction:
			return fmt.Errorf("scalar: the friction has R(%.6g) = %v, and zR may be at most %g in size", z, w, maxFriction)
		}
	}
	return nil
}
