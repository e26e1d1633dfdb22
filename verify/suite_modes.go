package verify

import (
	"cmp"
	"context"

	"gonum.org/v1/gonum/mat"

	"github.com/holode/holode/adjoint"
	"github.com/holode/holode/metricfn"
	"github.com/holode/holode/ode"
	"github.com/holode/holode/ode/sym"
)

var modes = []struct {
	name string
	mode adjoint.Mode
}{{"discrete adjoint", adjoint.Discrete}, {"continuous adjoint", adjoint.Continuous}, {"forward sensitivities", adjoint.Forward}}

// A family is a system with the parameters and members to differentiate it at.
type family struct {
	system   sym.System
	from, to float64
	settings ode.Settings
	p, x     []float64
}

// jacobian returns the derivatives by the parameters, and the solver behind them.
func (f family) jacobian(ctx context.Context, mode adjoint.Mode) (*mat.Dense, *adjoint.Solver, error) {
	s, err := adjoint.New(f.system, f.from, f.to, &adjoint.Settings{ODE: f.settings, Mode: mode})
	if err != nil {
		return nil, nil, err
	}
	out := make([]float64, len(f.x)/f.system.Inputs*s.Outputs())
	jac := mat.NewDense(len(out), len(f.p), nil)
	return jac, s, s.Jacobian(ctx, out, jac.RawMatrix().Data, nil, f.p, f.x)
}

// derivatives checks every mode of package adjoint against the others, at the
// family's own tolerance, and then against finite differences.
func (r *Report) derivatives(ctx context.Context, study string, f family) error {
	var earlier [][]float64
	var spread float64
	for _, m := range modes {
		jac, _, err := f.jacobian(ctx, m.mode)
		if err != nil {
			return err
		}
		for _, other := range earlier {
			spread = max(spread, relativeError(jac.RawMatrix().Data, other))
		}
		earlier = append(earlier, jac.RawMatrix().Data)
	}
	// The tolerance holds for each step, and a solve takes tens of them.
	r.check(study, spread, 20*f.settings.RelTol, "the three gradient modes agree, at a tolerance of %g a step", f.settings.RelTol)

	const limit = 1e-7
	f.settings.RelTol, f.settings.AbsTol = 1e-11, 1e-11
	for _, m := range modes {
		jac, s, err := f.jacobian(ctx, m.mode)
		if err != nil {
			return err
		}
		worst, err := Jacobian(func(dst, p []float64) error { return s.Solve(ctx, dst, p, f.x) }, f.p, jac, limit)
		if ctx.Err() != nil || err != nil && worst.Error <= limit {
			return cmp.Or(ctx.Err(), err)
		}
		r.check(study, worst.Error, limit, "%s against finite differences", m.name)
	}
	return nil
}

// network differentiates a neural ODE.
func (r *Report) network(ctx context.Context) error {
	net, err := metricfn.NewNetwork(1, 2, 4, 2)
	if err != nil {
		return err
	}
	p := net.Params()
	system := sym.System{
		States: 2, Params: len(p), Inputs: 2,
		Slope: func(dydt []sym.Real, _ sym.Real, y, p, _ []sym.Real) { copy(dydt, net.Forward(y, p)) },
	}
	return r.derivatives(ctx, "network", family{system, 0, 3, ode.Settings{RelTol: 1e-9, Times: []float64{1, 3}}, p, []float64{2, 0, -0.5, 1}})
}
